//! What the secret key does: encrypt, decrypt, and make the other keys.

use std::fmt;

use super::batch::Batch;
use super::{
    Ciphertext, Context, EvaluationKeysBuilder, KeyLayout, Plaintext, PublicKey, Purpose,
    SecretKey, SwitchingKey,
};
use crate::backend::{Axis, Distribution, Engine, Op, Polys, Seed, Shape};
use crate::scheme::{Message, Operand, Phase, Rules, RulesOf, sample_error, scale_plain};
use crate::{Fingerprint, Result, Scheme};

/// A secret key on a device: it encrypts, decrypts and makes the other keys. The buffers
/// that it and its randomness occupy are wiped before reuse.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Error, Params, SecretKey};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// let owner = context.key_holder(&SecretKey::generate(&params)?)?;
/// let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
/// assert_eq!(owner.decrypt(&x)?.decode()?[..3], [1, 2, 3]);
///
/// let stranger = context.key_holder(&SecretKey::generate(&params)?)?;
/// assert!(matches!(stranger.decrypt(&x), Err(Error::KeyMismatch { .. })));
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
pub struct KeyHolder<S: Scheme> {
    context: Context<S>,
    engine: Engine,
    /// Items s and s^2, in NTT form under every prime.
    powers: Polys,
    key: Fingerprint,
}

impl<S: Scheme> KeyHolder<S> {
    pub(super) fn new(context: &Context<S>, secret: &SecretKey<S>) -> Result<Self> {
        context.params().check_equal(secret.params())?;
        let engine = context.engine().fork()?;
        let powers = append_power(&engine, secret.upload(&engine)?)?;
        Ok(Self { context: context.clone(), engine, powers, key: secret.key_fingerprint() })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// The fingerprint of its secret key.
    pub fn key_fingerprint(&self) -> Fingerprint {
        self.key
    }

    /// Makes a new public key.
    pub fn public_key(&self) -> Result<PublicKey<S>> {
        let ring = self.context.ring();
        self.encrypt_values(KeyLayout::one_digit(ring).shape(ring, 1), None).map(PublicKey)
    }

    /// Starts a set of keys for an [`Evaluator`](crate::Evaluator).
    pub fn evaluation_keys(&self) -> EvaluationKeysBuilder<'_, S> {
        EvaluationKeysBuilder::new(self)
    }

    /// Encrypts each item under the secret key with fresh randomness: at the top level, or in CKKS
    /// at that of the plaintext.
    pub fn encrypt(&self, plain: &Plaintext<S>) -> Result<Ciphertext<S>> {
        let Operand { polys, factor, noise, .. } = plain.0.plain_operand(&self.context)?;
        plain.check_as_input()?;
        let of_values = |message: Polys| self.encrypt_values(message.shape(), Some(message));
        let pairs = match RulesOf::<S>::message(&self.engine, polys)? {
            Message::Values(message) => of_values(message)?,
            Message::Coefficients(message) => {
                of_values(self.engine.run_secret(Op::Forward(message))?)?
            }
            Message::Unscaled(plain) => {
                let scale = scale_plain(plain, self.context.ring().data_primes());
                self.encrypt_coefficients(self.engine.run_secret(scale)?)?
            }
        };
        let noise = self.context.params().noise().encrypted(noise);
        Ok(Ciphertext(Batch { factor, noise, ..pairs }))
    }

    /// Decrypts each item.
    ///
    /// In BFV and BGV, if the noise or the key of x is unknown, as for a ciphertext from SEAL, it
    /// waits and measures the noise. An item that is garbage gets
    /// [`Undecryptable`](crate::ValueError::Undecryptable).
    /// CKKS makes its checks in `decode`.
    ///
    /// CKKS adds as much noise as an encryption under the secret key has. Whoever sees x and its
    /// values then cannot solve for the key, but **many results still reveal it statistically**. For
    /// values that others will see, use `decrypt_with_noise`.
    ///
    /// BFV and BGV also measure a result in which a key without a fingerprint had a part. The
    /// measurement asks for one bit of budget, or for two under a modulus just above a power of
    /// two, where garbage has one.
    pub fn decrypt(&self, x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        let plain = RulesOf::<S>::decrypt_safely(&self.phase(x)?, x.factor(), x.0.is_verified())?;
        Ok(Plaintext::new(&self.context, plain))
    }

