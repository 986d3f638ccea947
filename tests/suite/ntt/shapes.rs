//! Lengths, tiles and passes.
//!
//! Every length to 2^14 (2^12 in 256 bits), every tile up to a block's limits, forced and random
//! passes, the schemes' tiles, and 2^18.

use cyclotome::ntt::Algorithm::{self, *};
use cyclotome::ntt::{Field, Plan, Reduction, Strategy, Tables};
use cyclotome::{Device, Error, NttError};

use super::fields::{field_of, prime_field, reductions, test_fields};
use super::problem::{DIRECT, Fill, Kind, ORDERS, Problem, Setup};
use super::residue::Residue;
use crate::support::{Random, Target, on_every_device, primes_of_sizes};

/// The algorithms that take any number of passes.
const FLEXIBLE: [Algorithm; 4] = [Radix2, FourStep, Latency, Throughput];

test_fields!(some: every_length, every_tile, forced_passes, random_shapes);

/// As far as any GPU goes. The CPU has no limit of its own.
fn most_tile_layers<W>() -> u32 {
    (128usize << 10).ilog2() - size_of::<W>().ilog2()
}

/// The layers of the device's largest tile.
fn tile_layers<W: Residue>(device: &Device, field: Field<W>) -> u32 {
    let strategy = Strategy::new().with_tile(1 << most_tile_layers::<W>());
    match Plan::builder(field, 2).strategy(strategy).build(device) {
        Err(Error::Ntt(NttError::TileTooLarge { limit, .. })) => limit.ilog2(),
        plan => plan.map(|_| most_tile_layers::<W>()).unwrap(),
    }
}

/// A GPU's block has 1024 threads, or 512 in a fused product, and each holds so many points.
fn fits_a_block<W>(target: &Target, strategy: &Strategy, layers: u32) -> bool {
    let log_points = match (strategy.algorithm(), size_of::<W>() > 8) {
        (Some(Radix2), _) | (Some(Latency), true) => 1,
        (Some(Latency), false) | (_, true) => 2,
        _ => 4,
    };
    let log_threads = if strategy.fusion() == Some(true) { 9 } else { 10 };
    !target.has_driver() || layers <= log_points + log_threads
}

/// Checks a strategy whose longest pass has so many layers, or else that it is refused.
fn check_or_refuse<W: Residue>(target: &Target, problem: &Problem<W>, it: &Strategy, layers: u32) {
    if fits_a_block::<W>(target, it, layers) {
        problem.check(&target.device, it, DIRECT);
    } else {
        let plan = problem.builder.clone().strategy(it.clone()).build(&target.device);
        assert!(matches!(plan, Err(Error::Ntt(NttError::TileTooLarge { .. }))), "{it}: {plan:?}");
    }
}

fn every_length<W: Residue>(field: fn(usize) -> Field<W>) {
    let solve =
        |log_n: usize| Setup::new(field(1 << log_n), 1 << log_n, Kind::ALL[log_n % 4]).solve();
    let problems: Vec<_> = (1..=if size_of::<W>() > 8 { 12 } else { 14 }).map(solve).collect();
    on_every_device(|target| {
        let largest_tile = 1 << tile_layers(&target.device, field(2));
        for (index, problem) in problems.iter().enumerate() {
            for orders in ORDERS {
                problem.check(&target.device, &Strategy::new(), orders);
            }
            let reaches =
                |&&algorithm: &&_| algorithm != SingleBlock || problem.n() <= largest_tile;
            for (turn, &algorithm) in (index..).zip(Algorithm::ALL.iter().filter(reaches)) {
                let strategy = Strategy::new().with_algorithm(algorithm).with_fusion(turn % 4 < 2);
                let strategy = strategy.with_tables(Tables::ALL[turn % 2]);
                let layers = if algorithm == SingleBlock { problem.n().ilog2() } else { 1 };
                check_or_refuse(target, problem, &strategy, layers);
            }
        }
    });
}

/// Each tile is filled by a first pass, by a last pass, and by a whole row.
fn every_tile<W: Residue>(field: fn(usize) -> Field<W>) {
    let solve =
        |log_n: usize| Setup::new(field(1 << log_n), 1 << log_n, Kind::ALL[log_n % 3]).solve();
    let problems: Vec<_> = (1..=most_tile_layers::<W>() as usize + 1).map(solve).collect();
    on_every_device(|target| {
        for layers in 1..=tile_layers(&target.device, field(2)) {
            let (one_tile, two_tiles) =
                (&problems[layers as usize - 1], &problems[layers as usize]);
            let tiled = Strategy::new().with_tile(1 << layers);
            for &reduction in reductions(one_tile.field()) {
                let strategy = tiled.clone().with_algorithm(SingleBlock).with_reduction(reduction);
                one_tile.check(&target.device, &strategy, DIRECT);
            }
            for (turn, passes) in [[layers, 1], [1, layers]].into_iter().enumerate() {
                for algorithm in [RegisterTiled, [Radix2, FourStep][(turn + layers as usize) % 2]] {
                    let strategy = tiled.clone().with_algorithm(algorithm).with_passes(passes);
                    check_or_refuse(target, two_tiles, &strategy, layers);
                }
            }
        }
    });
}

