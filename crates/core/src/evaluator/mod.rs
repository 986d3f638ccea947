//! Computing on ciphertexts. Every method is a [`Call`], and goes through [`Evaluator::call`].

mod bootstrap;
mod cache;
mod call;
#[cfg(feature = "ckks")]
mod ckks;
mod integers;
mod methods;
mod mode;
mod products;
mod reals;
mod rotation;
mod routes;
mod signature;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub(crate) use self::cache::{Form, Identity, Label, Labels, Prepared};
pub(crate) use self::call::Argument;
pub use self::call::Call;
pub(crate) use self::mode::{Mode, Recorder};
pub(crate) use self::rotation::HOISTED_KEYS;
use self::routes::Routes;
pub use self::signature::{Keys, Signature};
use crate::backend::{Engine, Polys};
use crate::noise::Estimate;
use crate::rlwe::batch::Batch;
use crate::rlwe::{Blinder, Exposure, History, Purpose, SwitchingKey};
use crate::scheme::{Operand, Origin, Pair, Rules, RulesOf, Steps};
use crate::{
    BootstrapKeys, Ciphertext, Context, Error, EvaluationKeys, Fingerprint, Plaintext, PublicKey,
    Result, Scheme,
};

/// Computes on ciphertexts, without any secret.
///
/// On a GPU a call queues its work on the evaluator's own stream and returns at once. Threads may
/// share an evaluator, but their work overlaps only if each has its own.
///
/// Where SEAL has the same operation, the result has SEAL's bits. Where SEAL refuses, this does
/// what was meant: it brings operands to the same level and scale, relinearizes an operand that is
/// too large, and composes a rotation from any keys at hand.
///
/// It refuses what would decrypt to garbage: a result without noise budget
/// ([`Error::NoiseExhausted`]), and operands under another secret than its keys or each other
/// ([`Error::KeyMismatch`]).
///
/// A result that a plaintext or a constant has entered is re-randomised when it is saved, with
/// [a public key](Self::with_public_key) or else with an evaluation key. Without either, saving it
/// is refused.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Error, Params, SecretKey};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
/// let evaluator = context.evaluator(&owner.evaluation_keys().relinearization().generate()?)?;
/// let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
/// let square = evaluator.mod_switch_to_next(&evaluator.square(&x)?)?;
///
/// // The levels differ, so it switches x down, unless it is strict.
/// let sum = evaluator.add(&square, &x)?;
/// assert_eq!(owner.decrypt(&sum)?.decode()?[..3], [2, 6, 12]);
/// assert!(matches!(evaluator.strict().add(&square, &x), Err(Error::LevelMismatch { .. })));
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
pub struct Evaluator<S: Scheme> {
    context: Context<S>,
    engine: Engine,
    keys: EvaluationKeys<S>,
    bootstrap_keys: Option<BootstrapKeys<S>>,
    /// A placeholder that serves for every key, in an evaluator that computes nothing.
    any_key: Option<SwitchingKey<S>>,
    /// Searched when a rotation first lacks a key.
    routes: Arc<OnceLock<Routes>>,
    strict: bool,
    ignores_noise: bool,
    /// Whether every key has a fingerprint.
    has_verified_keys: bool,
    has_public_plaintexts: bool,
    blinder: Option<Arc<Blinder<S>>>,
    mode: Mode<S>,
}

impl<S: Scheme> Context<S> {
    /// An evaluator with a stream of its own.
    pub fn evaluator(&self, keys: &EvaluationKeys<S>) -> Result<Evaluator<S>> {
        keys.check_usable(self)?;
        Ok(Evaluator {
            context: self.clone(),
            engine: self.engine().fork()?,
            has_verified_keys: keys.all().all(Batch::is_verified),
            has_public_plaintexts: false,
            blinder: Blinder::of_last_digit(keys).map(Arc::new),
            keys: keys.clone(),
            bootstrap_keys: None,
            any_key: None,
            routes: Arc::default(),
            strict: false,
            ignores_noise: false,
            mode: Mode::default(),
        })
    }

    /// An evaluator for the operations that need no key.
    pub fn evaluator_without_keys(&self) -> Result<Evaluator<S>> {
        self.evaluator(&EvaluationKeys::empty(self))
    }
}

impl<S: Scheme> Evaluator<S> {
    /// Makes the evaluator return an error wherever it would have to add a step that SEAL would
    /// not take.
    ///
    /// Otherwise the evaluator adds these steps:
    ///
    /// - It switches down the higher of two operands, and matches their BGV correction factors.
    /// - It relinearizes an operand of three polynomials before a product or a rotation. If it has
    ///   the key, it also does so in a CKKS sum with a lower operand of two, since switching down
    ///   adds about √n times more noise to three polynomials.
    /// - It composes a rotation from the shortest product of up to 2 log2 n keys, if SEAL's route
    ///   lacks a key. That route is the step's non-adjacent form, and a strict evaluator takes it
    ///   too. Different routes give different bits.
    /// - It matches CKKS scales. Across levels, it multiplies the higher operand by an integer and
    ///   rescales it. At one level, it multiplies by the ratio of the scales if that is whole, and
    ///   otherwise a sum spends a level.
    #[must_use]
    pub fn strict(self) -> Self {
        // Programs that were prepared without the rule may break it.
        Self { strict: true, mode: Mode::default(), ..self }
    }

