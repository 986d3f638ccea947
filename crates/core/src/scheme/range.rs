//! The range of values that a parameter set declares.

use crate::ParamsError;

/// Sizes of values. In BFV and BGV all three are equal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Range {
    /// Encoding refuses larger values.
    pub input: f64,
    /// CKKS's estimate is made for inputs up to this. A set that was chosen for a depth and a
    /// largest value takes larger inputs than its precision is promised for.
    pub precise_input: f64,
    /// Decoding refuses larger values. It is infinite if only the inputs were bounded.
    pub result: f64,
}

impl Range {
    /// `None` if only the inputs were bounded.
    pub fn largest_result(self) -> Option<f64> {
        self.result.is_finite().then_some(self.result)
    }

    /// The largest size that was declared.
    pub fn largest(&self) -> f64 {
        self.largest_result().unwrap_or(self.input)
    }

    /// What the error of a joint decryption is held against: 1, or the range if that is less.
    pub fn unit(&self) -> f64 {
        self.largest().clamp(f64::MIN_POSITIVE, 1.0)
    }
}

/// The bounds as a user gives them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bounds {
    pub largest_value: Option<f64>,
    pub largest_input: Option<f64>,
    pub precise_input: Option<f64>,
}

impl Bounds {
    pub(crate) fn of(range: Range) -> Self {
        Self {
            largest_value: Some(range.result).filter(|&largest| largest != f64::INFINITY),
            largest_input: Some(range.input),
            precise_input: Some(range.precise_input),
        }
    }

    /// `None` if there is no bound.
    pub(crate) fn range(self) -> Result<Option<Range>, ParamsError> {
        let Self { largest_value, largest_input, precise_input } = self;
        let mut given = [largest_value, largest_input, precise_input].into_iter().flatten();
        if !given.all(|size| size.is_finite() && size >= 0.0) {
            return Err(ParamsError::InvalidBound);
        }
        Ok(largest_input.or(largest_value).map(|input| {
            let precise_input = precise_input.unwrap_or(input);
            let input = input.max(precise_input);
            let result = largest_value.map_or(f64::INFINITY, |largest| largest.max(input));
            Range { input, precise_input, result }
        }))
    }
}

/// The least double that is not below `size`. Doubles above 2^53 have gaps.
pub(crate) fn at_least(size: u64) -> f64 {
    let near = size as f64;
    if (near as u64) < size { near.next_up() } else { near }
}
