//! Sums and products with one real number.

use crate::arith::declassify;
use crate::backend::Op;
use crate::noise::Estimate;
use crate::program::Call;
use crate::rlwe::Origin;
use crate::scheme::ckks::scale::{default_scale, rescaled};
use crate::scheme::ckks::times;
use crate::scheme::{Operand, whole_bits};
use crate::{Ciphertext, Ckks, Error, Evaluator, Plaintext, Result, Scheme, ValueError};

/// The noise of a rescale is up to about this many times n, in units of the scale.
const RESCALE_NOISE: f64 = 8.0;
/// A scalar plaintext that rounding changes by more than this share is no factor.
const SCALAR_ROUNDING: f64 = 1.0 / 256.0;

/// The smallest constant that keeps half the bits of the scale at which it is encoded.
pub(crate) fn least_constant(scale: f64) -> f64 {
    scale.sqrt().recip().min(0.5)
}

/// Whether rounding changes a scaled number by more than a scalar plaintext may. It has no branch.
pub(super) fn loses_digits(scaled: f64) -> bool {
    let (size, whole) = (scaled.abs(), (1u64 << 52) as f64);
    ((size + whole) - whole - size).abs() > SCALAR_ROUNDING * size
}

impl<S: Scheme> Evaluator<S> {
    /// Accepts a factor of x, unless it is a CKKS scalar that was mostly rounded away.
    pub(crate) fn check_keeps_digits(&self, x: &Ciphertext<S>, plain: &Plaintext<S>) -> Result<()> {
        let scale = plain.0.scale();
        match plain.1 {
            Origin::Scalar { loses_digits }
                if !self.steps().strict
                    && !self.hides_rounding(x.0.noise, scale)
                    && declassify(loses_digits) =>
            {
                Err(ValueError::ConstantTooSmall { least: 0.5 / SCALAR_ROUNDING / scale }.into())
            }
            _ => Ok(()),
        }
    }

    /// Whether the declared range keeps a ciphertext so small that rounding a factor at `scale` adds
    /// less than a rescale.
    fn hides_rounding(&self, x: Estimate, scale: f64) -> bool {
        let params = self.context().params();
        let size = params.range().and_then(|range| params.noise().bounds(x, range.input));
        let most = 2.0 * RESCALE_NOISE * params.degree() as f64 * scale;
        size.is_some_and(|(bits, _)| bits <= most.log2())
    }
}

impl Evaluator<Ckks> {
    /// x + constant, in every slot.
    pub fn add_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        let (context, steps, operand) = (self.context(), self.steps(), self.operand(x)?);
        context.check_values(0, [constant.into()], x.level(), x.scale())?;
        let scaled = constant * x.scale();
        let sum = Op::affine(context.ring(), operand.polys, |q| (1, q.reduce_float(scaled)));
        let sum = steps.run(sum, x.scale(), |model| model.plus_constant(operand.noise, scaled))?;
        self.noted(Call::AddConstant(constant), &[x], sum.with_slack(operand.slack))
    }

    /// x - constant, in every slot.
    pub fn sub_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        self.add_constant(x, -constant)
    }

    /// x * constant, in every slot.
    ///
    /// A whole number keeps the level and the scale. Any other takes a level, and is encoded at the
    /// scale of x, or higher if the result's scale would otherwise sink. A constant below one over
    /// the root of that scale would lose its digits, so it is applied in several steps of a level
    /// each. If there are too few, it is [`ValueError::ConstantTooSmall`]. A
    /// [`strict`](Self::strict) evaluator takes one step, at the scale of x.
    pub fn multiply_constant(
        &self,
        x: &Ciphertext<Ckks>,
        constant: f64,
    ) -> Result<Ciphertext<Ckks>> {
        let (mut product, mut rest) = (self.operand(x)?, constant);
        let mut scale = self.constant_scale(&product);
        let is_tiny = |rest: f64, scale| rest != 0.0 && rest.abs() < least_constant(scale);
        while is_tiny(rest, scale) && product.level() > 1 && !self.steps().strict {
            // This part is encoded exactly.
            let part = (least_constant(scale) * scale).ceil() / scale;
            (product, rest) = (self.times_at(product, part, scale)?, rest / part);
            scale = self.constant_scale(&product);
        }
        let is_lost = is_tiny(rest, scale) && !self.hides_rounding(product.noise, scale);
        let product = self.times_at(product, rest, scale)?;
        if is_lost {
            return Err(ValueError::ConstantTooSmall { least: least_constant(scale) }.into());
        }
        self.noted(Call::MultiplyConstant(constant), &[x], product)
    }

    /// x * coefficient in at most one level, whatever that leaves of its digits. The result has the
    /// scale of x^2.
    pub(crate) fn multiply_coefficient(
        &self,
        x: &Ciphertext<Ckks>,
        coefficient: f64,
    ) -> Result<Ciphertext<Ckks>> {
        let product = self.times_at(self.operand(x)?, coefficient, x.scale())?;
        self.noted(Call::MultiplyCoefficient(coefficient), &[x], product)
    }

    /// That of x, times the power of two that keeps the result at that scale, or at the default of
    /// its level. The ratio to the scale of x^2 is then whole, so their sum takes no level.
    fn constant_scale(&self, x: &Operand<f64>) -> f64 {
        let steps = self.steps();
        let Some(below) = x.level().checked_sub(1).filter(|_| !steps.strict) else {
            return x.factor;
        };
        let plain = x.factor * x.factor / steps.last_prime(x.level()) as f64;
        let wanted = x.factor.min(default_scale(steps.ring(), below));
        x.factor * f64::from(whole_bits(wanted / plain)).exp2()
    }

    /// Times `constant`, which unless it is whole is encoded at `scale`, and then rescaled.
    fn times_at(&self, x: Operand<f64>, constant: f64, scale: f64) -> Result<Operand<f64>> {
        let (steps, encoded) = (self.steps(), constant * scale);
        if !constant.is_finite() {
            return Err(Error::NotFinite { item: 0, slot: 0 });
        } else if constant.fract() == 0.0 {
            return times(&steps, x, constant);
        }
        let result_scale = rescaled(steps.ring(), x.level(), x.factor * scale)?;
        if !encoded.is_finite() {
            return Err(Error::ValueTooLarge { item: 0, slot: 0, limit: f64::MAX / scale });
        }
        let product = Op::affine(steps.ring(), x.polys, |q| (q.reduce_float(encoded), 0));
        let product =
            steps.run(product, x.factor, |model| model.times_constant(x.noise, encoded))?;
        steps.divide(product.with_slack(x.slack.saturating_add(whole_bits(scale))), result_scale)
    }
}
