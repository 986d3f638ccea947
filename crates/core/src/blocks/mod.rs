//! Sums, matrices and polynomials. Each is a series of the evaluator's own calls, so batches,
//! recordings and the noise estimate need to know nothing of them.

mod diagonals;
mod masks;
mod matrix;
mod needs;
mod polynomial;
mod powers;
mod split;
mod sums;
#[cfg(test)]
mod tests;
mod values;

pub use matrix::{EncodedMatrix, Matrix};
pub use needs::Needs;
pub use polynomial::Polynomial;

use crate::program::Call;
use crate::rns::Kind;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{BlockError, Ciphertext, Error, Evaluator, Params, Plaintext, Result, Scheme};

fn kind<S: Scheme>() -> Kind {
    RulesOf::<S>::KIND
}

fn empty(what: &'static str) -> Error {
    BlockError::Empty { what }.into()
}

/// The depth of a product of so many factors: log2, rounded up.
fn depth_of(factors: u64) -> u32 {
    u64::BITS - factors.saturating_sub(1).leading_zeros()
}

/// Accepts the length of a vector at this degree.
fn check_len<S: Scheme>(len: usize, degree: usize) -> Result<()> {
    let slots = degree >> u32::from(kind::<S>() == Kind::Ckks);
    match len {
        0 => Err(empty("slot")),
        _ if len > slots => Err(BlockError::TooLong { len, slots }.into()),
        _ => Ok(()),
    }
}

/// The slots that one rotation moves around, if there are slots for a vector of `len` values.
fn row_for<S: Scheme>(params: &Params<S>, len: usize) -> Result<usize> {
    let ring = params.ring();
    if kind::<S>() != Kind::Ckks && !ring.has_transform(ring.plain_basis()) {
        return Err(Error::BatchingUnsupported);
    }
    check_len::<S>(len, params.degree()).map(|()| params.degree() / 2)
}

/// Only CKKS has to spend a level on each product.
fn check_levels<S: Scheme>(needed: u32, left: usize) -> Result<()> {
    let fits = kind::<S>() != Kind::Ckks || needed as usize <= left;
    fits.then_some(()).ok_or(BlockError::TooFewLevels { needed, left }.into())
}

impl<S: Scheme> Evaluator<S> {
    /// A call of one result, which need not exist in every scheme.
    fn call(
        &self,
        call: Call,
        x: &Ciphertext<S>,
        plain: Option<&Plaintext<S>>,
    ) -> Result<Ciphertext<S>> {
        Ok(call.apply(self, &[x], plain)?.remove(0))
    }

    /// x * plain, for a sum that ends in [`settle`](Self::settle).
    fn plain_term(&self, x: &Ciphertext<S>, plain: &Plaintext<S>) -> Result<Ciphertext<S>> {
        match kind::<S>() {
            Kind::Ckks => self.call(Call::MultiplyPlainNoRescale, x, Some(plain)),
            _ => self.multiply_plain(x, plain),
        }
    }

    /// Ends a product as `multiply` does.
    fn settle(&self, x: Ciphertext<S>) -> Result<Ciphertext<S>> {
        match kind::<S>() {
            Kind::Ckks => self.call(Call::Rescale, &x, None),
            Kind::Bgv if x.level() > self.steps().lowest_working_level => {
                self.mod_switch_to_next(&x)
            }
            _ => Ok(x),
        }
    }

    fn swap_rows(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.apply_galois(x, self.context().params().column_element())
    }

    /// Adds each term as it comes, so that only two are alive at once.
    fn total(&self, terms: impl Iterator<Item = Result<Ciphertext<S>>>) -> Result<Ciphertext<S>> {
        let mut sum = None;
        for term in terms {
            sum = Some(match sum {
                Some(sum) => self.add(&sum, &term?)?,
                None => term?,
            });
        }
        sum.ok_or(empty("term"))
    }
}
