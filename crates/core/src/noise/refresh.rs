//! What a bootstrap does to an estimate, and the bounds from which its own error is worked out.

use super::polynomial::{Factors, Size};
use super::precision::Precision;
use super::sources::ERROR_VARIANCE;
use super::{Estimate, Model, State};

/// The degree of a circuit doubles with each product, and a bootstrap lets that go on for ever. From
/// here on, it already promises nothing for larger inputs.
const HIGHEST_DEGREE: f64 = 1e9;

/// What a bootstrap adds to the error of each slot, with the scale divided out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Loss {
    pub noise: f64,
    /// The error of the sine and of its polynomial.
    pub drift: f64,
}

impl Loss {
    pub fn total(self) -> f64 {
        self.noise + self.drift
    }
}

impl Estimate {
    /// After a bootstrap from the scale `from` to the scale `to`. `loss` takes a bound on the values with
    /// their errors. If it depends on a secret, others see `public`, which is the loss for values up to 1.
    ///
    /// The noise so far counts as drift from here on: a bootstrap of real values drops the imaginary
    /// parts, which have shown it.
    pub(crate) fn refreshed(
        self,
        [from, to]: [f64; 2],
        is_real: bool,
        loss: impl Fn(f64) -> Loss,
        public: Option<Loss>,
    ) -> Self {
        let step = |x: Precision, public: Option<Loss>| {
            let (size, error) = (x.size.exp2() / from, x.noise + x.drift);
            let (loss, unit) = match public {
                Some(loss) => (loss, size.min(1.0)),
                None => (loss(size * (1.0 + error)), size),
            };
            Precision {
                size: (x.size + (to / from).log2()).max(0.0),
                noise: loss.noise / unit,
                drift: error + loss.drift / unit,
                degree: x.degree.min(HIGHEST_DEGREE),
                is_real: x.is_real || is_real,
                ..x
            }
        };
        self.map(|x| {
            let (own, has_secrets) = (step(x, None), x.public.is_some() || public.is_some());
            if has_secrets { own.showing(step(x.shown(), public)) } else { own }
        })
    }

    /// The estimate of the same values and errors at `ratio` times the scale.
    pub(crate) fn at_scale_times(self, ratio: f64) -> Self {
        self.map(|x| x.map(|x| Precision { size: (x.size + ratio.log2()).max(0.0), ..x }))
    }

    /// Whether it rests on weights or samples that others may not see.
    pub(crate) fn has_secrets(self) -> bool {
        matches!(self.0, State::Approximate(Precision { public: Some(_), .. }))
    }
}

impl Model {
    /// A bound on what a key switch at `level` adds to a CKKS slot.
    pub fn key_switch_noise(&self, level: usize) -> f64 {
        let exact = Estimate(State::Approximate(Precision::factor(0.0, 0.0)));
        self.switched_key(exact, level).errors(1.0).map_or(0.0, |it| it.noise)
    }

    /// A bound on a complex Gaussian in each slot, over its root mean square.
    pub fn gaussian_reach(&self) -> f64 {
        Size::centred(-self.tail().root_n, Factors::FRESH).slot_bound(self.tail()).exp2()
    }

    /// The deviation of a coefficient of a key's error times a uniform polynomial mod 1.
    pub fn key_product_deviation(&self) -> f64 {
        self.tail().root_n.exp2() * (ERROR_VARIANCE / 12.0).sqrt()
    }
}
