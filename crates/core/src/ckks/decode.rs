//! Plaintexts to real and complex numbers, if those can be trusted.
//!
//! Only the key's holder sees the values, so this is where an overflow or a loss of precision can
//! be told from a bound that is merely loose. Each check branches only on its verdict.

use super::Complex;
use super::encode::{first_beyond, square_over};
use super::residues::compose;
use crate::arith::{Wiped, declassify, first_invalid};
use crate::backend::Op;
use crate::noise::Estimate;
use crate::params::REAL_GUARD_BITS;
use crate::program::cast;
use crate::rlwe::{Decryption, Origin};
use crate::scheme::ckks::scale::capacity;
use crate::simd::Path;
use crate::{Ckks, Error, Plaintext, Result, Scheme, ValueError};

/// Noise that the estimate does not vouch for must be this far below the values, or below 1.
const MEASURED_SHARE: f64 = 1.0 / 256.0;

impl<S: Scheme> Plaintext<S> {
    /// Makes the checks of decoding on a CKKS decryption that is about to be saved, encrypted or
    /// computed with, after which nothing would be known of its error.
    pub(crate) fn check_if_decrypted(&self) -> Result<()> {
        if let Origin::Decrypted(_) = self.1 {
            drop(Wiped(cast::<Plaintext<Ckks>>(self)?.decode_complex()?));
        }
        Ok(())
    }
}

impl Plaintext<Ckks> {
    /// Waits, and returns the real parts of the slots: n/2 for each item, one item after another.
    /// It makes the checks of [`decode_complex`](Self::decode_complex).
    pub fn decode(&self) -> Result<Vec<f64>> {
        Ok(Wiped(self.decode_complex()?).iter().map(|value| value.re).collect())
    }

    /// Waits, and returns the slots: n/2 for each item, one item after another. It refuses
    ///
    /// - [`ValueError::Overflow`]: an item that is too large for its level, as one under another key
    ///   is;
    /// - [`ValueError::NoGuardBits`]: a level so small that an overflow might not show;
    /// - [`ValueError::Imprecise`]: a decryption whose error may be as large as its values;
    /// - [`ValueError::ResultPastRange`]: a value that is past the
    ///   [declared range](crate::Params::largest_value) by more than its error.
    pub fn decode_complex(&self) -> Result<Vec<Complex>> {
        let mut values = Wiped(self.decode_unchecked()?);
        let (params, Decryption { noise, flood }) = (self.context().params(), self.errors());
        let (model, range) = (params.noise(), params.range());
        let error_for = |largest| Some(model.bounds(noise, largest)?.1.exp2() / self.scale());
        let (input, precise_input) = range.map_or((1.0, 1.0), |it| (it.input, it.precise_input));
        // Only the noise of real values shows whether the inputs were larger than expected.
        let likely_error = error_for(if noise.is_real() { precise_input } else { input });
        let declared = params.largest_value().map(|largest| {
            let error = error_for(input).unwrap_or(f64::INFINITY).min(largest.max(1.0));
            (largest, self.context().input_limit().max(largest) + error + flood)
        });

        let room = square_over((self.room(noise, input)? + flood).max(1e-200));
        for (item, slots) in values.chunks_exact(params.slots()).enumerate() {
            if declassify(slots.iter().map(|&z| room(z)).sum::<f64>() > slots.len() as f64) {
                return Err(ValueError::Overflow { item }.into());
            }
            if let (Origin::Decrypted(_), Some(error)) = (self.1, likely_error)
                && !is_precise(slots, noise, error, flood)
            {
                return Err(ValueError::Imprecise { item }.into());
            }
            if let Some((largest, limit)) = declared
                && let Some(slot) = first_beyond(item, slots.iter().copied(), limit)?
            {
                return Err(ValueError::ResultPastRange { item, slot, largest }.into());
            }
        }
        Ok(std::mem::take(&mut values.0))
    }

    /// [`decode_complex`](Self::decode_complex) without its checks, so the values may be garbage.
    pub fn decode_unchecked(&self) -> Result<Vec<Complex>> {
        let (context, path) = (self.context(), Path::chosen()?);
        let (engine, ring) = (context.engine(), context.ring());
        let words = Wiped(engine.download(&engine.run_secret(Op::Inverse(self.0.polys.clone()))?)?);
        let mut values = Wiped(Vec::with_capacity(self.batch_len() * context.params().slots()));
        for (item, rows) in words.chunks_exact((self.level() + 1) * ring.n()).enumerate() {
            let coefficients = compose(path, ring.moduli(), ring.n(), rows, self.scale());
            let slots = context.params().embedding().slots(&coefficients);
            if let Some(slot) = first_invalid(slots.iter(), |z| z.re.is_finite() & z.im.is_finite())
            {
                return Err(Error::NotFinite { item, slot });
            }
            values.0.extend_from_slice(&slots);
        }
        Ok(std::mem::take(&mut values.0))
    }

    /// The largest root mean square of an item's slots that is taken for no overflow.
    ///
    /// That is also the length of its vector of coefficients, and one that has wrapped is uniform.
    /// So guard bits show a wrap that the estimate, for inputs up to `input`, does not rule out.
    fn room(&self, noise: Estimate, input: f64) -> Result<f64> {
        let (params, level) = (self.context().params(), self.level());
        let (model, guard) = (params.noise(), f64::from(1 << REAL_GUARD_BITS));
        let capacity = capacity(params.ring(), level) / self.scale();
        let is_sure = model.fits(noise, level, input);
        if params.range().is_none() {
            return Ok(if is_sure == Some(false) { capacity / guard } else { capacity });
        }
        match (model.bounds(noise, input), params.largest_value()) {
            // An input that did not come from `encode` may have been past the range.
            (Some((size, error)), _) if is_sure == Some(true) => {
                Ok((capacity / guard).max((size.exp2() + error.exp2()) / self.scale()))
            }
            (_, Some(largest)) if guard * largest > capacity => {
                Err(ValueError::NoGuardBits { level, holds: capacity / guard, largest }.into())
            }
            _ => Ok(capacity / guard),
        }
    }

    fn errors(&self) -> Decryption {
        match self.1 {
            Origin::Decrypted(decryption) => decryption,
            _ => Decryption { noise: self.0.noise, flood: 0.0 },
        }
    }
}

/// Whether values whose estimate gives this `error` stand above their noise.
///
/// The estimate takes every value on the way to be as large as it could be, so it may vouch for
/// nothing although the result is right. And it takes the inputs to be within a size that may not
/// have been declared. But noise has no preferred direction, so if the values are real, their
/// imaginary parts measure it. They do not show how constants were rounded.
fn is_precise(slots: &[Complex], noise: Estimate, error: f64, flood: f64) -> bool {
    if error >= 1.0 && noise.drift() > MEASURED_SHARE {
        return false;
    }
    let is_any_above = |part: fn(&Complex) -> f64, bound: f64| {
        slots.iter().fold(false, |any, z| any | (part(z) > bound))
    };
    let size = |z: &Complex| z.re.abs() + z.im.abs();
    let is_vouched_for = (error < 1.0) | is_any_above(size, 2.0 * error);
    if !noise.is_real() {
        return declassify(is_vouched_for);
    }
    // `f64::max` branches.
    let largest = slots.iter().map(size).fold(1.0, |a: f64, b| (a + b + (a - b).abs()) / 2.0);
    let is_within = |bound| !is_any_above(|z| z.im.abs(), bound + flood);
    declassify(is_vouched_for & is_within(error) | is_within(MEASURED_SHARE * largest))
}