    /// Lets the evaluator go on where the estimate of the noise runs out. The estimate errs on the
    /// safe side, so such a result may still be right. Its noise is then unknown.
    ///
    /// CKKS needs this for large values under a scale below about n.
    #[must_use]
    pub fn ignore_noise(self) -> Self {
        Self { ignores_noise: true, mode: Mode::default(), ..self }
    }

    /// Lets `key` re-randomise the results when they are saved. An evaluation key can do that too,
    /// but only below its last digit, so a result at the top level would drop a level or more.
    ///
    /// The last digit of an evaluation key encrypts zero under the primes below that digit, so the
    /// key needs two digits or more. In CKKS a result drops to those primes only if a declared
    /// range shows that it fits there. A result of three polynomials cannot be re-randomised. A
    /// strict evaluator's results are re-randomised too.
    pub fn with_public_key(mut self, key: &PublicKey<S>) -> Result<Self> {
        key.0.operand(&self.context)?;
        self.keys.key = Fingerprint::join(self.keys.key, key.key_fingerprint())?;
        let blinder = Some(Arc::new(Blinder::of_public_key(key)));
        Ok(Self { blinder, mode: Mode::default(), ..self })
    }

    /// Declares that the plaintexts and constants which it is given are no secret, so that its
    /// results are saved as they are. Anyone who sees the inputs and a result can work those out.
    #[must_use]
    pub fn public_plaintexts(self) -> Self {
        Self { has_public_plaintexts: true, mode: Mode::default(), ..self }
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// Makes any call on the ciphertexts and the plaintext that its [signature](Call::signature) asks
    /// for, just as its method does.
    ///
    /// ```
    /// use cyclotome_core::{Call, Ciphertext, Evaluator, Result, Scheme};
    ///
    /// /// `rotate_rows` in BFV and BGV, and `rotate` in CKKS.
    /// fn next_slot<S: Scheme>(evaluator: &Evaluator<S>, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
    ///     Ok(evaluator.call(&Call::Rotate(1), &[x], None)?.remove(0))
    /// }
    /// ```
    pub fn call(
        &self,
        call: &Call,
        operands: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let signature = call.signature();
        signature.check::<S>(operands.len(), plain.is_some())?;
        self.checked_call(call, operands, plain).map_err(|error| error.during(signature.name))
    }

    fn checked_call(
        &self,
        call: &Call,
        operands: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let x = &operands[0].0;
        // A recording sees a new scale only when the result is used.
        match *call {
            Call::WithScale(scale) => return Ok(vec![Ciphertext(x.with_scale(scale)?)]),
            Call::WithScaleRatio(from, to) => {
                return Ok(vec![Ciphertext(x.with_scale(to * (x.scale() / from))?)]);
            }
            Call::Bootstrap(options) if options.range.is_none() => {
                return self.checked_call(
                    &Call::Bootstrap(self.with_range(options, x)?),
                    operands,
                    plain,
                );
            }
            _ => {}
        }
        let first = self.operand(operands[0])?;
        let last = operands.get(1).map_or_else(|| Ok(first.clone()), |y| self.operand(y))?;
        let factor = plain.map(|it| self.plain(it).map(|operand| (operand, it.1))).transpose()?;
        let computed = self.run(call, [first, last], factor)?;
        let mut results = Vec::with_capacity(computed.len());
        for result in computed {
            results.push(self.accept(&call.signature(), operands, plain, result)?);
        }
        if let Mode::Recording(recorder) = &self.mode {
            recorder.note(call, operands, plain, &mut results)?;
        }
        Ok(results)
    }

    /// [`call`](Self::call) for a call with one result.
    pub(crate) fn call_once(
        &self,
        call: Call,
        operands: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
    ) -> Result<Ciphertext<S>> {
        Ok(self.call(&call, operands, plain)?.remove(0))
    }

    pub(crate) fn steps(&self) -> Steps<'_> {
        let Self { ref engine, strict, ignores_noise, .. } = *self;
        Steps { engine, encoder: self.context.encoder(), strict, ignores_noise }
    }

