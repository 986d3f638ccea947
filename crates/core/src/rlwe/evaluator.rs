use std::fmt;

use super::batch::Batch;
use super::galois::{seal_route, shortest_route};
use super::{Ciphertext, Context, EvaluationKeys};
use crate::backend::{Conversion, Engine, Op, Polys};
use crate::{Error, Result, Scheme};

/// Computes on ciphertexts, without any secret.
///
/// On a GPU a call queues its work on the evaluator's own stream and returns at once. Threads may
/// share an evaluator, but their work overlaps only if each has its own.
///
/// Where SEAL has the same operation, the result has SEAL's bits. Where SEAL refuses, this does
/// what was meant: it brings operands to the same level, relinearizes an operand that is too large,
/// and composes a rotation from any keys at hand.
pub struct Evaluator<S: Scheme> {
    context: Context<S>,
    engine: Engine,
    keys: EvaluationKeys<S>,
    strict: bool,
}

impl<S: Scheme> Evaluator<S> {
    pub(super) fn new(context: &Context<S>, keys: &EvaluationKeys<S>) -> Result<Self> {
        keys.check_usable(context)?;
        let engine = context.engine().fork()?;
        Ok(Self { context: context.clone(), engine, keys: keys.clone(), strict: false })
    }

    /// Makes the evaluator return an error wherever it would have to add a step that SEAL would
    /// not take.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// x + y.
    pub fn add(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let (x, y) = self.aligned(x, y)?;
        self.finish(Op::Add(x, y))
    }

    /// x - y.
    pub fn sub(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let (x, y) = self.aligned(x, y)?;
        self.finish(Op::Subtract(x, y))
    }

    /// -x.
    pub fn negate(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.finish(Op::Negate(self.operand(x)?))
    }

    /// Brings three polynomials back to two. Two stay as they are.
    pub fn relinearize(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let polys = self.operand(x)?;
        Ok(self.wrap(self.relinearized(polys)?))
    }

    /// Drops the last prime in use, which makes the ciphertext smaller and later work faster.
    pub fn mod_switch_to_next(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        if x.level() == x.context().params().lowest_level() {
            return Err(Error::LowestLevel);
        }
        self.mod_switch_to(x, x.level() - 1)
    }

    /// Drops primes, one at a time, down to `level`.
    pub fn mod_switch_to(&self, x: &Ciphertext<S>, level: usize) -> Result<Ciphertext<S>> {
        let polys = self.operand(x)?;
        self.context.params().check_level(level, x.level())?;
        Ok(self.wrap(self.lowered(polys, level)?))
    }

    /// Maps the plaintext m(X) to m(X^element), for an odd element below 2n.
    pub fn apply_galois(&self, x: &Ciphertext<S>, element: u32) -> Result<Ciphertext<S>> {
        self.context.params().check_element(element)?;
        let direct = self.has_key(element).then(|| vec![element]);
        let route = direct.or_else(|| self.search(element));
        self.follow(x, route, Error::MissingGaloisKey { element })
    }

    pub(crate) fn rotate(&self, x: &Ciphertext<S>, step: i64) -> Result<Ciphertext<S>> {
        let element = self.context.params().rotation_element(step)?;
        let seal = seal_route(self.context.params(), step, |element| self.has_key(element));
        self.follow(x, seal.or_else(|| self.search(element)), Error::MissingRotationKey { step })
    }

    fn has_key(&self, element: u32) -> bool {
        self.keys.galois.contains_key(&element)
    }

    fn search(&self, element: u32) -> Option<Vec<u32>> {
        if self.strict {
            return None;
        }
        let keys: Vec<u32> = self.keys.galois_elements().collect();
        shortest_route(self.context.params().degree(), element, &keys)
    }

    fn follow(
        &self,
        x: &Ciphertext<S>,
        route: Option<Vec<u32>>,
        missing: Error,
    ) -> Result<Ciphertext<S>> {
        let mut polys = self.operand(x)?;
        let Some(route) = route else {
            return self.context.params().check_key_switching().and(Err(missing));
        };
        for element in route {
            let input = self.as_pair("rotation", polys)?;
            let key = self.key_for(&self.keys.galois[&element], &input);
            polys = self.engine.run(Op::SwitchKey { input, key, element: Some(element) })?;
        }
        Ok(self.wrap(polys))
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn operand(&self, x: &Ciphertext<S>) -> Result<Polys> {
        x.0.operand(&self.context)
    }

    pub(crate) fn finish(&self, op: Op) -> Result<Ciphertext<S>> {
        Ok(self.wrap(self.engine.run(op)?))
    }

    fn wrap(&self, polys: Polys) -> Ciphertext<S> {
        Ciphertext::new(&self.context, polys)
    }

    /// Both operands at the lower of their levels.
    pub(crate) fn aligned(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<(Polys, Polys)> {
        let (left, right) = (self.operand(x)?, self.operand(y)?);
        if self.strict && x.level() != y.level() {
            return Err(Error::LevelMismatch { left: x.level(), right: y.level() });
        }
        let level = x.level().min(y.level());
        Ok((self.lowered(left, level)?, self.lowered(right, level)?))
    }

    fn lowered(&self, polys: Polys, level: usize) -> Result<Polys> {
        (level + 2..=polys.shape().basis.rows()).rev().try_fold(polys, |input, primes| {
            self.engine.run(Op::Convert { input, conversion: Conversion::DivideByLast, primes })
        })
    }

    /// The operand with two polynomials, for an operation that takes no more.
    pub(crate) fn as_pair(&self, operation: &'static str, polys: Polys) -> Result<Polys> {
        let (size, max) = (polys.shape().polys, if self.strict { 2 } else { 3 });
        if size > max {
            return Err(Error::CiphertextSize { operation, size, max });
        }
        self.relinearized(polys)
    }

    fn relinearized(&self, input: Polys) -> Result<Polys> {
        match input.shape().polys {
            2 => Ok(input),
            3 => {
                let key = self.relinearization_key(&input)?;
                self.engine.run(Op::SwitchKey { input, key, element: None })
            }
            size => Err(Error::CiphertextSize { operation: "relinearization", size, max: 3 }),
        }
    }

    pub(crate) fn relinearization_key(&self, operand: &Polys) -> Result<Polys> {
        self.context.params().check_key_switching()?;
        let key = self.keys.relinearization.as_ref().ok_or(Error::MissingRelinearizationKey)?;
        Ok(self.key_for(key, operand))
    }

    /// The digits and rows of `key` that serve the level of `operand`.
    fn key_for(&self, key: &Batch<S>, operand: &Polys) -> Polys {
        let primes = operand.shape().basis.rows();
        key.polys.items(0..primes).restrict(self.context.ring().key_basis(primes))
    }
}

impl<S: Scheme> fmt::Debug for Evaluator<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator").field("keys", &self.keys).field("strict", &self.strict).finish()
    }
}
