use std::fmt;
use std::sync::{Arc, OnceLock};

use super::batch::Batch;
use super::galois::Routes;
use super::{
    Blinder, Ciphertext, Context, EvaluationKeys, Exposure, History, Origin, Plaintext, PublicKey,
};
use crate::backend::{Engine, Op, Polys};
use crate::noise::{Estimate, Model};
use crate::program::{Call, Mode};
use crate::rns::Kind;
use crate::scheme::rules::{Pair, Rules, RulesOf};
use crate::scheme::{Operand, Steps};
use crate::{Error, Fingerprint, Result, Scheme};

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
    pub(super) keys: EvaluationKeys<S>,
    /// A placeholder that serves for every rotation, in an evaluator that computes nothing.
    pub(super) any_key: Option<Batch<S>>,
    /// Searched when a rotation first lacks a key.
    pub(super) routes: Arc<OnceLock<Routes>>,
    pub(super) strict: bool,
    pub(crate) ignores_noise: bool,
    /// Whether every key has a fingerprint.
    has_verified_keys: bool,
    has_public_plaintexts: bool,
    blinder: Option<Arc<Blinder<S>>>,
    mode: Mode<S>,
}

impl<S: Scheme> Evaluator<S> {
    pub(super) fn new(context: &Context<S>, keys: &EvaluationKeys<S>) -> Result<Self> {
        keys.check_usable(context)?;
        let engine = context.engine().fork()?;
        let has_verified_keys = keys.all().all(Batch::is_verified);
        let (context, keys) = (context.clone(), keys.clone());
        Ok(Self {
            context,
            engine,
            has_verified_keys,
            has_public_plaintexts: false,
            blinder: Blinder::of_last_digit(&keys).map(Arc::new),
            keys,
            any_key: None,
            routes: Arc::default(),
            strict: false,
            ignores_noise: false,
            mode: Mode::default(),
        })
    }

    /// An evaluator with the same keys and rules, on an engine that only writes its work down.
    pub(crate) fn stand_in(&self, engine: Engine, mode: Mode<S>) -> Self {
        let (context, keys) = (self.context.clone(), self.keys.clone());
        let (any_key, routes) = (self.any_key.clone(), self.routes.clone());
        Self {
            context,
            engine,
            keys,
            any_key,
            routes,
            mode,
            blinder: self.blinder.clone(),
            ..*self
        }
    }

    /// Takes `key` for relinearization and for every rotation.
    pub(super) fn with_any_key(mut self, key: Option<Batch<S>>) -> Self {
        self.keys.relinearization = key.clone();
        Self { any_key: key, ..self }
    }

    /// Makes the evaluator return an error wherever it would have to add a step that SEAL would
    /// not take.
    #[must_use]
    pub fn strict(self) -> Self {
        // Programs that were prepared without the rule may break it.
        Self { strict: true, mode: Mode::default(), ..self }
    }

    /// Lets the evaluator go on where the estimate of the noise runs out. The estimate errs on the
    /// safe side, so such a result may still be right. Its noise is then unknown.
    #[must_use]
    pub fn ignore_noise(self) -> Self {
        Self { ignores_noise: true, mode: Mode::default(), ..self }
    }

    /// Lets `key` re-randomise the results when they are saved. An evaluation key can do that too,
    /// but only below its last digit, so a result at the top level would drop a level or more.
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

    /// x + y.
    pub fn add(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.noted(Call::Add, &[x, y], self.sum(Op::Add, self.summands(x, y)?)?)
    }

    /// x - y.
    pub fn sub(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.noted(Call::Sub, &[x, y], self.sum(Op::Subtract, self.summands(x, y)?)?)
    }

    /// x + plain.
    pub fn add_plain(&self, x: &Ciphertext<S>, plain: &Plaintext<S>) -> Result<Ciphertext<S>> {
        let sum = self.sum(Op::Add, self.plain_summands(x, plain)?)?;
        self.noted_with_plain(Call::AddPlain, x, plain, sum)
    }

    /// x - plain.
    pub fn sub_plain(&self, x: &Ciphertext<S>, plain: &Plaintext<S>) -> Result<Ciphertext<S>> {
        let difference = self.sum(Op::Subtract, self.plain_summands(x, plain)?)?;
        self.noted_with_plain(Call::SubPlain, x, plain, difference)
    }

    /// -x.
    pub fn negate(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.noted(Call::Negate, &[x], self.negated(self.operand(x)?)?)
    }

    pub(super) fn negated(&self, x: Operand<S::Factor>) -> Result<Operand<S::Factor>> {
        Ok(Operand { polys: self.engine.run(Op::Negate(x.polys))?, ..x })
    }

    /// Brings three polynomials back to two. Two stay as they are.
    pub fn relinearize(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.noted(Call::Relinearize, &[x], self.relinearized(self.operand(x)?)?)
    }

    /// Drops the last prime in use, which makes the ciphertext smaller and later work faster. BFV
    /// and BGV divide by it, noise included. CKKS keeps its scale: to divide, `rescale`.
    pub fn mod_switch_to_next(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        if x.level() == x.context().params().lowest_level() {
            return Err(Error::LowestLevel);
        }
        self.switch_to(Call::ModSwitchToNext, x, x.level() - 1)
    }

