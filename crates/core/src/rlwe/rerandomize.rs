//! Replies that do not show how they were computed.

use super::batch::Batch;
use super::{Ciphertext, Exposure, PublicKey};
use crate::backend::Polys;
use crate::{Error, Result, Scheme};

impl<S: Scheme> PublicKey<S> {
    /// Adds a fresh encryption of zero to each item of x, which has two polynomials. Without it
    /// the words are a function of the request and of the server's plaintexts, and a result such as
    /// x - x can be read by anyone. Saving does it where a plaintext or a constant has entered.
    ///
    /// It adds about as much noise as dropping a prime, so it may follow `compact`. The noise of the
    /// computation stays, and the key's holder can see it; `rerandomize_with_flooding` covers it.
    ///
    /// ```
    /// # use cyclotome_core::{Bfv, Context, Device, Params, SecretKey};
    /// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
    /// # let context = Context::new(&params, &Device::cpu())?;
    /// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    /// # let (evaluator, public_key) = (context.evaluator_without_keys()?, owner.public_key()?);
    /// let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
    /// let reply = public_key.rerandomize(&evaluator.compact(&evaluator.add(&x, &x)?)?)?;
    /// assert_eq!(owner.decrypt(&reply)?.decode()?[..3], [2, 4, 6]);
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn rerandomize(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let reply = self.rerandomized(x, Ok)?;
        // One that came without budget was let through on purpose.
        match reply.is_exhausted() && !x.0.is_exhausted() {
            true => Err(Error::NoiseExhausted { operation: "rerandomize" }),
            false => Ok(Ciphertext(reply)),
        }
    }

    /// What `flood` makes of x, plus encryptions of zero. The estimate leaves out what `flood` adds.
    pub(crate) fn rerandomized(
        &self,
        x: &Ciphertext<S>,
        flood: impl FnOnce(Polys) -> Result<Polys>,
    ) -> Result<Batch<S>> {
        let (context, operand) = (self.context(), x.0.operand(self.context())?);
        let mut reply = x.0.clone().made_from([&self.0, &x.0].into_iter())?;
        if x.size() != 2 {
            return Err(Error::CiphertextSize { operation: "rerandomize", size: x.size(), max: 2 });
        }
        let polys = self.add_zeros(flood(operand.polys)?)?;
        let noise = context.params().noise().rerandomized(operand.noise);
        if reply.history.exposure == Exposure::Plaintexts {
            reply.history.exposure = Exposure::Nothing;
        }
        Ok(Batch { noise, blinder: None, ..reply.with(context, polys) })
    }
}