fn forced_passes<W: Residue>(field: fn(usize) -> Field<W>) {
    let cuts: [&[u32]; 9] =
        [&[9], &[1, 8], &[8, 1], &[4, 1, 4], &[1, 7, 1], &[2, 7], &[6, 3], &[3, 1, 2, 3], &[1; 9]];
    let solve = |kind| Setup::new(field(512), 512, kind).solve();
    let problems = [Kind::Negacyclic, Kind::Coset].map(solve);
    on_every_device(|target| {
        for (index, passes) in cuts.into_iter().enumerate() {
            for (turn, algorithm) in (index..).zip(FLEXIBLE) {
                for fuses in [true, false] {
                    let strategy = Strategy::new().with_algorithm(algorithm).with_fusion(fuses);
                    let strategy = strategy.with_passes(passes.iter().copied());
                    let strategy = strategy.with_tables(Tables::ALL[turn / 2 % 2]);
                    let plan = problems[turn % 2].check(&target.device, &strategy, DIRECT);
                    assert_eq!(plan.strategy(1).unwrap().passes(), Some(passes));
                }
            }
        }
    });
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[random.below(choices.len() as u64) as usize]
}

fn random_strategy(random: &mut Random, log_n: u32, reductions: &[Reduction]) -> Strategy {
    let tile_layers = 1 + random.below(10) as u32;
    let mut strategy = Strategy::new().with_tile(1 << tile_layers);
    let (mut passes, mut left) = (Vec::new(), log_n);
    while left > 0 {
        let layers = 1 + random.below(left.min(tile_layers).into()) as u32;
        passes.push(layers);
        left -= layers;
    }
    if pick(random, &[true, true, false]) {
        strategy = strategy.with_passes(passes);
    }
    strategy
        .with_algorithm(pick(random, &FLEXIBLE))
        .with_reduction(pick(random, reductions))
        .with_tables(pick(random, Tables::ALL))
        .with_fusion(pick(random, &[true, false]))
}

fn random_shapes<W: Residue>(field: fn(usize) -> Field<W>) {
    let random = &mut Random(field(2).moduli()[0].integer().bits());
    let mut cases = Vec::new();
    for _ in 0..12 {
        let log_n = 1 + random.below(10) as u32;
        let setup = Setup::new(field(1 << log_n), 1 << log_n, pick(random, &Kind::ALL));
        let problem = setup.own_roots(true).batch(pick(random, &[1, 2, 3])).solve();
        let reductions = reductions(problem.field());
        let plans =
            [(); 6].map(|()| (random_strategy(random, log_n, reductions), pick(random, &ORDERS)));
        cases.push((problem, plans));
    }
    on_every_device(|target| {
        for (problem, plans) in &cases {
            for (strategy, orders) in &plans[..target.scaled(6, 3)] {
                problem.check_buffers(&problem.check(&target.device, strategy, *orders), *orders);
            }
        }
    });
}

/// A GPU may give a last pass of 8 to 12 layers to the tile kernels of the schemes.
#[test]
fn last_passes_of_the_lengths_that_the_schemes_have() {
    let cases = [
        (&[50][..], Reduction::Doubles),
        (&[36, 50, 20], Reduction::Doubles),
        (&[60], Reduction::Shoup),
        (&[57, 20, 60], Reduction::Shoup),
        // Just too wide for those kernels.
        (&[61], Reduction::Shoup),
    ];
    let mut plans = Vec::new();
    for (index, (sizes, reduction)) in cases.into_iter().enumerate() {
        for (turn, last) in (index..).zip(8..=12) {
            for (turn, passes) in (turn..).zip([vec![last], vec![1 + last % 2, last]]) {
                let n = 1 << passes.iter().sum::<u32>();
                let field = field_of::<u64>(primes_of_sizes(sizes, n));
                let batch = if n <= 1024 { 3 } else { 1 };
                let problem = Setup::new(field, n, Kind::ALL[turn % 3]).batch(batch).solve();
                let strategy = Strategy::new().with_reduction(reduction).with_tile(1 << last);
                let strategy = strategy.with_algorithm([Throughput, Latency][turn / 2 % 2]);
                plans.push((
                    problem,
                    strategy.with_passes(passes).with_fusion(turn % 2 == 0),
                    last,
                ));
            }
        }
    }
    on_every_device(|target| {
        for (problem, strategy, last) in &plans {
            check_or_refuse(target, problem, strategy, *last);
        }
    });
}

