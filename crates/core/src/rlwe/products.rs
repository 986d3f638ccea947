//! The evaluator's products.

use super::{Ciphertext, Evaluator, Origin, Plaintext};
use crate::backend::Polys;
use crate::backend::validate::MAX_POLYS;
use crate::program::Call;
use crate::scheme::Operand;
use crate::scheme::rules::{Finish, Rules, RulesOf};
use crate::{Error, Result, Scheme};

impl<S: Scheme> Evaluator<S> {
    /// x * y, ready for the next product: SEAL's `multiply` and `relinearize` in one pass, and then
    ///
    /// - in BFV nothing;
    /// - in BGV `mod_switch_to_next`, unless the level below would have no room for the noise;
    /// - in CKKS `rescale_to_next`.
    pub fn multiply(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.noted(Call::Multiply, &[x, y], self.relinearized_product(x, Some(y), Finish::Rescale)?)
    }

    /// x * x, as [`multiply`](Self::multiply) gives it. In BFV it is faster.
    pub fn square(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        self.noted(Call::Square, &[x], self.relinearized_product(x, None, Finish::Rescale)?)
    }

    /// x * y at the level of its operands: SEAL's `multiply` and `relinearize` in one pass.
    pub fn multiply_no_rescale(
        &self,
        x: &Ciphertext<S>,
        y: &Ciphertext<S>,
    ) -> Result<Ciphertext<S>> {
        let product = self.relinearized_product(x, Some(y), Finish::Relinearize)?;
        self.noted(Call::MultiplyNoRescale, &[x, y], product)
    }

    /// x * x at the level of x: SEAL's `square` and `relinearize` in one pass.
    pub fn square_no_rescale(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let square = self.relinearized_product(x, None, Finish::Relinearize)?;
        self.noted(Call::SquareNoRescale, &[x], square)
    }

    /// x * y with all its polynomials, at most 16, and not rescaled: SEAL's `multiply`. It needs no
    /// key, and a sum of such products needs only one [`relinearize`](Self::relinearize).
    pub fn multiply_no_relin(&self, x: &Ciphertext<S>, y: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let (left, right) = self.multiplicands(self.operand(x)?, Some(self.operand(y)?))?;
        check_product_size(x.size(), y.size())?;
        let product = RulesOf::<S>::multiply(&self.steps(), left, right, Finish::Tensor)?;
        self.noted(Call::MultiplyNoRelin, &[x, y], product)
    }

    /// x * x with all its polynomials, and not rescaled: SEAL's `square`.
    pub fn square_no_relin(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        check_product_size(x.size(), x.size())?;
        let square = RulesOf::<S>::multiply(&self.steps(), self.operand(x)?, None, Finish::Tensor)?;
        self.noted(Call::SquareNoRelin, &[x], square)
    }

    /// x * plain; CKKS then rescales.
    ///
    /// In BFV and BGV, a plaintext made from coefficients costs the bits of the sum of their sizes,
    /// rounded up. The estimate of the result shows that much of it, unless the result is flooded.
    pub fn multiply_plain(&self, x: &Ciphertext<S>, plain: &Plaintext<S>) -> Result<Ciphertext<S>> {
        let (steps, mut operand, mut factor) = (self.steps(), self.operand(x)?, self.plain(plain)?);
        self.check_keeps_digits(x, plain)?;
        if let Origin::Coefficients(norm) = plain.1 {
            let mut bits = norm.centred_bits();
            if steps.ring().spares_monomials_under(operand.primes()) {
                // SEAL takes -X^k for (t - 1) X^k. A ciphertext that may be SEAL's keeps its bits.
                // So does one whose noise may be unknown in one replay and known in the next.
                let is_own = operand.noise.is_known() && !self.ignores_noise;
                if norm.is_negative_monomial() && !self.strict && is_own {
                    (operand, factor) = (self.negated(operand)?, self.negated(factor)?);
                } else {
                    bits = norm.seal_bits();
                }
            }
            factor.noise = steps.model.of_norm(bits);
        }
        let product = RulesOf::<S>::multiply_plain(&steps, operand, factor)?;
        self.noted_with_plain(Call::MultiplyPlain, x, plain, product)
    }

    fn multiplicands(
        &self,
        left: Operand<S::Factor>,
        right: Option<Operand<S::Factor>>,
    ) -> Result<Multiplicands<S::Factor>> {
        let Some(right) = right else { return Ok((left, None)) };
        let (left, right) = RulesOf::<S>::multiplicands(&self.steps(), left, right)?;
        Ok((left, Some(right)))
    }

    fn relinearized_product(
        &self,
        x: &Ciphertext<S>,
        y: Option<&Ciphertext<S>>,
        finish: fn(Polys) -> Finish,
    ) -> Result<Operand<S::Factor>> {
        let operation = if y.is_some() { "multiply" } else { "square" };
        // Before any division, whose rounding a third polynomial would multiply by the key again.
        let pair = |x| self.as_pair(operation, self.operand(x)?);
        let (left, right) = self.multiplicands(pair(x)?, y.map(pair).transpose()?)?;
        let key = self.relinearization_key(left.primes())?;
        RulesOf::<S>::multiply(&self.steps(), left, right, finish(key))
    }
}

/// A square has no second.
type Multiplicands<F> = (Operand<F>, Option<Operand<F>>);

fn check_product_size(left: usize, right: usize) -> Result<()> {
    let size = left + right - 1;
    let too_large = Error::CiphertextSize { operation: "a product", size, max: MAX_POLYS };
    (size <= MAX_POLYS).then_some(()).ok_or(too_large)
}
