//! The primes, data and batches at which a reduction or a launch is most likely to break.

use cyclotome::ntt::{Algorithm, Field, Plan, Strategy};

use super::fields::{field_of, reductions, test_fields};
use super::problem::{DIRECT, Fill, Kind, ORDERS, Problem, Setup};
use super::residue::Residue;
use crate::support::{Target, on_every_device, primes_above, primes_below};

test_fields!(all: extreme_data_stay_exact);
test_fields!(some: batches_may_be_empty_or_leave_a_block_part_filled);

fn extremes(n: usize) -> [Fill; 8] {
    use Fill::*;
    [Largest, Halves, Alternating(1), Alternating(n / 2), Spike(0), Spike(n - 1), Zero, Uniform]
}

/// Under each reduction, with fusion and without.
fn check_reductions<W: Residue>(target: &Target, problem: &Problem<W>, strategy: &Strategy) {
    for &reduction in reductions(problem.field()) {
        for fuses in [true, false] {
            let strategy = strategy.clone().with_reduction(reduction).with_fusion(fuses);
            problem.check(&target.device, &strategy, DIRECT);
        }
    }
}

/// Lazy values grow with each layer, so the rows are long and take one pass.
fn extreme_data_stay_exact<W: Residue>(field: fn(usize) -> Field<W>) {
    let long = if size_of::<W>() > 8 { 256 } else { 4096 };
    let solve = |n, kind, items| Setup::new(field(n), n, kind).items(&extremes(n)[..items]).solve();
    let short =
        [solve(2, Kind::Cyclic, 8), solve(64, Kind::Cyclic, 8), solve(64, Kind::Negacyclic, 8)];
    let long = [solve(long, Kind::Cyclic, 3), solve(long, Kind::Negacyclic, 2)];
    let forcing = |algorithm| Strategy::new().with_algorithm(algorithm);
    on_every_device(|target| {
        for problem in &short {
            for algorithm in [Algorithm::Throughput, Algorithm::Radix2, Algorithm::FourStep] {
                check_reductions(target, problem, &forcing(algorithm));
            }
        }
        for problem in &long {
            check_reductions(target, problem, &forcing(Algorithm::SingleBlock));
        }
    });
}

#[test]
fn tiny_primes_have_every_transform_that_their_roots_allow() {
    fn check<W: Residue + Into<u64>>() {
        let mut problems = Vec::new();
        for prime in [3u64, 5, 7, 13, 17, 97, 257] {
            let order = 1 << (prime - 1).trailing_zeros();
            let lengths = [(order, Kind::Cyclic), (2, Kind::Coset), (order / 2, Kind::Negacyclic)];
            for (n, kind) in lengths.into_iter().filter(|&(n, _)| n >= 2) {
                let setup = Setup::new(field_of::<W>([prime]), n, kind);
                problems.push(setup.items(&extremes(n)).solve());
            }
        }
        on_every_device(|target| {
            problems.iter().for_each(|problem| check_reductions(target, problem, &Strategy::new()));
        });
    }
    check::<u32>();
    check::<u64>();
}

/// Barrett's estimate is worst just above a power of two, and lazy sums just below one.
#[test]
fn primes_on_both_sides_of_a_power_of_two_and_far_from_one() {
    fn check<W: Residue + Into<u64>>(sizes: &[u32]) {
        let around = |&bits: &u32| {
            let (mut above, top) = (primes_above(1 << (bits - 1), 32), 1u64 << bits);
            [above.next(), primes_below(top / 4 * 3, 32).next(), primes_below(top, 32).next()]
        };
        let primes = sizes.iter().flat_map(around).flatten();
        let solve = |prime| {
            let setup = Setup::new(field_of::<W>([prime]), 32, Kind::NegacyclicCoset);
            setup.items(&extremes(32)).solve()
        };
        let problems: Vec<_> = primes.map(solve).collect();
        on_every_device(|target| {
            problems.iter().for_each(|problem| check_reductions(target, problem, &Strategy::new()));
        });
    }
    check::<u32>(&[17, 29, 30]);
    check::<u64>(&[32, 33, 50, 51, 57, 58, 61, 62]);
}

#[test]
fn products_for_which_the_classical_barrett_corrects_twice() {
    fn check<W: Residue + Into<u64>>(target: &Target, [x, y, p]: [u32; 3]) {
        let [x, y, p] = [x, y, p].map(W::small);
        for &reduction in reductions(&Field::prime(p)) {
            let strategy = Strategy::new().with_reduction(reduction);
            let plan = Plan::builder(Field::prime(p), 2).strategy(strategy).build(&target.device);
            let mut data = [x, y];
            plan.unwrap().multiply_pointwise(&mut data, &[y, x]).unwrap();
            assert_eq!(data, [x.times(y, p); 2], "{reduction}");
        }
    }
    on_every_device(|target| {
        check::<u32>(target, [994_674_970, 994_705_408, 994_705_409]);
        check::<u64>(target, [994_674_970, 994_705_408, 994_705_409]);
        check::<u64>(target, [0x6e63_593a, 0x6e63_593a, 0x7fe0_1001]);
    });
}

fn batches_may_be_empty_or_leave_a_block_part_filled<W: Residue>(field: fn(usize) -> Field<W>) {
    let solve = |n, batch| Setup::new(field(n), n, Kind::Negacyclic).batch(batch).solve();
    let problems = [0, 1, 3, 33].map(|batch| [2, 32].map(|n| solve(n, batch)));
    on_every_device(|target| {
        for problem in problems.as_flattened() {
            for (turn, &algorithm) in Algorithm::ALL.iter().enumerate() {
                let (strategy, orders) =
                    (Strategy::new().with_algorithm(algorithm), ORDERS[turn % 4]);
                problem.check_buffers(&problem.check(&target.device, &strategy, orders), orders);
            }
            // A tile with room for several rows.
            problem.check(&target.device, &Strategy::new().with_tile(256), DIRECT);
        }
    });
}

/// With more blocks than multiprocessors, a block asks the cache for the rows of a later one.
#[test]
fn many_rows_shorter_than_a_cache_line() {
    let setup = Setup::new(Field::primes([17u32, 97]), 2, Kind::Cyclic);
    let problem = setup.batch(3).solve().repeated(23_000);
    let strategy = Strategy::new().with_algorithm(Algorithm::FourStep);
    on_every_device(|target| drop(problem.check(&target.device, &strategy, DIRECT)));
}
