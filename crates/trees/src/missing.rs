//! Signs that training took some number for a missing value, which XGBoost's files do not record.
//!
//! With a sparse matrix that number is 0, and with `missing=-999` it is -999.

use crate::cuts::Cuts;
use crate::model::Cut;

/// Too far from ordinary data to be anything else, where they lie far outside the thresholds.
const SURE_SENTINELS: [f32; 7] =
    [-99.0, -999.0, -999.9, -9999.0, -99_999.0, -999_999.0, -9_999_999.0];
/// Sentinels that are ordinary numbers too.
const OTHER_SENTINELS: [f32; 16] = [
    -1.0, -7.0, -8.0, -9.0, -88.0, -98.0, -777.0, -888.0, -998.0, -32_768.0, 99.0, 999.0, 9999.0,
    65_535.0, 99_999.0, 999_999.0,
];
/// A sentinel is far outside a feature's thresholds at so many times their size.
const FAR: f32 = 4.0;
/// Any number is far outside at so many times the size of every threshold of the model.
const FAR_FROM_ALL: f32 = 100.0;

/// The feature of a split that parts missing values from all others, unless a threshold of 0 shows
/// that zeros were numbers in training.
pub(crate) fn split_on_missing(cuts: &Cuts) -> Option<usize> {
    // Such a threshold is infinite, or a step outside the values. Only counts show that step.
    let steps = (1..=64u8)
        .flat_map(|count| [1e-5, 1e-6].map(|gap| (f32::from(count), f32::from(count) + gap)));
    let above: Vec<f32> =
        steps.clone().map(|(count, step)| count + step).chain([f32::INFINITY]).collect();
    let below: Vec<f32> =
        steps.map(|(count, step)| count - step).chain([f32::NEG_INFINITY]).collect();
    let is_outside = |cut: &&Cut| {
        let outside = if cut.missing_left { &below } else { &above };
        cut.threshold().is_some_and(|it| outside.contains(&it) && it % 1.0 != 0.0)
    };
    cuts.iter().find(is_outside).filter(|_| !had_zeros(cuts)).map(|cut| cut.feature)
}

fn had_zeros(cuts: &Cuts) -> bool {
    cuts.iter().any(|cut| cut.threshold() == Some(0.0))
}

/// The values of one feature that may stand for a missing one, and that some cut sends the other way.
pub(crate) struct Suspects {
    pub feature: usize,
    sure: Vec<f32>,
    possible: Vec<f32>,
    /// So is any value below the first or above the second.
    far: [f32; 2],
}

impl Suspects {
    /// For each feature with a cut.
    pub fn of(cuts: &Cuts) -> Vec<Self> {
        let size = |cuts: &[Cut]| thresholds(cuts).fold(0.0, |size, it| it.abs().max(size));
        // Without missing values in training, every numeric split sends them to the same side.
        let goes =
            |left| cuts.iter().any(|cut| cut.threshold().is_some() && cut.missing_left == left);
        let had_missing = goes(true) && goes(false) || split_on_missing(cuts).is_some();
        let (zero, far_from_all) =
            ((!had_zeros(cuts)).then_some(0.0), FAR_FROM_ALL * size(cuts).max(1.0));
        let of_feature = |cuts: &[Cut]| {
            let matters = |&value: &f32| {
                cuts.iter().any(|cut| {
                    cut.threshold().is_some() && cut.goes_left(value) != cut.missing_left
                })
            };
            let is_far = |&value: &f32| {
                value.abs() >= FAR * size(cuts)
                    || value < 0.0 && thresholds(cuts).all(|it| it > -1e-4)
            };
            let possible = OTHER_SENTINELS.into_iter().filter(is_far).chain(zero);
            let end =
                |end: f32| if had_missing && matters(&end) { end } else { end * f32::INFINITY };
            Self {
                feature: cuts[0].feature,
                sure: SURE_SENTINELS.into_iter().filter(is_far).filter(matters).collect(),
                possible: possible.filter(|value| had_missing && matters(value)).collect(),
                far: [end(-far_from_all), end(far_from_all)],
            }
        };
        cuts.by_feature().map(of_feature).collect()
    }

    pub fn is_sure(&self, value: f32) -> bool {
        has(&self.sure, value)
    }

    /// A doubt only in rows that mark no missing value as NaN.
    pub fn is_possible(&self, value: f32) -> bool {
        has(&self.possible, value) | (value < self.far[0]) | (value > self.far[1])
    }
}

fn thresholds(cuts: &[Cut]) -> impl Iterator<Item = f32> {
    cuts.iter().filter_map(Cut::threshold).filter(|threshold| threshold.is_finite())
}

fn has(values: &[f32], value: f32) -> bool {
    values.iter().fold(false, |has, &other| has | (other == value))
}
