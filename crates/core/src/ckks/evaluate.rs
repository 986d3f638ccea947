//! The evaluator's operations that are CKKS's own.

use crate::backend::Op;
use crate::program::Call;
use crate::scheme::ckks::scale::{capacity, rescaled};
use crate::scheme::ckks::{is_product, rescale, times};
use crate::scheme::rules::{Finish, Rules};
use crate::{Ciphertext, Ckks, Evaluator, Plaintext, Result};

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
        let product = Ckks::multiply(&steps, left, Some(right), Finish::Tensor)?;
        self.noted_with_plain(Call::MultiplyPlainNoRescale, x, plain, product)
    }

    /// x + constant, in every slot.
    pub fn add_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        let (context, steps, operand) = (self.context(), self.steps(), self.operand(x)?);
        context.check_values(0, [constant.into()], x.level(), x.scale())?;
        let scaled = constant * x.scale();
        let sum = Op::affine(context.ring(), operand.polys, |q| (1, q.reduce_float(scaled)));
        let sum = steps.run(sum, x.scale(), |model| model.plus_constant(operand.noise, scaled))?;
        self.noted(Call::AddConstant(constant), &[x], sum)
    }

    /// x - constant, in every slot.
    pub fn sub_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        self.add_constant(x, -constant)
    }

    /// x * constant, in every slot. A whole number keeps the level and the scale. Any other is
    /// encoded at the scale of x, and the product is rescaled.
    pub fn multiply_constant(
        &self,
        x: &Ciphertext<Ckks>,
        constant: f64,
    ) -> Result<Ciphertext<Ckks>> {
        let (context, steps, operand) = (self.context(), self.steps(), self.operand(x)?);
        context.check_values(0, [constant.into()], x.level(), x.scale())?;
        let call = Call::MultiplyConstant(constant);
        if constant.fract() == 0.0 {
            return self.noted(call, &[x], times(&steps, operand, constant)?);
        }
        let scale = rescaled(context.ring(), x.level(), x.scale() * x.scale())?;
        context.check_values(0, [constant.into()], x.level() - 1, scale)?;
        let product = steps.divide(times(&steps, operand, constant * x.scale())?, scale)?;
        self.noted(call, &[x], product)
    }

    /// The smallest form of x, to send or to store: relinearized, rescaled if it is a product, and
    /// at the lowest level that holds values up to `largest_value` in size.
    pub fn compact(&self, x: &Ciphertext<Ckks>, largest_value: f64) -> Result<Ciphertext<Ckks>> {
        let (context, steps) = (self.context(), self.steps());
        let mut small = self.relinearized_if_possible(self.operand(x)?)?;
        context.check_values(0, [largest_value.into()], x.level(), x.scale())?;
        let can_rescale = rescaled(context.ring(), x.level(), x.scale()).is_ok();
        if small.size() == 2 && can_rescale && is_product(&steps, &small) {
            small = rescale(&steps, small)?;
        }
        // Noise comes on top of the values.
        let needed = 2.0 * largest_value.abs().max(1.0) * small.factor;
        let level = (0..small.level()).find(|&level| capacity(context.ring(), level) > needed);
        let level = level.unwrap_or(small.level());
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
