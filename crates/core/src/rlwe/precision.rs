//! The scale and the error of a CKKS ciphertext: estimated, stated, and flooded.

use super::batch::Batch;
use super::{Ciphertext, Exposure, KeyHolder, Plaintext, PublicKey};
use crate::backend::Op;
use crate::noise::Estimate;
use crate::scheme::ckks::{decrypt_with_noise, flood};
use crate::{Ckks, Error, ParamsError, Result};

impl Ciphertext<Ckks> {
    /// What the values are multiplied by. Decoding divides it out.
    pub fn scale(&self) -> f64 {
        self.factor()
    }

    /// The bits after the binary point that are right in every slot, at the least, if no encrypted
    /// value and no value of a plaintext in the circuit was above `largest_input` in size. It comes
    /// from the circuit alone, and covers the noise that `decrypt` adds. It is tightest for the
    /// [declared size](crate::Params::precise_input), and gains nothing below that.
    ///
    /// Under a declared range, decoding refuses an overflow. Without one, the precision is minus
    /// infinity if such inputs might overflow the result.
    ///
    /// `None` if the noise is unknown, as that of a ciphertext from SEAL is, or for a NaN.
    ///
    /// ```
    /// # use cyclotome_core::{Ckks, Context, Device, Params, SecretKey};
    /// # let params = Params::<Ckks>::builder().degree(8192).build()?;
    /// # let context = Context::new(&params, &Device::cpu())?;
    /// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    /// # let evaluator = context.evaluator(&owner.evaluation_keys().relinearization().generate()?)?;
    /// let y = evaluator.square(&owner.encrypt(&context.encode(&[2.5])?)?)?;
    /// let bits = y.estimated_precision(10.0).unwrap();
    /// assert!((owner.decrypt(&y)?.decode()?[0] - 6.25).abs() < (-bits).exp2());
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn estimated_precision(&self, largest_input: f64) -> Option<f64> {
        let (params, largest) = (self.context().params(), largest_input.abs());
        let (model, noise) = (params.noise(), params.noise().decrypted(self.0.noise));
        let (_, error) = model.bounds(noise, largest).filter(|_| !largest.is_nan())?;
        let is_guarded = params.range().is_some() || model.fits(noise, self.level(), largest)?;
        Some(if is_guarded { self.scale().log2() - error } else { f64::NEG_INFINITY })
    }

    /// The same words, on the caller's word that so many bits after the binary point are right in
    /// every slot. The estimate starts afresh, as for an input. It lets a ciphertext of unknown noise
    /// be [flooded](crate::PublicKey::rerandomize_with_flooding), which hides nothing if the claim is
    /// false.
    ///
    /// It also lets one be [bootstrapped](crate::Evaluator::bootstrap). Under such parameters the claim includes
    /// that the values are within the declared range. If they may be larger, state a [`bound`](crate::Evaluator::bound) next.
    pub fn assume_precision(&self, bits: f64) -> Result<Self> {
        let params = self.context().params();
        let range = params.range().filter(|_| params.supports_bootstrapping());
        let gain = range.map_or(1.0, |it| it.largest().max(1.0) / it.input.max(1.0));
        let noise =
            params.noise().of_precision(bits + gain.log2(), self.scale()).at_scale_times(gain);
        let is_valid = bits.is_finite() && noise.is_in_range();
        let mut x = Batch { noise, ..self.0.clone() };
        // Parties do not size their smudging by a claim.
        x.history.is_unverified |= x.key.is_some() && params.parties() > 1;
        is_valid.then_some(Self(x)).ok_or(ParamsError::InvalidBound.into())
    }

    /// The same words under another scale, which multiplies the values by the old scale over the
    /// new. It costs no time and no level.
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        self.0.with_scale(scale).map(Self)
    }
}

impl KeyHolder<Ckks> {
    /// Decrypts as SEAL does, with no noise added. One result and its ciphertext **reveal the secret
    /// key**, so keep it to yourself, with all that is computed from it.
    pub fn decrypt_exact(&self, x: &Ciphertext<Ckks>) -> Result<Plaintext<Ckks>> {
        self.decrypt_as_seal(x)
    }

    /// Decrypts, and adds fresh Gaussian noise with standard deviation `deviation` to the real and
    /// the imaginary part of each slot.
    ///
    /// Use it for values that others will see. It protects the key only if `deviation` is far above
    /// the error of the computation; `docs/security.md` says how far.
    ///
    /// It refuses a deviation that would not hide even the noise of a fresh ciphertext.
    pub fn decrypt_with_noise(
        &self,
        x: &Ciphertext<Ckks>,
        deviation: f64,
    ) -> Result<Plaintext<Ckks>> {
        let plain = decrypt_with_noise(&self.phase(x)?, x.scale(), deviation)?;
        Ok(Plaintext::new(self.context(), plain))
    }
}

impl PublicKey<Ckks> {
    /// [`rerandomize`](Self::rerandomize), with fresh Gaussian noise of standard deviation
    /// `deviation` in the real and the imaginary part of each slot.
    ///
    /// It hides the error of the computation only if `deviation` is far above it;
    /// `docs/security.md` says how far. It must at least reach the estimate of that error, and if the
    /// noise of x is unknown, [state it](Ciphertext::assume_precision). The result has no estimate,
    /// which would tell of the circuit.
    pub fn rerandomize_with_flooding(
        &self,
        x: &Ciphertext<Ckks>,
        deviation: f64,
    ) -> Result<Ciphertext<Ckks>> {
        let (engine, params) = (self.context().engine(), self.context().params());
        let mut reply = self.rerandomized(x, |pairs| {
            let bounds = params.noise().declared_bounds(x.0.noise);
            let (_, error) = bounds.ok_or(Error::UnknownNoise { statement: "assume_precision" })?;
            let noise = flood(engine, &x.0.parts(), deviation, error.exp2() / x.scale())?;
            engine.run_secret(Op::Add(pairs, noise))
        })?;
        reply.history.exposure = Exposure::Nothing;
        Ok(Ciphertext(Batch { noise: Estimate::UNKNOWN, ..reply }))
    }
}
