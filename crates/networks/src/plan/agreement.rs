//! How far simulated outputs are from the clear ones.

use serde::{Deserialize, Serialize};

use crate::span::is_vector;

/// An output that hardly varies is measured against this share of the median deviation of all.
const LEAST_DEVIATION: f64 = 1.0 / 16.0;

/// How the encrypted model agrees with the clear one on the calibration data, by simulation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The inputs that were simulated.
    pub inputs: usize,
    /// Those whose largest output is the same one.
    pub same_class: usize,
    /// The root mean square of the outputs' errors.
    pub typical_error: f64,
    /// The largest error of any output.
    pub largest_error: f64,
    /// Each output's typical error over its own standard deviation, as a root mean square.
    pub typical_share: f64,
    /// The largest of those shares.
    pub worst_share: f64,
    /// The output that has it, in row-major order. The values of a picture count as one.
    pub worst_output: usize,
}

impl Agreement {
    /// One wild input widens every range. It must not also pass the errors off as small, so only those that are
    /// `usual` count towards the deviations.
    pub(super) fn new(shape: &[usize], clear: &[f32], found: &[f32], usual: &[bool]) -> Self {
        let len: usize = shape.iter().product();
        let class = |outputs: &[f32]| (0..len).max_by(|&a, &b| outputs[a].total_cmp(&outputs[b]));
        let same_class =
            clear.chunks(len).zip(found.chunks(len)).filter(|(a, b)| class(a) == class(b)).count();
        let error = |at: usize| (f64::from(clear[at]) - f64::from(found[at])).abs();

        let kinds = if is_vector(shape) { len } else { 1 };
        let places = |kind: usize| (kind..clear.len()).step_by(kinds);
        let deviation = |kind: usize| {
            let values = places(kind).filter(|at| usual[at / len]).map(|at| f64::from(clear[at]));
            let centre = mean(values.clone());
            root_mean_square(values.map(|it| it - centre))
        };
        let deviations = Vec::from_iter((0..kinds).map(deviation));
        let mut varying = Vec::from_iter(deviations.iter().copied().filter(|&it| it > 0.0));
        varying.sort_unstable_by(f64::total_cmp);
        let least = varying
            .get(varying.len().saturating_sub(1) / 2)
            .map_or(f64::MIN_POSITIVE, |it| LEAST_DEVIATION * it);
        let share =
            |kind: usize| root_mean_square(places(kind).map(error)) / deviations[kind].max(least);
        // A NaN is the worst.
        let shares = Vec::from_iter((0..kinds).map(|kind| share(kind).min(f64::MAX)));
        let worst_output = (0..kinds).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
        Self {
            inputs: clear.len() / len,
            same_class,
            typical_error: root_mean_square((0..clear.len()).map(error)),
            largest_error: (0..clear.len()).map(error).fold(0.0, f64::max),
            typical_share: root_mean_square(shares.iter().copied()),
            worst_share: shares[worst_output],
            worst_output,
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    sum / count
}

fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    mean(values.map(|it| it * it)).sqrt()
}
