//! The calls on real numbers that span several steps, and those that only say something of the values.

use super::{Evaluator, Mode};
use crate::backend::Op;
use crate::error::require;
use crate::scheme::{MapSetting, Operand, Rules, RulesOf};
use crate::{BlockError, Function, LinearMap, Result, Scheme};

impl<S: Scheme> Evaluator<S> {
    pub(super) fn bounded(&self, x: Operand<S::Factor>, size: f64) -> Result<Operand<S::Factor>> {
        require(size > 0.0 && size.is_finite(), "bound", "a finite number above 0")?;
        let size = (size * RulesOf::<S>::scale(x.factor)).clamp(f64::MIN_POSITIVE, f64::MAX);
        Ok(Operand { noise: x.noise.bounded(size), ..x })
    }

    pub(super) fn calibrated(
        &self,
        x: Operand<S::Factor>,
        found: [f64; 3],
    ) -> Result<Operand<S::Factor>> {
        let is_valid = found.iter().all(|it| *it > 0.0 && it.is_finite());
        require(is_valid, "findings of a calibration", "finite numbers above 0")?;
        // Parties do not size their smudging by samples.
        if self.context().params().parties() > 1 {
            return Ok(x);
        }
        let ([size, noise, drift], scale) = (found, RulesOf::<S>::scale(x.factor));
        Ok(Operand { noise: x.noise.calibrated(size * scale, noise, drift), ..x })
    }

    pub(super) fn precise_to(
        &self,
        x: Operand<S::Factor>,
        required: f64,
    ) -> Result<Operand<S::Factor>> {
        require(required.is_finite(), "precision", "a finite number")?;
        let (params, scale) = (self.context().params(), RulesOf::<S>::scale(x.factor));
        let (model, bits) = (params.noise(), scale.log2());
        let bounds = model.declared_bounds(model.decrypted(model.smudged(x.noise, scale)));
        match bounds.map_or(f64::NEG_INFINITY, |(_, error)| bits - error) {
            // The smudging would grow to cover a stated error.
            promised if promised >= required && params.parties() > 1 => Ok(x),
            promised if promised >= required => {
                Ok(Operand { noise: x.noise.with_stated_error((bits - required).exp2()), ..x })
            }
            _ if self.ignores_noise => Ok(x),
            promised => Err(BlockError::TooImprecise { required, promised }.into()),
        }
    }

    pub(super) fn function_of(
        &self,
        x: Operand<S::Factor>,
        function: &Function,
    ) -> Result<Operand<S::Factor>> {
        let x = self.as_pair("a function", x)?;
        RulesOf::<S>::function(&self.steps(), x, function, &|level| self.key(None, level))
    }

    /// The larger of two values is off by no more than the worse of them. An estimate of the sum would
    /// count the error of y twice.
    pub(super) fn larger(
        &self,
        x: Operand<S::Factor>,
        y: Operand<S::Factor>,
        relu: &Function,
    ) -> Result<Operand<S::Factor>> {
        let steps = self.steps();
        let (x, y) = self.summands(self.as_pair("maximum", x)?, self.as_pair("maximum", y)?)?;
        let noise = steps.model().either(x.noise, y.noise);
        let difference = steps.sum(Op::Subtract, (x, y.clone()))?;
        let difference = Operand {
            noise: difference.noise.exact_within(relu.tolerance() * RulesOf::<S>::scale(y.factor)),
            ..difference
        };
        let (excess, y) =
            self.summands(self.function_of(difference, relu)?, Operand { noise, ..y })?;
        let noise = y.noise.with_errors_of(excess.noise);
        Ok(Operand { noise, ..steps.add((excess, y))? })
    }

    pub(super) fn mapped(
        &self,
        x: Operand<S::Factor>,
        map: &LinearMap,
    ) -> Result<Operand<S::Factor>> {
        let (x, level) = (self.as_pair("a linear map", x.clone())?, x.level());
        self.context().params().check_key_switching()?;
        let keyed = |element| Ok((element, self.key(Some(element), level)?));
        let setting = MapSetting {
            route: &|step| self.route_by(step)?.into_iter().map(keyed).collect(),
            computes: matches!(self.mode(), Mode::Computing(_) | Mode::Tracing),
            has_public_weights: self.has_public_plaintexts,
        };
        RulesOf::<S>::linear(&self.steps(), x, map, &setting)
    }
}
