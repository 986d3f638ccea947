//! Real and complex numbers to plaintexts.

use super::Embedding;
use super::scale::{capacity, check_scale};
use crate::arith::first_invalid;
use crate::backend::{Op, Polys, Secrecy, Shape};
use crate::literal;
use crate::rns::{Basis, Ring};
use crate::scheme::residues::add_rounded;
use crate::scheme::{Complex, Encoder, Number, Setting};
use crate::simd::Path;
use crate::{Error, Result, ValueError};

/// A value may pass the declared range by this share, which covers the rounding of an `f32`.
const RANGE_MARGIN: f64 = 1e-6;

impl Setting {
    /// Every input is below this in size.
    pub(super) fn input_limit(&self) -> f64 {
        self.range.map_or(f64::INFINITY, |range| (range.input * (1.0 + RANGE_MARGIN)).max(1e-200))
    }

    /// Accepts inputs within the declared range.
    pub(crate) fn check_inputs<V: Number>(&self, items: &[impl AsRef<[V]>]) -> Result<()> {
        let Some(range) = self.range else { return Ok(()) };
        for (item, values) in items.iter().enumerate() {
            let values = values.as_ref().iter().map(|value| value.widen());
            if let Some(slot) = first_beyond(item, values, self.input_limit())? {
                let largest = range.input;
                let setting =
                    if range.result == largest { "largest_value" } else { "largest_input" };
                return Err(ValueError::InputPastRange { item, slot, largest, setting }.into());
            }
        }
        Ok(())
    }

    pub(super) fn embedding(&self) -> &Embedding {
        self.embedding.get_or_init(|| Embedding::new(self.ring.n()))
    }
}

impl Encoder {
    /// Encodes each item under the primes of `basis`, whatever range is declared.
    pub(crate) fn numbers<V: Number>(
        &self,
        items: &[impl AsRef<[V]>],
        basis: Basis,
        scale: f64,
        secrecy: Secrecy,
    ) -> Result<Polys> {
        let (ring, level, slots) = (self.ring(), basis.head() - 1, self.ring().n() / 2);
        check_scale(ring, level, scale)?;
        let shape = Shape { batch: items.len(), polys: 1, basis };
        let mut words = self.staging(shape.rows())?;
        let (path, largest) = (Path::chosen()?, largest_coefficient(ring, level));
        let moduli = Vec::from_iter(basis.modulus_indices().map(|index| ring.moduli()[index]));
        let polys = words.chunks_exact_mut(basis.rows() * ring.n());
        for (item, (values, rows)) in items.iter().map(AsRef::as_ref).zip(polys).enumerate() {
            if values.len() > slots {
                return Err(Error::TooManyValues { given: values.len(), slots });
            }
            let values = values.iter().map(|value| value.widen());
            check_values(ring, item, values.clone(), level, scale)?;
            let coefficients = self.setting.embedding().coefficients(values.map(|it| it * scale));
            add_rounded(path, &moduli, &coefficients, largest, rows);
        }
        let coefficients = self.engine.upload("a plaintext", &words, shape, secrecy)?;
        self.engine.run_as(Op::Forward(coefficients), secrecy)
    }
}

/// Accepts the finite values that fit `level` under `scale`.
pub(super) fn check_values(
    ring: &Ring,
    item: usize,
    values: impl IntoIterator<Item = Complex, IntoIter: Clone>,
    level: usize,
    scale: f64,
) -> Result<()> {
    // The margin is for the transform's rounding.
    let limit = largest_coefficient(ring, level) * (1.0 - 1e-12) / scale;
    first_beyond(item, values.into_iter(), limit)?
        .map_or(Ok(()), |slot| Err(literal!(Error::ValueTooLarge { item, slot, limit })))
}

/// At most Q/2, and small enough to stay finite in the transform.
fn largest_coefficient(ring: &Ring, level: usize) -> f64 {
    capacity(ring, level).min(f64::MAX / 4.0)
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
            Err(literal!(Error::NotFinite { item, slot }))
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
