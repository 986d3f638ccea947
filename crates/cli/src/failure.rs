//! Errors that end up as one line of text.

use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub trait About<T> {
    /// Puts `subject`, such as a file or a case, in front of the error.
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Display> About<T> for std::result::Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| format!("{subject}: {error}").into())
    }
}

/// Fails at the first place where the two differ.
pub fn expect_equal<T: PartialEq + Display>(found: &[T], expected: &[T]) -> Result<()> {
    if found.len() != expected.len() {
        return Err(format!("there are {} values, not {}", found.len(), expected.len()).into());
    }
    match found.iter().zip(expected).position(|(found, expected)| found != expected) {
        Some(at) => Err(format!("value {at} is {}, not {}", found[at], expected[at]).into()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_difference_is_named() {
        let message = |found: &[u64]| expect_equal(found, &[1, 2, 3]).map_err(|e| e.to_string());
        assert_eq!(message(&[1, 2, 3]), Ok(()));
        assert_eq!(message(&[1, 5, 6]), Err("value 1 is 5, not 2".into()));
        assert_eq!(message(&[1, 2]), Err("there are 2 values, not 3".into()));
    }
}
