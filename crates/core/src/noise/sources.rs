//! The noise that encryption, division and key switching add. BGV's is given over t.

use super::polynomial::{Factors, Size, Tail, log_sum};
use crate::rns::Ring;

/// The variance of one coefficient of `Distribution::Error`.
pub(super) const ERROR_VARIANCE: f64 = 10.5;

#[derive(Debug)]
pub(super) struct Sources {
    pub tail: Tail,
    /// Whether a division by one prime rounds down, and so has a bias.
    floors: bool,
    /// s + 1, which bounds both terms of c0 + c1 s by the larger.
    secret: Size,
    /// The secret, and the error of a key, are sums with so many terms.
    parties: usize,
}

impl Sources {
    pub fn new(ring: &Ring, floors: bool, parties: usize) -> Self {
        let (tail, slot) =
            (Tail::new(ring.n()), (2.0 * (parties * ring.n()) as f64 / 3.0).sqrt() + 1.0);
        let secret = Size::centred(slot.log2() - tail.root_n, Factors::SECRET);
        Self { tail, floors, secret, parties }
    }

    pub fn error(&self) -> Size {
        Size::centred(ERROR_VARIANCE.log2() / 2.0, Factors::FRESH)
    }

    /// That of a public or a Galois key.
    pub fn key_error(&self) -> Size {
        self.error().scaled((self.parties as f64).log2() / 2.0)
    }

    /// A joint key has s e0 + u e1 + e2, where u is as large as s.
    pub fn relinearization_error(&self) -> Size {
        if self.parties == 1 { self.error() } else { self.phase(self.key_error(), 2).scaled(1.0) }
    }

    /// The phase of a ciphertext whose `polys` polynomials each have this size.
    pub fn phase(&self, each: Size, polys: usize) -> Size {
        (1..polys).fold(each, |size, _| size.times(self.secret, &self.tail))
    }

    /// What a division by one prime adds.
    pub fn rounding(&self, polys: usize) -> Size {
        let each = if self.floors { Size::positive(0.0, &self.tail) } else { uniform_sum(1) };
        self.phase(each, polys)
    }

    /// (u e + e0 + e1 s) / p, for the last special prime p.
    pub fn public_encryption(&self, ring: &Ring) -> Size {
        let mask = Size::centred((2f64 / 3.0).log2() / 2.0, Factors::FRESH);
        let masked = self.key_error().times(mask, &self.tail);
        let noise = masked.plus(self.phase(self.error(), 2), &self.tail);
        match special_bits(ring).last() {
            Some(bits) => noise.scaled(-bits).plus(self.special_rounding(ring), &self.tail),
            None => noise,
        }
    }

    /// The sum of digit times key error, over the special primes. The errors are independent, so
    /// the squares add.
    pub fn key_switch(&self, ring: &Ring, primes: usize, key_error: Size) -> Size {
        let bits = digit_bits(ring, primes);
        let digits = match ring.is_hybrid() {
            true => uniform_sum(ring.digit_size()).scaled(bits),
            false => Size::positive(bits, &self.tail),
        };
        let noise = digits.times(key_error, &self.tail);
        noise.scaled(-special_bits(ring).sum::<f64>()).plus(self.special_rounding(ring), &self.tail)
    }

    fn special_rounding(&self, ring: &Ring) -> Size {
        match ring.is_hybrid() {
            true => self.phase(uniform_sum(ring.special_primes() + usize::from(self.floors)), 2),
            false => self.rounding(2),
        }
    }
}

/// The sum of so many numbers that are uniform between -1/2 and 1/2.
pub(super) fn uniform_sum(count: usize) -> Size {
    Size::centred((count as f64 / 12.0).log2() / 2.0, Factors::FRESH)
}

/// log2 of the root of the sum of the squares of the digits' moduli.
pub(super) fn digit_bits(ring: &Ring, primes: usize) -> f64 {
    let digits = ring.moduli()[..primes].chunks(ring.digit_size());
    let digits = digits.map(|digit| digit.iter().map(|q| (q.value() as f64).log2()).sum());
    digits.fold(f64::MIN, |sum, bits: f64| log_sum(sum, 2.0 * bits)) / 2.0
}

pub(super) fn special_bits(ring: &Ring) -> impl Iterator<Item = f64> {
    let special = &ring.moduli()[ring.data_primes()..][..ring.special_primes()];
    special.iter().map(|p| (p.value() as f64).log2())
}
