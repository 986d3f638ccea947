//! The measured noise.

use zeroize::Zeroizing;

use crate::backend::Op;
use crate::rns::product_of;
use crate::{Ciphertext, IntegerScheme, KeyHolder, Result};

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
