//! What each step does to an estimate. One unknown operand makes the result unknown.

use super::polynomial::{Factors, Size, Tail};
use super::precision::Precision;
use super::sources::{Sources, uniform_sum};
use super::{Estimate, Sharing, State};
use crate::rns::Ring;

/// At the level of a compacted ciphertext, rounding alone leaves this many bits.
const COMPACT_BUDGET: f64 = 6.0;

/// The noise of one parameter set.
#[derive(Debug)]
pub(crate) struct Model {
    /// Whether there is no plain modulus, so that the noise is part of the values.
    pub(super) is_approximate: bool,
    /// log2 t.
    pub(super) plain_bits: f64,
    /// log2 of the size of CKKS inputs that estimates are made for, from 0.
    pub(super) input_bits: f64,
    pub sharing: Option<Sharing>,
    sources: Sources,
    public_encryption: Size,
    levels: Vec<Level>,
}

#[derive(Debug)]
struct Level {
    /// log2 of its last prime.
    prime_bits: f64,
    /// log2 of Q / 2t; in CKKS of Q / 2.
    room: f64,
    key_switch: Size,
    relinearization: Size,
}

impl Model {
    /// `floors` tells whether a division by one prime rounds down.
    pub fn new(
        ring: &Ring,
        plain: Option<u64>,
        floors: bool,
        largest_input: f64,
        sharing: Option<Sharing>,
    ) -> Self {
        let (is_approximate, sources) =
            (plain.is_none(), Sources::new(ring, floors, sharing.map_or(1, |it| it.parties)));
        let plain_bits = (plain.unwrap_or(1) as f64).log2();
        let mut room = -1.0 - plain_bits;
        let level = |primes: usize| {
            let prime_bits = (ring.moduli()[primes - 1].value() as f64).log2();
            room += prime_bits;
            let errors = [sources.key_error(), sources.relinearization_error()];
            let [key_switch, relinearization] =
                errors.map(|it| sources.key_switch(ring, primes, it));
            Level { prime_bits, room, key_switch, relinearization }
        };
        let levels = (1..=ring.data_primes()).map(level).collect();
        let public_encryption = sources.public_encryption(ring);
        let input_bits = largest_input.max(1.0).log2();
        Self { is_approximate, plain_bits, input_bits, sharing, sources, public_encryption, levels }
    }

    /// With an encryption of zero under the secret key added.
    pub fn encrypted(&self, x: Estimate) -> Estimate {
        self.with(x, self.sources.error())
    }

    /// With the noise that decryption adds to approximate values.
    pub fn decrypted(&self, x: Estimate) -> Estimate {
        if self.is_approximate { self.encrypted(x) } else { x }
    }

    /// With an encryption of zero under a public key added.
    pub fn encrypted_publicly(&self, x: Estimate) -> Estimate {
        self.with(x, self.public_encryption)
    }

    /// With an encryption of zero added for a reply, and rounded.
    pub fn rerandomized(&self, x: Estimate) -> Estimate {
        self.encrypted_publicly(x).rounded()
    }

    /// The budget of a BFV or BGV pair after `compact` and `rerandomize`, and any smudging.
    pub fn reply_budget(&self, x: Estimate, level: usize) -> Option<f64> {
        let lowest = self.compact_level(2).min(level);
        let compact = (lowest + 1..=level).rev().fold(x, |x, level| self.divided(x, level, 2));
        self.budget(self.smudged(self.rerandomized(compact), 1.0), lowest)
    }

    /// The estimate of a BFV or BGV ciphertext under uniform noise of up to 2^`bits`.
    pub fn flood(&self, bits: f64) -> Estimate {
        Estimate(State::Integer { noise: Size::centred(bits, Factors::FRESH), depth: 0 })
    }

    /// The estimate of a BFV or BGV ciphertext that is said to have this budget.
    pub fn of_budget(&self, bits: f64, level: usize) -> Estimate {
        // SEAL's budget compares bit lengths, which can overrate it by one.
        let bound = self.room(level) - bits + 1.0;
        let unit = Size::worst(0.0, self.tail());
        let noise = unit.scaled((bound - unit.coefficient_bound(self.tail())).max(0.0));
        Estimate(State::Integer { noise, depth: 0 })
    }

    /// The estimate of a CKKS input that is said to have so many correct bits.
    pub fn of_precision(&self, bits: f64, scale: f64) -> Estimate {
        let x = Precision::input(scale, false).for_inputs(self.input_bits);
        Estimate(State::Approximate(x.with_noise(scale.log2() - bits)))
    }