    /// Drops primes, one at a time, down to `level`.
    pub fn mod_switch_to(&self, x: &Ciphertext<S>, level: usize) -> Result<Ciphertext<S>> {
        self.switch_to(Call::ModSwitchTo(level), x, level)
    }

    fn switch_to(&self, call: Call, x: &Ciphertext<S>, level: usize) -> Result<Ciphertext<S>> {
        let operand = self.operand(x)?;
        self.context.params().check_level(level, x.level())?;
        self.noted(call, &[x], RulesOf::<S>::switch_to(&self.steps(), operand, level)?)
    }

    pub(crate) fn mode(&self) -> &Mode<S> {
        &self.mode
    }

    pub(crate) fn steps(&self) -> Steps<'_> {
        let params = self.context.params();
        let (model, lowest_working_level) = (params.noise(), params.lowest_working_level());
        Steps { engine: &self.engine, model, strict: self.strict, lowest_working_level }
    }

    pub(crate) fn operand(&self, x: &Ciphertext<S>) -> Result<Operand<S::Factor>> {
        let operand = match &self.mode {
            Mode::Computing(_) => x.0.operand(&self.context)?,
            Mode::Recording(recorder) => recorder.number_of(x).map(|_| x.0.parts())?,
            Mode::Tracing | Mode::Sketching => x.0.parts(),
        };
        Fingerprint::join(self.keys.key, x.0.key).map(|_| operand)
    }

    pub(crate) fn plain(&self, plain: &Plaintext<S>) -> Result<Operand<S::Factor>> {
        let operand = match self.mode {
            Mode::Sketching => plain.0.plain_parts(),
            _ => plain.0.plain_operand(&self.context)?,
        };
        Ok(match plain.1 {
            Origin::Decrypted(_) => plain.check_if_decrypted().map(|()| operand)?,
            _ => Operand { polys: operand.polys.declassified(), ..operand },
        })
    }

    /// The result of a call, unless its operands have different keys or its noise is too large.
    pub(crate) fn accept(
        &self,
        call: &Call,
        operands: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
        result: Operand<S::Factor>,
    ) -> Result<Ciphertext<S>> {
        let is_exposing = !self.has_public_plaintexts && (plain.is_some() || call.has_constant());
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
            true => Err(Error::NoiseExhausted { operation: call.name() }),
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

    fn summands(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Pair<S::Factor>> {
        // A third polynomial would multiply the rounding of a division by the key once more.
        let is_approximate = RulesOf::<S>::KIND == Kind::Ckks;
        let relinearizes = is_approximate && !self.strict && self.keys.relinearization.is_some();
        let summand = |x: &Ciphertext<S>, other: &Ciphertext<S>| match relinearizes
            && x.size() == 3
            && other.size() == 2
            && x.level() > other.level()
        {
            true => self.relinearized(self.operand(x)?),
            false => self.operand(x),
        };
        RulesOf::<S>::summands(&self.steps(), summand(x, y)?, summand(y, x)?)
    }

    pub(crate) fn plain_summands(
        &self,
        x: &Ciphertext<S>,
        plain: &Plaintext<S>,
    ) -> Result<Pair<S::Factor>> {
        RulesOf::<S>::plain_summands(&self.steps(), self.operand(x)?, self.plain(plain)?)
    }

    pub(crate) fn sum(
        &self,
        op: fn(Polys, Polys) -> Op,
        (x, y): Pair<S::Factor>,
    ) -> Result<Operand<S::Factor>> {
        let slack = if y.size() == 1 { x.slack } else { x.slack.min(y.slack) };
        let noise = |model: &Model| model.sum(x.noise, y.noise);
        Ok(self.steps().run(op(x.polys, y.polys), x.factor, noise)?.with_slack(slack))
    }

    /// The operand with two polynomials, for an operation that takes no more.
    pub(super) fn as_pair(
        &self,
        operation: &'static str,
        x: Operand<S::Factor>,
    ) -> Result<Operand<S::Factor>> {
        let (size, max) = (x.polys.shape().polys, if self.strict { 2 } else { 3 });
        if size > max {
            return Err(Error::CiphertextSize { operation, size, max });
        }
        self.relinearized(x)
    }

    pub(crate) fn relinearized_if_possible(
        &self,
        x: Operand<S::Factor>,
    ) -> Result<Operand<S::Factor>> {
        if x.size() == 3 && self.keys.has_relinearization() { self.relinearized(x) } else { Ok(x) }
    }

    fn relinearized(&self, x: Operand<S::Factor>) -> Result<Operand<S::Factor>> {
        match x.polys.shape().polys {
            2 => Ok(x),
            3 => {
                let key = self.relinearization_key(x.primes())?;
                self.steps().switch_key(x, key, None)
            }
            size => Err(Error::CiphertextSize { operation: "relinearization", size, max: 3 }),
        }
    }

    pub(super) fn relinearization_key(&self, primes: usize) -> Result<Polys> {
        self.context.params().check_key_switching()?;
        let key = self.keys.relinearization.as_ref().ok_or(Error::MissingRelinearizationKey)?;
        Ok(self.key_for(key, primes))
    }

    /// The digits and rows of `key` that serve so many data primes.
    pub(super) fn key_for(&self, key: &Batch<S>, primes: usize) -> Polys {
        let ring = self.context.ring();
        key.polys.items(0..ring.digit_count(primes)).restrict(ring.key_basis(primes))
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
