//! The host's word arithmetic and primes, and the inputs that break a sloppy reduction.

use cyclotome_core::arith::{Modulus, descending_ntt_primes, is_prime, smallest_primitive_root};
use cyclotome_core::backend::{Op, Shape};
use num_bigint::{BigInt, BigUint};
use proptest::prelude::{Just, Strategy, any};
use proptest::prop_oneof;

use crate::model::{modulo, mul_mod, pow_mod};
use crate::support::{Fill, Rig, for_all, on_every_device, primes_above, primes_below};

fn moduli() -> impl Strategy<Value = u64> {
    (2..=62u32).prop_flat_map(|bits| {
        let (low, high) = (1u64 << (bits - 1), (1u64 << bits) - 1);
        prop_oneof![low..=high, low..=high, Just(low), Just(low + 1), Just(high)]
    })
}

fn words() -> impl Strategy<Value = u64> {
    prop_oneof![any::<u64>(), any::<u64>(), 0..3u64, u64::MAX - 2..=u64::MAX, Just(1 << 63)]
}

#[test]
fn words_reduce_as_big_integers_do() {
    for_all(10_000, (moduli(), words(), words()), |(q, x, y)| {
        let modulus = Modulus::new(q);
        let reduce = |value: BigInt| u64::try_from(modulo(&value, &q.into())).unwrap();
        let (a, b, big) = (x % q, q - 1 - y % q, BigInt::from);
        assert_eq!(modulus.reduce(x), a);
        assert_eq!(modulus.reduce_signed(x as i64), reduce((x as i64).into()));
        let wide = u128::from(x) << 64 | u128::from(y);
        assert_eq!(modulus.reduce_wide(wide), reduce(wide.into()));
        assert_eq!(modulus.reduce_wide(wide - wide % u128::from(q)), 0);
        assert_eq!(modulus.add(a, b), reduce(big(a) + b));
        assert_eq!(modulus.sub(a, b), reduce(big(a) - b));
        assert_eq!(modulus.neg(a), reduce(-big(a)));
        assert_eq!(modulus.mul(x, y), reduce(big(x) * y));
        assert_eq!(modulus.mul_shoup(x, modulus.shoup(b)), reduce(big(x) * b));
        assert!(modulus.mul_shoup_lazy(x, modulus.shoup(b)) < 2 * q);
    });
}

#[test]
fn powers_and_inverses_match_big_integers() {
    for_all(2000, (moduli(), words(), words()), |(q, x, exponent)| {
        let (modulus, base) = (Modulus::new(q), BigUint::from(x % q));
        let power = base.modpow(&exponent.into(), &q.into());
        assert_eq!(BigUint::from(modulus.pow(x % q, exponent)), power);
        assert_eq!(modulus.inverse(x).map(BigUint::from), base.modinv(&q.into()));
    });
}

fn has_no_divisor(value: u64) -> bool {
    value >= 2 && (2..=value.isqrt()).all(|divisor| !value.is_multiple_of(divisor))
}

#[test]
fn primality_matches_trial_division() {
    for value in (0..20_000).chain((1 << 32) - 200..(1 << 32) + 200) {
        assert_eq!(is_prime(value), has_no_divisor(value), "{value}");
    }
    // Strong pseudoprimes to the first 4, 5, 8 and 11 prime bases.
    for factors in [
        [151, 751, 28_351],
        [6763, 10_627, 29_947],
        [10_670_053, 32_010_157, 1],
        [149_491, 747_451, 34_233_211],
    ] {
        assert!(!is_prime(factors.iter().product()), "{factors:?}");
    }
    assert!(is_prime((1 << 61) - 1));
}

#[test]
fn the_search_finds_every_prime_of_a_size_and_its_smallest_root() {
    for n in [2, 32, 1024] {
        for bits in 2..=16 {
            let order = 2 * n as u64;
            let fits = |&q: &u64| q % order == 1 && has_no_divisor(q);
            let expected: Vec<u64> = (1 << (bits - 1)..1 << bits).rev().filter(fits).collect();
            assert_eq!(descending_ntt_primes(bits, n).collect::<Vec<_>>(), expected);
            for &q in expected.iter().take(3) {
                let smallest = (2..q).find(|&root| pow_mod(root, n as u64, q) == q - 1);
                assert_eq!(smallest_primitive_root(&Modulus::new(q), n), smallest, "mod {q}");
            }
        }
    }
    assert_eq!(smallest_primitive_root(&Modulus::new(65), 32), None);
    assert_eq!(smallest_primitive_root(&Modulus::new(97), 32), None);
}

#[test]
fn products_that_need_a_second_barrett_correction() {
    on_every_device(|target| {
        for (a, b, q) in
            [(0x6e63_593a, 0x6e63_593a, 0x7fe0_1001), (994_674_970, 994_705_408, 994_705_409)]
        {
            let rig = Rig::new(target, 2, &[q], &[], 2);
            let shape = Shape { batch: 1, polys: 1, basis: rig.ring().data_basis(1) };
            let op = Op::Tensor(rig.upload(&[a, b], shape), rig.upload(&[b, a], shape));
            assert_eq!(rig.words(&rig.check(op)), [mul_mod(a, b, q); 2]);
        }
    });
}

#[test]
fn products_under_primes_far_from_a_power_of_two() {
    on_every_device(|target| {
        let n = 256;
        let near = |bits: u32| {
            let (third, low) = (primes_below((2 << bits) / 3, n), primes_above(1 << (bits - 1), n));
            third.take(1).chain(low.take(1))
        };
        let primes: Vec<u64> =
            [31, 32, 33, 49, 50, 51, 59, 60].into_iter().flat_map(near).collect();
        let mut rig = Rig::new(target, n, &primes, &[], 2);
        rig.modelled = true;
        for fill in [Fill::Uniform, Fill::Edges] {
            rig.fill = fill;
            let x = rig.operand(2, 2, rig.ring().data_basis(primes.len()));
            rig.check(Op::Tensor(x.clone(), x));
        }
    });
}
