//! The noise budget, estimated and measured.

use crate::rlwe::batch::Batch;
use crate::{Ciphertext, IntegerScheme, KeyHolder, Plaintext, Result};

impl<S: IntegerScheme> Ciphertext<S> {
    /// The bits of room left for noise in every item, at the least. It comes from the circuit alone,
    /// so it needs no key and tells no secret. `None` if the noise is unknown, as that of a
    /// ciphertext from SEAL is.
    ///
    /// ```
    /// # use cyclotome_core::{Bfv, Context, Device, Error, Params, SecretKey};
    /// let params = Params::<Bfv>::builder().degree(4096).plain_bits(20).build()?;
    /// # let context = Context::new(&params, &Device::cpu())?;
    /// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    /// # let evaluator = context.evaluator(&owner.evaluation_keys().relinearization().generate()?)?;
    /// let y = evaluator.square(&owner.encrypt(&context.encode(&[3])?)?)?;
    /// assert!(y.estimated_noise_budget().unwrap() <= owner.noise_budget(&y)?);
    /// assert!(matches!(evaluator.square(&y), Err(Error::NoiseExhausted { .. })));
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn estimated_noise_budget(&self) -> Option<u32> {
        self.context().params().noise().budget(self.0.noise, self.level()).map(|bits| bits as u32)
    }

    /// The same words, on the caller's word that every item has at least this noise budget. It lets a
    /// ciphertext of unknown noise be [flooded](crate::PublicKey::rerandomize_with_flooding), which
    /// hides nothing if the claim is false. Decryption still measures the noise.
    ///
    /// Take the number from runs of the same circuit under a key of your own.
    #[must_use]
    pub fn assume_noise_budget(&self, bits: u32) -> Self {
        let noise = self.context().params().noise().of_budget(bits.into(), self.level());
        let mut x = Batch { noise, ..self.0.clone() };
        x.history.is_unverified = x.key.is_some();
        Self(x)
    }
}

impl<S: IntegerScheme> KeyHolder<S> {
    /// Waits, and returns for each item the bits of room left for noise: SEAL's invariant noise
    /// budget. It depends on the secret key, so do not show it to whoever made the ciphertext.
    pub fn noise_budgets(&self, x: &Ciphertext<S>) -> Result<Vec<u32>> {
        self.measured_budgets(x)
    }

    /// [`decrypt`](Self::decrypt) without its measurement, as SEAL does it. The result is garbage if
    /// the noise has run out, or if x is under another key.
    pub fn decrypt_unchecked(&self, x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        self.decrypt_as_seal(x)
    }

    /// The least of [`noise_budgets`](Self::noise_budgets); `u32::MAX` for an empty batch.
    pub fn noise_budget(&self, x: &Ciphertext<S>) -> Result<u32> {
        Ok(self.noise_budgets(x)?.into_iter().fold(u32::MAX, u32::min))
    }
}
