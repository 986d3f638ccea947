//! Plain numbers of any scheme, for code that is written once for all three.

use super::kind;
use crate::backend::Secrecy;
use crate::program::cast;
use crate::rns::Kind;
use crate::{Bfv, Bgv, Ckks, Complex, Context, Integer, Plaintext, Result, Scheme};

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
    pub fn small<S: Scheme>(values: &[i8]) -> Self {
        match kind::<S>() {
            Kind::Ckks => Self::Numbers(values.iter().map(|&it| f64::from(it).into()).collect()),
            _ => Self::Integers(values.iter().map(|&it| it.into()).collect()),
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

    /// One item for each `width` values, whatever range is declared. Only CKKS heeds the level and
    /// the scale.
    pub fn encode<S: Scheme>(
        &self,
        context: &Context<S>,
        width: usize,
        (level, scale): (usize, f64),
    ) -> Result<Plaintext<S>> {
        let secrecy = Secrecy::Public;
        match self {
            Self::Integers(values) => {
                let items: Vec<_> = values.chunks(width).collect();
                match kind::<S>() {
                    Kind::Bfv => {
                        cast(&cast::<Context<Bfv>>(context)?.encode_slots(&items, None, secrecy)?)
                            .cloned()
                    }
                    _ => cast(&cast::<Context<Bgv>>(context)?.encode_slots(&items, None, secrecy)?)
                        .cloned(),
                }
            }
            Self::Numbers(values) => {
                let items: Vec<_> = values.chunks(width).collect();
                let context = cast::<Context<Ckks>>(context)?;
                let mut plain = context.encode_any(&items, level, scale, secrecy)?;
                let is_real = values.iter().all(|value| value.im == 0.0);
                plain.0.noise = context.params().noise().vector(scale, is_real);
                cast(&plain).cloned()
            }
        }
    }
}
