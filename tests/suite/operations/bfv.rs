//! The operations on rings for BFV in SEAL's layout, over every degree and kind of modulus.

use cyclotome_core::backend::{Conversion, Op, Polys, Shape};
use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::prop_oneof;
use proptest::sample::select;

use super::{
    Extent, MIXED, NARROW, PLAIN, WIDE, check_conversions, check_everything, check_keyed_sums,
    check_products, switching_key,
};
use crate::model::{Batch, Rns};
use crate::support::{
    Fill, Rig, Target, assert_same, degrees_from, for_all, on_every_device, primes_above,
    primes_below, primes_of_sizes,
};

/// Past `emulated_up_to`, an emulator leaves the degree to the other sets of primes.
fn check_every_degree(sizes: &[u32], emulated_up_to: usize) {
    on_every_device(|target| {
        for n in degrees_from(2).take_while(|&n| n <= target.scaled(131072, emulated_up_to)) {
            let mut rig = Rig::of_sizes(target, n, sizes, PLAIN);
            let extent = Extent::top(&rig, 1, 1);
            rig.lowered = n <= target.scaled(16384, 2048);
            check_everything(&mut rig, extent);
            if n <= target.scaled(8192, 512) {
                (rig.fill, rig.views) = (Fill::Edges, true);
                check_everything(&mut rig, Extent { primes: 1, left: 3, right: 1 });
            }
        }
    });
}

#[test]
fn at_every_degree_with_primes_below_2_50() {
    check_every_degree(NARROW, 32768);
}

#[test]
fn at_every_degree_with_primes_above_2_50() {
    check_every_degree(WIDE, 8192);
}

#[test]
fn at_every_degree_with_mixed_primes() {
    check_every_degree(MIXED, 131072);
}

#[test]
fn on_extreme_words() {
    on_every_device(|target| {
        for n in [16, target.scaled(4096, 256)] {
            for sizes in [NARROW, WIDE, MIXED] {
                let mut rig = Rig::of_sizes(target, n, sizes, PLAIN);
                let extent = Extent::top(&rig, 1, 1);
                for fill in Fill::ALL {
                    rig.fill = fill;
                    check_everything(&mut rig, extent);
                }
            }
        }
    });
}

#[test]
fn on_views_at_every_level_with_either_side_broadcast() {
    on_every_device(|target| {
        for n in [8, target.scaled(2048, 128)] {
            let mut rig = Rig::of_sizes(target, n, &[50, 60, 40, 55], PLAIN);
            rig.views = true;
            for primes in 1..=3 {
                for (left, right) in [(1, 3), (3, 1), (2, 2), (0, 1), (1, 0)] {
                    check_everything(&mut rig, Extent { primes, left, right });
                }
            }
        }
    });
}

#[test]
fn on_large_batches() {
    on_every_device(|target| {
        let emulated = [(4, 257), (32, 33), (1024, 9)];
        for (n, batch) in target.scaled([(32, 1025), (1024, 33), (8192, 19)], emulated) {
            let mut rig = Rig::of_sizes(target, n, MIXED, PLAIN);
            rig.modelled = false;
            let extent = Extent::top(&rig, batch, batch);
            check_everything(&mut rig, extent);
        }
    });
}

fn check_prime_counts(target: &Target, size_of: fn(usize) -> u32) {
    for count in [1, 2, 3, 5, 9, 17, 33, 64] {
        let sizes: Vec<u32> = (0..count).map(size_of).collect();
        // The small ring is for the model, the large one for kernels that need whole tiles.
        let large = if count <= 17 { target.scaled(2048, 256) } else { target.scaled(256, 32) };
        for (n, fill) in [(4, Fill::Largest), (4, Fill::Uniform), (large, Fill::Uniform)] {
            let mut rig = Rig::of_sizes(target, n, &sizes, PLAIN);
            (rig.fill, rig.modelled, rig.lowered) = (fill, n == 4, n == 4);
            let extent = Extent::top(&rig, 1, 1);
            check_everything(&mut rig, extent);
        }
    }
}

