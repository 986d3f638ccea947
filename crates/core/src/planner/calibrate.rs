//! Bounds on every value of a CKKS program, from samples.
//!
//! An estimate takes each value and each error to be as large as it could be, which after a few matrices
//! says nothing. A calibration notes after each call how large the values were, and which share of the
//! estimate the errors reached. Shares carry over to other parameters, where errors would not.

use super::simulate::{Extremes, Simulator};
use crate::error::require;
use crate::program::{Circuit, Step};
use crate::{BlockError, Call, Ciphertext, Ckks, Complex, Number, Program, Result};

/// The samples are run again until there were so many runs, each under another key.
const LEAST_RUNS: usize = 32;
/// An error counts this many times the largest that was seen.
const ERROR_MARGIN: f64 = 4.0;

/// What the samples are run for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// The sizes alone, under exact bootstraps.
    Ranges,
    /// Errors that guide a search.
    Guess,
    Promise,
}

/// Typical inputs of a CKKS circuit, for [`Program::calibrate`] and [`Intent::plan`](crate::Intent::plan).
#[derive(Debug, Clone)]
#[must_use]
pub struct Samples {
    /// By input, and then by sample.
    pub(super) inputs: Vec<Vec<Vec<Complex>>>,
    pub(super) margin: f64,
}

impl Samples {
    /// The samples of the first input, each with the slots of one item.
    pub fn new<V: Number>(samples: &[impl AsRef<[V]>]) -> Self {
        Self { inputs: Vec::new(), margin: 2.0 }.and(samples)
    }

    /// With as many samples of the next input. Plaintext inputs follow the ciphertexts.
    pub fn and<V: Number>(mut self, samples: &[impl AsRef<[V]>]) -> Self {
        self.inputs.push(
            samples.iter().map(|it| it.as_ref().iter().map(|it| it.widen()).collect()).collect(),
        );
        self
    }

    /// A bound is this many times the largest value that the samples reach; 2 by default, and at least 1.
    pub fn margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    pub(super) fn run<'a>(&self, program: &'a Program<Ckks>, aim: Aim) -> Result<Simulator<'a>> {
        let count = self.inputs[0].len();
        let is_even = count > 0 && self.inputs.iter().all(|it| it.len() == count);
        require(is_even, "samples", "one or more, and as many for each input")?;
        require(self.margin >= 1.0 && self.margin.is_finite(), "margin", "a finite number from 1")?;
        let mut simulator = Simulator::new(program)?;
        simulator.seeks_ranges = aim == Aim::Ranges;
        let items = simulator.plaintexts.iter().map(|it| it.len() / program.params().slots());
        for run in
            0..items.fold(count.max(if aim == Aim::Promise { LEAST_RUNS } else { 1 }), usize::max)
        {
            simulator
                .run(&Vec::from_iter(self.inputs.iter().map(|it| &it[run % count][..])), run)?;
        }
        if let Some([size, most]) = simulator.past_range {
            return Err(BlockError::PastBootstrapRange { size, most }.into());
        }
        let is_inside = simulator.extremes.iter().all(|it| !it.has_strayed && it.size.is_finite());
        require(
            is_inside,
            "samples",
            "within each function's domain and each stated bound; `simulate` shows where one is not",
        )?;
        Ok(simulator)
    }
}

impl Program<Ckks> {
    /// The same program, with a bound on each value and on its error from [simulating](Self::simulate) the
    /// samples. Replays and the [planner](crate::Intent::program) then estimate with those.
    ///
    /// The promised precision holds for inputs like the samples: an error counts four times the largest that
    /// 32 runs or more have seen. The findings are part of the program, and of no ciphertext that is saved. Each
    /// bootstrap gets the bound of its operand for its range, and those that were placed move to values that
    /// they can take. Under a shared key, estimates ignore the findings.
    pub fn calibrate(&self, samples: &Samples) -> Result<Self> {
        let ranged = self.with_ranges(samples)?;
        ranged.calibrated(&samples.run(&ranged, Aim::Promise)?.extremes, samples.margin, false)
    }

