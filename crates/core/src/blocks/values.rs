//! Plain numbers of any scheme, for code that is written once for all three.

use super::kind;
use crate::program::{Mode, cast};
use crate::rns::Kind;
use crate::{
    Bfv, Bgv, Ciphertext, Ckks, Complex, Context, Evaluator, Integer, Plaintext, Result, Scheme,
};

/// No plain modulus reaches it.
pub(super) const INTEGER_LIMIT: u64 = 1 << 60;

/// What lies beyond an `i64` stays beyond [`INTEGER_LIMIT`].
pub(super) fn saturated(value: impl Integer) -> i64 {
    value.widen().try_into().unwrap_or(i64::MAX)
}

pub(super) enum Values {
    Integers(Vec<i64>),
    Numbers(Vec<Complex>),
}

impl Values {
    pub fn single<S: Scheme>(value: i8) -> Self {
        match kind::<S>() {
            Kind::Ckks => Self::Numbers(vec![f64::from(value).into()]),
            _ => Self::Integers(vec![value.into()]),
        }
    }

    pub fn is_zero(&self, index: usize) -> bool {
        match self {
            Self::Integers(values) => values[index] == 0,
            Self::Numbers(values) => values[index] == Complex::ZERO,
        }
    }

    /// The values at `indices`, with a zero for each `None`.
    pub fn pick(&self, indices: impl Iterator<Item = Option<usize>>) -> Self {
        match self {
            Self::Integers(all) => {
                Self::Integers(indices.map(|at| at.map_or(0, |at| all[at])).collect())
            }
            Self::Numbers(all) => {
                Self::Numbers(indices.map(|at| at.map_or(Complex::ZERO, |at| all[at])).collect())
            }
        }
    }

    /// One item for each `width` values. Only CKKS heeds the level and the scale.
    pub fn encode<S: Scheme>(
        &self,
        context: &Context<S>,
        width: usize,
        (level, scale): (usize, f64),
    ) -> Result<Plaintext<S>> {
        match self {
            Self::Integers(values) => {
                let items: Vec<_> = values.chunks(width).collect();
                match kind::<S>() {
                    Kind::Bfv => {
                        cast(&cast::<Context<Bfv>>(context)?.encode_batch(&items)?).cloned()
                    }
                    _ => cast(&cast::<Context<Bgv>>(context)?.encode_batch(&items)?).cloned(),
                }
            }
            Self::Numbers(values) => {
                let items: Vec<_> = values.chunks(width).collect();
                let context = cast::<Context<Ckks>>(context)?;
                cast(&context.encode_batch_at(&items, level, scale)?).cloned()
            }
        }
    }
}

impl<S: Scheme> Evaluator<S> {
    /// A plaintext to meet x, with `value` in slot 0 and zeros in the rest.
    pub(super) fn first_slot(&self, value: i8, x: &Ciphertext<S>) -> Result<Plaintext<S>> {
        match self.mode() {
            Mode::Sketching => Ok(x.plain_placeholder()),
            _ => Values::single::<S>(value).encode(self.context(), 1, (x.level(), x.0.scale())),
        }
    }
}
