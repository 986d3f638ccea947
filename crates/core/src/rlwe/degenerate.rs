//! Keys whose encryptions would not hide their messages.

use super::batch::Batch;
use crate::backend::Op;
use crate::{Error, Result, Scheme};

const BINS: usize = 16;

/// Accepts a pair (b, a) if a, b, a + b and a - b look uniform under each prime, both as values and
/// as coefficients. It catches keys that are zeroed, small or constant, in whole or in part, and
/// those of the secrets 0 and 1. No check can tell who else knows the secret.
pub(crate) fn check_looks_random<S: Scheme>(key: &Batch<S>) -> Result<()> {
    let (engine, ring) = (key.context.engine(), key.context.ring());
    let (n, basis) = (ring.n(), key.shape().basis);
    // By Chernoff's bound, a uniform row fills a bin beyond this with a chance below 2^-50.
    let fullest = (n / 8 + 32).min(n - 4);
    for pair in [key.polys.clone(), engine.run(Op::Inverse(key.polys.clone()))?] {
        let words = engine.download(&pair)?;
        let (body, mask) = words.split_at(words.len() / 2);
        for (row, (body, mask)) in body.chunks_exact(n).zip(mask.chunks_exact(n)).enumerate() {
            let q = ring.modulus(basis, row);
            let (half_bin, per_word) =
                (q.value() / BINS as u64 / 2, BINS as f64 / q.value() as f64);
            let mut counts = [[0; BINS]; 4];
            for (&b, &a) in body.iter().zip(mask) {
                for (counts, word) in counts.iter_mut().zip([a, b, q.add(a, b), q.sub(a, b)]) {
                    // Small numbers of both signs share a bin.
                    counts[(q.add(word, half_bin) as f64 * per_word) as usize % BINS] += 1;
                }
            }
            if counts.as_flattened().iter().any(|&count| count > fullest) {
                return Err(Error::DegenerateKey);
            }
        }
    }
    Ok(())
}
