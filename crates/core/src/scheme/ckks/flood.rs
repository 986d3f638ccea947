//! Gaussian noise that hides a ciphertext's own, in a decryption or in a reply. Li, Micciancio, Schultz
//! and Sorrell size it in "Securing Approximate Homomorphic Encryption Using Differential Privacy"
//! (ePrint 2022/816).

use super::Operand;
use super::scale::capacity;
use crate::backend::{Engine, Op, Polys, Seed, Shape};
use crate::scheme::gaussian::{REACH, gaussian_noise};
use crate::scheme::{Decryption, Origin, Phase};
use crate::{Error, Result};

/// In units of a coefficient: 2^15 sqrt(12) times the deviation of a fresh error, rounded up. Less
/// hides no ciphertext's noise.
const LEAST_WIDTH: f64 = (1 << 19) as f64;
/// A decryption at `scale` with this deviation in each part of a slot.
pub(crate) fn decrypt_with_noise(
    phase: &Phase,
    scale: f64,
    deviation: f64,
) -> Result<(Operand, Origin)> {
    let noise =
        flood(phase.engine, &Operand::new(phase.ciphertext.clone(), scale), deviation, 0.0)?;
    let polys = phase.engine.run_secret(Op::Add(phase.values()?, noise))?;
    Ok((Operand::new(polys, scale), decrypted(phase, REACH * deviation)))
}

/// The origin of a decryption with further noise of up to `flood` in each slot.
pub(super) fn decrypted(phase: &Phase, flood: f64) -> Origin {
    Origin::Decrypted(Decryption { noise: phase.setting.model.decrypted(phase.noise), flood })
}

/// A polynomial for each item of x, with this deviation in each part of a slot. It is to cover
/// this error.
pub(crate) fn flood(engine: &Engine, x: &Operand, deviation: f64, error: f64) -> Result<Polys> {
    // A slot sums n coefficients, whose variance is split between its two parts.
    let unit = (engine.ring().n() as f64 / 2.0).sqrt() / x.factor;
    let least = (unit * LEAST_WIDTH).max(error);
    let most = unit * capacity(engine.ring(), x.level()).min(f64::MAX) / 32.0;
    if !(deviation.is_finite() && (least..=most).contains(&deviation)) {
        return Err(Error::InvalidDeviation { deviation, least, most });
    }
    gaussian_noise(engine, &Seed::fresh()?, Shape { polys: 1, ..x.polys.shape() }, deviation / unit)
}
