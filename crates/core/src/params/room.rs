//! Which levels of an integer scheme have room for a message and its noise.

use num_bigint::BigUint;

use crate::rns::{Kind, product_of};

/// A level that BGV switches to on its own holds this many times the rounding noise, which leaves
/// room for the key switch of a rotation and for some sums.
const WORKING_MARGIN: u64 = 16;

pub(super) struct Room<'a> {
    pub kind: Kind,
    pub degree: usize,
    pub data: &'a [u64],
    pub plain: u64,
}

impl Room<'_> {
    pub fn lowest_level(&self) -> usize {
        self.lowest_level_above(1)
    }

    pub fn lowest_working_level(&self) -> usize {
        self.lowest_level_above(2 * WORKING_MARGIN * self.rounding_bound())
    }

    /// The lowest level whose modulus exceeds `times` t, or one past the top.
    fn lowest_level_above(&self, times: u64) -> usize {
        let needed = BigUint::from(times) * self.plain;
        (1..=self.data.len()).take_while(|&count| product_of(&self.data[..count]) <= needed).count()
    }

    /// Six standard deviations of what a division by a prime adds. BGV rounds down, by up to 1.
    fn rounding_bound(&self) -> u64 {
        let each = if self.kind == Kind::Bgv { 1.0 / 3.0 } else { 1.0 / 12.0 };
        (6.0 * (each * (1.0 + 2.0 * self.degree as f64 / 3.0)).sqrt()).ceil() as u64
    }
}