/// There the tiles work within the runs that the twist leaves.
#[test]
fn a_four_step_transform_whose_last_pass_is_one_of_the_schemes() {
    const N: usize = 1 << 17;
    let problems = [(50, Kind::Negacyclic), (60, Kind::Coset)]
        .map(|(bits, kind)| Setup::new(prime_field::<u64>(bits, N), N, kind).solve());
    let strategy = Strategy::new().with_algorithm(FourStep).with_passes([4, 5, 8]);
    on_every_device(|target| {
        for problem in &problems {
            problem.check(&target.device, &strategy.clone().with_fusion(false), DIRECT);
        }
    });
}

/// An H100 keeps such a row in the shared memory of up to 16 blocks.
#[test]
fn whole_rows_of_doubles() {
    let solve = |log_n: usize| {
        let field = field_of::<u64>(primes_of_sizes(&[50, 30][..1 + log_n % 2], 1 << log_n));
        let items = [Fill::Uniform, Fill::Halves, Fill::Largest];
        Setup::new(field, 1 << log_n, Kind::ALL[log_n % 4])
            .items(&items[..(17 - log_n).min(3)])
            .solve()
    };
    let problems = [13, 14, 15, 16].map(solve);
    let strategy = Strategy::new().with_algorithm(SingleBlock).with_reduction(Reduction::Doubles);
    on_every_device(|target| {
        for problem in &problems {
            match problem.builder.clone().strategy(strategy.clone()).build(&target.device) {
                Err(Error::Ntt(NttError::TileTooLarge { .. })) if target.name != "emulator" => {}
                _ => _ = problem.check(&target.device, &strategy, DIRECT),
            }
        }
    });
}

/// Under the usual roots, a GPU runs Goldilocks passes of 8 layers, and last ones of 12, in radix 16.
#[test]
fn goldilocks_passes_in_radix_16() {
    let edges = [
        Fill::Largest,
        Fill::Halves,
        Fill::Alternating(256),
        Fill::Alternating(1),
        Fill::Spike(4095),
    ];
    let cases: [(&[u32], _, &[_]); 7] = [
        (&[12], Kind::Cyclic, &edges),
        (&[12], Kind::NegacyclicCoset, &edges),
        (&[8, 4], Kind::Coset, &[Fill::Uniform; 2]),
        (&[4, 8], Kind::Negacyclic, &[Fill::Uniform; 2]),
        (&[1, 12], Kind::Coset, &[Fill::Uniform]),
        (&[1, 8, 5], Kind::NegacyclicCoset, &[Fill::Uniform]),
        (&[8, 8], Kind::Cyclic, &[Fill::Uniform]),
    ];
    for (passes, kind, items) in cases {
        let setup =
            Setup::new(Field::GOLDILOCKS, 1 << passes.iter().sum::<u32>(), kind).items(items);
        let strategy = Strategy::new().with_algorithm(Throughput).with_tile(1 << 12);
        let strategy = strategy.with_passes(passes.iter().copied());
        let problems = [setup.clone().solve(), setup.own_roots(true).solve()];
        on_every_device(|target| {
            for (problem, fuses) in [(0, false), (0, true), (1, false)] {
                problems[problem].check(
                    &target.device,
                    &strategy.clone().with_fusion(fuses),
                    DIRECT,
                );
            }
        });
    }
}

/// From 2^18 on, even the fast tables lack the twiddles of the last layers.
#[test]
fn lengths_whose_twiddles_are_partly_computed() {
    const N: usize = 1 << 18;
    fn check<W: Residue>(field: Field<W>, kind: Kind) {
        let problem = Setup::new(field, N, kind).solve();
        let (open, each) = (Strategy::new, reductions(problem.field()).iter());
        let mut strategies = vec![open().with_tables(Tables::Small).with_fusion(false)];
        strategies.extend([FourStep, Radix2, RegisterTiled].map(|it| open().with_algorithm(it)));
        strategies.extend(each.map(|&reduction| open().with_reduction(reduction)));
        on_every_device(|target| {
            problem.check(&target.device, &open(), ORDERS[1]);
            for strategy in strategies.iter().take(target.scaled(usize::MAX, 0)) {
                problem.check(&target.device, strategy, DIRECT);
            }
        });
    }
    check(prime_field::<u32>(30, N), Kind::NegacyclicCoset);
    check(prime_field::<u64>(50, N), Kind::Cyclic);
    check(prime_field::<u64>(60, N), Kind::Negacyclic);
    check(Field::GOLDILOCKS, Kind::Coset);
}