    /// Whether a fresh ciphertext decrypts; in CKKS, at some scale. Stored parameters have to pass
    /// this to load, so it must never get stricter.
    pub fn holds_fresh(&self) -> bool {
        let top = self.levels.len() - 1;
        let fresh = self.encrypted_publicly(self.plain(Estimate::UNKNOWN, 1.0));
        let error = self.bounds(fresh, 1.0).map(|(_, error)| self.room(top) - 1.0 - error);
        error.or(self.budget(fresh, top)).is_some_and(|bits| bits >= 0.0)
    }

    pub fn switched_key(&self, x: Estimate, level: usize) -> Estimate {
        self.with(x, self.levels[level].key_switch)
    }

    pub fn relinearized(&self, x: Estimate, level: usize) -> Estimate {
        self.with(x, self.levels[level].relinearization)
    }

    /// With the noise of `count` key switches.
    pub fn switched_keys(&self, x: Estimate, level: usize, count: f64) -> Estimate {
        if count < 1.0 {
            x
        } else {
            self.with(x, self.levels[level].key_switch.scaled(count.log2()))
        }
    }

    /// A bound on what a relinearization and a rescale at `level` add to a CKKS slot.
    pub fn product_noise(&self, level: usize) -> f64 {
        let Level { prime_bits, relinearization, .. } = self.levels[level];
        let noise = relinearization.scaled(-prime_bits).plus(self.sources.rounding(2), self.tail());
        noise.slot_bound(self.tail()).exp2()
    }

    /// After `polys` polynomials at `level` are divided by its last prime.
    pub fn divided(&self, x: Estimate, level: usize, polys: usize) -> Estimate {
        let quotient = scaled(x, -self.levels[level].prime_bits, f64::EPSILON);
        self.with(quotient, self.sources.rounding(polys))
    }

    /// CKKS values after a joint refresh, which multiplies the scale by `ratio`, give or take a share of `drift`.
    pub fn refreshed(&self, x: Estimate, ratio: f64, drift: f64) -> Estimate {
        self.encrypted_publicly(scaled(x, ratio.log2(), drift + 2.0 * f64::EPSILON))
    }

    /// Times the integer nearest to `factor`, where `factor` itself was meant.
    pub fn times(&self, x: Estimate, factor: f64) -> Estimate {
        let size = factor.abs().max(1.0);
        scaled(x, size.log2(), (factor.round() - factor).abs() / size + f64::EPSILON)
    }

    /// Times a CKKS constant, which is given times its scale. How it rounds would show its digits.
    pub fn times_constant(&self, x: Estimate, constant: f64) -> Estimate {
        let size = constant.abs().max(1.0);
        scaled(x, size.log2(), 0.5 / size + f64::EPSILON)
    }

    /// Plus a CKKS constant, which is given times the scale.
    pub fn plus_constant(&self, x: Estimate, constant: f64) -> Estimate {
        let State::Approximate(x) = x.0 else { return x };
        Estimate(State::Approximate(x.map(|x| x.plus(x.constant(constant)))))
    }

    pub fn sum(&self, x: Estimate, y: Estimate) -> Estimate {
        combine(x, y, |x, y| x.plus(y, self.tail()), Precision::plus)
    }

    /// An estimate that holds for a batch with items of both.
    pub fn either(&self, x: Estimate, y: Estimate) -> Estimate {
        combine(x, y, |x, y| x.or(y, self.tail()), Precision::or)
    }

    /// Where the phases themselves multiply: in BGV, in CKKS, and with a plaintext.
    pub fn product(&self, x: Estimate, y: Estimate) -> Estimate {
        let product = |x: Size, y: Size| x.repeatable().times(y.repeatable(), self.tail());
        combine(x, y, |x, y| product(x, y).scaled(self.plain_bits), Precision::times)
    }

