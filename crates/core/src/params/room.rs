//! Which levels of an integer scheme have room for a message and its noise.

use num_bigint::BigUint;

use super::builder::modulus_bits;
use crate::ParamsError;
use crate::rns::{Kind, product_of};

/// A level that BGV switches to on its own holds this many times the rounding noise, which leaves
/// room for the key switch of a rotation and for some sums.
const WORKING_MARGIN: u64 = 16;

pub(super) struct Room<'a> {
    pub kind: Kind,
    pub degree: usize,
    pub data: &'a [u64],
    pub special: &'a [u64],
    pub plain: u64,
}

impl Room<'_> {
    /// A fresh ciphertext has six standard deviations of a public-key encryption, or the largest
    /// error of a symmetric one.
    pub fn check_fresh(&self) -> Result<(), ParamsError> {
        let masking = 10.5 * (1.0 + 2.0 * self.secret_weight());
        let divisor: f64 = self.special.iter().map(|&prime| prime as f64).product();
        let variance = masking / divisor / divisor + self.rounding_variance(self.special.len());
        let fits = self.lowest_level_above(2 * bound(variance).max(22)) < self.data.len();
        let (modulus_bits, plain) = (modulus_bits(self.data), self.plain);
        fits.then_some(()).ok_or(ParamsError::NoNoiseBudget { modulus_bits, plain })
    }

    pub fn lowest_level(&self) -> usize {
        self.lowest_level_above(1)
    }

    pub fn lowest_working_level(&self) -> usize {
        self.lowest_level_above(2 * WORKING_MARGIN * bound(self.rounding_variance(1)))
    }

    /// The lowest level whose modulus exceeds `times` t, or one past the top.
    fn lowest_level_above(&self, times: u64) -> usize {
        let needed = BigUint::from(times) * self.plain;
        (1..=self.data.len()).take_while(|&count| product_of(&self.data[..count]) <= needed).count()
    }

    fn secret_weight(&self) -> f64 {
        2.0 * self.degree as f64 / 3.0
    }

    /// The mean square that a division by so many primes adds. BGV rounds down, by up to 1.
    fn rounding_variance(&self, primes: usize) -> f64 {
        let each = match self.kind {
            Kind::Bgv => primes.min(1) as f64 / 3.0 + primes.saturating_sub(1) as f64 / 12.0,
            _ => primes as f64 / 12.0,
        };
        each * (1.0 + self.secret_weight())
    }
}

fn bound(variance: f64) -> u64 {
    (6.0 * variance.sqrt()).ceil() as u64
}
