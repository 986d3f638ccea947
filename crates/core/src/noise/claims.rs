//! CKKS estimates that rest on more than the circuit: on stated bounds, on samples, on the weights of
//! a matrix, or on the interval of a function.

use super::precision::{Precision, TRANSFORM_DRIFT};
use super::{Estimate, LARGEST_FIELD, MEASURED_SHARE, Model, State};

/// More bits than any modulus has.
const ANY_SIZE: f64 = 4096.0;

/// A bound on values, and on the two parts of their error, with the scale divided out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Errors {
    pub size: f64,
    /// What also shows in the imaginary parts of real values.
    pub noise: f64,
    /// What does not: rounded factors, and the error of an approximation.
    pub drift: f64,
}

/// What a linear map does to the largest slot. All are times the scale of its diagonals.
pub(crate) struct Gain {
    pub own: f64,
    /// If the weights are secret, the gain of a map of its shape with weights as large as the inputs.
    pub public: Option<f64>,
    /// How many diagonals' worth of rounding one slot can collect.
    pub roundings: f64,
    pub is_real: bool,
}

impl Estimate {
    pub(super) fn map(self, step: impl FnOnce(Precision) -> Precision) -> Self {
        let State::Approximate(x) = self.0 else { return self };
        Self(State::Approximate(step(x)))
    }

    /// `None` if it is unknown.
    pub(crate) fn errors(self, scale: f64) -> Option<Errors> {
        let State::Approximate(x) = self.0 else { return None };
        Some(x.errors(scale))
    }

    /// For scaled values that the user states to be at most `size`.
    pub(crate) fn bounded(self, size: f64) -> Self {
        self.map(|x| {
            let own = x.tightened(size.log2());
            x.public.map_or(own, |_| own.showing(x.shown().claiming(size.log2())))
        })
    }

    /// With a scaled error that the user has required, and that it meets. Others may see that error.
    pub(crate) fn with_stated_error(self, error: f64) -> Self {
        let stated = |x: Precision| x.showing(x.shown().with_error(error.log2()));
        self.map(|x| if x.public.is_some() { stated(x) } else { x })
    }

    /// For scaled values up to `size`, whose errors were these shares of its own on samples.
    pub(crate) fn calibrated(self, size: f64, noise: f64, drift: f64) -> Self {
        self.map(|x| {
            let own = Precision { noise: x.noise * noise, drift: x.drift * drift, ..x };
            own.tightened(size.log2()).showing(x.shown())
        })
    }

    /// After a function, from the scale `from` to the scale `to`. Its interval bounds its values.
    pub(crate) fn through(self, [from, to]: [f64; 2], step: impl Fn(Errors) -> Errors) -> Self {
        let step = |x: Precision| {
            let Errors { size, noise, drift } = step(x.errors(from));
            let size = size.max(to.recip());
            let (noise, drift, size) = (noise / size, drift / size, (size * to).log2());
            Precision { size, noise, drift, approximates: true, ..x }.claiming(size)
        };
        self.map(|x| x.map(step))
    }

    /// With no error, if its scaled error is at most `most`.
    pub(crate) fn exact_within(self, most: f64) -> Self {
        let step = |x: Precision| match (x.noise + x.drift) * x.size.exp2() <= most {
            true => Precision { noise: 0.0, drift: 0.0, ..x },
            false => x,
        };
        self.map(|x| x.map(step))
    }

    /// With the errors of `other` added, which is at the same scale.
    pub(crate) fn with_errors_of(self, other: Self) -> Self {
        let State::Approximate(other) = other.0 else { return Self::UNKNOWN };
        let add = |x: Precision, y: Precision| {
            let y = y.with_size(x.size);
            Precision {
                noise: x.noise + y.noise,
                drift: x.drift + y.drift,
                approximates: true,
                ..x
            }
        };
        self.map(|x| x.zip(other, add))
    }

    /// The estimate to store with a ciphertext at `scale`. Of the true one it tells only whether the
    /// error is below 1/2 and whether its drift is small, which decoding has to know, and whether
    /// the one to show covers it.
    pub(crate) fn published(self, scale: f64) -> Self {
        let State::Approximate(own @ Precision { public: Some(_), .. }) = self.0 else {
            return self;
        };
        let (shown, half) = (own.shown(), scale.log2() - 1.0);
        // Through many bootstraps, the size to show can outgrow its field.
        let (is_precise, has_room) =
            (own.error() <= half, (own.size..LARGEST_FIELD).contains(&shown.size));
        let covers = |most: f64| has_room && (own.error()..=most).contains(&shown.error());
        // A stated error has no drift, and the user has accepted it.
        let has_drifted = own.drift > MEASURED_SHARE && !own.approximates && shown.drift > 0.0;
        Self(State::Approximate(match is_precise {
            // A large factor may yet bring the drift out. With an error below 1/2, this size covers it.
            true if has_drifted => {
                let (size, drift) = (half - MEASURED_SHARE.log2(), 1.25 * MEASURED_SHARE);
                Precision { size, noise: 0.0, drift, is_bounded: false, ..shown }
            }
            true if covers(half) => shown,
            true if has_room => shown.with_error(half),
            true => return Self::UNKNOWN,
            false if covers(shown.size) && own.drift <= MEASURED_SHARE => shown,
            // Decoding has to measure it, and to know if that would miss a part of the error.
            false => {
                let size = if has_room { shown.size.max(half + 1.0) } else { ANY_SIZE };
                let drift = f64::from(own.drift > MEASURED_SHARE);
                Precision { size, noise: 1.0, drift, ..shown }
            }
        }))
    }
}

impl Precision {
    /// [`claiming`](Self::claiming), unless it has a smaller bound already.
    fn tightened(self, size: f64) -> Self {
        self.claiming(if self.is_bounded { size.min(self.size) } else { size })
    }

    fn errors(self, scale: f64) -> Errors {
        let size = self.size.exp2() / scale;
        Errors { size, noise: self.noise * size, drift: self.drift * size }
    }
}

impl Model {
    /// After a linear map, before its rescale.
    pub fn linear(&self, x: Estimate, gain: Gain) -> Estimate {
        let step = |x: Precision, size: f64| {
            let size = size.max(1.0);
            let rounding = self.rounding().exp2() / size + TRANSFORM_DRIFT;
            let factor = Precision::factor(size.log2(), gain.roundings * rounding);
            x.times(Precision { is_real: gain.is_real, ..factor })
        };
        x.map(|x| match (x.public, gain.public) {
            (None, None) => step(x, gain.own),
            (_, public) => step(x, gain.own).showing(step(x.shown(), public.unwrap_or(gain.own))),
        })
    }

    /// The scaled size that no slot may pass, error included, if that holds for any inputs.
    pub fn claimed_size(&self, x: Estimate) -> Option<f64> {
        let (size, error) = self.bounds(x, 1.0).filter(|_| x.remarks().is_bounded)?;
        Some(size.exp2() + error.exp2())
    }
}
