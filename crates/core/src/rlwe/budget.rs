//! The noise budget of BFV and BGV: estimated, measured, and flooded.

use super::batch::Batch;
use super::{Ciphertext, KeyHolder, Plaintext, PublicKey};
use crate::backend::{Op, Shape};
use crate::scheme::integers::flood;
use crate::{Error, IntegerScheme, Result};

/// The flood stays this many bits below the noise that would not decrypt, which leaves room to
/// `compact` afterwards.
const KEPT_BITS: f64 = 5.0;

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
        self.phase(x)?.budgets()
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

impl<S: IntegerScheme> PublicKey<S> {
    /// [`rerandomize`](Self::rerandomize), with uniform noise that takes up nearly all the budget.
    /// The noise of each item is then within a statistical distance of 2^-`bits` of one that does not
    /// depend on the computation; 40 is usual. `compact` may follow, and little else.
    ///
    /// It needs an estimated budget of `bits` + log2 n + 5, after the encryption of zero. If the
    /// noise of x is unknown, [state it](Ciphertext::assume_noise_budget).
    ///
    /// The flood leaves 5 or 6 bits of budget.
    pub fn rerandomize_with_flooding(&self, x: &Ciphertext<S>, bits: u32) -> Result<Ciphertext<S>> {
        let params = self.context().params();
        params.check_equal(x.context().params())?;
        let (model, level) = (params.noise(), x.level());
        let width = (model.room(level) - KEPT_BITS).floor();
        // Moving each of n coefficients by B moves the flood by a distance of n B / 2^(width + 1).
        let needed = f64::from(bits) + f64::from(params.degree().ilog2()) + KEPT_BITS;
        let reply = self.rerandomized(x, |pairs| {
            let budget = model.budget(model.rerandomized(x.0.noise), level);
            let left = budget.ok_or(Error::UnknownNoise { statement: "assume_noise_budget" })?;
            if left < needed {
                return Err(Error::NoRoomToFlood { needed: needed as u64, left: left as u64 });
            }
            let (engine, shape) = (self.context().engine(), Shape { polys: 1, ..x.0.shape() });
            engine.run_secret(Op::Add(pairs, flood::<S>(engine, shape, width as usize)?))
        })?;
        // The old estimate would tell of the computation too.
        Ok(Ciphertext(Batch { noise: model.flood(width), ..reply }))
    }
}
