use super::Context;
use super::batch::Batch;
use crate::backend::{Conversion, Distribution, Op, Polys, Seed};
use crate::{Result, Scheme};

/// A key that lets anyone encrypt, on the device of its context.
#[derive(Debug, Clone)]
pub struct PublicKey<S: Scheme>(pub(crate) Batch<S>);

impl<S: Scheme> PublicKey<S> {
    /// Imports the words of [`to_words`](Self::to_words). Every word is checked against its prime.
    pub fn from_words(context: &Context<S>, words: &[u64]) -> Result<Self> {
        Batch::upload(context, "a public key", words, context.key_shape(1, 2)).map(Self)
    }

    /// Exports both polynomials in NTT form, by polynomial, prime and coefficient.
    pub fn to_words(&self) -> Result<Vec<u64>> {
        self.0.words()
    }

    /// A copy under another context with equal parameters, on whatever device that has.
    pub fn to_context(&self, context: &Context<S>) -> Result<Self> {
        self.0.to_context(context).map(Self)
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.0.context
    }

    /// Pairs u * key + e, as coefficients. Dividing by the special prime, where there is one,
    /// leaves only rounding noise. The result is secret: with the ciphertext it gives the message.
    pub(crate) fn encrypt_zeros(&self, batch: usize) -> Result<Polys> {
        let (context, seed) = (self.context(), Seed::fresh()?);
        let sample = |distribution, polys| {
            let shape = context.key_shape(batch, polys);
            context.engine().run_secret(Op::Sample { distribution, seed: seed.clone(), shape })
        };
        let divides = context.params().supports_key_switching();
        context.engine().run_secret(Op::KeyedSum {
            input: sample(Distribution::Ternary, 1)?,
            key: self.0.polys.clone(),
            addend: sample(Distribution::Error, 2)?,
            conversion: divides.then_some(Conversion::DivideBySpecial),
        })
    }
}
