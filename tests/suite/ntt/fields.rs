//! The fields under test, and the reductions that each must have.

use cyclotome::ntt::Field;
use cyclotome::ntt::Reduction::{self, *};

use super::residue::Residue;
use crate::support::primes_below;

/// The field of the largest prime of this size that has negacyclic transforms of length n.
pub fn prime_field<W: Residue + Into<u64>>(bits: u32, n: usize) -> Field<W> {
    field_of(primes_below(1 << bits, n).take(1))
}

pub fn field_of<W: Residue + Into<u64>>(primes: impl IntoIterator<Item = u64>) -> Field<W> {
    Field::primes(primes.into_iter().map(|prime| W::of(&prime.into())))
}

/// The size of the largest prime.
pub fn bits<W: Residue>(field: &Field<W>) -> u64 {
    field.moduli().iter().map(|p| p.integer().bits()).max().unwrap()
}

pub fn reductions<W: Residue>(field: &Field<W>) -> &'static [Reduction] {
    match (8 * size_of::<W>(), bits(field)) {
        (32, ..=30) | (64, 51..=62) => &[Shoup, Barrett, Montgomery, Plantard],
        (64, ..=50) => &[Shoup, Barrett, Montgomery, Plantard, Doubles],
        (64, 64) => &[Goldilocks],
        (256, _) => &[Montgomery],
        sizes => panic!("no field has the sizes {sizes:?}"),
    }
}

/// Makes tests of functions that take the field for each n. `all` adds the fields that differ from
/// `some` only in their constants.
macro_rules! test_fields {
    (some: $($test:ident),+) => {$(
        mod $test {
            $crate::ntt::fields::test_fields!(@some $test);
        }
    )+};
    (all: $($test:ident),+) => {$(
        mod $test {
            $crate::ntt::fields::test_fields!(@some $test);
            $crate::ntt::fields::test_fields!(@each $test:
                bits_62 = prime_field::<u64>(62),
                bls12_377 = BLS12_377,
                bn254 = BN254
            );
        }
    )+};
    (@some $test:ident) => {
        $crate::ntt::fields::test_fields!(@each $test:
            bits_30 = prime_field::<u32>(30),
            bits_50 = prime_field::<u64>(50),
            bits_60 = prime_field::<u64>(60),
            goldilocks = GOLDILOCKS,
            bls12_381 = BLS12_381
        );
    };
    (@each $test:ident: $($name:ident = $field:ident $(::<$word:ty>($bits:literal))?),+) => {$(
        #[test]
        fn $name() {
            super::$test($crate::ntt::fields::test_fields!(@field $field $($word, $bits)?));
        }
    )+};
    (@field $function:ident $word:ty, $bits:literal) => {
        |n| $crate::ntt::fields::$function::<$word>($bits, n)
    };
    (@field $constant:ident) => {
        |_| cyclotome::ntt::Field::$constant
    };
}
pub(super) use test_fields;
