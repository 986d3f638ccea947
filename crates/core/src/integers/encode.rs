//! Integers to plaintexts and back.

use crate::arith::{declassify, if_negative};
use crate::backend::{Op, Polys, Secrecy, Shape};
use crate::rlwe::batch::Batch;
use crate::{Context, Error, IntegerScheme, Plaintext, Result};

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
    /// A value lies strictly between -t and t.
    pub fn encode<V: Integer>(&self, values: &[V]) -> Result<Plaintext<S>> {
        self.encode_batch(&[values])
    }

    /// [`encode`](Self::encode) for each of `items`, as one batch.
    pub fn encode_batch<V: Integer>(&self, items: &[impl AsRef<[V]>]) -> Result<Plaintext<S>> {
        let positions = slot_positions(self)?;
        let slots = self.upload_integers(items, |slot| positions[slot] as usize)?;
        let plain = Batch::new(self, self.engine().run(Op::Inverse(slots))?);
        Ok(Plaintext(Batch { noise: self.params().noise().slots(), ..plain }))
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
        Ok(Plaintext(Batch::new(self, self.upload_integers(items, |index| index)?)))
    }

    fn upload_integers<V: Integer>(
        &self,
        items: &[impl AsRef<[V]>],
        position: impl Fn(usize) -> usize,
    ) -> Result<Polys> {
        let (n, modulus) = (self.params().degree(), self.params().plain_modulus());
        let mut words = self.staging(items.len())?;
        for (item, (values, row)) in items.iter().zip(words.chunks_exact_mut(n)).enumerate() {
            let values = values.as_ref();
            if values.len() > n {
                return Err(Error::TooManyValues { given: values.len(), slots: n });
            }
            let (wrap, largest, mut signs) = (if_negative(modulus), modulus as i64 - 1, 0);
            for (slot, value) in values.iter().map(|value| value.widen() as i64).enumerate() {
                // One of the two is negative just if the value is out of range.
                let above_least = if V::SIGNED { value.wrapping_add(largest) } else { value };
                signs |= above_least | largest.wrapping_sub(value);
                row[position(slot)] = (value + if V::SIGNED { wrap(value) } else { 0 }) as u64;
            }
            if declassify(signs < 0) {
                let fits = |value: &&V| value.widen().unsigned_abs() < modulus.into();
                let slot = values.iter().take_while(fits).count();
                return Err(Error::ValueOutOfRange { item, slot, modulus });
            }
        }
        let shape = Shape { batch: items.len(), polys: 1, basis: self.ring().plain_basis() };
        self.engine().upload("a plaintext", &words, shape, Secrecy::Public)
    }
}

impl<S: IntegerScheme> Plaintext<S> {
    /// Waits, and returns the slots in `[0, t)`: n for each item, one item after another.
    pub fn decode(&self) -> Result<Vec<u64>> {
        let (positions, engine) = (slot_positions(self.context())?, self.context().engine());
        let values = engine.download(&engine.run(Op::Forward(self.0.polys.clone()))?)?;
        let mut slots = Vec::with_capacity(values.len());
        for item in values.chunks_exact(positions.len()) {
            slots.extend(positions.iter().map(|&position| item[position as usize]));
        }
        Ok(slots)
    }

    /// [`decode`](Self::decode), with the upper half of `[0, t)` read as negative.
    pub fn decode_signed(&self) -> Result<Vec<i64>> {
        Ok(self.centred(self.decode()?))
    }

    /// Waits, and returns the coefficients in `[0, t)`: n for each item, one item after another.
    pub fn coefficients(&self) -> Result<Vec<u64>> {
        self.0.words()
    }

    /// [`coefficients`](Self::coefficients), with the upper half of `[0, t)` read as negative.
    pub fn coefficients_signed(&self) -> Result<Vec<i64>> {
        Ok(self.centred(self.coefficients()?))
    }

    fn centred(&self, values: Vec<u64>) -> Vec<i64> {
        let t = self.context().params().plain_modulus();
        let (largest, wrap) = ((t as i64 - 1) / 2, if_negative(t));
        let centre = |value: u64| value as i64 - wrap(largest - value as i64);
        values.into_iter().map(centre).collect()
    }
}

fn slot_positions<S: IntegerScheme>(context: &Context<S>) -> Result<&[u32]> {
    let table = context.ring().table(context.ring().plain_basis().modulus_index(0));
    Ok(table.ok_or(Error::BatchingUnsupported)?.slot_positions())
}
