//! The steps from which the schemes build their calls.

use super::{Encoder, Pair, Setting};
use crate::Result;
use crate::arith::Modulus;
use crate::backend::{Conversion, Engine, Op, Polys};
use crate::literal;
use crate::noise::{Estimate, Model};
use crate::rns::{Affine, Ring};

/// The polynomials of a ciphertext or a plaintext, its factor and its noise.
#[derive(Clone)]
pub struct Operand<F> {
    pub(crate) polys: Polys,
    pub(crate) factor: F,
    pub(crate) noise: Estimate,
    /// The bits of a CKKS scale that products have added, and that a rescale can take without loss.
    /// It is 0 where nothing is known. Unlike the noise, it steers the steps of a call.
    pub(crate) slack: u16,
}

impl<F> Operand<F> {
    /// An operand whose noise is unknown.
    pub(crate) fn new(polys: Polys, factor: F) -> Self {
        Self { polys, factor, noise: Estimate::UNKNOWN, slack: 0 }
    }

    pub(crate) fn with_slack(self, slack: u16) -> Self {
        Self { slack, ..self }
    }

    pub(crate) fn size(&self) -> usize {
        self.polys.shape().polys
    }

    pub(crate) fn primes(&self) -> usize {
        self.polys.shape().basis.rows()
    }

    pub(crate) fn level(&self) -> usize {
        self.primes() - 1
    }
}

/// What a scheme's rules see of an evaluator.
pub struct Steps<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) encoder: &'a Encoder,
    /// Whether a step that SEAL would not take is an error.
    pub(crate) strict: bool,
    /// Whether a result may lose its estimate, in place of being refused.
    pub(crate) ignores_noise: bool,
}

impl Steps<'_> {
    pub(crate) fn ring(&self) -> &Ring {
        self.engine.ring()
    }

    pub(crate) fn setting(&self) -> &Setting {
        &self.encoder.setting
    }

    pub(crate) fn model(&self) -> &Model {
        &self.setting().model
    }

    /// The prime that a ciphertext at `level` drops next.
    pub(crate) fn last_prime(&self, level: usize) -> u64 {
        self.ring().moduli()[level].value()
    }

    /// The estimate comes second, so that a GPU works meanwhile. The result has no slack.
    pub(crate) fn run<F>(
        &self,
        op: Op,
        factor: F,
        noise: impl FnOnce(&Model) -> Estimate,
    ) -> Result<Operand<F>> {
        Ok(Operand { polys: self.engine.run(op)?, factor, noise: noise(self.model()), slack: 0 })
    }

    pub(crate) fn negate<F>(&self, x: Operand<F>) -> Result<Operand<F>> {
        Ok(Operand { polys: self.engine.run(Op::Negate(x.polys))?, ..x })
    }

    pub(crate) fn add<F>(&self, aligned: Pair<F>) -> Result<Operand<F>> {
        self.sum(Op::Add, aligned)
    }

    /// Adds or subtracts operands with one level and one factor.
    pub(crate) fn sum<F>(&self, op: fn(Polys, Polys) -> Op, (x, y): Pair<F>) -> Result<Operand<F>> {
        let slack = if y.size() == 1 { x.slack } else { x.slack.min(y.slack) };
        let noise = |model: &Model| model.sum(x.noise, y.noise);
        Ok(self.run(op(x.polys, y.polys), x.factor, noise)?.with_slack(slack))
    }

    /// Divides by the last prime. The result has this factor.
    pub(crate) fn divide<F>(&self, x: Operand<F>, factor: F) -> Result<Operand<F>> {
        let (level, size) = (x.level(), x.size());
        let (input, conversion) = (x.polys, Conversion::DivideByLast);
        let op = match self.ring().keeps_values() {
            true => Op::Divide { input, conversion },
            false => Op::Convert { input, conversion, primes: level + 1 },
        };
        let quotient = self.run(op, factor, |model| model.divided(x.noise, level, size))?;
        Ok(quotient.with_slack(self.slack_after_division(x.slack, level)))
    }

    pub(crate) fn slack_after_division(&self, slack: u16, level: usize) -> u16 {
        slack.saturating_sub(whole_bits(self.last_prime(level) as f64))
    }

    /// The product with an integer, under the same factor.
    pub(crate) fn times<F>(&self, x: Operand<F>, by: i64) -> Result<Operand<F>> {
        if by == 1 {
            return Ok(x);
        }
        let product = Op::times(self.ring(), x.polys, by);
        self.run(product, x.factor, |model| model.times(x.noise, by as f64))
    }

    /// Applies the automorphism, if any, and switches the last polynomial to the secret.
    pub(crate) fn switch_key<F>(
        &self,
        x: Operand<F>,
        key: Polys,
        element: Option<u32>,
    ) -> Result<Operand<F>> {
        let (level, op) = (x.level(), Op::SwitchKey { input: x.polys, key, element });
        let switched = if element.is_some() { Model::switched_key } else { Model::relinearized };
        Ok(self.run(op, x.factor, |model| switched(model, x.noise, level))?.with_slack(x.slack))
    }

    /// Replaces the operand at the higher level, if there is one, by `lower(higher, other)`.
    pub(crate) fn level<F>(
        &self,
        (x, y): Pair<F>,
        lower: impl FnOnce(Operand<F>, &Operand<F>) -> Result<Operand<F>>,
    ) -> Result<Pair<F>> {
        let (left, right) = (x.level(), y.level());
        if left == right {
            Ok((x, y))
        } else if self.strict {
            Err(literal!(Error::LevelMismatch { left, right }))
        } else if left > right {
            Ok((lower(x, &y)?, y))
        } else {
            let y = lower(y, &x)?;
            Ok((x, y))
        }
    }
}

/// log2 of a ratio of scales, rounded, and at least 0.
pub(crate) fn whole_bits(ratio: f64) -> u16 {
    ratio.log2().round() as u16
}

impl Op {
    /// x -> x * factor + offset, given both mod each row's modulus.
    pub(crate) fn affine(ring: &Ring, input: Polys, map: impl Fn(&Modulus) -> (u64, u64)) -> Self {
        let maps = input.shape().basis.modulus_indices().map(|index| {
            let q = &ring.moduli()[index];
            let (factor, offset) = map(q);
            Affine { factor: q.shoup(factor), offset }
        });
        Self::Affine { maps: maps.collect(), input }
    }

    /// The product with an integer.
    pub(crate) fn times(ring: &Ring, input: Polys, factor: i64) -> Self {
        Self::affine(ring, input, |q| (q.reduce_signed(factor), 0))
    }
}
