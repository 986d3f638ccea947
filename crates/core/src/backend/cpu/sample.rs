use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use super::rows::Output;
use crate::backend::{Distribution, Seed};

const BINOMIAL_MASK: u64 = (1 << 21) - 1;

pub(super) fn sample(out: Output, distribution: Distribution, seed: &Seed) {
    let polys = out.shape.polys;
    out.for_each_row(|at, words| {
        let mut generator = ChaCha20Rng::from_seed(*seed.expose_bytes());
        generator.set_stream(distribution.stream(at.item * polys + at.poly, at.modulus_index));
        let q = at.modulus;
        let ones = |bits: u64| i64::from((bits & BINOMIAL_MASK).count_ones());
        for word in words {
            let bits = generator.next_u64();
            *word = match distribution {
                Distribution::Uniform => {
                    q.reduce_wide(u128::from(generator.next_u64()) << 64 | u128::from(bits))
                }
                Distribution::Ternary => q.reduce_signed(((u128::from(bits) * 3) >> 64) as i64 - 1),
                Distribution::Error => q.reduce_signed(ones(bits) - ones(bits >> 32)),
            };
        }
    });
}
