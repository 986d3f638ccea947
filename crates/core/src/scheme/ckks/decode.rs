//! Plaintexts to real and complex numbers, if those can be trusted.
//!
//! Only the key's holder sees the values, so this is where an overflow or a loss of precision can
//! be told from a bound that is merely loose. Each check branches only on its verdict.

use super::encode::{first_beyond, square_over};
use super::scale::capacity;
use super::{Ckks, Operand};
use crate::arith::{Wiped, declassify, first_invalid};
use crate::backend::Op;
use crate::literal;
use crate::noise::{Estimate, MEASURED_SHARE};
use crate::scheme::residues::compose;
use crate::scheme::{Complex, Decryption, Encoder, Origin, Range, Rules};
use crate::simd::Path;
use crate::{Result, ValueError};

/// A value may pass a claimed bound by this share, which covers the error of large inputs.
const CLAIM_MARGIN: f64 = 1.0 / 64.0;

impl Encoder {
    /// The slots of each item, unless they have overflowed, are past the range, or are mostly noise.
    pub(crate) fn decode_checked(&self, plain: &Operand, origin: Origin) -> Result<Vec<Complex>> {
        let mut values = Wiped(self.decode_numbers(plain)?);
        let Decryption { noise, flood } = match origin {
            Origin::Decrypted(decryption) => decryption,
            _ => Decryption { noise: plain.noise, flood: 0.0 },
        };
        let (model, range) = (&self.setting.model, self.setting.range);
        let error_for = |largest| Some(model.bounds(noise, largest)?.1.exp2() / plain.factor);
        let (input, precise_input) = range.map_or((1.0, 1.0), |it| (it.input, it.precise_input));
        // Only the noise of real values shows whether the inputs were larger than expected.
        let likely_error = error_for(if noise.is_real() { precise_input } else { input });
        let declared = range.and_then(Range::largest_result).map(|largest| {
            let error = error_for(input).unwrap_or(f64::INFINITY).min(largest.max(1.0));
            (largest, self.setting.input_limit().max(largest) + error + flood)
        });

        let claimed = model.claimed_size(noise);
        let claimed = claimed.map(|size| size / plain.factor * (1.0 + CLAIM_MARGIN) + flood);

        let room = square_over((self.room(plain, noise, input)? + flood).max(1e-200));
        for (item, slots) in values.chunks_exact(self.ring().n() / 2).enumerate() {
            if declassify(slots.iter().map(|&z| room(z)).sum::<f64>() > slots.len() as f64) {
                return Err(ValueError::Overflow { item }.into());
            }
            if let (Origin::Decrypted(_), Some(error)) = (origin, likely_error)
                && !is_precise(slots, noise, error, flood)
            {
                return Err(ValueError::Imprecise { item }.into());
            }
            if let Some((largest, limit)) = declared
                && let Some(slot) = first_beyond(item, slots.iter().copied(), limit)?
            {
                return Err(ValueError::ResultPastRange { item, slot, largest }.into());
            }
            if let Some(limit) = claimed
                && let Some(slot) = first_beyond(item, slots.iter().copied(), limit)?
            {
                return Err(ValueError::PastBound { item, slot }.into());
            }
        }
        Ok(std::mem::take(&mut values.0))
    }

    /// The slots of each item, which may be garbage.
    pub(crate) fn decode_numbers(&self, plain: &Operand) -> Result<Vec<Complex>> {
        let (engine, ring, path) = (&self.engine, self.ring(), Path::chosen()?);
        let words = Wiped(engine.download(&engine.run_secret(Op::Inverse(plain.polys.clone()))?)?);
        let mut values = Wiped(Vec::with_capacity(plain.polys.shape().batch * ring.n() / 2));
        for (item, rows) in words.chunks_exact(plain.primes() * ring.n()).enumerate() {
            let coefficients = compose(path, ring.moduli(), ring.n(), rows, plain.factor);
            let slots = self.setting.embedding().slots(&coefficients);
            if let Some(slot) = first_invalid(slots.iter(), |z| z.re.is_finite() & z.im.is_finite())
            {
                return Err(literal!(Error::NotFinite { item, slot }));
            }
            values.0.extend_from_slice(&slots);
        }
        Ok(std::mem::take(&mut values.0))
    }

    /// The largest root mean square of an item's slots that is taken for no overflow.
    ///
    /// That is also the length of its vector of coefficients, and one that has wrapped is uniform.
    /// So guard bits show a wrap that the estimate, for inputs up to `input`, does not rule out.
    fn room(&self, plain: &Operand, noise: Estimate, input: f64) -> Result<f64> {
        let (model, level, guard) =
            (&self.setting.model, plain.level(), f64::from(1 << Ckks::GUARD_BITS));
        let capacity = capacity(self.ring(), level) / plain.factor;
        let is_sure = model.fits(noise, level, input);
        let Some(range) = self.setting.range else {
            return Ok(if is_sure == Some(false) { capacity / guard } else { capacity });
        };
        match (model.bounds(noise, input), range.largest_result()) {
            // An input that did not come from `encode` may have been past the range.
            (Some((size, error)), _) if is_sure == Some(true) => {
                Ok((capacity / guard).max((size.exp2() + error.exp2()) / plain.factor))
            }
            (_, Some(largest)) if guard * largest > capacity => {
                Err(ValueError::NoGuardBits { level, holds: capacity / guard, largest }.into())
            }
            _ => Ok(capacity / guard),
        }
    }
}

/// Whether values whose estimate gives this `error` stand above their noise.
///
/// The estimate takes every value on the way to be as large as it could be, so it may vouch for
/// nothing although the result is right. And it takes the inputs to be within a size that may not
/// have been declared. But noise has no preferred direction, so if the values are real, their
/// imaginary parts measure it. They do not show how constants were rounded, or the error of a function.
fn is_precise(slots: &[Complex], noise: Estimate, error: f64, flood: f64) -> bool {
    let has_drifted = error >= 1.0 && noise.drift() > MEASURED_SHARE;
    if has_drifted && !noise.remarks().approximates {
        return false;
    }
    let is_any_above = |part: fn(&Complex) -> f64, bound: f64| {
        slots.iter().fold(false, |any, z| any | (part(z) > bound))
    };
    let size = |z: &Complex| z.re.abs() + z.im.abs();
    let is_vouched_for = (error < 1.0) | is_any_above(size, 2.0 * error);
    if has_drifted || !noise.is_real() {
        return declassify(is_vouched_for);
    }
    // `f64::max` branches.
    let largest = slots.iter().map(size).fold(1.0, |a: f64, b| (a + b + (a - b).abs()) / 2.0);
    let is_within = |bound| !is_any_above(|z| z.im.abs(), bound + flood);
    declassify(is_vouched_for & is_within(error) | is_within(MEASURED_SHARE * largest))
}
