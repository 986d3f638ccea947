//! From a program to its results.

use std::sync::Mutex;

use super::{Mode, Program};
use crate::backend::{Compiled, Polys, Shape, Tape};
use crate::noise::Estimate;
use crate::rlwe::History;
use crate::rlwe::batch::Batch;
use crate::scheme::Operand;
use crate::{Ciphertext, Evaluator, Fingerprint, Result, Scheme, bounded, lock};

/// How many sets of input labels a prepared program remembers the outcome of.
const REMEMBERED: usize = 8;

/// All that the tasks of a program can depend on in an input, beside what it was recorded for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Form {
    shape: Shape,
    slack: u16,
    has_known_noise: bool,
}

fn form<S: Scheme>(Ciphertext(x): &Ciphertext<S>) -> Form {
    Form { shape: x.shape(), slack: x.slack, has_known_noise: x.noise.is_known() }
}

/// A program for inputs of certain forms.
pub(super) struct Prepared<S: Scheme> {
    pub compiled: Compiled,
    /// The labels of inputs and those of their outputs, the latest last.
    outcomes: Mutex<Vec<[Labels<S>; 2]>>,
}

type Labels<S> = Vec<Label<<S as Scheme>::Factor>>;

/// What a ciphertext carries beside its words.
#[derive(Clone, Copy, PartialEq)]
struct Label<F> {
    factor: F,
    noise: Estimate,
    slack: u16,
    history: History,
    key: Option<Fingerprint>,
}

fn label<S: Scheme>(Ciphertext(x): &Ciphertext<S>) -> Label<S::Factor> {
    Label { factor: x.factor, noise: x.noise, slack: x.slack, history: x.history, key: x.key }
}

impl<S: Scheme> Evaluator<S> {
    /// Makes the calls of `program` on new inputs, with this evaluator's keys, and gives the same
    /// bits as they would. Each input has the level, the size and the factor that it was recorded
    /// with, and any number of items.
    ///
    /// On a GPU the first replay for these numbers of items builds a CUDA graph, which the
    /// evaluator keeps. Each later one queues it in one step, and its independent branches overlap.
    pub fn replay<'a>(
        &self,
        program: &Program<S>,
        inputs: impl IntoIterator<Item = &'a Ciphertext<S>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let inputs = bounded::collect("inputs", inputs)?;
        self.context().params().check_equal(&program.0.params)?;
        let polys = inputs.iter().map(|x| Ok(self.operand(x)?.polys));
        let polys = polys.collect::<Result<Vec<_>>>()?;
        program.check_inputs(&inputs)?;
        let Mode::Computing(cache) = self.mode() else {
            // A replay that fails halfway must leave none of its calls in the recording.
            self.trace(program, &inputs)?;
            return self.interpret(program, inputs.into_iter().cloned().collect());
        };
        let forms: Vec<_> = inputs.iter().copied().map(form).collect();
        let given: Vec<_> = inputs.iter().copied().map(label).collect();
        let prepared = cache.get(program, &forms, |taken| {
            let (tape, labels) = self.trace(program, &inputs)?;
            let outcomes = Mutex::new(vec![[given.clone(), labels]]);
            Ok(Prepared { compiled: self.steps().engine.compile(tape, taken)?, outcomes })
        })?;
        let known =
            lock(&prepared.outcomes).iter().find(|[it, _]| *it == given).map(|[_, it]| it.clone());
        let labels = match known {
            Some(labels) => labels,
            None => {
                let (_, labels) = self.trace(program, &inputs)?;
                let mut outcomes = lock(&prepared.outcomes);
                if outcomes.len() == REMEMBERED {
                    outcomes.remove(0);
                }
                outcomes.push([given, labels.clone()]);
                labels
            }
        };
        let outputs = self.steps().engine.replay(&prepared.compiled, &polys)?;
        let output = |(polys, label)| {
            let Ciphertext(x) = self.labelled(polys, label);
            Ciphertext(self.with_blinder(x, &inputs))
        };
        Ok(outputs.into_iter().zip(labels).map(output).collect())
    }

    /// The tasks of a replay, and the label of each output.
    fn trace(&self, program: &Program<S>, inputs: &[&Ciphertext<S>]) -> Result<(Tape, Labels<S>)> {
        let (engine, mut labels) = (self.steps().engine, Vec::new());
        let shapes: Vec<_> = inputs.iter().map(|x| x.0.shape()).collect();
        let tape = engine.trace(&shapes, |engine, placeholders| {
            let inputs = placeholders.into_iter().zip(inputs);
            let inputs = inputs.map(|(polys, x)| self.labelled(polys, label(x)));
            let outputs =
                self.stand_in(engine, Mode::Tracing).interpret(program, inputs.collect())?;
            labels.extend(outputs.iter().map(label));
            Ok(outputs.into_iter().map(|output| output.0.polys).collect())
        })?;
        Ok((tape, labels))
    }

    fn labelled(
        &self,
        polys: Polys,
        Label { factor, noise, slack, history, key }: Label<S::Factor>,
    ) -> Ciphertext<S> {
        let operand = Operand { polys, factor, noise, slack };
        Ciphertext(Batch { key, history, ..Batch::of(self.context(), operand) })
    }

    /// It keeps every value, which costs nothing while they are placeholders.
    fn interpret(
        &self,
        program: &Program<S>,
        mut values: Vec<Ciphertext<S>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let circuit = &program.0.circuit;
        for step in &circuit.steps {
            let operands: Vec<_> = step.values.iter().map(|&value| &values[value]).collect();
            let plain = step.plaintext.map(|plain| &circuit.plaintexts[plain]);
            let results = step.call.apply(self, &operands, plain)?;
            values.extend(results);
        }
        Ok(circuit.outputs.iter().map(|&value| values[value].clone()).collect())
    }
}
