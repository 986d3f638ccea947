//! The evaluator's calls, as data.

use std::convert::Infallible;

use crate::rlwe::batch::Batch;
use crate::{Ciphertext, Ckks, Error, Evaluator, Plaintext, Result, Scheme};

/// A method of [`Evaluator`], without its ciphertexts and its plaintext.
#[derive(Clone)]
pub(crate) enum Call<S: Scheme> {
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
    ModSwitchTo(usize),
    Rotate(i64),
    RotateHoisted(Vec<i64>),
    ApplyGalois(u32),
    ApplyGaloisHoisted(Vec<u32>),
    /// [`Ciphertext::with_scale`].
    WithFactor(S::Factor),
    Own(S::OwnCall),
}

impl<S: Scheme> Call<S> {
    pub(super) fn apply(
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
            (&Self::ModSwitchTo(level), [x], None) => evaluator.mod_switch_to(x, level),
            (&Self::Rotate(step), [x], None) => evaluator.rotate_by(x, step),
            (Self::RotateHoisted(steps), [x], None) => {
                return evaluator.rotate_by_each(x, steps.iter().copied());
            }
            (&Self::ApplyGalois(element), [x], None) => evaluator.apply_galois(x, element),
            (Self::ApplyGaloisHoisted(elements), [x], None) => {
                return evaluator.apply_galois_hoisted(x, elements.iter().copied());
            }
            (&Self::WithFactor(factor), [x], None) => {
                Ok(Ciphertext(Batch { factor, ..x.0.clone() }))
            }
            (Self::Own(call), [x], plain) => call.apply(evaluator, x, plain),
            _ => Err(MISFIT),
        };
        result.map(|result| vec![result])
    }
}

const MISFIT: Error =
    Error::InvalidOperation { operation: "a recorded call", reason: "it takes other operands" };

/// A call that only one scheme has.
pub trait OwnCall<S: Scheme>: Copy + Send + Sync {
    fn apply(
        self,
        evaluator: &Evaluator<S>,
        x: &Ciphertext<S>,
        plain: Option<&Plaintext<S>>,
    ) -> Result<Ciphertext<S>>;
}

impl<S: Scheme> OwnCall<S> for Infallible {
    fn apply(
        self,
        _: &Evaluator<S>,
        _: &Ciphertext<S>,
        _: Option<&Plaintext<S>>,
    ) -> Result<Ciphertext<S>> {
        match self {}
    }
}

#[derive(Clone, Copy)]
pub enum CkksCall {
    Rescale,
    MultiplyPlainNoRescale,
    AddConstant(f64),
    MultiplyConstant(f64),
}

impl OwnCall<Ckks> for CkksCall {
    fn apply(
        self,
        evaluator: &Evaluator<Ckks>,
        x: &Ciphertext<Ckks>,
        plain: Option<&Plaintext<Ckks>>,
    ) -> Result<Ciphertext<Ckks>> {
        match (self, plain) {
            (Self::Rescale, None) => evaluator.rescale(x),
            (Self::MultiplyPlainNoRescale, Some(plain)) => {
                evaluator.multiply_plain_no_rescale(x, plain)
            }
            (Self::AddConstant(constant), None) => evaluator.add_constant(x, constant),
            (Self::MultiplyConstant(constant), None) => evaluator.multiply_constant(x, constant),
            _ => Err(MISFIT),
        }
    }
}
