use std::fmt;

use super::batch::Batch;
use super::{Ciphertext, Context, EvaluationKeysBuilder, PublicKey, SecretKey};
use crate::backend::{Axis, Conversion, Distribution, Engine, Op, Polys, Seed, Shape};
use crate::{Result, Scheme};

/// A secret key on a device: it encrypts, decrypts and makes the other keys. The buffers
/// that it and its randomness occupy are wiped before reuse.
pub struct KeyHolder<S: Scheme> {
    context: Context<S>,
    engine: Engine,
    /// Items s and s^2, in NTT form under every prime.
    powers: Polys,
}

impl<S: Scheme> KeyHolder<S> {
    pub(super) fn new(context: &Context<S>, secret: &SecretKey<S>) -> Result<Self> {
        context.params().check_equal(secret.params())?;
        let engine = context.engine().fork()?;
        let powers = append_power(&engine, secret.upload(&engine)?)?;
        Ok(Self { context: context.clone(), engine, powers })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// Makes a new public key.
    pub fn public_key(&self) -> Result<PublicKey<S>> {
        Ok(PublicKey(Batch::new(&self.context, self.key(1, None)?)))
    }

    /// Starts a set of keys for an [`Evaluator`](crate::Evaluator).
    pub fn evaluation_keys(&self) -> EvaluationKeysBuilder<'_, S> {
        EvaluationKeysBuilder::new(self)
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(super) fn relinearization_key(&self) -> Result<Batch<S>> {
        self.switching_key(self.powers.items(1..2))
    }

    pub(super) fn galois_key(&self, element: u32) -> Result<Batch<S>> {
        let run = |op| self.engine.run_secret(op);
        let input = run(Op::Inverse(self.powers.items(0..1)))?;
        self.switching_key(run(Op::Forward(run(Op::Automorphism { input, element })?))?)
    }

    fn switching_key(&self, from: Polys) -> Result<Batch<S>> {
        let message = self.engine.run_secret(Op::Gadget(from))?;
        Ok(Batch::new(&self.context, self.key(message.shape().batch, Some(message))?))
    }

    /// Pairs (message - a s - e, a), in NTT form under every prime.
    fn key(&self, digits: usize, message: Option<Polys>) -> Result<Polys> {
        let run = |op| self.engine.run_secret(op);
        let (mask, error) = self.mask_and_error(self.context.key_shape(digits, 1))?;
        let masked = run(Op::Tensor(mask.clone(), self.powers.items(0..1)))?;
        let noisy = run(Op::Add(masked, run(Op::Forward(error))?))?;
        self.pair(message, noisy, mask)
    }

    /// Pairs (message - a s - e, a), as coefficients in the basis of `message`.
    pub(crate) fn encrypt_polys(&self, message: Polys) -> Result<Polys> {
        let (mask, addend) = self.mask_and_error(message.shape())?;
        let key = self.powers.items(0..1).restrict(message.shape().basis);
        let sum = Op::KeyedSum { input: mask.clone(), key, addend, conversion: None };
        self.pair(Some(message), self.engine.run_secret(sum)?, mask)
    }

    /// The two come from different seeds: the mask is published, and its seed may be.
    fn mask_and_error(&self, shape: Shape) -> Result<(Polys, Polys)> {
        let sample =
            |distribution| Seed::fresh().map(|seed| Op::Sample { distribution, seed, shape });
        let mask = self.engine.run(sample(Distribution::Uniform)?)?;
        Ok((mask, self.engine.run_secret(sample(Distribution::Error)?)?))
    }

    fn pair(&self, message: Option<Polys>, noisy: Polys, mask: Polys) -> Result<Polys> {
        let body = self.engine.run(match message {
            Some(message) => Op::Subtract(message, noisy),
            None => Op::Negate(noisy),
        })?;
        self.engine.run(Op::Join { parts: vec![body, mask], axis: Axis::Polys })
    }

    /// The operation that gives sum(c_i s^i), converted. Unconverted, that reveals the key.
    pub(crate) fn phase(&self, x: &Ciphertext<S>, conversion: Option<Conversion>) -> Result<Op> {
        let polys = x.0.operand(&self.context)?;
        let size = x.size();
        let mut powers = self.powers.clone();
        while powers.shape().batch < size - 1 {
            powers = append_power(&self.engine, powers)?;
        }
        let key = powers.items(0..size - 1).restrict(polys.shape().basis);
        Ok(Op::KeyedSum { input: polys.polys(1..size), key, addend: polys.polys(0..1), conversion })
    }
}

/// From the items s, ..., s^k to s, ..., s^(k + 1).
fn append_power(engine: &Engine, powers: Polys) -> Result<Polys> {
    let count = powers.shape().batch;
    let next = engine.run_secret(Op::Tensor(powers.items(0..1), powers.items(count - 1..count)))?;
    engine.run_secret(Op::Join { parts: vec![powers, next], axis: Axis::Items })
}

impl<S: Scheme> fmt::Debug for KeyHolder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("KeyHolder(<redacted>)")
    }
}
