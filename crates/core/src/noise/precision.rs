//! The error of a CKKS ciphertext, which depends on the size of the values that it met.
//!
//! Those are secret. So the estimate is for inputs up to 1, and keeps the circuit's degree d: for
//! inputs up to B, values and `drift` grow by B^d at most, and `noise` by B^(d - 1).

use super::polynomial::log_sum;

/// The relative error of the Fourier transform in encoding, or in decoding.
const TRANSFORM_DRIFT: f64 = 16.0 * f64::EPSILON;

/// Bounds on every slot, with the scale not divided out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Precision {
    /// log2 of the bound on the values.
    pub size: f64,
    /// The error from noise and from rounding to integers, over that bound.
    pub noise: f64,
    /// The error in proportion to the values, over that bound: from doubles and rounded ratios.
    pub drift: f64,
    pub degree: f64,
}

impl Precision {
    /// An input before its coefficients are rounded.
    pub fn input(scale: f64) -> Self {
        Self { size: scale.log2().max(0.0), noise: 0.0, drift: TRANSFORM_DRIFT, degree: 1.0 }
    }

    /// A constant, after its scale.
    pub fn constant(value: f64) -> Self {
        let size = value.abs().max(1.0);
        Self { size: size.log2(), noise: 0.5 / size, drift: f64::EPSILON, degree: 1.0 }
    }

    /// With a further error of 2^`bits`.
    pub fn with_noise(self, bits: f64) -> Self {
        let size = self.size.max(0.0);
        let shrink = (self.size - size).exp2();
        let noise = self.noise * shrink + (bits - size).exp2();
        Self { size, noise, drift: self.drift * shrink, ..self }
    }

    /// Times 2^`bits`, with this relative error.
    pub fn scaled(self, bits: f64, drift: f64) -> Self {
        self.times(Self { size: bits, noise: 0.0, drift, degree: 0.0 })
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            size: self.size + other.size,
            noise: self.noise * (1.0 + other.drift + other.noise)
                + other.noise * (1.0 + self.drift),
            // The product of the scales is rounded too.
            drift: self.drift * (1.0 + other.drift) + other.drift + f64::EPSILON,
            degree: self.degree + other.degree,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let share = 1.0 / (1.0 + (other.size - self.size).exp2());
        let other_share = 1.0 / (1.0 + (self.size - other.size).exp2());
        self.merge(other, log_sum(self.size, other.size), |x, y| x * share + y * other_share)
    }

    /// Bounds that hold for both.
    pub fn or(self, other: Self) -> Self {
        let size = self.size.max(other.size);
        let (share, other_share) = ((self.size - size).exp2(), (other.size - size).exp2());
        self.merge(other, size, |x, y| (x * share).max(y * other_share))
    }

    /// log2 of the bounds on the values and on the error after decoding, for inputs up to
    /// `largest`, which is at least 1.
    pub fn bounds(&self, largest: f64) -> (f64, f64) {
        let size = self.size + self.degree * largest.log2();
        (size, size + (self.noise / largest + self.drift + TRANSFORM_DRIFT).log2())
    }

    fn merge(self, other: Self, size: f64, f: impl Fn(f64, f64) -> f64) -> Self {
        let (noise, drift) = (f(self.noise, other.noise), f(self.drift, other.drift));
        Self { size, noise, drift, degree: self.degree.max(other.degree) }
    }
}
