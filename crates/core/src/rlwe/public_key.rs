//! Encryption without the secret key.

use super::batch::Batch;
use super::degenerate::check_looks_random;
use super::{Ciphertext, Context, KeyLayout, Plaintext};
use crate::backend::{Conversion, Distribution, Engine, LARGEST_SMALL, Op, Polys, Seed, Shape};
use crate::scheme::{Message, Operand, Rules, RulesOf, sample_error, scale_plain};
use crate::{Fingerprint, Result, Scheme};

/// A key that lets anyone encrypt, on the device of its context.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Params, PublicKey, SecretKey};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
/// let published = owner.public_key()?.to_bytes()?;
///
/// // A sender needs no secret, and only the owner can read the result.
/// let public = PublicKey::from_bytes(&context, &published)?;
/// let x = public.encrypt(&context.encode(&[1, 2, 3])?)?;
/// assert_eq!(owner.decrypt(&x)?.decode()?[..3], [1, 2, 3]);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct PublicKey<S: Scheme>(pub(crate) Batch<S>);

impl<S: Scheme> PublicKey<S> {
    /// Imports the words of [`to_words`](Self::to_words). Every word is checked against its prime,
    /// and together they must look random.
    pub fn from_words(context: &Context<S>, words: &[u64]) -> Result<Self> {
        Self::checked(Self::from_degenerate_words(context, words)?.0)
    }

    /// For tests, which look into an encryption under a key that hides nothing.
    #[doc(hidden)]
    pub fn from_degenerate_words(context: &Context<S>, words: &[u64]) -> Result<Self> {
        let shape = KeyLayout::one_digit(context.ring()).shape(context.ring(), 2);
        Batch::upload(context, "a public key", words, shape).map(Self)
    }

    pub(crate) fn checked(key: Batch<S>) -> Result<Self> {
        check_looks_random(&key).map(|()| Self(key))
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

    /// The fingerprint of its secret key. `None` if it came from SEAL or from words.
    pub fn key_fingerprint(&self) -> Option<Fingerprint> {
        self.0.key
    }

    /// Encrypts each item with fresh randomness: at the top level, or in CKKS at that of the
    /// plaintext.
    pub fn encrypt(&self, plain: &Plaintext<S>) -> Result<Ciphertext<S>> {
        let (context, engine) = (self.context(), self.context().engine());
        let Operand { polys, factor, noise, .. } = plain.0.plain_operand(context)?;
        plain.check_as_input()?;
        let polys = match RulesOf::<S>::message(engine, polys)? {
            Message::Values(it) => self.add_zeros(it)?,
            Message::Unscaled(plain) if engine.ring().special_primes() == 0 => {
                let scale = scale_plain(plain, engine.ring().data_primes());
                self.encrypt_coefficients(engine.run_secret(scale)?)?
            }
            Message::Unscaled(it) | Message::Coefficients(it) => self.encrypt_coefficients(it)?,
        };
        let noise = context.params().noise().encrypted_publicly(noise);
        Ok(Ciphertext(Batch { factor, noise, key: self.0.key, ..Batch::new(context, polys) }))
    }

    /// The message joins the division where there is one. Each secret value on the way would cost a
    /// GPU one more launch, to wipe it.
    fn encrypt_coefficients(&self, message: Polys) -> Result<Polys> {
        let engine = self.context().engine();
        let basis = engine.ring().data_basis(engine.ring().data_primes());
        let shape = Shape { basis, ..message.shape() };
        let pairs = engine.run(match engine.ring().special_primes() {
            0 => Op::Add(engine.run_secret(self.masked(Seed::fresh()?, shape, None)?)?, message),
            _ => self.masked(Seed::fresh()?, shape, Some(message))?,
        })?;
        if engine.ring().keeps_values() { engine.run(Op::Forward(pairs)) } else { Ok(pairs) }
    }

    /// Fresh encryptions of zero plus pairs, or plus a message in values. Pairs of coefficients join
    /// the division.
    pub(super) fn add_zeros(&self, polys: Polys) -> Result<Polys> {
        let (engine, shape) = (self.context().engine(), Shape { polys: 1, ..polys.shape() });
        engine.run(match engine.ring().keeps_values() || engine.ring().special_primes() == 0 {
            true => Op::Add(self.encrypt_zeros(Seed::fresh()?, shape)?, polys),
            false => self.masked(Seed::fresh()?, shape, Some(polys))?,
        })
    }

    /// Encryptions of zero in ciphertext form, for messages of `shape`. They are secret: with the
    /// ciphertext they give the message.
    pub(crate) fn encrypt_zeros(&self, seed: Seed, shape: Shape) -> Result<Polys> {
        let engine = self.context().engine();
        let zeros = engine.run_secret(self.masked(seed, shape, None)?)?;
        if engine.ring().keeps_values() { engine.run_secret(Op::Forward(zeros)) } else { Ok(zeros) }
    }

    /// The operation that gives the coefficients of pairs u * key + e, plus any message. Dividing by
    /// the special primes, where there are any, leaves only rounding noise.
    fn masked(&self, seed: Seed, shape: Shape, message: Option<Polys>) -> Result<Op> {
        let engine = self.context().engine();
        let (ring, distribution) = (engine.ring(), Distribution::Ternary);
        let basis = ring.key_basis(shape.basis.rows());
        // Small coefficients are sampled under one prime, and never written under the others.
        let largest = u128::from(RulesOf::<S>::error_unit(ring)) * u128::from(LARGEST_SMALL);
        let holds = |index: usize| u128::from(ring.moduli()[index].value()) > 2 * largest;
        let is_small = ring.special_primes() < 2 && basis.modulus_indices().all(holds);
        let shape = Shape { basis: if is_small { ring.data_basis(1) } else { basis }, ..shape };
        let mask = engine.run_secret(Op::Sample { distribution, seed: seed.clone(), shape })?;
        let error = sample_error::<S>(engine, seed, Shape { polys: 2, ..shape })?;
        Ok(Op::KeyedSum {
            input: cancel_extra_special_primes(engine, mask)?,
            key: self.0.polys.restrict(basis),
            addend: cancel_extra_special_primes(engine, error)?,
            conversion: (ring.special_primes() > 0).then_some(Conversion::ModDown),
            message,
        })
    }
}

/// Multiplies by all special primes but the last. A division by all of them then rounds once, as
/// in SEAL, and not once for each.
fn cancel_extra_special_primes(engine: &Engine, polys: Polys) -> Result<Polys> {
    let ring = engine.ring();
    if ring.special_primes() < 2 {
        return Ok(polys);
    }
    let extra = &ring.moduli()[ring.data_primes()..][..ring.special_primes() - 1];
    engine.run_secret(Op::affine(ring, polys, |q| (q.product(extra.iter().map(|p| p.value())), 0)))
}
