//! The noise budget, estimated and measured.

use zeroize::Zeroizing;

use crate::backend::Op;
use crate::rns::product_of;
use crate::{Ciphertext, IntegerScheme, KeyHolder, Result};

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
}

impl<S: IntegerScheme> KeyHolder<S> {
    /// Waits, and returns for each item the bits of room left for noise: SEAL's invariant noise
    /// budget. It depends on the secret key, so do not show it to whoever made the ciphertext.
    pub fn noise_budgets(&self, x: &Ciphertext<S>) -> Result<Vec<u32>> {
        let (engine, params) = (self.engine(), self.context().params());
        let phase = self.phase(x)?.coefficients()?;
        let bits = Zeroizing::new(engine.download(&engine.run_secret(Op::NoiseBits(phase))?)?);
        let room = product_of(&params.primes()[..=x.level()]).bits() - 1;
        let budget = |item: &[u64]| room.saturating_sub(item.iter().fold(0, |a, &b| a.max(b)));
        Ok(bits.chunks_exact(params.degree()).map(|item| budget(item) as u32).collect())
    }

    /// The least of [`noise_budgets`](Self::noise_budgets); `u32::MAX` for an empty batch.
    pub fn noise_budget(&self, x: &Ciphertext<S>) -> Result<u32> {
        Ok(self.noise_budgets(x)?.into_iter().fold(u32::MAX, u32::min))
    }
}
