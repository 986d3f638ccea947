//! Arithmetic mod 2^64 - 2^32 + 1.

use std::hint::select_unpredictable;

use num_bigint::BigUint;

use super::Arithmetic;

pub const GOLDILOCKS: u64 = 0xffff_ffff_0000_0001;

/// A twiddle is w 2^64 mod p. Since 1 / p is 2^32 + 1 mod 2^64, dividing a product by 2^64 takes
/// only shifts and additions, and fewer corrections than folding its high word does.
#[derive(Clone, Copy)]
pub struct Goldilocks;

impl Arithmetic for Goldilocks {
    type Word = u64;
    type Twiddle = u64;

    fn new(_: &BigUint) -> Self {
        Self
    }

    #[inline(always)]
    fn add(&self, a: u64, b: u64) -> u64 {
        self.sub(a, GOLDILOCKS.wrapping_sub(b))
    }

    /// Also takes p for `b`.
    #[inline(always)]
    fn sub(&self, a: u64, b: u64) -> u64 {
        let (difference, borrow) = a.overflowing_sub(b);
        // Given a plain mask, the compiler branches on the borrow.
        select_unpredictable(borrow, difference.wrapping_add(GOLDILOCKS), difference)
    }

    /// m p has the low word of the product, and the high word m - floor(m / 2^32) - carry.
    #[inline(always)]
    fn scale(&self, x: u64, twiddle: u64) -> u64 {
        let (low, high) = x.carrying_mul(twiddle, 0);
        let (m, carry) = low.overflowing_add(low << 32);
        self.sub(high, m.wrapping_sub(m >> 32).wrapping_sub(carry.into()))
    }

    #[inline(always)]
    fn as_twiddle(&self, word: u64) -> u64 {
        word
    }

    fn unit(&self) -> u64 {
        GOLDILOCKS.wrapping_neg()
    }
}