    /// The noise of a bootstrap goes by its range, so the ranges are found first.
    pub(super) fn with_ranges(&self, samples: &Samples) -> Result<Self> {
        if self.bootstrap_count() == 0 {
            return Ok(self.clone());
        }
        let ranged =
            self.calibrated(&samples.run(self, Aim::Ranges)?.extremes, samples.margin, true)?;
        let is_placed = |step: &Step| matches!(step.call, Call::Bootstrap(it) if it.is_placed);
        if !ranged.circuit().steps.iter().any(is_placed) {
            return Ok(ranged);
        }
        let mut circuits = self.params().sketch(true, |evaluator| {
            let (inputs, plaintexts) = ranged.placeholders(evaluator);
            let make = |step: &Step, operands: &[&Ciphertext<Ckks>]| {
                evaluator.call(
                    &step.call,
                    operands,
                    ranged.circuit().plaintext_of(step, &plaintexts),
                )
            };
            Ok(vec![ranged.circuit().placed(evaluator, &inputs, &make)?.0])
        })?;
        Ok(Self::new(self.params(), circuits.remove(0)))
    }

    pub(super) fn calibrated(
        &self,
        extremes: &[Extremes],
        margin: f64,
        sets_ranges: bool,
    ) -> Result<Self> {
        let (old, mut numbers) = (self.circuit(), Vec::new());
        let steps = self.params().sketch(true, |evaluator| {
            let ((mut values, plaintexts), mut steps) = (self.placeholders(evaluator), Vec::new());
            let mut make = |step: Step, values: &mut Vec<_>| -> Result<_> {
                let start = values.len();
                values.extend(self.call(evaluator, &step, values, &plaintexts)?);
                steps.push(step);
                Ok(start..values.len())
            };
            let mut fresh = 0..values.len();
            for next in old.steps.iter().map(Some).chain([None]) {
                for value in fresh.by_ref() {
                    let mut found = extremes[numbers.len()];
                    // Ranges are read from the estimate, which errors must not exhaust.
                    if sets_ranges {
                        (found.noise, found.drift) = (0.0, 0.0);
                    }
                    let call = finding(&values[value], found, margin);
                    numbers.push(
                        make(Step { call, values: vec![value], plaintext: None }, &mut values)?
                            .start,
                    );
                }
                let Some(step) = next else { break };
                let step = Step {
                    values: step.values.iter().map(|&it| numbers[it]).collect(),
                    ..step.clone()
                };
                match step.call {
                    Call::Calibrated(..) => numbers.push(step.values[0]),
                    Call::RequirePrecision(_) => numbers.push(make(step, &mut values)?.start),
                    Call::Bootstrap(options) if sets_ranges => {
                        let call = Call::Bootstrap(
                            evaluator.with_range(options, &values[step.values[0]].0)?,
                        );
                        fresh = make(Step { call, ..step }, &mut values)?
                    }
                    _ => fresh = make(step, &mut values)?,
                }
            }
            Ok(steps)
        })?;
        let outputs = old.outputs.iter().map(|&it| numbers[it]).collect();
        Ok(Self::new(self.params(), Circuit { steps, outputs, ..old.clone() }))
    }
}

/// The call that brings the estimate of x to what was found.
fn finding(x: &Ciphertext<Ckks>, found: Extremes, margin: f64) -> Call {
    let share = |seen: f64, estimated: f64| {
        (ERROR_MARGIN * seen / estimated.max(f64::MIN_POSITIVE)).clamp(1e-30, 1e30)
    };
    let [noise, drift] = match x.0.noise.errors(x.scale()) {
        None => [1.0; 2],
        Some(it) if found.drift == 0.0 => [share(found.noise, it.noise + it.drift); 2],
        // The error of a function is known, so no margin takes it past its estimate.
        Some(it) => [share(found.noise, it.noise), share(found.drift, it.drift).min(1.0)],
    };
    Call::Calibrated((margin * found.size).max(f64::MIN_POSITIVE), noise, drift)
}
