//! Real and complex numbers to plaintexts.

use super::Complex;
use super::constants::loses_digits;
use super::residues::add_rounded;
use crate::arith::{Wiped, first_invalid};
use crate::backend::{Op, Secrecy, Shape};
use crate::rlwe::Origin;
use crate::scheme::Operand;
use crate::scheme::ckks::scale::{capacity, check_scale};
use crate::simd::Path;
use crate::{Ckks, Context, Error, Plaintext, Result, ValueError};

/// A value may pass the declared range by this share, which covers the rounding of an `f32`.
const RANGE_MARGIN: f64 = 1e-6;

mod sealed {
    pub trait Widen: Copy {
        #[doc(hidden)]
        const IS_REAL: bool = true;

        #[doc(hidden)]
        fn widen(self) -> super::Complex;
    }
}

/// `f64`, `f32` or [`Complex`].
///
/// It is sealed. Generic code may rely on `Copy`. The rest of the hidden supertrait is not part of
/// the stable API.
pub trait Number: sealed::Widen {}

impl Number for f64 {}
impl sealed::Widen for f64 {
    fn widen(self) -> Complex {
        self.into()
    }
}

impl Number for f32 {}
impl sealed::Widen for f32 {
    fn widen(self) -> Complex {
        f64::from(self).into()
    }
}

impl Number for Complex {}
impl sealed::Widen for Complex {
    const IS_REAL: bool = false;

    fn widen(self) -> Complex {
        self
    }
}

impl Context<Ckks> {
    /// Puts up to n/2 values into slots, and zeros into the rest, at the top level and under
    /// [`Params::scale`](crate::Params::scale). Arithmetic then acts slot by slot. No value may
    /// be past the [declared size](crate::Params::largest_input).
    pub fn encode<V: Number>(&self, values: &[V]) -> Result<Plaintext<Ckks>> {
        self.encode_batch(&[values])
    }

    /// [`encode`](Self::encode) for each of `items`, as one batch.
    pub fn encode_batch<V: Number>(&self, items: &[impl AsRef<[V]>]) -> Result<Plaintext<Ckks>> {
        self.encode_batch_at(items, self.params().top_level(), self.params().scale())
    }

    /// Puts one value into every slot, at the top level and the default scale.
    pub fn encode_scalar(&self, value: impl Number) -> Result<Plaintext<Ckks>> {
        self.encode_scalar_at(value, self.params().top_level(), self.params().scale())
    }

    /// [`encode`](Self::encode) at a chosen level and scale. Those of the ciphertext that it will
    /// meet spare the evaluator their alignment.
    pub fn encode_at<V: Number>(
        &self,
        values: &[V],
        level: usize,
        scale: f64,
    ) -> Result<Plaintext<Ckks>> {
        self.encode_batch_at(&[values], level, scale)
    }

    /// [`encode_at`](Self::encode_at) for each of `items`, as one batch.
    pub fn encode_batch_at<V: Number>(
        &self,
        items: &[impl AsRef<[V]>],
        level: usize,
        scale: f64,
    ) -> Result<Plaintext<Ckks>> {
        for (item, values) in items.iter().enumerate() {
            let values = values.as_ref().iter().map(|value| value.widen());
            if let Some(largest) = self.params().largest_input()
                && let Some(slot) = first_beyond(item, values, self.input_limit())?
            {
                let is_own = self.params().largest_value() != Some(largest);
                let setting = if is_own { "largest_input" } else { "largest_value" };
                return Err(ValueError::InputPastRange { item, slot, largest, setting }.into());
            }
        }
        let mut plain = self.encode_any(items, level, scale, Secrecy::Secret)?;
        plain.0.noise = self.params().noise().vector(scale, V::IS_REAL);
        Ok(plain)
    }

    /// Every input is below this in size.
    pub(crate) fn input_limit(&self) -> f64 {
        let limit = |largest: f64| (largest * (1.0 + RANGE_MARGIN)).max(1e-200);
        self.params().largest_input().map_or(f64::INFINITY, limit)
    }

