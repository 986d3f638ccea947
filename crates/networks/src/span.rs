//! The interval of an input or an output, as a schema shows it.

use serde::{Deserialize, Serialize};

/// A slot holds (x - centre) / radius. Both are as coarse as a power of two, since they are public.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub(crate) struct Span {
    pub centre: f64,
    pub radius: f64,
}

/// The values of a vector may differ in kind, as the columns of a table do. Those of a picture do not.
pub(crate) fn is_vector(shape: &[usize]) -> bool {
    shape.iter().filter(|&&side| side > 1).count() < 2
}

impl Span {
    /// One for each value of this shape, from samples that follow one another.
    pub fn of_samples(shape: &[usize], samples: &[f32]) -> Vec<Self> {
        let len: usize = shape.iter().product();
        let mut ends =
            vec![(f64::INFINITY, f64::NEG_INFINITY); if is_vector(shape) { len } else { 1 }];
        let count = ends.len();
        for (at, &x) in samples.iter().enumerate() {
            let (least, most) = &mut ends[at % count];
            (*least, *most) = (least.min(x.into()), most.max(x.into()));
        }
        let spans = Vec::from_iter(ends.into_iter().map(|(least, most)| Self::around(least, most)));
        // A value that was always 0 is most likely a flag.
        let flag = spans
            .iter()
            .map(|it| it.radius)
            .fold(0.0, f64::max)
            .clamp(f32::MIN_POSITIVE.into(), 1.0);
        let sized = |&it: &Self| if it.radius > 0.0 { it } else { Self { radius: flag, ..it } };
        spans.iter().map(sized).cycle().take(len).collect()
    }

    fn around(least: f64, most: f64) -> Self {
        let (rounded, middle) = (|size: f64| size.log2().ceil().exp2(), least.midpoint(most));
        let width = rounded(most - least);
        let centre = if width > 0.0 && middle.abs() > 2.0 * width {
            (middle / width).round() * width
        } else {
            0.0
        };
        Self { centre, radius: rounded((most - centre).max(centre - least)) }
    }

    pub fn is_valid(&self) -> bool {
        self.centre.is_finite() && self.radius.is_normal() && self.radius > 0.0
    }

    pub fn to_slot(self, x: f64) -> f64 {
        (x - self.centre) / self.radius
    }

    pub fn to_value(self, slot: f64) -> f64 {
        self.centre + slot * self.radius
    }
}

impl From<[f64; 2]> for Span {
    fn from([centre, radius]: [f64; 2]) -> Self {
        Self { centre, radius }
    }
}

impl From<Span> for [f64; 2] {
    fn from(span: Span) -> Self {
        [span.centre, span.radius]
    }
}
