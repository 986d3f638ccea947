//! The types that hold one residue.

use std::fmt::Debug;

use bytemuck::Pod;
use num_bigint::BigUint;

use super::Width;

/// One element of a field, as an ordinary integer below the modulus: `u32`, `u64`, or `[u64; 4]`
/// with the lowest limb first. No element is in Montgomery form.
///
/// It is sealed. Generic code may rely on `Copy`, `Eq`, `Debug`, `Send` and `Sync`. The rest of the
/// hidden supertrait is not part of the stable API.
pub trait Word: Sealed {}

#[doc(hidden)]
pub trait Sealed: Pod + Eq + Debug + Send + Sync {
    #[doc(hidden)]
    const WIDTH: Width;

    #[doc(hidden)]
    fn to_big(self) -> BigUint;

    /// Keeps the bits that fit.
    #[doc(hidden)]
    fn from_big(value: &BigUint) -> Self;

    /// Has no branch on either word.
    #[doc(hidden)]
    fn is_below(self, modulus: Self) -> bool;
}

macro_rules! single_word {
    ($type:ty, $width:ident) => {
        impl Word for $type {}

        impl Sealed for $type {
            const WIDTH: Width = Width::$width;

            fn to_big(self) -> BigUint {
                self.into()
            }

            fn from_big(value: &BigUint) -> Self {
                value.iter_u64_digits().next().unwrap_or(0) as Self
            }

            #[inline(always)]
            fn is_below(self, modulus: Self) -> bool {
                self < modulus
            }
        }
    };
}
single_word!(u32, Bits32);
single_word!(u64, Bits64);

impl Word for [u64; 4] {}

impl Sealed for [u64; 4] {
    const WIDTH: Width = Width::Bits256;

    fn to_big(self) -> BigUint {
        self.iter().rev().fold(BigUint::ZERO, |high, &limb| (high << 64u32) + limb)
    }

    fn from_big(value: &BigUint) -> Self {
        let mut limbs = value.iter_u64_digits();
        [(); 4].map(|()| limbs.next().unwrap_or(0))
    }

    #[inline(always)]
    fn is_below(self, modulus: Self) -> bool {
        self.iter().zip(modulus).fold(false, |borrow, (x, p)| x.borrowing_sub(p, borrow).1)
    }
}