#[test]
fn with_1_to_64_primes_of_50_bits() {
    on_every_device(|target| check_prime_counts(target, |_| 50));
}

#[test]
fn with_1_to_64_primes_of_mixed_sizes() {
    on_every_device(|target| check_prime_counts(target, |index| [60, 50, 25, 51][index % 4]));
}

/// Sums of 64 products of the largest residues must not overflow an accumulator.
#[test]
fn with_64_primes_of_60_bits_and_the_largest_operands() {
    on_every_device(|target| {
        let mut rig = Rig::of_sizes(target, 32, &[60; 64], (1 << 60) - 1);
        let extent = Extent::top(&rig, 1, 1);
        rig.lowered = false;
        for fill in [Fill::Largest, Fill::UnderHalf] {
            rig.fill = fill;
            check_conversions(&mut rig, extent);
            let (x, key) =
                (rig.operand(1, 2, rig.ring().data_basis(63)), switching_key(&mut rig, 63));
            let digits = rig.operand(1, 63, rig.ring().key_basis(63));
            rig.check(Op::KeyProduct { digits, key: key.clone().unwrap() });
            rig.check(Op::BfvMultiply { left: x.clone(), right: Some(x), key });
        }
    });
}

#[test]
fn with_every_kind_of_plain_modulus() {
    on_every_device(|target| {
        let n = 8;
        // One is also an auxiliary prime, and several exceed a data prime.
        let auxiliary = primes_below(1 << 50, n).next().unwrap();
        let past_doubles = primes_above(1 << 50, n).next().unwrap();
        for t in [2, 3, 1 << 16, 1 << 32, auxiliary, past_doubles, 1 << 59, (1 << 60) - 1] {
            for sizes in [[49, 20, 45], [60, 60, 30]] {
                let mut rig = Rig::of_sizes(target, n, &sizes, t);
                let extent = Extent::top(&rig, 2, 2);
                for fill in [Fill::Uniform, Fill::Edges, Fill::Sparse] {
                    rig.fill = fill;
                    check_conversions(&mut rig, extent);
                    check_keyed_sums(&mut rig, extent);
                    check_products(&mut rig, extent);
                }
            }
        }
    });
}

#[test]
fn on_random_rings() {
    let sizes = vec(prop_oneof![5..=60u32, 49..=51u32], 1..7);
    let plain = (2..=60u32).prop_flat_map(|bits| 1u64 << (bits - 1)..1 << bits);
    let operands = (select(&Fill::ALL), any::<bool>(), select(&[(1, 1), (2, 1), (1, 2), (3, 3)]));
    let cases = (1..=4u32, sizes, plain, 0..6usize, operands);
    on_every_device(|target| {
        for_all(target.scaled(100, 30), &cases, |(log_n, sizes, t, level, operands)| {
            let (n, (fill, views, (left, right))) = (1 << log_n, operands);
            let primes = primes_of_sizes(&sizes, n);
            let t = (2..=t).rev().find(|t| primes.iter().all(|q| t % q != 0)).unwrap();
            let mut rig = Rig::of_sizes(target, n, &sizes, t);
            (rig.fill, rig.views) = (fill, views);
            let primes = level % rig.ring().data_primes() + 1;
            check_everything(&mut rig, Extent { primes, left, right });
        });
    });
}

/// A monomial must be recognised across all the blocks that share its row.
#[test]
fn conversions_of_long_rows_match_the_model() {
    on_every_device(|target| {
        let mut rig = Rig::of_sizes(target, 1024, MIXED, PLAIN);
        rig.modelled = true;
        let extent = Extent::top(&rig, 1, 1);
        check_conversions(&mut rig, extent);
        let mut rig = Rig::of_sizes(target, 8192, MIXED, PLAIN);
        (rig.fill, rig.modelled) = (Fill::Sparse, true);
        let plain = rig.operand(8, 1, rig.ring().plain_basis());
        rig.check(Op::Convert {
            input: plain.clone(),
            conversion: Conversion::CentrePlain,
            primes: 1,
        });
        (rig.fill, rig.modelled) = (Fill::Uniform, false);
        let input = rig.operand(1, 2, rig.ring().data_basis(1));
        rig.check(Op::MultiplyPlain { input, plain });
    });
}

