//! The evaluator's operations that BFV and BGV have in a form of their own.

use super::Integer;
use crate::backend::{Op, Secrecy};
use crate::program::Call;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{Ciphertext, Error, Evaluator, IntegerScheme, Result};

impl<S: IntegerScheme> Evaluator<S> {
    /// x + constant, in every slot. The constant lies strictly between -t and t.
    pub fn add_constant(&self, x: &Ciphertext<S>, constant: impl Integer) -> Result<Ciphertext<S>> {
        let (context, constant) = (self.context(), self.checked_constant(constant)?);
        let mut plain = context.encode_polynomials(&[[constant]], None, Secrecy::Public)?;
        plain.0.noise = context.params().noise().slots();
        let sum = self.sum(Op::Add, self.plain_summands(x, &plain)?)?;
        self.noted(Call::AddInteger(constant), &[x], sum)
    }

    /// x - constant, in every slot.
    pub fn sub_constant(&self, x: &Ciphertext<S>, constant: impl Integer) -> Result<Ciphertext<S>> {
        self.add_constant(x, -self.checked_constant(constant)?)
    }

    /// x * constant, in every slot. It is faster than a product with a plaintext, and costs only
    /// the constant's bits of noise budget.
    pub fn multiply_constant(
        &self,
        x: &Ciphertext<S>,
        constant: impl Integer,
    ) -> Result<Ciphertext<S>> {
        let (t, constant) =
            (self.context().ring().plain_modulus(), self.checked_constant(constant)?);
        let product = self.steps().times(self.operand(x)?, t.centred(t.reduce_signed(constant)))?;
        self.noted(Call::MultiplyInteger(constant), &[x], product)
    }

    /// The smallest form of x, to send or to store: relinearized, and at the lowest level that is
    /// sure to decrypt. Little noise budget is left there.
    pub fn compact(&self, x: &Ciphertext<S>) -> Result<Ciphertext<S>> {
        let (steps, pair) = (self.steps(), self.relinearized_if_possible(self.operand(x)?)?);
        let level = steps.model.compact_level(pair.size()).min(x.level());
        self.noted(Call::CompactIntegers, &[x], RulesOf::<S>::switch_to(&steps, pair, level)?)
    }

    fn checked_constant(&self, constant: impl Integer) -> Result<i64> {
        let (constant, modulus) = (constant.widen(), self.context().params().plain_modulus());
        let fits = constant.unsigned_abs() < modulus.into();
        fits.then_some(constant as i64).ok_or(Error::ValueOutOfRange { item: 0, slot: 0, modulus })
    }
}
