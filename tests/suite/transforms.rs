//! The transform is evaluation at SEAL's roots, and the inverse undoes it.

use cyclotome_core::backend::Op;
use proptest::prelude::any;
use proptest::sample::select;

use crate::model::{evaluate, pow_mod, reverse_bits, smallest_root};
use crate::support::{
    Fill, Random, Rig, assert_same, degrees_from, for_all, on_every_device, primes_above,
    primes_below,
};

/// Holds all outputs, or at large n a few of them, against Horner's rule, and goes there and back
/// in both directions.
fn check_transforms(rig: &mut Rig, batch: usize) {
    let (n, primes) = (rig.ring().n(), rig.ring().data_primes());
    rig.modelled = false;
    let x = rig.operand(batch, 1, rig.ring().data_basis(primes));
    let y = rig.check(Op::Forward(x.clone()));
    let (coefficients, values) = (rig.words(&x), rig.words(&y));
    let outputs = if n <= 64 { (0..n as u64).collect() } else { rig.random.values(3, n as u64) };
    for (index, (row, values)) in coefficients.chunks(n).zip(values.chunks(n)).enumerate() {
        let q = rig.ring().moduli()[index % primes].value();
        let root = smallest_root(n, q);
        for j in outputs.iter().map(|&j| j as usize) {
            let point = pow_mod(root, 2 * reverse_bits(j, n) as u64 + 1, q);
            assert_eq!(values[j], evaluate(row, point, q), "output {j} mod {q}, {:?}", rig.fill);
        }
    }
    assert_same(&rig.words(&rig.check(Op::Inverse(y))), &coefficients, "round trip");
    if rig.fill != Fill::Uniform {
        let back = rig.check(Op::Forward(rig.check(Op::Inverse(x))));
        assert_same(&rig.words(&back), &coefficients, "round trip from values");
    }
}

#[test]
fn at_every_degree_with_primes_at_the_limits() {
    on_every_device(|target| {
        for n in degrees_from(2) {
            let primes = [
                primes_below(1 << 50, n).next(),
                primes_below(1 << 60, n).next(),
                primes_above(1 << 50, n).next(),
                primes_above(2, n).next(),
                primes_above(1 << 49, n).next(),
                primes_above(3 << 58, n).next(),
            ];
            let count = if n <= target.scaled(16384, 2048) { 6 } else { 2 };
            let mut rig = Rig::new(target, n, &primes.map(Option::unwrap)[..count], &[], 2);
            for fill in [Fill::Uniform, Fill::Largest, Fill::Edges] {
                rig.fill = fill;
                check_transforms(&mut rig, 1);
            }
        }
    });
}

#[test]
fn with_primes_of_every_size() {
    on_every_device(|target| {
        let cases = (1..=9u32, 3..=60u32, any::<u64>(), select(&Fill::ALL), 1..4usize);
        for_all(target.scaled(400, 100), cases, |(log_n, bits, seed, fill, batch)| {
            let n = 1 << log_n;
            let bound = (1 << bits) - Random(seed).below(1 << (bits - 1));
            let prime = primes_below(bound, n).chain(primes_above(bound, n)).next().unwrap();
            let mut rig = Rig::new(target, n, &[prime], &[], 2);
            rig.fill = fill;
            check_transforms(&mut rig, batch);
        });
    });
}

#[test]
fn in_batches_that_do_not_fill_a_block() {
    on_every_device(|target| {
        for n in degrees_from(2).take_while(|&n| n <= 2048) {
            let mut rig = Rig::of_sizes(target, n, &[50, 60, 30, 40], 2);
            for batch in [3, 11] {
                check_transforms(&mut rig, batch);
            }
        }
    });
}