    pub(crate) fn operand(&self, x: &Ciphertext<S>) -> Result<Operand<S::Factor>> {
        let operand = match &self.mode {
            Mode::Computing(_) => x.0.operand(&self.context)?,
            Mode::Recording(recorder) => recorder.check(x).map(|()| x.0.parts())?,
            Mode::Tracing | Mode::Sketching => x.0.parts(),
        };
        Fingerprint::join(self.keys.key, x.0.key).map(|_| operand)
    }

    pub(crate) fn plain(&self, plain: &Plaintext<S>) -> Result<Operand<S::Factor>> {
        let operand = match self.mode {
            Mode::Sketching => plain.0.plain_parts(),
            Mode::Recording(_) | Mode::Tracing if plain.0.polys.check_computed().is_err() => {
                plain.0.plain_parts()
            }
            _ => plain.0.plain_operand(&self.context)?,
        };
        plain.check_as_input()?;
        Ok(match plain.1 {
            Origin::Decrypted(_) => operand,
            _ => Operand { polys: operand.polys.declassified(), ..operand },
        })
    }

    /// The result of a call, unless its operands have different keys or its noise is too large.
    fn accept(
        &self,
        signature: &Signature,
        operands: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
        result: Operand<S::Factor>,
    ) -> Result<Ciphertext<S>> {
        let is_exposing = !self.has_public_plaintexts && signature.exposes;
        let exposure = if is_exposing { Exposure::Plaintexts } else { Exposure::Nothing };
        let history = History {
            exposure: plain.map_or(exposure, |plain| exposure.max(plain.0.history.exposure)),
            is_unverified: !self.has_verified_keys,
            has_exact_estimate: true,
        };
        let result = Batch { history, ..Batch::of(&self.context, result) };
        let result = self.with_blinder(result.made_from(operands.iter().map(|x| &x.0))?, operands);
        match result.is_exhausted() {
            false => Ok(Ciphertext(result)),
            true if self.ignores_noise => {
                Ok(Ciphertext(Batch { noise: Estimate::UNKNOWN, ..result }))
            }
            true => Err(Error::NoiseExhausted { operation: signature.name }),
        }
    }

    /// With the best key to re-randomise it of those here and of those that `operands` have, if it
    /// needs one.
    pub(crate) fn with_blinder(&self, x: Batch<S>, operands: &[&Ciphertext<S>]) -> Batch<S> {
        let all = operands.iter().filter_map(|x| x.0.blinder.as_ref()).chain(&self.blinder);
        let fits =
            |it: &&Arc<Blinder<S>>| x.history.exposure > Exposure::Nothing && it.is_for(x.key);
        Batch { blinder: all.filter(fits).max_by_key(|it| it.primes()).cloned(), ..x }
    }

    fn summands(&self, x: Operand<S::Factor>, y: Operand<S::Factor>) -> Result<Pair<S::Factor>> {
        let shrinks = |x, other| !self.strict && RulesOf::<S>::relinearizes_summand(x, other);
        let (shrinks_x, shrinks_y) = (shrinks(&x, &y), shrinks(&y, &x));
        let x = if shrinks_x { self.smallest(x)? } else { x };
        let y = if shrinks_y { self.smallest(y)? } else { y };
        RulesOf::<S>::summands(&self.steps(), x, y)
    }

    /// The operand with two polynomials, for an operation that takes no more.
    fn as_pair(
        &self,
        operation: &'static str,
        x: Operand<S::Factor>,
    ) -> Result<Operand<S::Factor>> {
        let (size, max) = (x.size(), if self.strict { 2 } else { 3 });
        if size > max {
            return Err(Error::CiphertextSize { operation, size, max });
        }
        self.relinearized(x)
    }

    /// Relinearized, if it has three polynomials and there is a key.
    fn smallest(&self, x: Operand<S::Factor>) -> Result<Operand<S::Factor>> {
        if x.size() == 3 && self.has_key(None) { self.relinearized(x) } else { Ok(x) }
    }

    fn relinearized(&self, x: Operand<S::Factor>) -> Result<Operand<S::Factor>> {
        match x.size() {
            2 => Ok(x),
            3 => {
                let key = self.key(None, x.level())?;
                self.steps().switch_key(x, key, None)
            }
            size => Err(Error::CiphertextSize { operation: "relinearization", size, max: 3 }),
        }
    }

    fn has_key(&self, purpose: Purpose) -> bool {
        self.any_key.is_some() || self.keys.by_purpose.contains_key(&purpose)
    }

    /// The digits and rows of a key that serve `level`.
    fn key(&self, purpose: Purpose, level: usize) -> Result<Polys> {
        self.context.params().check_key_switching()?;
        self.any_key.as_ref().map_or_else(|| self.keys.get(purpose), Ok)?.at(level)
    }
}

impl<S: Scheme> fmt::Debug for Evaluator<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator")
            .field("keys", &self.keys)
            .field("strict", &self.strict)
            .field("ignores_noise", &self.ignores_noise)
            .finish()
    }
}
