//! Modular arithmetic by plain division.

use cyclotome::ntt::Word;
use num_bigint::BigUint;

use crate::support::Random;

pub trait Residue: Word {
    fn integer(self) -> BigUint;

    fn of(integer: &BigUint) -> Self;

    fn small(value: u32) -> Self;

    /// `self * y + z` mod p.
    fn mul_add(self, y: Self, z: Self, p: Self) -> Self;

    fn random(random: &mut Random, p: Self) -> Self;

    fn times(self, y: Self, p: Self) -> Self {
        self.mul_add(y, Self::small(0), p)
    }

    fn minus(self, value: u32) -> Self {
        Self::of(&(self.integer() - value))
    }

    fn raised(self, exponent: impl Into<BigUint>, p: Self) -> Self {
        Self::of(&self.integer().modpow(&exponent.into(), &p.integer()))
    }

    fn reciprocal(self, p: Self) -> Self {
        self.raised(p.integer() - 2u32, p)
    }
}

macro_rules! single_word {
    ($type:ty, $double:ty) => {
        impl Residue for $type {
            fn integer(self) -> BigUint {
                self.into()
            }

            fn of(integer: &BigUint) -> Self {
                integer.try_into().unwrap()
            }

            fn small(value: u32) -> Self {
                value.into()
            }

            fn mul_add(self, y: Self, z: Self, p: Self) -> Self {
                let [x, y, z, p] = [self, y, z, p].map(<$double>::from);
                ((x * y + z) % p) as Self
            }

            fn random(random: &mut Random, p: Self) -> Self {
                random.below(p.into()) as Self
            }
        }
    };
}
single_word!(u32, u64);
single_word!(u64, u128);

impl Residue for [u64; 4] {
    fn integer(self) -> BigUint {
        BigUint::from_bytes_le(self.map(u64::to_le_bytes).as_flattened())
    }

    fn of(integer: &BigUint) -> Self {
        let mut limbs = [0; 4];
        integer.iter_u64_digits().enumerate().for_each(|(index, limb)| limbs[index] = limb);
        limbs
    }

    fn small(value: u32) -> Self {
        [value.into(), 0, 0, 0]
    }

    fn mul_add(self, y: Self, z: Self, p: Self) -> Self {
        Self::of(&((self.integer() * y.integer() + z.integer()) % p.integer()))
    }

    fn random(random: &mut Random, p: Self) -> Self {
        [u64::MAX, u64::MAX, u64::MAX, p[3]].map(|bound| random.below(bound))
    }
}
