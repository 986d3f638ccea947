//! The Chebyshev series that stands for a curve, from [-1, 1] to about [-1, 1].

use std::f64::consts::PI;

use crate::model::Curve;

/// The sentinel takes as many levels anyway.
const LEAST_DEPTH: u32 = crate::sentinel::DEPTH as u32;
const MOST_DEPTH: u32 = 10;
/// The points at which a curve is read.
const POINTS: usize = 1 << 14;
/// A coefficient below this is one that rounding left.
const NOTHING: f64 = 1e-12;

/// A curve on [-`bound`, `bound`].
pub struct Expansion {
    /// The largest size of its values.
    pub size: f64,
    /// `None` unless it is a polynomial that is taken as it is.
    pub degree: Option<usize>,
    /// Those of the curve over `size`. A cut series has errors that cancel in a sum, which an interpolant's do not.
    coefficients: Vec<f64>,
}

impl Expansion {
    pub fn new(curve: &Curve, bound: f64) -> Self {
        let cosines = Vec::from_iter(
            (0..4 * POINTS).map(|step| (PI * step as f64 / (2 * POINTS) as f64).cos()),
        );
        let values =
            Vec::from_iter((0..POINTS).map(|point| curve.at(bound * cosines[2 * point + 1])));
        let size = values.iter().fold(f64::MIN_POSITIVE, |size, it| size.max(it.abs()));
        let coefficient = |k: usize| {
            let terms = values
                .iter()
                .enumerate()
                .map(|(point, it)| it * cosines[k * (2 * point + 1) % (4 * POINTS)]);
            let value =
                terms.sum::<f64>() / (size * POINTS as f64) * if k == 0 { 1.0 } else { 2.0 };
            if value.abs() < NOTHING { 0.0 } else { value }
        };
        let degree = curve.degree().filter(|&it| it < 2 << LEAST_DEPTH);
        Self { size, degree, coefficients: (0..2 << MOST_DEPTH).map(coefficient).collect() }
    }

    /// The series of the least depth whose error is within `tolerance`, or else the deepest.
    pub fn series(&self, tolerance: f64) -> Vec<f64> {
        let all = &self.coefficients;
        let is_close =
            |&depth: &u32| all[1 << depth..].iter().map(|it| it.abs()).sum::<f64>() <= tolerance;
        let len = 1 << (LEAST_DEPTH..MOST_DEPTH).find(is_close).unwrap_or(MOST_DEPTH);
        // An even series, but for its linear term, stays one. It takes half the products.
        let has_odd_terms = all[..len].iter().skip(3).step_by(2).any(|&it| it != 0.0);
        let degree = self.degree.map_or(len - 1 - usize::from(!has_odd_terms), |it| it.max(1));
        let mut series = all[..=degree].to_vec();
        // Terms may cancel, and the depth must still be that of the degree.
        series[degree] = Some(series[degree]).filter(|&it| it != 0.0).unwrap_or(NOTHING);
        series
    }
}

pub fn depth(series: &[f64]) -> usize {
    series.len().next_power_of_two().ilog2() as usize
}

pub fn value(series: &[f64], x: f64) -> f64 {
    let (last, before) = series
        .iter()
        .skip(1)
        .rfold((0.0, 0.0), |(last, before), it| (it + 2.0 * x * last - before, last));
    series.first().map_or(0.0, |constant| constant + x * last - before)
}
