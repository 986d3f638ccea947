//! From a CKKS circuit and samples to a calibrated program under its own parameters.

use super::calibrate::Aim;
use super::search::LEAST_DEGREE;
use super::{Intent, Samples};
use crate::params::DEGREES;
use crate::program::Step;
use crate::scheme::bootstrapping::LEAST_SECURE_DEGREE;
use crate::scheme::chain::MAX_PRIMES;
use crate::{
    BlockError, Call, Ciphertext, Ckks, Context, Demand, Device, Error, Evaluator, Params,
    ParamsError, Program, Result, ValueError,
};

/// The parameters are chosen so many times at the most, each time for one more bit.
const ROUNDS: u32 = 6;
/// A bootstrap itself takes more levels than this, so it is no help to a circuit that does not.
const FEW_LEVELS: usize = 8;
/// Every set bootstraps values of this many times its declared range.
const SPARE_RANGE: f64 = 128.0;

type Circuit<'a> =
    &'a dyn Fn(&Evaluator<Ckks>, &[Ciphertext<Ckks>]) -> Result<Vec<Ciphertext<Ckks>>>;

impl Intent<Ckks> {
    /// Records `circuit`, [calibrates](Program::calibrate) it on `samples`, and chooses its parameters, which
    /// are those of the [program](Program::params) that comes back. No level, scale or bound has to be named.
    /// A circuit that is too deep for any chain of primes gets [bootstraps](Self::bootstrapping).
    ///
    /// It calls `circuit` several times, under several parameters, so encode with the context of its evaluator.
    /// The program's plaintexts are on the CPU, and [`Program::to_context`] moves them.
    ///
    /// Unless they are set here, `largest_input` and `largest_value` are the samples' bounds, rounded up to a
    /// power of two. The latter rises until each bootstrap takes its values. Those two and the precision are all
    /// that a saved result shows of the calibration.
    ///
    /// ```
    /// use cyclotome_core::{Context, Device, Function, Matrix, Params, Samples, SecretKey};
    ///
    /// let (weights, tanh) = (Matrix::new(&[[0.5, -1.0], [2.0, 0.25]])?, Function::tanh(-4.0..=4.0, 1e-3)?);
    /// let samples = Samples::new(&[[1.0, -1.0], [0.3, 0.8]]);
    /// let program = Params::intent().precision(8).plan(&samples, |evaluator, x| {
    ///     let y = evaluator.multiply_matrix(&evaluator.context().encode_matrix(&weights)?, &x[0])?;
    ///     Ok(vec![evaluator.evaluate_function(&tanh, &y)?])
    /// })?;
    ///
    /// let context = Context::new(program.params(), &Device::cpu())?;
    /// let owner = context.key_holder(&SecretKey::generate(program.params())?)?;
    /// let evaluator = context.evaluator(&owner.evaluation_keys().for_program(&program).generate()?)?;
    /// let y = evaluator.replay(&program.to_context(&context)?, [&owner.encrypt(&context.encode(&[1.0, 0.0])?)?])?;
    /// assert!((owner.decrypt(&y[0])?.decode()?[0] - 0.5f64.tanh()).abs() < 0.004);
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn plan(
        &self,
        samples: &Samples,
        circuit: impl Fn(&Evaluator<Ckks>, &[Ciphertext<Ckks>]) -> Result<Vec<Ciphertext<Ckks>>>,
    ) -> Result<Program<Ckks>> {
        if self.sharing.parties.is_some() {
            let reason = "results of `plan` show only their promised precision, which leaves no room to smudge; use `choose`";
            return Err(ParamsError::Sharing { reason }.into());
        }
        let longest = samples.inputs.iter().flatten().map(Vec::len).fold(self.slots, usize::max);
        // If bootstraps do not help either, the demand that a plain chain missed is the one to name.
        let mut shortfall = None;
        if !self.bootstraps {
            match draft(longest, samples, &circuit) {
                Ok(draft) => match self.plan_from(&draft, samples, &circuit) {
                    Err(error @ Error::Params(ParamsError::Unsatisfiable { .. }))
                        if draft.params().top_level() > FEW_LEVELS =>
                    {
                        shortfall = Some(error)
                    }
                    Err(Error::Params(ParamsError::ProgramTooDeep)) => {}
                    planned => return planned,
                },
                Err(error) if lacks_levels(&error) || error == Error::BootstrappingUnsupported => {}
                Err(error) => return Err(error),
            }
        }
        let planned = endless_draft(longest, self.largest_value, samples, &circuit)
            .and_then(|draft| self.clone().bootstrapping().plan_from(&draft, samples, &circuit));
        planned.map_err(|error| shortfall.unwrap_or(error))
    }

