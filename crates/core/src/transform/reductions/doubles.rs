//! Exact products in doubles, for a prime below 2^50.

use num_bigint::BigUint;

use super::Arithmetic;
use super::words::{fold, lift};
use crate::transform::word::Sealed;

/// Adding this rounds a double below 2^51 in size to an integer.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// A twiddle is the residue of w between -p/2 and p/2.
#[derive(Clone, Copy)]
pub struct Doubles {
    p: u64,
    reciprocal: f64,
}

impl Arithmetic for Doubles {
    type Word = u64;
    type Twiddle = f64;

    fn new(modulus: &BigUint) -> Self {
        let p = u64::from_big(modulus);
        Self { p, reciprocal: 1.0 / p as f64 }
    }

    #[inline(always)]
    fn add(&self, a: u64, b: u64) -> u64 {
        fold(a.wrapping_add(b), self.p)
    }

    #[inline(always)]
    fn sub(&self, a: u64, b: u64) -> u64 {
        lift(a.wrapping_sub(b), self.p)
    }

    /// high + low is the exact product. The quotient is off by at most 5/8.
    #[inline(always)]
    fn scale(&self, x: u64, twiddle: f64) -> u64 {
        let x = x as i64 as f64;
        let high = x * twiddle;
        let quotient = high.mul_add(self.reciprocal, ROUNDER) - ROUNDER;
        let residue = quotient.mul_add(-(self.p as f64), high) + x.mul_add(twiddle, -high);
        lift((residue + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()), self.p)
    }

    #[inline(always)]
    fn as_twiddle(&self, word: u64) -> f64 {
        word.wrapping_sub(u64::from(word > self.p / 2) * self.p) as i64 as f64
    }

    fn unit(&self) -> u64 {
        1
    }
}