    /// Whatever range is declared. The caller sets the estimate.
    pub(crate) fn encode_any<V: Number>(
        &self,
        items: &[impl AsRef<[V]>],
        level: usize,
        scale: f64,
        secrecy: Secrecy,
    ) -> Result<Plaintext<Ckks>> {
        let (params, ring) = (self.params(), self.ring());
        params.check_level(level, params.top_level())?;
        check_scale(ring, level, scale)?;
        let shape = Shape { batch: items.len(), polys: 1, basis: ring.data_basis(level + 1) };
        let mut words = self.staging(shape.rows())?;
        let (path, largest) = (Path::chosen()?, self.largest_coefficient(level));
        let polys = words.chunks_exact_mut((level + 1) * ring.n());
        for (item, (values, rows)) in items.iter().map(AsRef::as_ref).zip(polys).enumerate() {
            if values.len() > params.slots() {
                return Err(Error::TooManyValues { given: values.len(), slots: params.slots() });
            }
            let values = values.iter().map(|value| value.widen());
            self.check_values(item, values.clone(), level, scale)?;
            let coefficients = params.embedding().coefficients(values.map(|value| value * scale));
            add_rounded(path, ring.moduli(), &coefficients, largest, rows);
        }
        let coefficients = self.engine().upload("a plaintext", &words, shape, secrecy)?;
        let polys = self.engine().run_as(Op::Forward(coefficients), secrecy)?;
        Ok(Plaintext::new(self, Operand::new(polys, scale)))
    }

    /// [`encode_scalar`](Self::encode_scalar) at a chosen level and scale.
    pub fn encode_scalar_at<V: Number>(
        &self,
        value: V,
        level: usize,
        scale: f64,
    ) -> Result<Plaintext<Ckks>> {
        // `vec!` would ask whether the value is zero.
        let values = Wiped(std::iter::repeat_n(value.widen(), self.params().slots()).collect());
        let mut plain = self.encode_at(&values, level, scale)?;
        if V::IS_REAL {
            plain.0.noise = self.params().noise().scalar(scale);
            plain.1 = Origin::Scalar { loses_digits: loses_digits(value.widen().re * scale) };
        }
        Ok(plain)
    }

    /// Accepts the finite values that fit `level` under `scale`.
    pub(super) fn check_values(
        &self,
        item: usize,
        values: impl IntoIterator<Item = Complex, IntoIter: Clone>,
        level: usize,
        scale: f64,
    ) -> Result<()> {
        // The margin is for the transform's rounding.
        let limit = self.largest_coefficient(level) * (1.0 - 1e-12) / scale;
        first_beyond(item, values.into_iter(), limit)?
            .map_or(Ok(()), |slot| Err(Error::ValueTooLarge { item, slot, limit }))
    }

    /// At most Q/2, and small enough to stay finite in the transform.
    fn largest_coefficient(&self, level: usize) -> f64 {
        capacity(self.ring(), level).min(f64::MAX / 4.0)
    }
}

/// The first slot whose size is not below `limit`. An error if that is not finite.
pub(super) fn first_beyond(
    item: usize,
    mut values: impl Iterator<Item = Complex> + Clone,
    limit: f64,
) -> Result<Option<usize>> {
    let square = square_over(limit);
    match first_invalid(values.clone(), |value| square(value) < 1.0) {
        Some(slot) if !values.nth(slot).is_some_and(|value| value.is_finite()) => {
            Err(Error::NotFinite { item, slot })
        }
        slot => Ok(slot),
    }
}

/// A function that gives the square of a size over `unit`, with no branch: `hypot` has some.
pub(super) fn square_over(unit: f64) -> impl Fn(Complex) -> f64 + Copy {
    let unit = unit.min(f64::MAX);
    // The floor keeps the squares from being subnormal, which is slow.
    let (floor, over_unit) = (unit * 1e-30, unit.recip());
    let square = move |part: f64| ((part.abs() + floor) * over_unit).powi(2);
    move |value| square(value.re) + square(value.im)
}
