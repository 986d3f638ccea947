mod align;
pub(crate) mod scale;

use self::scale::{check_scale, default_scale, rescaled};
use super::rules::{Finish, Pair, Rules};
use super::{Phase, Scheme, Steps, whole_bits};
use crate::Result;
use crate::backend::{Engine, Op, Polys};
use crate::noise::Model;
use crate::rns::{Kind, Ring};

type Operand = super::Operand<f64>;

/// The Cheon-Kim-Kim-Song scheme: approximate arithmetic on real and complex numbers.
///
/// A ciphertext holds its message times a scale. A product multiplies the scales, and then
/// *rescales*: it divides by a prime, which uses up a level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ckks {}

impl Scheme for Ckks {
    const NAME: &'static str = "CKKS";
    type Factor = f64;
}

impl Rules<f64> for Ckks {
    const KIND: Kind = Kind::Ckks;
    const UNIT: f64 = 1.0;

    fn fresh(ring: &Ring) -> f64 {
        default_scale(ring, ring.data_primes() - 1)
    }

    fn scale(scale: f64) -> f64 {
        scale
    }

    fn check_factor(ring: &Ring, level: usize, scale: f64) -> Result<()> {
        check_scale(ring, level, scale).map(drop)
    }

    fn message(_: &Engine, plain: Polys) -> Result<Polys> {
        Ok(plain)
    }

    fn decrypt(phase: &Phase, scale: f64) -> Result<Operand> {
        Ok(Operand::new(phase.values()?, scale))
    }

    fn switch_to(steps: &Steps, x: Operand, level: usize) -> Result<Operand> {
        let factor = check_scale(steps.ring(), level, x.factor)?;
        Ok(Operand { polys: x.polys.restrict(steps.ring().data_basis(level + 1)), factor, ..x })
    }

    fn summands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<f64>> {
        align::summands(steps, x, y)
    }

    fn plain_summands(steps: &Steps, x: Operand, plain: Operand) -> Result<Pair<f64>> {
        align::summands(steps, x, plain)
    }

    fn multiplicands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<f64>> {
        align::multiplicands(steps, x, y)
    }

    fn multiply(steps: &Steps, x: Operand, y: Option<Operand>, finish: Finish) -> Result<Operand> {
        let (ring, level, y) = (steps.ring(), x.level(), y.unwrap_or_else(|| x.clone()));
        // A product is as precise as its coarser factor, but a plaintext may be exact at any scale.
        let finer = if y.size() == 1 { base_scale(&y) } else { base_scale(&x).max(base_scale(&y)) };
        let slack = x.slack.saturating_add(y.slack).saturating_add(whole_bits(finer));
        let (left, right, scale) = (x.polys, y.polys, x.factor * y.factor);
        let tensor = |model: &Model| model.product(x.noise, y.noise);
        let switched = |model: &Model| model.switched_key(tensor(model), level);
        let relinearized = |key, rescales| Op::TensorRelin {
            left: left.clone(),
            right: right.clone(),
            key,
            rescales,
        };
        let (product, slack) = match finish {
            Finish::Tensor => {
                let scale = check_scale(ring, level, scale)?;
                (steps.run(Op::Tensor(left, right), scale, tensor)?, slack)
            }
            Finish::Relinearize(key) => {
                let scale = check_scale(ring, level, scale)?;
                (steps.run(relinearized(key, false), scale, switched)?, slack)
            }
            Finish::Rescale(key) => {
                let noise = |model: &Model| model.divided(switched(model), level, 2);
                let scale = rescaled(ring, level, scale)?;
                let slack = steps.slack_after_division(slack, level);
                (steps.run(relinearized(key, true), scale, noise)?, slack)
            }
        };
        Ok(product.with_slack(slack))
    }

    fn multiply_plain(steps: &Steps, x: Operand, plain: Operand) -> Result<Operand> {
        let (x, plain) = align::multiplicands(steps, x, plain)?;
        let scale = rescaled(steps.ring(), x.level(), x.factor * plain.factor)?;
        steps.divide(Self::multiply(steps, x, Some(plain), Finish::Tensor)?, scale)
    }
}

pub(crate) fn rescale(steps: &Steps, x: Operand) -> Result<Operand> {
    let scale = rescaled(steps.ring(), x.level(), x.factor)?;
    steps.divide(x, scale)
}

/// The product with the integer nearest to `by`, which is finite, under the same scale.
pub(crate) fn times(steps: &Steps, x: Operand, by: f64) -> Result<Operand> {
    let product = Op::affine(steps.ring(), x.polys, |q| (q.reduce_float(by), 0));
    Ok(steps.run(product, x.factor, |model| model.times(x.noise, by))?.with_slack(x.slack))
}

/// The scale of x without its slack, which its precision goes by.
fn base_scale(x: &Operand) -> f64 {
    x.factor / f64::from(x.slack).exp2()
}

/// Whether a rescale takes at most `bits` from x beyond its slack. Only a product has any.
pub(crate) fn can_rescale(steps: &Steps, x: &Operand, bits: f64) -> bool {
    let prime_bits = (steps.last_prime(x.level()) as f64).log2();
    x.slack > 0
        && f64::from(x.slack) + bits >= prime_bits
        && rescaled(steps.ring(), x.level(), x.factor).is_ok()
}
