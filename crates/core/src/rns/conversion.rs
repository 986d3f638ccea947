//! The base conversions of the schemes, each derived as a [`BaseConverter`].
//!
//! Q is the product of the data primes q_i of a level, and B the product of its auxiliary primes
//! b_j. The fast conversion F(x) = sum((x (Q/q_i)^-1 mod q_i) Q/q_i) equals x plus a small multiple
//! of Q. It comes from Bajard, Eynard, Hasan and Zucca, "A Full RNS Variant of FV like Somewhat
//! Homomorphic Encryption Schemes", ePrint 2016/510 (BEHZ), as do BFV's product and decryption.
//!
//! A product does not depend on the auxiliary primes as long as B is large enough. So a ring takes
//! the fewest primes just below 2^50, which suit doubles, and still gives SEAL's bits.

use super::division::{divide, divide_twice};
use super::parts::{Primes, affine, converter, invert, linear, step};
use super::ring::AUXILIARY_BITS;
use super::{Affine, BaseConverter, Basis, Carry, Kind, Ring, Step, Target};
use crate::arith::Modulus;

/// A map applied to each coefficient.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Conversion {
    /// Q to QB: (u + Q r) / 2^32, with u = F(2^32 x) and the signed 32-bit r that makes it exact.
    Extend,
    /// QB to Q: (t x - F(t x)) / Q.
    ScaleDown,
    /// QP to Q: (x - r) / P, for the product P of the special primes and the sum r of the centred
    /// shares of x mod P; with one prime, x / P rounded. BGV adds to r the multiple P u that makes
    /// it a multiple of t. Only in a hybrid layout does it centre the shares, and u.
    ModDown,
    /// Q to Q without its last prime: x divided by that prime and rounded, which is CKKS's rescale.
    /// BGV takes off a multiple of t as in `ModDown`, and never centres it.
    DivideByLast,
    /// `ModDown`, then `DivideByLast`; in CKKS.
    ModDownAndRescale,
    /// Q to t. In BFV t x / Q rounded, with SEAL's outcome next to a tie; in BGV the centred x.
    RoundToPlain,
    /// t to Q: Q m / t rounded.
    ScalePlain,
    /// t to Q: m taken between -t/2 and t/2. As in SEAL, BFV keeps a lone nonzero coefficient
    /// positive if t is below every prime.
    CentrePlain,
    /// Q to Q: the residues t x (Q/q_i)^-1, which weigh the Q/q_i in F(t x). BGV omits t.
    NoiseWeights,
    /// The first prime to QP: x taken between -q_0/2 and q_0/2. It serves bootstrapping.
    ModRaise,
}

impl Conversion {
    /// Every conversion, in the order of their discriminants.
    pub const ALL: [Self; 10] = [
        Self::Extend,
        Self::ScaleDown,
        Self::ModDown,
        Self::DivideByLast,
        Self::ModDownAndRescale,
        Self::RoundToPlain,
        Self::ScalePlain,
        Self::CentrePlain,
        Self::NoiseWeights,
        Self::ModRaise,
    ];

    pub(super) fn exists(self, ring: &Ring, primes: usize) -> bool {
        let (kind, has_special) = (ring.kind(), ring.special_primes() > 0);
        match self {
            Self::Extend | Self::ScaleDown | Self::ScalePlain => kind == Kind::Bfv,
            Self::ModDown => has_special,
            Self::DivideByLast => primes > 1,
            Self::ModDownAndRescale => kind == Kind::Ckks && has_special && primes > 1,
            Self::RoundToPlain | Self::CentrePlain | Self::NoiseWeights => kind != Kind::Ckks,
            Self::ModRaise => true,
        }
    }

    /// Whether it is one of the three divisions, which also work on transformed rows.
    pub fn divides(self) -> bool {
        matches!(self, Self::ModDown | Self::DivideByLast | Self::ModDownAndRescale)
    }

