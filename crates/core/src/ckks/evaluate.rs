//! The evaluator's operations that are CKKS's own.

use crate::backend::Op;
use crate::program::{Call, CkksCall};
use crate::scheme::ckks::scale::rescaled;
use crate::scheme::ckks::{rescale, times};
use crate::scheme::rules::{Finish, Rules};
use crate::{Ciphertext, Ckks, Evaluator, Plaintext, Result};

impl Evaluator<Ckks> {
    /// Divides the ciphertext and its scale by the last prime in use: SEAL's `rescale_to_next`.
    /// Only the products whose names say `no_rescale` or `no_relin` need it.
    pub fn rescale(&self, x: &Ciphertext<Ckks>) -> Result<Ciphertext<Ckks>> {
        let rescaled = self.wrap(rescale(&self.steps(), self.operand(x)?)?);
        self.noted(Call::Own(CkksCall::Rescale), &[x], rescaled)
    }

    /// x * plain at the product of their scales: SEAL's `multiply_plain`.
    pub fn multiply_plain_no_rescale(
        &self,
        x: &Ciphertext<Ckks>,
        plain: &Plaintext<Ckks>,
    ) -> Result<Ciphertext<Ckks>> {
        let steps = self.steps();
        let (left, right) = Ckks::multiplicands(&steps, self.operand(x)?, self.plain(plain)?)?;
        let product = self.wrap(Ckks::multiply(&steps, left, Some(right), Finish::Tensor)?);
        self.noted_with_plain(Call::Own(CkksCall::MultiplyPlainNoRescale), x, plain, product)
    }

    /// x + constant, in every slot.
    pub fn add_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        let (context, polys) = (self.context(), self.operand(x)?.polys);
        context.check_values(0, [constant.into()], x.level(), x.scale())?;
        let sum = Op::affine(context.ring(), polys, |q| (1, q.reduce_float(constant * x.scale())));
        self.noted(Call::Own(CkksCall::AddConstant(constant)), &[x], self.finish(sum, x.scale())?)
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
        let (context, steps, polys) = (self.context(), self.steps(), self.operand(x)?.polys);
        context.check_values(0, [constant.into()], x.level(), x.scale())?;
        let call = Call::Own(CkksCall::MultiplyConstant(constant));
        if constant.fract() == 0.0 {
            let product = Op::affine(context.ring(), polys, |q| (q.reduce_float(constant), 0));
            return self.noted(call, &[x], self.finish(product, x.scale())?);
        }
        let scale = rescaled(context.ring(), x.level(), x.scale() * x.scale())?;
        context.check_values(0, [constant.into()], x.level() - 1, scale)?;
        let product = steps.divide(times(&steps, polys, constant * x.scale())?, scale)?;
        self.noted(call, &[x], self.wrap(product))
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
