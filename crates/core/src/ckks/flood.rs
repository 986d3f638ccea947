//! Decryption that hides a ciphertext's noise under more.

use std::f64::consts::TAU;

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use zeroize::Zeroizing;

use super::residues::add_rounded;
use crate::backend::{Op, Secrecy, Seed, zeroed_words};
use crate::scheme::Operand;
use crate::scheme::ckks::scale::capacity;
use crate::{Ciphertext, Ckks, Error, KeyHolder, Plaintext, Result};

/// A double has too few bits to reach every integer of a wide Gaussian. So another, this many times
/// narrower, fills the gaps, and so on down.
const FINEST_SPAN: f64 = (1u64 << 32) as f64;
/// In units of a coefficient: 2^15 sqrt(12) times the deviation of a fresh error, rounded up. Less
/// hides no ciphertext's noise.
const LEAST_WIDTH: f64 = (1 << 19) as f64;

impl KeyHolder<Ckks> {
    /// Decrypts, and adds fresh Gaussian noise with standard deviation `deviation` to the real and
    /// the imaginary part of each slot.
    ///
    /// Use it for values that others will see. It protects the key only if `deviation` is far above
    /// the error of the computation; `docs/security.md` says how far.
    pub fn decrypt_with_noise(
        &self,
        x: &Ciphertext<Ckks>,
        deviation: f64,
    ) -> Result<Plaintext<Ckks>> {
        let (engine, ring) = (self.engine(), self.engine().ring());
        let phase = self.phase(x)?.values()?;
        // A slot sums n coefficients, whose variance is split between its two parts.
        let unit = (ring.n() as f64 / 2.0).sqrt() / x.scale();
        let least = unit * LEAST_WIDTH;
        let most = unit * capacity(ring, x.level()).min(f64::MAX) / 32.0;
        if !(deviation.is_finite() && (least..=most).contains(&deviation)) {
            return Err(Error::InvalidDeviation { deviation, least, most });
        }
        let mut random = ChaCha20Rng::from_seed(*Seed::fresh()?.expose_bytes());
        let mut words = Zeroizing::new(zeroed_words(phase.shape().rows() * ring.n())?);
        let narrower = |&width: &f64| (width > FINEST_SPAN).then_some(width / FINEST_SPAN);
        for rows in words.chunks_exact_mut((x.level() + 1) * ring.n()) {
            for width in std::iter::successors(Some(deviation / unit), narrower) {
                let samples = (0..ring.n()).map(|_| width * gaussian(&mut random));
                add_rounded(ring.moduli(), &Zeroizing::new(samples.collect::<Vec<_>>()), rows);
            }
        }
        let noise = engine.upload("noise", &words, phase.shape(), Secrecy::Secret)?;
        let polys = engine.run_secret(Op::Add(phase, engine.run_secret(Op::Forward(noise))?))?;
        Ok(Plaintext::new(self.context(), Operand::new(polys, x.scale())))
    }
}

/// Box and Muller's method. The radius takes 128 bits, and reaches 13 standard deviations.
fn gaussian(random: &mut ChaCha20Rng) -> f64 {
    let mut word = || random.next_u64() as f64;
    let unit = 1.0 / u64::MAX as f64;
    let uniform = (word() + (word() + 1.0) * unit) * unit;
    (-2.0 * uniform.ln()).sqrt() * (TAU * word() * unit).cos()
}
