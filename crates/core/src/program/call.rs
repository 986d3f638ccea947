//! The evaluator's calls, as data.

use std::any::Any;

use crate::rns::Kind;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{
    Bfv, Bgv, Ciphertext, Ckks, Error, Evaluator, IntegerScheme, Plaintext, Result, Scheme,
};

/// A method of [`Evaluator`], without its ciphertexts and its plaintext.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Call {
    Add,
    Sub,
    Negate,
    AddPlain,
    SubPlain,
    MultiplyPlain,
    Multiply,
    Square,
    MultiplyNoRescale,
    SquareNoRescale,
    MultiplyNoRelin,
    SquareNoRelin,
    Relinearize,
    ModSwitchToNext,
    ModSwitchTo(usize),
    Rotate(i64),
    /// One result for each step.
    RotateHoisted(Vec<i64>),
    ApplyGalois(u32),
    /// One result for each element.
    ApplyGaloisHoisted(Vec<u32>),

    // BFV and BGV only.
    AddInteger(i64),
    MultiplyInteger(i64),
    CompactIntegers,

    // CKKS only.
    Rescale,
    MultiplyPlainNoRescale,
    AddConstant(f64),
    MultiplyConstant(f64),
    /// A term of a polynomial, which takes one level at most.
    MultiplyCoefficient(f64),
    Compact(f64),
    /// [`Ciphertext::with_scale`]. If a replay meets another scale than `from`, it keeps the ratio.
    /// Version 1 of the format has no `from`.
    WithScale {
        from: Option<f64>,
        to: f64,
    },
}

const MISFIT: Error =
    Error::InvalidOperation { operation: "a recorded call", reason: "it takes other operands" };

