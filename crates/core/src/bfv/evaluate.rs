//! The evaluator's operations that are BFV's own.

use super::scale_plain;
use crate::backend::validate::MAX_POLYS;
use crate::backend::{Op, Polys};
use crate::{Bfv, Ciphertext, Error, Evaluator, Plaintext, Result};

impl Evaluator<Bfv> {
    /// x * y, relinearized in the same pass: SEAL's `multiply`, then `relinearize`.
    pub fn multiply(&self, x: &Ciphertext<Bfv>, y: &Ciphertext<Bfv>) -> Result<Ciphertext<Bfv>> {
        let (left, right) = self.aligned(x, y)?;
        let key = Some(self.relinearization_key(&left)?);
        let (left, right) = (self.as_pair("multiply", left)?, self.as_pair("multiply", right)?);
        self.finish(Op::BfvMultiply { left, right: Some(right), key })
    }

    /// x * x, relinearized in the same pass. It is faster than [`multiply`](Self::multiply).
    pub fn square(&self, x: &Ciphertext<Bfv>) -> Result<Ciphertext<Bfv>> {
        let left = self.as_pair("square", self.operand(x)?)?;
        let key = Some(self.relinearization_key(&left)?);
        self.finish(Op::BfvMultiply { left, right: None, key })
    }

    /// x * y with all its polynomials, at most 16: SEAL's `multiply`. It needs no key, and a sum of
    /// such products needs only one [`relinearize`](Self::relinearize).
    pub fn multiply_no_relin(
        &self,
        x: &Ciphertext<Bfv>,
        y: &Ciphertext<Bfv>,
    ) -> Result<Ciphertext<Bfv>> {
        let (left, right) = self.aligned(x, y)?;
        check_product_size(x.size(), y.size())?;
        self.finish(Op::BfvMultiply { left, right: Some(right), key: None })
    }

    /// x * x with all its polynomials: SEAL's `square`.
    pub fn square_no_relin(&self, x: &Ciphertext<Bfv>) -> Result<Ciphertext<Bfv>> {
        check_product_size(x.size(), x.size())?;
        self.finish(Op::BfvMultiply { left: self.operand(x)?, right: None, key: None })
    }

    /// x + plain.
    pub fn add_plain(
        &self,
        x: &Ciphertext<Bfv>,
        plain: &Plaintext<Bfv>,
    ) -> Result<Ciphertext<Bfv>> {
        self.finish(Op::Add(self.operand(x)?, self.scaled_for(x, plain)?))
    }

    /// x - plain.
    pub fn sub_plain(
        &self,
        x: &Ciphertext<Bfv>,
        plain: &Plaintext<Bfv>,
    ) -> Result<Ciphertext<Bfv>> {
        self.finish(Op::Subtract(self.operand(x)?, self.scaled_for(x, plain)?))
    }

    /// x * plain. A product with zero is a ciphertext that anyone can read.
    pub fn multiply_plain(
        &self,
        x: &Ciphertext<Bfv>,
        plain: &Plaintext<Bfv>,
    ) -> Result<Ciphertext<Bfv>> {
        let (input, plain) = (self.operand(x)?, plain.0.operand(self.context())?);
        self.finish(Op::MultiplyPlain { input, plain })
    }

    /// Rotates both rows of slots left by `step`, or right if it is negative; |step| < n/2.
    pub fn rotate_rows(&self, x: &Ciphertext<Bfv>, step: i64) -> Result<Ciphertext<Bfv>> {
        self.check_slots()?;
        self.rotate(x, step)
    }

    /// Swaps the two rows of slots.
    pub fn rotate_columns(&self, x: &Ciphertext<Bfv>) -> Result<Ciphertext<Bfv>> {
        self.check_slots()?;
        self.apply_galois(x, self.context().params().column_element())
    }

    fn check_slots(&self) -> Result<()> {
        self.context().params().supports_batching().then_some(()).ok_or(Error::BatchingUnsupported)
    }

    fn scaled_for(&self, x: &Ciphertext<Bfv>, plain: &Plaintext<Bfv>) -> Result<Polys> {
        self.engine().run(scale_plain(self.context(), plain, x.level() + 1)?)
    }
}

fn check_product_size(left: usize, right: usize) -> Result<()> {
    let size = left + right - 1;
    let too_large = Error::CiphertextSize { operation: "a product", size, max: MAX_POLYS };
    (size <= MAX_POLYS).then_some(()).ok_or(too_large)
}
