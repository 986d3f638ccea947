//! Integers to plaintexts.

use super::Norm;
use crate::arith::{Wiped, declassify, if_negative};
use crate::backend::{Op, Polys, Secrecy, Shape};
use crate::rlwe::Origin;
use crate::rlwe::batch::Batch;
use crate::{Context, Error, IntegerScheme, Plaintext, Result, ValueError};

pub(super) mod sealed {
    pub trait Widen: Copy {
        #[doc(hidden)]
        const SIGNED: bool;

        #[doc(hidden)]
        fn widen(self) -> i128;
    }
}

/// A primitive integer type of up to 64 bits.
///
/// It is sealed. Generic code may rely on `Copy`. The rest of the hidden supertrait is not part of
/// the stable API.
pub trait Integer: sealed::Widen {}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {}
        impl sealed::Widen for $type {
            const SIGNED: bool = <$type>::MIN != 0;

            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl<S: IntegerScheme> Context<S> {
    /// Puts up to n values into slots, and zeros into the rest. Arithmetic then acts slot by slot.
    /// A value lies within the [declared range](crate::Params::largest_value), or without one,
    /// strictly between -t and t.
    pub fn encode<V: Integer>(&self, values: &[V]) -> Result<Plaintext<S>> {
        self.encode_batch(&[values])
    }

    /// [`encode`](Self::encode) for each of `items`, as one batch.
    pub fn encode_batch<V: Integer>(&self, items: &[impl AsRef<[V]>]) -> Result<Plaintext<S>> {
        self.encode_slots(items, self.params().largest_value(), Secrecy::Secret)
    }

    /// Takes up to n values as a polynomial, constant term first. Arithmetic is then that of
    /// polynomials mod X^n + 1. It works with any plain modulus.
    pub fn encode_coefficients<V: Integer>(&self, values: &[V]) -> Result<Plaintext<S>> {
        self.encode_coefficients_batch(&[values])
    }

    /// [`encode_coefficients`](Self::encode_coefficients) for each of `items`, as one batch.
    pub fn encode_coefficients_batch<V: Integer>(
        &self,
        items: &[impl AsRef<[V]>],
    ) -> Result<Plaintext<S>> {
        self.encode_polynomials(items, self.params().largest_value(), Secrecy::Secret)
    }

    /// [`encode_coefficients`](Self::encode_coefficients) of residues mod t, whatever range is
    /// declared. It imports what [`Plaintext::coefficients_unchecked`] exports.
    pub fn encode_coefficients_unchecked<V: Integer>(&self, values: &[V]) -> Result<Plaintext<S>> {
        self.encode_polynomials(&[values], None, Secrecy::Secret)
    }

    /// Of sizes up to `largest`, or else below t. An evaluator's own plaintexts are public, since the
    /// upload of a secret waits.
    pub(crate) fn encode_slots<V: Integer>(
        &self,
        items: &[impl AsRef<[V]>],
        largest: Option<u64>,
        secrecy: Secrecy,
    ) -> Result<Plaintext<S>> {
        let positions = slot_positions(self)?;
        let slots = self.residues(items, largest, |slot| positions[slot] as usize)?;
        let polys =
            self.engine().run_as(Op::Inverse(self.upload_plain(&slots, secrecy)?), secrecy)?;
        let noise = self.params().noise().slots();
        Ok(Plaintext(Batch { noise, ..Batch::new(self, polys) }, Origin::Other))
    }

    pub(super) fn encode_polynomials<V: Integer>(
        &self,
        items: &[impl AsRef<[V]>],
        largest: Option<u64>,
        secrecy: Secrecy,
    ) -> Result<Plaintext<S>> {
        let (params, words) = (self.params(), self.residues(items, largest, |index| index)?);
        let norm = Norm::of(&words, params.degree(), params.plain_modulus());
        let polys = self.upload_plain(&words, secrecy)?;
        Ok(Plaintext(Batch::new(self, polys), Origin::Coefficients(norm)))
    }

    /// A row for each item, with each value mod t at its position.
    fn residues<V: Integer>(
        &self,
        items: &[impl AsRef<[V]>],
        declared: Option<u64>,
        position: impl Fn(usize) -> usize,
    ) -> Result<Wiped<u64>> {
        let (n, modulus) = (self.params().degree(), self.params().plain_modulus());
        let largest = declared.unwrap_or(modulus - 1) as i64;
        let mut words = self.staging(items.len())?;
        for (item, (values, row)) in items.iter().zip(words.chunks_exact_mut(n)).enumerate() {
            let values = values.as_ref();
            if values.len() > n {
                return Err(Error::TooManyValues { given: values.len(), slots: n });
            }
            let (wrap, mut signs) = (if_negative(modulus), 0);
            for (slot, value) in values.iter().map(|value| value.widen() as i64).enumerate() {
                // One of the two is negative just if the value is out of range.
                let above_least = if V::SIGNED { value.wrapping_add(largest) } else { value };
                signs |= above_least | largest.wrapping_sub(value);
                row[position(slot)] = (value + if V::SIGNED { wrap(value) } else { 0 }) as u64;
            }
            if declassify(signs < 0) {
                let slot =
                    values.iter().take_while(|it| it.widen().abs() <= largest.into()).count();
                let (largest, setting) = (largest as f64, "largest_value");
                return Err(match declared {
                    Some(_) => ValueError::InputPastRange { item, slot, largest, setting }.into(),
                    None => Error::ValueOutOfRange { item, slot, modulus },
                });
            }
        }
        Ok(words)
    }

    fn upload_plain(&self, words: &[u64], secrecy: Secrecy) -> Result<Polys> {
        let (batch, basis) = (words.len() / self.params().degree(), self.ring().plain_basis());
        let shape = Shape { batch, polys: 1, basis };
        self.engine().upload("a plaintext", words, shape, secrecy)
    }
}

pub(super) fn slot_positions<S: IntegerScheme>(context: &Context<S>) -> Result<&[u32]> {
    let table = context.ring().table(context.ring().plain_basis().modulus_index(0));
    Ok(table.ok_or(Error::BatchingUnsupported)?.slot_positions())
}