impl Call {
    /// What an error calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Negate => "negate",
            Self::AddPlain => "add_plain",
            Self::SubPlain => "sub_plain",
            Self::MultiplyPlain => "multiply_plain",
            Self::Multiply => "multiply",
            Self::Square => "square",
            Self::MultiplyNoRescale => "multiply_no_rescale",
            Self::SquareNoRescale => "square_no_rescale",
            Self::MultiplyNoRelin => "multiply_no_relin",
            Self::SquareNoRelin => "square_no_relin",
            Self::Relinearize => "relinearize",
            Self::ModSwitchToNext => "mod_switch_to_next",
            Self::ModSwitchTo(_) => "mod_switch_to",
            Self::Rotate(_) | Self::RotateHoisted(_) => "rotate",
            Self::ApplyGalois(_) | Self::ApplyGaloisHoisted(_) => "apply_galois",
            Self::AddInteger(_) | Self::AddConstant(_) => "add_constant",
            Self::MultiplyInteger(_) | Self::MultiplyConstant(_) | Self::MultiplyCoefficient(_) => {
                "multiply_constant"
            }
            Self::CompactIntegers | Self::Compact(_) => "compact",
            Self::Rescale => "rescale",
            Self::MultiplyPlainNoRescale => "multiply_plain_no_rescale",
            Self::WithScale { .. } => "with_scale",
        }
    }

    /// How many ciphertexts it gives.
    pub fn results(&self) -> usize {
        match self {
            Self::RotateHoisted(steps) => steps.len(),
            Self::ApplyGaloisHoisted(elements) => elements.len(),
            _ => 1,
        }
    }

    /// Whether a number of the caller's enters the words of its result.
    pub fn has_constant(&self) -> bool {
        use Call::*;
        matches!(
            self,
            AddInteger(_)
                | MultiplyInteger(_)
                | AddConstant(_)
                | MultiplyConstant(_)
                | MultiplyCoefficient(_)
        )
    }

    /// Whether it relinearizes an operand of three polynomials.
    pub fn takes_pairs(&self) -> bool {
        use Call::*;
        let is_rotation =
            matches!(self, Rotate(_) | RotateHoisted(_) | ApplyGalois(_) | ApplyGaloisHoisted(_));
        is_rotation
            || self.is_whole_product()
            || matches!(self, Relinearize | CompactIntegers | Compact(_))
    }

    /// Whether it is a product of ciphertexts that relinearizes.
    pub fn is_whole_product(&self) -> bool {
        matches!(
            self,
            Self::Multiply | Self::Square | Self::MultiplyNoRescale | Self::SquareNoRescale
        )
    }

    pub(crate) fn apply<S: Scheme>(
        &self,
        evaluator: &Evaluator<S>,
        values: &[&Ciphertext<S>],
        plain: Option<&Plaintext<S>>,
    ) -> Result<Vec<Ciphertext<S>>> {
        let result = match (self, values, plain) {
            (Self::Add, [x, y], None) => evaluator.add(x, y),
            (Self::Sub, [x, y], None) => evaluator.sub(x, y),
            (Self::Negate, [x], None) => evaluator.negate(x),
            (Self::AddPlain, [x], Some(plain)) => evaluator.add_plain(x, plain),
            (Self::SubPlain, [x], Some(plain)) => evaluator.sub_plain(x, plain),
            (Self::MultiplyPlain, [x], Some(plain)) => evaluator.multiply_plain(x, plain),
            (Self::Multiply, [x, y], None) => evaluator.multiply(x, y),
            (Self::Square, [x], None) => evaluator.square(x),
            (Self::MultiplyNoRescale, [x, y], None) => evaluator.multiply_no_rescale(x, y),
            (Self::SquareNoRescale, [x], None) => evaluator.square_no_rescale(x),
            (Self::MultiplyNoRelin, [x, y], None) => evaluator.multiply_no_relin(x, y),
            (Self::SquareNoRelin, [x], None) => evaluator.square_no_relin(x),
            (Self::Relinearize, [x], None) => evaluator.relinearize(x),
            (Self::ModSwitchToNext, [x], None) => evaluator.mod_switch_to_next(x),
            (&Self::ModSwitchTo(level), [x], None) => evaluator.mod_switch_to(x, level),
            (&Self::Rotate(step), [x], None) => evaluator.rotate_by(x, step),
            (Self::RotateHoisted(steps), [x], None) => {
                return evaluator.rotate_by_each(x, steps.iter().copied());
            }
            (&Self::ApplyGalois(element), [x], None) => evaluator.apply_galois(x, element),
            (Self::ApplyGaloisHoisted(elements), [x], None) => {
                return evaluator.apply_galois_hoisted(x, elements.iter().copied());
            }
            (_, &[x], _) => match RulesOf::<S>::KIND {
                Kind::Bfv => cast(&self.on_integers::<Bfv>(cast(evaluator)?, cast(x)?)?).cloned(),
                Kind::Bgv => cast(&self.on_integers::<Bgv>(cast(evaluator)?, cast(x)?)?).cloned(),
                Kind::Ckks => {
                    let plain = plain.map(|plain| cast(plain)).transpose()?;
                    cast(&self.on_reals(cast(evaluator)?, cast(x)?, plain)?).cloned()
                }
            },
            _ => Err(MISFIT),
        };
        result.map(|result| vec![result])
    }

    fn on_integers<S: IntegerScheme>(
        &self,
        evaluator: &Evaluator<S>,
        x: &Ciphertext<S>,
    ) -> Result<Ciphertext<S>> {
        match *self {
            Self::AddInteger(constant) => evaluator.add_constant(x, constant),
            Self::MultiplyInteger(constant) => evaluator.multiply_constant(x, constant),
            Self::CompactIntegers => evaluator.compact(x),
            _ => Err(MISFIT),
        }
    }

    fn on_reals(
        &self,
        evaluator: &Evaluator<Ckks>,
        x: &Ciphertext<Ckks>,
        plain: Option<&Plaintext<Ckks>>,
    ) -> Result<Ciphertext<Ckks>> {
        match (self, plain) {
            (Self::Rescale, None) => evaluator.rescale(x),
            (Self::MultiplyPlainNoRescale, Some(plain)) => {
                evaluator.multiply_plain_no_rescale(x, plain)
            }
            (&Self::AddConstant(constant), None) => evaluator.add_constant(x, constant),
            (&Self::MultiplyConstant(constant), None) => evaluator.multiply_constant(x, constant),
            (&Self::MultiplyCoefficient(it), None) => evaluator.multiply_coefficient(x, it),
            (&Self::Compact(largest), None) => evaluator.compact(x, largest),
            (&Self::WithScale { from, to }, None) => {
                x.with_scale(to * from.map_or(1.0, |from| x.scale() / from))
            }
            _ => Err(MISFIT),
        }
    }
}

/// Tells the compiler which scheme a generic object has.
pub(crate) fn cast<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or(MISFIT)
}
