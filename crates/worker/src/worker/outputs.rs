//! From the outputs of a replay to the bytes of a result.

use std::sync::Arc;

use cyclotome::{Bfv, Bgv, Ciphertext, Ckks, Evaluator, IntegerScheme, PublicKey, Result, Scheme};

use crate::messages::{Flood, Outcome, Version, to_line};

type Flooding<S> =
    Box<dyn Fn(&PublicKey<S>, &Evaluator<S>, &Ciphertext<S>) -> Result<Ciphertext<S>> + Send>;

pub(super) trait Floods: Scheme {
    /// `None` for the flood of another scheme.
    fn flooding(flood: Flood) -> Option<Flooding<Self>>;
}

impl Floods for Bfv {
    fn flooding(flood: Flood) -> Option<Flooding<Self>> {
        integer_flooding(flood)
    }
}

impl Floods for Bgv {
    fn flooding(flood: Flood) -> Option<Flooding<Self>> {
        integer_flooding(flood)
    }
}

impl Floods for Ckks {
    fn flooding(flood: Flood) -> Option<Flooding<Self>> {
        let Flood::Deviation(deviation) = flood else { return None };
        Some(Box::new(move |key, _, x| key.rerandomize_with_flooding(x, deviation)))
    }
}

/// No program can `compact` after the flood, and before it that would leave no room.
fn integer_flooding<S: IntegerScheme>(flood: Flood) -> Option<Flooding<S>> {
    let Flood::Bits(bits) = flood else { return None };
    Some(Box::new(move |key, evaluator, x| {
        evaluator.compact(&key.rerandomize_with_flooding(x, bits)?)
    }))
}

/// How one job's outputs are written. It applies once they have left their batch.
pub(super) enum Form<S: Scheme> {
    Version1,
    Unblinded,
    Rerandomized(Arc<PublicKey<S>>),
    Flooded(Arc<PublicKey<S>>, Flooding<S>),
}

impl<S: Scheme> Form<S> {
    /// `None` beyond `most` bytes: a program may name one value as any number of outputs.
    pub fn save(
        &self,
        evaluator: &Evaluator<S>,
        outputs: &[Ciphertext<S>],
        most: usize,
    ) -> Result<Option<Vec<u8>>> {
        let version = if matches!(self, Self::Version1) { Version::One } else { Version::Two };
        let mut result = to_line(version, &Outcome::Outputs(outputs.len()));
        for x in outputs {
            result.extend(match self {
                Self::Version1 => x.to_bytes_unblinded_version_1()?,
                Self::Unblinded => x.to_bytes_unblinded()?,
                // `to_bytes` refuses what only flooding hides.
                Self::Rerandomized(key) => key.rerandomize(x)?.to_bytes()?,
                Self::Flooded(key, flooding) => flooding(key, evaluator, x)?.to_bytes()?,
            });
            if result.len() > most {
                return Ok(None);
            }
        }
        Ok(Some(result))
    }
}
