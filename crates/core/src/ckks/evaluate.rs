//! The evaluator's operations that are CKKS's own.

use crate::program::Call;
use crate::scheme::ckks::scale::{capacity, holds_guarded};
use crate::scheme::ckks::{can_rescale, rescale};
use crate::scheme::rules::{Finish, Rules};
use crate::{Ciphertext, Ckks, Evaluator, Plaintext, Result};

/// The rescale of an ordinary product adds up to about 2^this times the noise that it had.
const COMPACT_LOSS_BITS: f64 = 4.0;

impl Evaluator<Ckks> {
    /// Divides the ciphertext and its scale by the last prime in use: SEAL's `rescale_to_next`.
    /// Only the products whose names say `no_rescale` or `no_relin` need it.
    pub fn rescale(&self, x: &Ciphertext<Ckks>) -> Result<Ciphertext<Ckks>> {
        let rescaled = rescale(&self.steps(), self.operand(x)?)?;
        self.noted(Call::Rescale, &[x], rescaled)
    }

    /// x * plain at the product of their scales: SEAL's `multiply_plain`.
    pub fn multiply_plain_no_rescale(
        &self,
        x: &Ciphertext<Ckks>,
        plain: &Plaintext<Ckks>,
    ) -> Result<Ciphertext<Ckks>> {
        let steps = self.steps();
        let (left, right) = Ckks::multiplicands(&steps, self.operand(x)?, self.plain(plain)?)?;
        self.check_keeps_digits(x, plain)?;
        let product = Ckks::multiply(&steps, left, Some(right), Finish::Tensor)?;
        self.noted_with_plain(Call::MultiplyPlainNoRescale, x, plain, product)
    }

    /// The smallest form of x, to send or to store: relinearized, rescaled if it is a product that
    /// loses nothing by it, and at the lowest level that holds values up to `largest_value` in size.
    /// Under a declared range, that level also holds the range with its guard bits.
    pub fn compact(&self, x: &Ciphertext<Ckks>, largest_value: f64) -> Result<Ciphertext<Ckks>> {
        let (context, steps, largest) = (self.context(), self.steps(), largest_value.abs());
        let mut small = self.relinearized_if_possible(self.operand(x)?)?;
        context.check_values(0, [largest_value.into()], x.level(), x.scale())?;
        // The error of a product shrinks with its factors, and that of a rescale does not.
        let loss = COMPACT_LOSS_BITS + largest.min(1.0).log2() / 2.0;
        while small.size() == 2 && can_rescale(&steps, &small, loss) {
            small = rescale(&steps, small)?;
        }
        let holds = |&level: &usize| match context.params().range() {
            Some(range) => {
                holds_guarded(context.ring(), level, small.factor, largest.max(range.largest()))
            }
            // Noise comes on top of the values.
            None => capacity(context.ring(), level) > 2.0 * largest.max(1.0) * small.factor,
        };
        let level = (0..small.level()).find(holds).unwrap_or(small.level());
        self.noted(Call::Compact(largest_value), &[x], Ckks::switch_to(&steps, small, level)?)
    }

    /// Rotates the slots left by `step`, or right if it is negative; |step| < n/2. It is SEAL's
    /// `rotate_vector`.
    pub fn rotate(&self, x: &Ciphertext<Ckks>, step: i64) -> Result<Ciphertext<Ckks>> {
        self.rotate_by(x, step)
    }

    /// [`rotate`](Self::rotate) by each of `steps`, from one decomposition of x; see
    /// [`apply_galois_hoisted`](Self::apply_galois_hoisted).
    pub fn rotate_hoisted(
        &self,
        x: &Ciphertext<Ckks>,
        steps: impl IntoIterator<Item = i64>,
    ) -> Result<Vec<Ciphertext<Ckks>>> {
        self.rotate_by_each(x, steps)
    }

    /// The complex conjugate of each slot.
    pub fn conjugate(&self, x: &Ciphertext<Ckks>) -> Result<Ciphertext<Ckks>> {
        self.apply_galois(x, self.context().params().column_element())
    }
}
