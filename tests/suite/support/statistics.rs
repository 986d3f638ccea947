//! Bounds on samples of the system's randomness. Each is 7.5 standard deviations out, so a sound
//! library fails a run with a chance below 10^-8.

const SIGMAS: f64 = 7.5;

/// Holds the mean of `terms` against that of independent draws with these moments.
#[track_caller]
pub fn assert_mean(what: &str, terms: impl Iterator<Item = f64>, mean: f64, variance: f64) {
    let (count, sum) = terms.fold((0.0, 0.0), |(count, sum), term| (count + 1.0, sum + term));
    let (found, tolerance) = (sum / count, SIGMAS * (variance / count).sqrt());
    assert!((found - mean).abs() < tolerance, "{what} is {found}, not {mean} +- {tolerance}");
}

#[track_caller]
pub fn assert_share(what: &str, outcomes: impl Iterator<Item = bool>, chance: f64) {
    assert_mean(what, outcomes.map(f64::from), chance, chance * (1.0 - chance));
}