    /// With no measurement and no added noise.
    pub(super) fn decrypt_as_seal(&self, x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        Ok(Plaintext::new(&self.context, RulesOf::<S>::decrypt(&self.phase(x)?, x.factor())?))
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn evaluation_key(&self, purpose: Purpose, level: usize) -> Result<SwitchingKey<S>> {
        let layout = KeyLayout::up_to(self.context.ring(), level);
        SwitchingKey::generate(self, self.other_secret(purpose)?, layout)
    }

    /// What a key for `purpose` switches from: s^2, or the image of s.
    pub(crate) fn other_secret(&self, purpose: Purpose) -> Result<Polys> {
        match purpose {
            None => Ok(self.powers.items(1..2)),
            Some(element) => {
                self.engine.run_secret(Op::Permute { input: self.powers.items(0..1), element })
            }
        }
    }

    /// Pairs (message - a s - e, a), in NTT form.
    pub(crate) fn encrypt_values(&self, shape: Shape, message: Option<Polys>) -> Result<Batch<S>> {
        self.encrypt_under(&self.secret(), shape, message)
    }

    /// s, in NTT form under every prime.
    pub(super) fn secret(&self) -> Polys {
        self.powers.items(0..1)
    }

    /// [`encrypt_values`](Self::encrypt_values) under any secret.
    pub(super) fn encrypt_under(
        &self,
        secret: &Polys,
        shape: Shape,
        message: Option<Polys>,
    ) -> Result<Batch<S>> {
        let run = |op| self.engine.run_secret(op);
        let (seed, mask, error) = self.mask_and_error(shape)?;
        let masked = run(Op::Tensor(mask.clone(), secret.restrict(shape.basis)))?;
        let noisy = run(Op::Add(masked, run(Op::Forward(error))?))?;
        self.pair(message, noisy, mask, seed)
    }

    /// Pairs (message - a s - e, a), as coefficients in the basis of `message`.
    fn encrypt_coefficients(&self, message: Polys) -> Result<Batch<S>> {
        let (seed, mask, addend) = self.mask_and_error(message.shape())?;
        let key = self.powers.items(0..1).restrict(message.shape().basis);
        let sum =
            Op::KeyedSum { input: mask.clone(), key, addend, conversion: None, message: None };
        self.pair(Some(message), self.engine.run_secret(sum)?, mask, seed)
    }

    /// The two come from different seeds: the mask is published, and so is its seed.
    fn mask_and_error(&self, shape: Shape) -> Result<(Seed, Polys, Polys)> {
        let (distribution, seed) = (Distribution::Uniform, Seed::fresh()?);
        let mask = self.engine.run(Op::Sample { distribution, seed: seed.clone(), shape })?;
        Ok((seed, mask, sample_error::<S>(&self.engine, Seed::fresh()?, shape)?))
    }

    fn pair(
        &self,
        message: Option<Polys>,
        noisy: Polys,
        mask: Polys,
        seed: Seed,
    ) -> Result<Batch<S>> {
        let body = self.engine.run(match message {
            Some(message) => Op::Subtract(message, noisy),
            None => Op::Negate(noisy),
        })?;
        let polys = self.engine.run(Op::Join { parts: vec![body, mask], axis: Axis::Polys })?;
        Ok(Batch { key: Some(self.key), mask_seed: Some(seed), ..Batch::new(&self.context, polys) })
    }

    pub(crate) fn phase(&self, x: &Ciphertext<S>) -> Result<Phase<'_>> {
        let ciphertext = x.0.operand(&self.context)?.polys;
        Fingerprint::join(Some(self.key), x.key_fingerprint())?;
        let size = x.size();
        let mut powers = self.powers.clone();
        while powers.shape().batch < size - 1 {
            powers = append_power(&self.engine, powers)?;
        }
        let powers = powers.items(0..size - 1).restrict(ciphertext.shape().basis);
        let (engine, setting) = (&self.engine, self.context.params().setting());
        Ok(Phase { engine, setting, ciphertext, noise: x.0.noise, powers })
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
