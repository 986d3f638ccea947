//! Encryption, decryption and the measured noise.

use zeroize::Zeroizing;

use super::scale_plain;
use crate::backend::{Conversion, Op};
use crate::rns::product_of;
use crate::{Bfv, Ciphertext, KeyHolder, Plaintext, PublicKey, Result};

impl PublicKey<Bfv> {
    /// Encrypts each item with fresh randomness, at the top level.
    pub fn encrypt(&self, plain: &Plaintext<Bfv>) -> Result<Ciphertext<Bfv>> {
        let (context, engine) = (self.context(), self.context().engine());
        let message = engine.run(scale_plain(context, plain, context.top_basis().rows())?)?;
        let zeros = self.encrypt_zeros(plain.batch_len())?;
        Ok(Ciphertext::new(context, engine.run(Op::Add(zeros, message))?))
    }
}

impl KeyHolder<Bfv> {
    /// Encrypts each item under the secret key with fresh randomness, at the top level.
    pub fn encrypt(&self, plain: &Plaintext<Bfv>) -> Result<Ciphertext<Bfv>> {
        let context = self.context();
        let message =
            self.engine().run(scale_plain(context, plain, context.top_basis().rows())?)?;
        Ok(Ciphertext::new(context, self.encrypt_polys(message)?))
    }

    /// Decrypts each item. The result is right only while the noise budget is above zero.
    pub fn decrypt(&self, x: &Ciphertext<Bfv>) -> Result<Plaintext<Bfv>> {
        let rounded = self.engine().run(self.phase(x, Some(Conversion::RoundToPlain))?)?;
        Ok(Plaintext::new(self.context(), rounded))
    }

    /// Waits, and returns for each item the bits of room left for noise: SEAL's invariant noise
    /// budget. It depends on the secret key, so do not show it to whoever made the ciphertext.
    pub fn noise_budgets(&self, x: &Ciphertext<Bfv>) -> Result<Vec<u32>> {
        let (engine, params) = (self.engine(), self.context().params());
        let phase = engine.run_secret(self.phase(x, None)?)?;
        let bits = Zeroizing::new(engine.download(&engine.run_secret(Op::NoiseBits(phase))?)?);
        let room = product_of(&params.primes()[..=x.level()]).bits() - 1;
        let budget = |item: &[u64]| room.saturating_sub(item.iter().fold(0, |a, &b| a.max(b)));
        Ok(bits.chunks_exact(params.degree()).map(|item| budget(item) as u32).collect())
    }

    /// The least of [`noise_budgets`](Self::noise_budgets); `u32::MAX` for an empty batch.
    pub fn noise_budget(&self, x: &Ciphertext<Bfv>) -> Result<u32> {
        Ok(self.noise_budgets(x)?.into_iter().fold(u32::MAX, u32::min))
    }
}