    /// A BFV product, given each size in polynomials: each noise times t / Q times the other's
    /// unreduced phase, and the error of scaling down, which is up to one for each prime.
    pub fn bfv_product(&self, operands: [(Estimate, usize); 2], level: usize) -> Estimate {
        let [(Estimate(x), x_polys), (Estimate(y), y_polys)] = operands;
        let (
            State::Integer { noise: x, depth: x_depth },
            State::Integer { noise: y, depth: y_depth },
        ) = (x, y)
        else {
            return Estimate::UNKNOWN;
        };
        // The mask of a shallower ciphertext may be a factor of the noise already.
        let term = |noise: Size, polys, is_new| {
            let factors = if is_new { Factors::FRESH } else { Factors::REPEATED };
            let mask = Size { factors, ..uniform_sum(1).scaled(self.plain_bits) };
            noise.times(self.sources.phase(mask, polys), self.tail())
        };
        let (left, right) =
            (term(x, y_polys, y_depth >= x_depth), term(y, x_polys, x_depth >= y_depth));
        let scaling = Size::positive((level as f64 + 1.0).log2(), self.tail());
        let scaling = self.sources.phase(scaling, x_polys + y_polys - 1);
        let noise = left.plus(right, self.tail()).plus(scaling, self.tail());
        Estimate(State::Integer { noise, depth: x_depth.max(y_depth).saturating_add(1) })
    }

    /// log2 of the noise at which a BFV or BGV ciphertext stops decrypting.
    pub fn room(&self, level: usize) -> f64 {
        self.levels[level].room
    }

    /// The bits that are left in BFV or BGV, at the least.
    pub fn budget(&self, Estimate(x): Estimate, level: usize) -> Option<f64> {
        let State::Integer { noise, .. } = x else { return None };
        Some(self.room(level) - noise.coefficient_bound(self.tail()))
    }

    /// log2 of the bounds on CKKS's scaled values and on their error, for inputs up to `largest`.
    pub fn bounds(&self, Estimate(x): Estimate, largest: f64) -> Option<(f64, f64)> {
        let State::Approximate(precision) = x else { return None };
        Some(precision.bounds(largest.log2()))
    }

    /// [`bounds`](Self::bounds) for the inputs that estimates are made for.
    pub fn declared_bounds(&self, x: Estimate) -> Option<(f64, f64)> {
        self.bounds(x, self.input_bits.exp2())
    }

    /// Whether CKKS values are sure to fit `level`, for inputs up to `largest`.
    pub fn fits(&self, x: Estimate, level: usize, largest: f64) -> Option<bool> {
        let (size, error) = self.bounds(x, largest)?;
        Some(super::polynomial::log_sum(size, error) < self.room(level))
    }

    /// In BFV and BGV, whether less than a bit is left. In CKKS, whether the error may reach both
    /// 1 and the bound on the values, for the declared inputs.
    pub fn is_exhausted(&self, x: Estimate, level: usize, scale: f64) -> bool {
        let is_spent = match x.0 {
            State::Approximate(precision) => {
                let (size, error) = precision.bounds(self.input_bits);
                error - size >= 0.0 && error >= scale.log2()
            }
            _ => self.budget(x, level).is_some_and(|bits| bits < 1.0),
        };
        is_spent || !x.is_in_range()
    }

    /// The lowest level that a BFV or BGV ciphertext can switch to and keep its last bits, with room to
    /// smudge it.
    pub fn compact_level(&self, polys: usize) -> usize {
        let needed = self.sources.rounding(polys).coefficient_bound(self.tail()) + COMPACT_BUDGET;
        let needed = needed + self.smudging_cost();
        self.levels.iter().take_while(|level| level.room < needed).count()
    }

    pub(super) fn tail(&self) -> &Tail {
        &self.sources.tail
    }

    pub(super) fn with(&self, Estimate(x): Estimate, term: Size) -> Estimate {
        Estimate(match x {
            State::Unknown => x,
            State::Integer { noise, depth } => {
                State::Integer { noise: noise.plus(term, self.tail()), depth }
            }
            State::Approximate(x) => {
                let bits = term.slot_bound(self.tail());
                State::Approximate(x.map(|x| x.with_noise(bits)))
            }
        })
    }
}

fn scaled(Estimate(x): Estimate, bits: f64, drift: f64) -> Estimate {
    Estimate(match x {
        State::Unknown => x,
        State::Integer { noise, depth } => State::Integer { noise: noise.scaled(bits), depth },
        State::Approximate(x) => {
            State::Approximate(x.map(|x| x.times(Precision::factor(bits, drift))))
        }
    })
}

fn combine(
    Estimate(x): Estimate,
    Estimate(y): Estimate,
    integer: impl FnOnce(Size, Size) -> Size,
    approximate: impl Fn(Precision, Precision) -> Precision,
) -> Estimate {
    Estimate(match (x, y) {
        (State::Integer { noise: x, depth }, State::Integer { noise: y, depth: other }) => {
            State::Integer { noise: integer(x, y), depth: depth.max(other) }
        }
        (State::Approximate(x), State::Approximate(y)) => State::Approximate(x.zip(y, approximate)),
        _ => State::Unknown,
    })
}
