//! Every reduction against big integers.

use num_bigint::BigUint;

use super::{Arithmetic, GOLDILOCKS, WithArithmetic, with_arithmetic};
use crate::arith::descending_ntt_primes;
use crate::ntt::Field;
use crate::transform::word::Sealed;
use crate::transform::{Reduction, Width};

const OF_WORDS: [Reduction; 4] =
    [Reduction::Shoup, Reduction::Barrett, Reduction::Montgomery, Reduction::Plantard];

/// Each pair of `values`, mod `p`.
struct Pairs<'a> {
    p: &'a BigUint,
    values: &'a [BigUint],
}

impl WithArithmetic for Pairs<'_> {
    type Output = ();

    fn with<A: Arithmetic>(self) {
        let (p, a, word) = (self.p, A::new(self.p), A::Word::from_big);
        let (unit, name) = (a.unit().to_big(), std::any::type_name::<A>());
        assert!(unit < *p, "{name} mod {p}");
        for y in self.values {
            let twiddle = a.as_twiddle(word(&(y * &unit % p)));
            for x in self.values {
                let (u, v) = (word(x), word(y));
                let found = [a.add(u, v), a.sub(u, v), a.scale(u, twiddle)].map(Sealed::to_big);
                let expected = [x + y, x + p - y, x * y].map(|value| value % p);
                assert_eq!(found, expected, "{name} on {x} and {y} mod {p}");
                let over_unit = a.scale(u, a.as_twiddle(v)).to_big();
                assert!(over_unit < *p, "{name} on {x} and {y} mod {p}");
                assert_eq!(over_unit * &unit % p, expected[2], "{name} on {x} and {y} mod {p}");
            }
        }
    }
}

/// Takes the ends and the middle of the range, the ends of limbs, and some scattered values.
fn check(width: Width, reduction: Reduction, p: impl Into<BigUint>) {
    let p = &p.into();
    let limbs = (32..p.bits()).step_by(32).map(|bit| BigUint::from(1u32) << bit);
    let edges = limbs.chain([BigUint::ZERO, p / 2u32]);
    let near = edges.flat_map(|edge| (0..5u32).map(move |step| (&edge + p + step - 2u32) % p));
    let scattered = (1..30u32).map(|seed| BigUint::from(0x9e37_79b9u32).pow(8 + seed) % p);
    let values: Vec<_> = near.chain(scattered).collect();
    with_arithmetic(width, reduction, Pairs { p, values: &values });
}

/// The largest and the smallest prime of each length from 2 bits.
fn primes(most_bits: u32) -> impl Iterator<Item = u64> {
    (2..=most_bits).flat_map(|bits| {
        let smallest = ((1 << (bits - 1)) + 1..).find(|&value| crate::arith::is_prime(value));
        descending_ntt_primes(bits, 1).next().into_iter().chain(smallest)
    })
}

#[test]
fn words_under_primes_of_every_length() {
    for reduction in OF_WORDS {
        primes(30).for_each(|p| check(Width::Bits32, reduction, p));
        primes(62).for_each(|p| check(Width::Bits64, reduction, p));
    }
    primes(50).for_each(|p| check(Width::Bits64, Reduction::Doubles, p));
}

#[test]
fn named_fields() {
    check(Width::Bits64, Reduction::Goldilocks, GOLDILOCKS);
    for field in [Field::BLS12_377, Field::BLS12_381, Field::BN254] {
        check(Width::Bits256, Reduction::Montgomery, field.moduli()[0].to_big());
    }
}

/// The classical estimate falls short by 2 on these. The first prime has 31 bits.
#[test]
fn barrett_needs_one_correction() {
    for (width, p, values) in [
        (Width::Bits64, 0x7fe0_1001u32, [0x6e63_593au32; 2]),
        (Width::Bits64, 994_705_409, [994_674_970, 994_705_408]),
        (Width::Bits32, 994_705_409, [994_674_970, 994_705_408]),
    ] {
        let pairs = Pairs { p: &p.into(), values: &values.map(BigUint::from) };
        with_arithmetic(width, Reduction::Barrett, pairs);
    }
}
