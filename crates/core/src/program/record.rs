//! From calls to a program.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{Call, Circuit, Input, Mode, Program, Step};
use crate::backend::{Polys, Scope, Shape};
use crate::rlwe::Origin;
use crate::scheme::Operand;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{Ciphertext, Context, Error, Evaluator, Plaintext, Result, Scheme, bounded, lock};

impl<S: Scheme> Context<S> {
    /// [`Evaluator::record`] for so many fresh ciphertexts, before there is any key. The program
    /// can then tell the keys and the [parameters](crate::Intent::program) that it needs.
    ///
    /// Noise is not checked here, but at each replay.
    pub fn record(
        &self,
        inputs: usize,
        circuit: impl FnOnce(&Evaluator<S>, &[Ciphertext<S>]) -> Result<Vec<Ciphertext<S>>>,
    ) -> Result<Program<S>> {
        let (evaluator, fresh) = (self.evaluator_with_any_key()?, self.fresh_placeholder());
        evaluator.ignore_noise().record(std::iter::repeat_n(&fresh, inputs), circuit)
    }
}

impl<S: Scheme> Evaluator<S> {
    /// Records what `circuit` does with the evaluator and the inputs that it is given, and computes
    /// nothing. The inputs have the level, the size, the factor and the noise of `examples`, and
    /// one item.
    ///
    /// The program keeps the plaintexts that the calls use. Every ciphertext has to come from the
    /// inputs, and none can be read, decrypted, sliced or stacked.
    ///
    /// ```
    /// # use cyclotome_core::{Bfv, Context, Device, Params, SecretKey};
    /// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
    /// # let context = Context::new(&params, &Device::cpu())?;
    /// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    /// # let evaluator = context.evaluator(&owner.evaluation_keys().relinearization().generate()?)?;
    /// let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
    /// let program = evaluator.record([&x], |evaluator, inputs| {
    ///     let square = evaluator.square(&inputs[0])?;
    ///     Ok(vec![evaluator.add(&square, &inputs[0])?])
    /// })?;
    ///
    /// let y = owner.encrypt(&context.encode(&[4, 5, 6])?)?;
    /// let outputs = evaluator.replay(&program, [&y])?;
    /// assert_eq!(owner.decrypt(&outputs[0])?.decode()?[..3], [20, 30, 42]);
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn record<'a>(
        &self,
        examples: impl IntoIterator<Item = &'a Ciphertext<S>>,
        circuit: impl FnOnce(&Self, &[Ciphertext<S>]) -> Result<Vec<Ciphertext<S>>>,
    ) -> Result<Program<S>> {
        let (context, recorder) = (self.context(), Recorder::default());
        let input = |example: &Ciphertext<S>| {
            context.params().check_equal(example.context().params())?;
            let (level, size, factor) = (example.level(), example.size(), example.factor());
            let mut draft = lock(&recorder.draft);
            draft.circuit.inputs.push(Input { level, size, factor });
            let polys =
                draft.new_value(&recorder.scope, factor, Shape { batch: 1, ..example.0.shape() });
            Ok(Ciphertext(example.0.with(context, polys)))
        };
        let inputs = bounded::collect("inputs", examples)?
            .into_iter()
            .map(input)
            .collect::<Result<Vec<_>>>()?;
        // The tape is of no use: its engine only works out the shapes.
        self.steps().engine.trace(&[], |engine, _| {
            let outputs =
                circuit(&self.stand_in(engine, Mode::Recording(recorder.clone())), &inputs)?;
            let mut draft = lock(&recorder.draft);
            let values = outputs.iter().map(|x| recorder.value_of(&mut draft, x));
            draft.circuit.outputs = values.collect::<Result<_>>()?;
            Ok(Vec::new())
        })?;
        let circuit = std::mem::take(&mut *lock(&recorder.draft)).circuit;
        Ok(Program::new(context.params(), circuit))
    }

    /// Every public call ends in one of these, which check its results and let a recording see it.
    pub(crate) fn noted(
        &self,
        call: Call,
        operands: &[&Ciphertext<S>],
        result: Operand<S::Factor>,
    ) -> Result<Ciphertext<S>> {
        let mut result = self.accept(&call, operands, None, result)?;
        self.note(call, operands, None, std::slice::from_mut(&mut result)).map(|()| result)
    }

    pub(crate) fn noted_with_plain(
        &self,
        call: Call,
        x: &Ciphertext<S>,
        plain: &Plaintext<S>,
        result: Operand<S::Factor>,
    ) -> Result<Ciphertext<S>> {
        let mut result = self.accept(&call, &[x], Some(plain), result)?;
        self.note(call, &[x], Some(plain), std::slice::from_mut(&mut result)).map(|()| result)
    }

    pub(crate) fn noted_each(
        &self,
        call: Call,
        x: &Ciphertext<S>,
        results: Vec<Operand<S::Factor>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let results = results.into_iter().map(|result| self.accept(&call, &[x], None, result));
        let mut results = results.collect::<Result<Vec<_>>>()?;
        self.note(call, &[x], None, &mut results).map(|()| results)
    }

    /// In a recording, adds a step and turns `results` into its values.
    fn note(
        &self,
        call: Call,
        operands: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
        results: &mut [Ciphertext<S>],
    ) -> Result<()> {
        let Mode::Recording(recorder) = self.mode() else { return Ok(()) };
        let mut draft = lock(&recorder.draft);
        let values = operands.iter().map(|x| recorder.value_of(&mut draft, x));
        let values = values.collect::<Result<_>>()?;
        let plaintext = plain.map(|plain| draft.keep(plain)).transpose()?;
        draft.circuit.steps.push(Step { call, values, plaintext });
        for Ciphertext(result) in results {
            result.polys = draft.new_value(&recorder.scope, result.factor, result.shape());
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct Recorder<S: Scheme> {
    scope: Scope,
    draft: Arc<Mutex<Draft<S>>>,
}

struct Draft<S: Scheme> {
    circuit: Circuit<S>,
    /// That of each value.
    factors: Vec<S::Factor>,
    /// The number of each plaintext, by its buffer, first row and items.
    kept: HashMap<[usize; 3], usize>,
}

impl<S: Scheme> Recorder<S> {
    pub fn number_of(&self, x: &Ciphertext<S>) -> Result<usize> {
        self.scope.number_of(&x.0.polys).ok_or(Error::NotAnInput)
    }

    /// `with_scale` involves no evaluator, so it shows only when its result is used.
    fn value_of(&self, draft: &mut Draft<S>, x: &Ciphertext<S>) -> Result<usize> {
        let (value, factor) = (self.number_of(x)?, x.factor());
        if factor == draft.factors[value] {
            return Ok(value);
        }
        let from = Some(RulesOf::<S>::scale(draft.factors[value]));
        let call = Call::WithScale { from, to: x.0.scale() };
        draft.circuit.steps.push(Step { call, values: vec![value], plaintext: None });
        draft.factors.push(factor);
        Ok(draft.factors.len() - 1)
    }
}

impl<S: Scheme> Draft<S> {
    fn new_value(&mut self, scope: &Scope, factor: S::Factor, shape: Shape) -> Polys {
        self.factors.push(factor);
        scope.placeholder(self.factors.len() - 1, shape)
    }

    fn keep(&mut self, plain: &Plaintext<S>) -> Result<usize> {
        let (polys, plaintexts) = (&plain.0.polys, &mut self.circuit.plaintexts);
        if matches!(plain.1, Origin::Decrypted(_)) {
            return Err(Error::SecretInRecording);
        }
        let place = [Arc::as_ptr(polys.buffer()).addr(), polys.layout().offset, plain.batch_len()];
        Ok(*self.kept.entry(place).or_insert_with(|| {
            plaintexts.push(plain.clone());
            plaintexts.len() - 1
        }))
    }
}

impl<S: Scheme> Default for Recorder<S> {
    fn default() -> Self {
        Self { scope: Scope::default(), draft: Arc::default() }
    }
}

impl<S: Scheme> Default for Draft<S> {
    fn default() -> Self {
        let (inputs, plaintexts, steps, outputs, factors, kept) = Default::default();
        Self { circuit: Circuit { inputs, plaintexts, steps, outputs }, factors, kept }
    }
}
