//! From a program to its results.

use super::cache::Prepared;
use super::{Mode, Program};
use crate::backend::{Shape, Tape};
use crate::scheme::Operand;
use crate::{Ciphertext, Evaluator, Result, Scheme};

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
        let inputs: Vec<_> = inputs.into_iter().collect();
        self.context().params().check_equal(&program.0.params)?;
        let polys = inputs.iter().map(|x| Ok(self.operand(x)?.polys));
        let polys = polys.collect::<Result<Vec<_>>>()?;
        program.check_inputs(&inputs)?;
        let shapes: Vec<_> = polys.iter().map(|polys| polys.shape()).collect();
        let Mode::Computing(cache) = self.mode() else {
            // A replay that fails halfway must leave none of its calls in the recording.
            self.trace(program, &shapes)?;
            return self.interpret(program, inputs.into_iter().cloned().collect());
        };
        let prepared = cache.get(program, &shapes, |taken| {
            let (tape, factors) = self.trace(program, &shapes)?;
            Ok(Prepared { compiled: self.steps().engine.compile(tape, taken)?, factors })
        })?;
        let outputs = self.steps().engine.replay(&prepared.compiled, &polys)?;
        let outputs = outputs.into_iter().zip(&prepared.factors);
        Ok(outputs.map(|(polys, &factor)| self.wrap(Operand { polys, factor })).collect())
    }

    /// The tasks of a replay, and the factor of each output.
    fn trace(&self, program: &Program<S>, shapes: &[Shape]) -> Result<(Tape, Vec<S::Factor>)> {
        let (engine, mut factors) = (self.steps().engine, Vec::new());
        let tape = engine.trace(shapes, |engine, placeholders| {
            let inputs = placeholders.into_iter().zip(&program.0.circuit.inputs);
            let inputs =
                inputs.map(|(polys, input)| self.wrap(Operand { polys, factor: input.factor }));
            let outputs =
                self.stand_in(engine, Mode::Tracing).interpret(program, inputs.collect())?;
            factors.extend(outputs.iter().map(Ciphertext::factor));
            Ok(outputs.into_iter().map(|output| output.0.polys).collect())
        })?;
        Ok((tape, factors))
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
