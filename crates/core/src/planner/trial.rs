//! How a computation fares under one candidate set, found without computing anything.

use super::Intent;
use super::sketch::Sketched;
use crate::scheme::chain::Verdict;
use crate::scheme::{Bounds, Range, Rules, RulesOf};
use crate::{BlockError, Call, Error, Params, ParamsError, Result, Scheme, ValueError};

/// A depth leaves room for sums of so many terms.
const TERMS: i64 = 4;

impl<S: Scheme> Intent<S> {
    pub(super) fn judge(&self, params: Result<Params<S>>) -> Result<(Verdict, Option<Params<S>>)> {
        let verdict = match params.and_then(|params| Ok((self.sketch(&params)?, params))) {
            Ok((outputs, params)) => match self.worst(&params, &outputs) {
                Verdict::Fits => return Ok((Verdict::Fits, Some(params))),
                verdict => verdict,
            },
            Err(error) => match error {
                Error::NoiseExhausted { .. }
                | Error::ScaleTooSmall { .. }
                | Error::ScaleMismatch { .. }
                | Error::Params(ParamsError::TooFewPrimes { .. })
                | Error::Params(ParamsError::NoNoiseBudget { .. }) => Verdict::Noisy(1.0),
                Error::Block(BlockError::TooImprecise { required, promised }) => {
                    Verdict::Noisy(required - promised)
                }
                Error::LowestLevel
                | Error::Block(BlockError::TooFewLevels { .. })
                | Error::Value(ValueError::ConstantTooSmall { .. })
                | Error::ScaleTooLarge { .. }
                | Error::ValueTooLarge { .. }
                | Error::KeySwitchingUnsupported => Verdict::Shallow,
                Error::InvalidRotation { .. } => Verdict::Narrow,
                error => return Err(error),
            },
        };
        Ok((verdict, None))
    }

    pub(super) fn sketch(&self, params: &Params<S>) -> Result<Vec<Sketched>> {
        if let Some(program) = &self.program {
            return program.sketch(params);
        } else if let Some(blocks) = &self.blocks {
            return params.sketch_on_fresh(|evaluator, x| blocks.needs.sketch(evaluator, x));
        }
        let rotation = self.rotates.then_some(Call::Rotate(1));
        // In CKKS a sum would grow the values, which the caller has bounded.
        let sum = Some(Call::MultiplyInteger(TERMS)).filter(|sum| sum.signature().is_in::<S>());
        let level = [rotation.clone(), Some(Call::Square), sum];
        let levels = std::iter::repeat_n(level, self.depth as usize).flatten();
        let mut calls = levels.chain([rotation]).flatten();
        params.sketch_on_fresh(|evaluator, fresh| {
            calls.try_fold(fresh, |x, call| {
                let x = evaluator.call_once(call, &[&x], None)?;
                match x.0.noise.errors(x.0.scale()).zip(params.range()) {
                    Some((errors, range)) if errors.size > range.result.max(1.0) => {
                        evaluator.call_once(Call::Bound(range.result.max(1.0)), &[&x], None)
                    }
                    _ => Ok(x),
                }
            })
        })
    }

    /// Too much noise comes before an overflow.
    fn worst(&self, params: &Params<S>, outputs: &[Sketched]) -> Verdict {
        let (mut noisy, mut overflow) = (0f64, 0f64);
        for output in outputs {
            let (spare, excess) = self.margins(params, output);
            let wanted =
                if output.is_required && self.is_spare_default { 0 } else { self.spare_bits };
            let errors = output.noise.errors(output.scale).filter(|_| params.parties() > 1);
            let least = errors.map_or(0.0, |it| params.least_joint_precision(it.size));
            let missing = f64::from(wanted).max(least) - spare;
            (noisy, overflow) = (noisy.max(missing), overflow.max(excess));
        }
        match (noisy > 0.0, overflow > 0.0) {
            (true, _) => Verdict::Noisy(noisy),
            (_, true) => Verdict::Overflows(overflow),
            _ => Verdict::Fits,
        }
    }

    /// The headroom or the precision of one result, and the bits by which it overflows.
    pub(super) fn margins(&self, params: &Params<S>, output: &Sketched) -> (f64, f64) {
        let (model, Sketched { noise, level, scale, largest, .. }) = (params.noise(), *output);
        let smudged = model.smudged(noise, scale);
        let Some((size, error)) = model.bounds(model.decrypted(smudged), self.input_bound()) else {
            let can_reply = model.reply_budget(noise, level).is_some_and(|bits| bits >= 1.0);
            let budget = model.budget(smudged, level).filter(|_| can_reply);
            return (budget.unwrap_or(0.0) - 1.0, 0.0);
        };
        let declared = params.range().and_then(Range::largest_result);
        let promised = largest
            .into_iter()
            .chain(declared)
            .reduce(f64::max)
            .map(|largest| (largest.max(1.0) * scale).log2());
        // The error is at most 1, and comes on top of the values.
        let guarded = promised.unwrap_or(size) + 1.0 + f64::from(self.guard_bits);
        (scale.log2() - error, guarded - model.room(level))
    }

    /// The bounds that the chosen set declares.
    pub(super) fn bounds(&self) -> Bounds {
        let largest_value = self.largest_value;
        let largest_input = self.largest_input.or(largest_value).or(Some(1.0));
        let precise_input = Some(self.input_bound());
        RulesOf::<S>::declared(Bounds { largest_value, largest_input, precise_input })
    }

    /// The bits by which a CKKS range is below 1, under a shared key. Smudging must spare them too.
    pub(super) fn leading_zeros(&self) -> Result<u32> {
        let is_shared = self.sharing.checked::<S>(self.bootstraps)?.is_some();
        let range =
            self.bounds().range()?.filter(|_| is_shared && !RulesOf::<S>::HAS_PLAIN_MODULUS);
        Ok(range.map_or(0, |it| (-it.unit().log2()).ceil() as u32))
    }

    fn input_bound(&self) -> f64 {
        // Bootstraps let the squarings go on for ever.
        let depth =
            if self.bootstraps && self.depth > 0 { f64::INFINITY } else { f64::from(self.depth) };
        let root = |largest: f64| largest.powf((-depth).exp2()).min(largest);
        let root = |largest| if self.sharing.parties.is_some() { largest } else { root(largest) };
        self.largest_input.or(self.largest_value.map(root)).unwrap_or(1.0)
    }
}