/// The auxiliary primes have the least room when 8 n t Q is just under their product, which is
/// next to a power of 2^50. Here 8 n Q is just under 2^(6 + 110).
#[test]
fn products_of_up_to_8_by_9_polynomials_on_the_worst_operands() {
    on_every_device(|target| {
        for t in [(1 << 34) - 1, 1 << 35, 1 << 36, 1 << 37, 2] {
            let mut rig = Rig::of_sizes(target, 8, &[60, 50, 55], t);
            let basis = rig.ring().data_basis(2);
            for (left, right) in [(2, 2), (2, 3), (3, 2), (4, 4), (8, 9), (15, 2)] {
                for fills in [
                    [Fill::UnderHalf, Fill::UnderHalf],
                    [Fill::UnderHalf, Fill::OverHalf],
                    [Fill::OverHalf, Fill::OverHalf],
                    [Fill::Largest, Fill::Largest],
                    [Fill::Uniform, Fill::Uniform],
                ] {
                    rig.fill = fills[0];
                    let x = rig.operand(1, left, basis);
                    rig.fill = fills[1];
                    let y = rig.operand(1, right, basis);
                    if left <= 8 && fills[0] == fills[1] {
                        rig.check(Op::BfvMultiply { left: x.clone(), right: None, key: None });
                    }
                    rig.check(Op::BfvMultiply { left: x, right: Some(y), key: None });
                }
            }
        }
    });
}

#[test]
fn noise_bits_are_exact_next_to_every_power_of_two() {
    on_every_device(|target| {
        for sizes in [&[60][..], &[50, 50, 50], &[60, 20, 48, 60, 60, 60]] {
            let rig = Rig::of_sizes(target, 4, sizes, PLAIN);
            let basis = rig.ring().data_basis(rig.ring().data_primes());
            let rns = Rns::of(rig.ring(), basis);
            let over_t = BigInt::from(PLAIN).modinv(&rns.product).unwrap();
            let lengths = 0..rns.product.bits() - 1;
            let item = |length| {
                let power = BigInt::from(1) << length;
                vec![[&power - 1, 1 - &power, -&power, power].map(|w: BigInt| w * &over_t).to_vec()]
            };
            let noise = Batch { rns, items: lengths.clone().map(item).collect() };
            let x = rig.upload(&noise.words(), Shape { batch: noise.items.len(), polys: 1, basis });
            let expected: Vec<u64> = lengths.flat_map(|k| [k, k, k + 1, k + 1]).collect();
            assert_same(&rig.words(&rig.check(Op::NoiseBits(x))), &expected, "bit lengths");
        }
    });
}

/// The other tests read a view through the library; this pins which words that gives.
#[test]
fn a_view_holds_the_chosen_items_polynomials_and_rows() {
    on_every_device(|target| {
        let rig = Rig::of_sizes(target, 2, &[30; 4], 2);
        let shape = Shape { batch: 4, polys: 3, basis: rig.ring().key_basis(3) };
        let row_numbers: Vec<u64> = (0..48).flat_map(|row| [row, row]).collect();
        let x = rig.upload(&row_numbers, shape);
        let rows = |view: Polys| rig.words(&view).into_iter().step_by(2).collect::<Vec<_>>();
        let view = x.items(1..4).items(1..3).polys(1..3).restrict(rig.ring().key_basis(1));
        assert_eq!(rows(view.clone()), [28, 31, 32, 35, 40, 43, 44, 47]);
        assert_eq!(rows(view.restrict(rig.ring().data_basis(1))), [28, 32, 40, 44]);
        assert_eq!(rows(x.items(3..4).polys(2..3)), [44, 45, 46, 47]);
    });
}
