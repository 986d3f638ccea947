//! The evaluator's methods that are CKKS's own.

use super::{Call, Evaluator};
use crate::error::bounded;
use crate::{Ciphertext, Ckks, Function, Plaintext, Result};

impl Evaluator<Ckks> {
    /// x + constant, in every slot.
    pub fn add_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::AddConstant(constant), &[x], None)
    }

    /// x - constant, in every slot.
    pub fn sub_constant(&self, x: &Ciphertext<Ckks>, constant: f64) -> Result<Ciphertext<Ckks>> {
        self.add_constant(x, -constant)
    }

    /// x * constant, in every slot.
    ///
    /// A whole number keeps the level and the scale. Any other takes a level, and is encoded at the
    /// scale of x, or higher if the result's scale would otherwise sink. A constant below one over
    /// the root of that scale would lose its digits, so it is applied in several steps of a level
    /// each. If there are too few, it is [`ConstantTooSmall`](crate::ValueError::ConstantTooSmall). A
    /// [`strict`](Self::strict) evaluator takes one step, at the scale of x.
    ///
    /// A tiny constant is accepted without further levels if the declared range keeps x so small
    /// that the constant's rounding is below the noise.
    pub fn multiply_constant(
        &self,
        x: &Ciphertext<Ckks>,
        constant: f64,
    ) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::MultiplyConstant(constant), &[x], None)
    }

    /// Divides the ciphertext and its scale by the last prime in use: SEAL's `rescale_to_next`.
    /// Only the products whose names say `no_rescale` or `no_relin` need it.
    ///
    /// A ciphertext records how many bits of its scale come from products that were not yet
    /// rescaled. Alignment and `compact` rescale only those away. They lower a scale further only
    /// to meet a coarser ciphertext, never a plaintext. A ciphertext from SEAL or from words has no
    /// such record, so rescale such a product yourself.
    pub fn rescale(&self, x: &Ciphertext<Ckks>) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::Rescale, &[x], None)
    }

    /// x * plain at the product of their scales: SEAL's `multiply_plain`.
    pub fn multiply_plain_no_rescale(
        &self,
        x: &Ciphertext<Ckks>,
        plain: &Plaintext<Ckks>,
    ) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::MultiplyPlainNoRescale, &[x], Some(plain))
    }

    /// The smallest form of x, to send or to store: relinearized, rescaled if it is a product that
    /// loses nothing by it, and at the lowest level that holds values up to `largest_value` in size.
    /// Under a declared range, that level also holds the range with its guard bits.
    pub fn compact(&self, x: &Ciphertext<Ckks>, largest_value: f64) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::Compact(largest_value), &[x], None)
    }

    /// x, on the caller's word that no slot is above `size`. The estimate and the planner then count on
    /// that, and decoding refuses a result that shows it to be false. It computes nothing.
    ///
    /// `size` is stored in the clear with the ciphertext. [`Program::calibrate`](crate::Program::calibrate)
    /// finds such bounds from samples, and those are not stored with it.
    pub fn bound(&self, x: &Ciphertext<Ckks>, size: f64) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::Bound(size), &[x], None)
    }

    /// x, if its estimate promises so many bits after the binary point for the declared inputs.
    /// Otherwise it is [`TooImprecise`](crate::BlockError::TooImprecise). It computes nothing.
    ///
    /// In a program, the planner meets the requirement and each replay checks it. `bits` is stored in
    /// the clear with the ciphertext.
    ///
    /// Under parameters with `parties`, nothing is stored, and `bits` is what a joint decryption must leave.
    /// The receiver of a switched result asks [`Ciphertext::estimated_precision`] instead.
    pub fn require_precision(&self, x: &Ciphertext<Ckks>, bits: f64) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::RequirePrecision(bits), &[x], None)
    }

    /// `function` of each slot of x, which must be real and lie in its [domain](Function::domain). It needs
    /// [`Function::needs`].
    ///
    /// The result has exactly the default scale of its level, and its estimate counts the function's
    /// error. An x at over twice the default scale may take more levels than the function states.
    pub fn evaluate_function(
        &self,
        function: &Function,
        x: &Ciphertext<Ckks>,
    ) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::Function(function.clone()), &[x], None)
    }

    /// Rotates the slots left by `step`, or right if it is negative; |step| < n/2. It is SEAL's
    /// `rotate_vector`.
    pub fn rotate(&self, x: &Ciphertext<Ckks>, step: i64) -> Result<Ciphertext<Ckks>> {
        self.call_once(Call::Rotate(step), &[x], None)
    }

    /// [`rotate`](Self::rotate) by each of `steps`, from one decomposition of x; see
    /// [`apply_galois_hoisted`](Self::apply_galois_hoisted).
    pub fn rotate_hoisted(
        &self,
        x: &Ciphertext<Ckks>,
        steps: impl IntoIterator<Item = i64>,
    ) -> Result<Vec<Ciphertext<Ckks>>> {
        self.call(&Call::RotateHoisted(bounded::collect("rotations", steps)?), &[x], None)
    }

    /// The complex conjugate of each slot.
    pub fn conjugate(&self, x: &Ciphertext<Ckks>) -> Result<Ciphertext<Ckks>> {
        self.apply_galois(x, self.context().params().column_element())
    }
}
