//! Test data that is the same in every run.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `test` on values drawn from a fixed seed, and shrinks one on which it panics.
#[track_caller]
pub fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    });
    let outcome = runner.run(&strategy, |value| {
        test(value);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

/// The SplitMix64 generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(x ^ x >> 31) * u128::from(bound)) >> 64) as u64
    }

    /// In `[0, 1)`.
    pub fn fraction(&mut self) -> f64 {
        self.below(1 << 53) as f64 / (1u64 << 53) as f64
    }

    pub fn values(&mut self, count: usize, bound: u64) -> Vec<u64> {
        (0..count).map(|_| self.below(bound)).collect()
    }
}

/// What an operand holds. Q is the product of its moduli.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Uniform,
    /// Q - 1 everywhere, so that every residue is the largest.
    Largest,
    /// (Q - 1) / 2 everywhere: the largest positive value.
    UnderHalf,
    /// (Q + 1) / 2 everywhere, which the lift of a product does not centre.
    OverHalf,
    /// Each residue is next to 0, q / 2 or q.
    Edges,
    /// Up to two nonzero residues in a row, so that some plaintexts are monomials.
    Sparse,
}

impl Fill {
    pub const ALL: [Self; 6] =
        [Self::Uniform, Self::Largest, Self::UnderHalf, Self::OverHalf, Self::Edges, Self::Sparse];

    pub fn row(self, random: &mut Random, n: usize, q: u64) -> Vec<u64> {
        let edges = [0, 1, (q - 1) / 2, q.div_ceil(2), q - 2, q - 1];
        match self {
            Self::Uniform => random.values(n, q),
            Self::Largest => vec![q - 1; n],
            Self::UnderHalf => vec![(q - 1) / 2; n],
            Self::OverHalf => vec![q.div_ceil(2); n],
            Self::Edges => (0..n).map(|_| edges[random.below(6) as usize]).collect(),
            Self::Sparse => {
                let mut row = vec![0; n];
                for _ in 0..[0, 1, 1, 2][random.below(4) as usize] {
                    row[random.below(n as u64) as usize] = q - 1 - random.below(q / 2);
                }
                row
            }
        }
    }
}