    pub(super) fn converter(self, ring: &Ring, primes: usize) -> BaseConverter {
        let data = ring.data_basis(primes);
        let level = Level { ring, data, q: Primes::of(ring, 0..primes), t: ring.plain_modulus() };
        match self {
            Self::Extend => level.extend(),
            Self::ScaleDown => level.scale_down(),
            Self::ModDown => divide(ring, ring.key_basis(primes), data),
            Self::DivideByLast => divide(ring, data, ring.data_basis(primes - 1)),
            Self::ModDownAndRescale => divide_twice(ring, primes),
            Self::RoundToPlain => level.round_to_plain(),
            Self::ScalePlain => level.scale_plain(),
            Self::CentrePlain => level.centre_plain(),
            Self::NoiseWeights => {
                converter(data, data, level.weigh(&[level.noise_factor()]), vec![])
            }
            Self::ModRaise => level.mod_raise(),
        }
    }
}

struct Level<'a> {
    ring: &'a Ring,
    data: Basis,
    q: Primes<'a>,
    t: Modulus,
}

impl Level<'_> {
    /// What turns a decrypted coefficient into one whose size mod Q is its noise.
    fn noise_factor(&self) -> u64 {
        if self.ring.kind() == Kind::Bfv { self.t.value() } else { 1 }
    }

    /// x -> x * product(factors) * (Q/q_i)^-1, the first half of F.
    fn weigh(&self, factors: &[u64]) -> Vec<Affine> {
        let weight = |(i, q): (usize, &Modulus)| {
            affine(q, q.mul(q.product(factors.iter().copied()), self.q.cofactor_inverse(i)), 0)
        };
        self.q.0.iter().enumerate().map(weight).collect()
    }

    /// The weights -factor / q_i, which turn weighed residues into -factor F / Q.
    fn over_each_prime(&self, modulus: &Modulus, factor: u64) -> Vec<u64> {
        let weight = |q: &Modulus| modulus.mul(modulus.neg(factor), invert(modulus, q.value()));
        self.q.0.iter().map(weight).collect()
    }

    fn extend(&self) -> BaseConverter {
        let k = self.data.rows();
        let output = self.ring.product_basis(k);
        let word = Modulus::new(1 << 32);
        // r = -u / Q mod 2^32 is summed in the high half of a word; the carry is r + 2^31.
        let weights = self.over_each_prime(&word, 1).into_iter().map(|w| w << 32).collect();
        let target = |b: &Modulus| {
            let scale = b.mul(self.q.product(b), invert(b, 1 << 32));
            Target {
                weights: self.over_each_prime(b, b.neg(scale)),
                carry_weight: scale,
                constant: b.neg(b.mul(scale, 1 << 31)),
            }
        };
        let targets = self.ring.moduli()[output.tail()].iter().map(target);
        let carry = Some(Carry { weights, bias: 1 << 63, shift: 32 });
        let step = Step { carry, ..step(0..k, k, targets) };
        BaseConverter {
            rows: output.modulus_indices().collect(),
            kept: k,
            results: k..output.rows(),
            ..converter(self.data, output, self.weigh(&[1 << 32]), vec![step])
        }
    }

    fn scale_down(&self) -> BaseConverter {
        let (k, t) = (self.data.rows(), self.t.value());
        let input = self.ring.product_basis(k);
        let auxiliary = Primes::of(self.ring, input.tail());
        let mut prepare = self.weigh(&[t]);
        // The quotient Y in base B, already weighed: w_j = Y (B/b_j)^-1.
        let mut quotient = Vec::new();
        for (j, b) in auxiliary.0.iter().enumerate() {
            let weight = auxiliary.cofactor_inverse(j);
            prepare.push(affine(b, b.product([t, weight, invert(b, self.q.product(b))]), 0));
            quotient.push(linear(self.over_each_prime(b, weight), 0));
        }
        let divide = Step { accumulates: true, ..step(0..k, k, quotient) };
        // Y = sum(w_j B/b_j) - v B, with v = sum(w_j / b_j) rounded. That sum is within about 1/4
        // of an integer, and each b_j is within 2^-18 of 2^50 relatively, so 2^50 can stand in.
        let back = self.q.0.iter().map(|q| Target {
            weights: (0..auxiliary.0.len()).map(|j| auxiliary.cofactor(j, q)).collect(),
            carry_weight: q.neg(auxiliary.product(q)),
            constant: 0,
        });
        let carry = Some(Carry {
            weights: vec![1; auxiliary.0.len()],
            bias: 1 << (AUXILIARY_BITS - 1),
            shift: AUXILIARY_BITS,
        });
        let back = Step { carry, ..step(k..input.rows(), 0, back) };
        converter(input, self.data, prepare, vec![divide, back])
    }

    /// With z = (gamma t x - F(gamma t x)) / Q + floor(gamma / 2), the result is (z - (z mod
    /// gamma)) / gamma. BGV takes x / t for x, which gives the v that makes the centred x plus Q v
    /// a multiple of t, and returns -Q v.
    fn round_to_plain(&self) -> BaseConverter {
        let (k, t) = (self.data.rows(), &self.t);
        let (output, gamma_basis) = (self.ring.plain_basis(), self.ring.gamma_basis());
        let gamma = self.ring.modulus(gamma_basis, 0);
        let scale = if self.ring.kind() == Kind::Bfv { 1 } else { t.neg(self.q.product(t)) };
        let (half, over_gamma) = (gamma.value() / 2, t.mul(scale, invert(t, gamma.value())));
        let remainder = step(0..k, k, [linear(self.over_each_prime(&gamma, 1), half)]);
        let mut weights = self.over_each_prime(t, over_gamma);
        weights.push(t.neg(over_gamma));
        let quotient = step(0..k + 1, k + 1, [linear(weights, t.mul(half, over_gamma))]);
        let prepare = self.weigh(&[gamma.value(), self.noise_factor()]);
        BaseConverter {
            rows: (0..k).chain(gamma_basis.tail()).chain(output.tail()).collect(),
            results: k + 1..k + 2,
            ..converter(self.data, output, prepare, vec![remainder, quotient])
        }
    }

    /// With h = ceil(t / 2) and y = (Q m + h) mod t, the result is (Q m + h - y) / t, and Q m
    /// vanishes mod each prime.
    fn scale_plain(&self) -> BaseConverter {
        let (t, half) = (&self.t, self.t.value().div_ceil(2));
        self.lift_plain(affine(t, self.q.product(t), half), |q| {
            let over_t = invert(q, t.value());
            linear(vec![q.neg(over_t)], q.mul(half, over_t))
        })
    }

    fn centre_plain(&self) -> BaseConverter {
        let (t, half) = (&self.t, self.t.value() / 2);
        BaseConverter {
            spares_monomials: self.ring.spares_monomials_under(self.q.0.len()),
            ..self.lift_plain(affine(t, 1, half), |q| linear(vec![1], q.neg(q.reduce(half))))
        }
    }

    fn mod_raise(&self) -> BaseConverter {
        let (first, half) = (&self.q.0[0], self.q.0[0].value() / 2);
        let bases = [self.ring.data_basis(1), self.ring.key_basis(self.data.rows())];
        self.lift(bases, affine(first, 1, half), |q| linear(vec![1], q.neg(q.reduce(half))))
    }

    fn lift_plain(&self, prepare: Affine, target: impl Fn(&Modulus) -> Target) -> BaseConverter {
        self.lift([self.ring.plain_basis(), self.data], prepare, target)
    }

    /// From a basis of one row.
    fn lift(
        &self,
        [input, output]: [Basis; 2],
        prepare: Affine,
        target: impl Fn(&Modulus) -> Target,
    ) -> BaseConverter {
        let step =
            step(0..1, 1, output.modulus_indices().map(|it| target(&self.ring.moduli()[it])));
        BaseConverter {
            rows: input.modulus_indices().chain(output.modulus_indices()).collect(),
            results: 1..output.rows() + 1,
            ..converter(input, output, vec![prepare], vec![step])
        }
    }
}