    fn plan_from(
        &self,
        draft: &Program<Ckks>,
        samples: &Samples,
        circuit: Circuit,
    ) -> Result<Program<Ckks>> {
        let draft = draft.with_ranges(samples)?;
        // A run takes long at the degrees that bootstrap.
        let simulator =
            samples.run(&draft, if self.bootstraps { Aim::Guess } else { Aim::Promise })?;
        let sizes = &simulator.extremes;
        let rounded = |size: f64| size.max(1.0).log2().ceil().exp2();
        let inputs = sizes[..draft.input_count()].iter().map(|it| it.size * samples.margin);
        let input = inputs
            .chain(simulator.plaintexts.iter().flatten().map(|it| it.norm()))
            .fold(0.0, f64::max);
        let results = draft.circuit().outputs.iter().map(|&it| sizes[it].size * samples.margin);
        let results = results.fold(draft.largest_range() / SPARE_RANGE, f64::max);
        let largest_value = self.largest_value.unwrap_or(rounded(results));
        let intent = self
            .clone()
            .largest_value(largest_value)
            .largest_input(self.largest_input.unwrap_or(rounded(input)));
        // The estimate grows with the declared inputs, so its shares have to be taken under those.
        let declared = draft.params().with_range(intent.bounds().range()?);
        let mut program = Program::new(&declared, draft.circuit().clone()).calibrated(
            sizes,
            samples.margin,
            false,
        )?;
        let intent = intent.program(&program).with_reachable_precision();

        for extra in 0..ROUNDS {
            // The circuit may rely on the slots that it was recorded with.
            let stricter = intent.clone().program(&program).slots(program.params().slots());
            let params = stricter.precision(intent.spare_bits + extra).choose()?;
            program = record(&params, samples, circuit)?.calibrate(samples)?;
            let stated = program.stating(largest_value, intent.spare_bits);
            if intent.clone().program(&stated).judge(Ok(params))?.1.is_some() {
                return Ok(stated);
            }
        }
        let most = intent.spare_bits.saturating_sub(1).into();
        Err(ParamsError::Unsatisfiable { demand: Demand::Precision, most }.into())
    }
}

fn lacks_levels(error: &Error) -> bool {
    matches!(
        error,
        Error::LowestLevel
            | Error::ScaleTooLarge { .. }
            | Error::Block(BlockError::TooFewLevels { .. })
            | Error::Value(ValueError::ConstantTooSmall { .. })
    )
}

fn lacks_slots(error: &Error) -> bool {
    matches!(
        error,
        Error::TooManyValues { .. }
            | Error::InvalidRotation { .. }
            | Error::Block(BlockError::TooLong { .. })
    )
}

fn record(params: &Params<Ckks>, samples: &Samples, circuit: Circuit) -> Result<Program<Ckks>> {
    Context::new(params, &Device::cpu())?.record(samples.inputs.len(), circuit)
}

/// The circuit under roomy parameters, of the least degree that takes it.
fn draft(slots: usize, samples: &Samples, circuit: Circuit) -> Result<Program<Ckks>> {
    let (mut degree, mut levels) = (degree_for(slots).max(LEAST_DEGREE), FEW_LEVELS);
    loop {
        match record(&Intent::roomy(degree, levels).build()?, samples, circuit) {
            Err(error) if lacks_slots(&error) && degree < *DEGREES.end() => degree *= 2,
            Err(error) if lacks_levels(&error) && levels < MAX_PRIMES - 2 => {
                levels = (2 * levels).min(MAX_PRIMES - 2)
            }
            program => return program,
        }
    }
}

/// [`draft`] under parameters that bootstrap values up to 2^18, or more for a larger declared value.
fn endless_draft(
    slots: usize,
    largest: Option<f64>,
    samples: &Samples,
    circuit: Circuit,
) -> Result<Program<Ckks>> {
    let mut degree = degree_for(slots).max(LEAST_SECURE_DEGREE);
    loop {
        let roomy = Intent::<Ckks>::roomy_with_bootstrapping(degree)
            .largest_value(largest.unwrap_or(0.0).max(1024.0))
            .build()?;
        match record(&roomy.without_range(), samples, circuit) {
            Err(error) if lacks_slots(&error) && degree < *DEGREES.end() => degree *= 2,
            program => return program,
        }
    }
}

fn degree_for(slots: usize) -> usize {
    (2 * slots.min(*DEGREES.end() / 2)).next_power_of_two()
}

impl Program<Ckks> {
    /// The largest range of its bootstraps, or 0.
    fn largest_range(&self) -> f64 {
        let range = |step: &Step| if let Call::Bootstrap(it) = step.call { it.range } else { None };
        self.circuit().steps.iter().filter_map(range).fold(0.0, f64::max)
    }

    /// With this bound and this precision stated of each output.
    fn stating(&self, size: f64, bits: u32) -> Self {
        let mut circuit = self.circuit().clone();
        let mut next = circuit.sizes().len();
        for output in &mut circuit.outputs {
            for call in
                [Call::Bound(size.max(f64::MIN_POSITIVE)), Call::RequirePrecision(bits.into())]
            {
                circuit.steps.push(Step { call, values: vec![*output], plaintext: None });
                (*output, next) = (next, next + 1);
            }
        }
        Self::new(self.params(), circuit)
    }
}
