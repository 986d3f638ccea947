//! Wide Gaussians, sampled on the host without a branch. A seed gives the same words on every platform.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use zeroize::Zeroizing;

use super::residues::add_rounded;
use crate::Result;
use crate::backend::{Engine, Op, Polys, Secrecy, Seed, Shape, zeroed_words};
use crate::simd::Path;

/// A double has too few bits to reach every integer of a wide Gaussian. So another, this many times
/// narrower, fills the gaps, and so on down.
const FINEST_SPAN: f64 = (1u64 << 32) as f64;
/// No sample is more deviations from zero: sqrt(2 ln 2^128), rounded up.
pub(crate) const REACH: f64 = 13.4;
/// The terms of each series. The rest is below 2^-59 of its sum.
const TERMS: u32 = 11;

/// Secret polynomials in NTT form, under the first few primes. Their
/// coefficients are rounded Gaussians of deviation `width`, from 0 to `f64::MAX / 32`.
pub(crate) fn gaussian_noise(
    engine: &Engine,
    seed: &Seed,
    shape: Shape,
    width: f64,
) -> Result<Polys> {
    let (path, ring) = (Path::chosen()?, engine.ring());
    let mut random = ChaCha20Rng::from_seed(*seed.expose_bytes());
    let mut words = Zeroizing::new(zeroed_words(shape.rows().saturating_mul(ring.n()))?);
    let mut samples = Zeroizing::new(vec![0.0; ring.n()]);
    let narrower = |&width: &f64| (width > FINEST_SPAN).then_some(width / FINEST_SPAN);
    for rows in words.chunks_exact_mut(shape.basis.rows() * ring.n()) {
        for width in std::iter::successors(Some(width), narrower) {
            samples.fill_with(|| width * gaussian([(); 3].map(|()| random.next_u64())));
            add_rounded(path, ring.moduli(), &samples, REACH * width, rows);
        }
    }
    engine.run_secret(Op::Forward(engine.upload("noise", &words, shape, Secrecy::Secret)?))
}

/// Box and Muller's method, with 128 bits for the radius. The system's `ln` and `sin` branch and
/// read tables, so series stand in for them.
fn gaussian([high, low, angle]: [u64; 3]) -> f64 {
    let unit = 1.0 / u64::MAX as f64;
    let uniform = (high as f64 + (low as f64 + 1.0) * unit) * unit;
    (-2.0 * ln(uniform)).sqrt() * sin(PI * unit * angle as i64 as f64)
}

/// For a positive normal x = 2^k m, with m from 1/sqrt(2) to sqrt(2): ln m = 2 atanh s.
fn ln(x: f64) -> f64 {
    let k = (x.to_bits() as i64 - FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let m = f64::from_bits((x.to_bits() as i64 - (k << 52)) as u64);
    let s = (m - 1.0) / (m + 1.0);
    let series = (0..TERMS).rev().fold(0.0, |sum, i| sum * (s * s) + 1.0 / f64::from(2 * i + 1));
    k as f64 * LN_2 + 2.0 * s * series
}

/// For |x| up to pi / 2.
fn sin(x: f64) -> f64 {
    let ratio = |i: u32| x * x * (1.0 / f64::from(2 * i * (2 * i + 1)));
    x * (1..TERMS).rev().fold(1.0, |sum, i| 1.0 - ratio(i) * sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agree_with_the_system() {
        let assert_near = |x: f64, y: f64| assert!((x - y).abs() <= 1e-15 * y.abs(), "{x} {y}");
        for share in (0..=10_000).map(|i| f64::from(i) / 10_000.0) {
            for x in [(-128.0 * share).exp2(), 1.0 - share / 2.0, 1.0 - share * 1e-12] {
                assert_near(ln(x), x.ln());
            }
            assert_near(sin(PI * (share - 0.5)), (PI * (share - 0.5)).sin());
        }
    }

    #[test]
    fn the_extreme_samples_are_within_reach() {
        assert!((-REACH..-13.0).contains(&gaussian([0, 0, 1 << 63])));
        assert_eq!(gaussian([u64::MAX, u64::MAX, 1 << 62]), 0.0);
    }
}
