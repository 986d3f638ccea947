//! Errors that end up as one line of text.

use std::fmt::{self, Display};

use cyclotome::{Ciphertext, Scheme};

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

/// A mistake that shows in the command line alone. Its exit status is 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (see --help)", self.0)
    }
}

impl std::error::Error for Usage {}

pub fn usage<T>(mistake: impl Display) -> Result<T> {
    Err(Usage(mistake.to_string()).into())
}

/// A message of the library, with the command's options where it names methods.
pub fn with_options(error: impl Display) -> String {
    const SAME_NAME: [&str; 12] = [
        "allow_insecure",
        "depth",
        "headroom",
        "ignore_noise",
        "largest_input",
        "largest_value",
        "plain_bits",
        "plain_modulus",
        "precision",
        "primes",
        "security",
        "slots",
    ];
    let text = error.to_string().replace("`prime_bits` or ", "");
    let text = text.replace("with `relinearization()`", "with `keygen --relin-keys`");
    let text = text.replace("; re-randomise it with `PublicKey::rerandomize` before saving it", "");
    SAME_NAME.iter().fold(text, |text, name| {
        text.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")))
    })
}

/// Fails at the first place where the two differ.
pub fn expect_equal<T: PartialEq + Display>(found: &[T], expected: &[T]) -> Result<()> {
    expect_all(found, expected, T::eq)
}

/// Fails at the first place where the two do not `agree`.
pub fn expect_all<T: Display>(
    found: &[T],
    expected: &[T],
    agree: impl Fn(&T, &T) -> bool,
) -> Result<()> {
    if found.len() != expected.len() {
        return Err(format!("there are {} values, not {}", found.len(), expected.len()).into());
    }
    match found.iter().zip(expected).position(|(found, expected)| !agree(found, expected)) {
        Some(at) => Err(format!("value {at} is {}, not {}", found[at], expected[at]).into()),
        None => Ok(()),
    }
}

/// Fails unless the two have the same words, and the same scale or correction factor.
pub fn expect_identical<S: Scheme>(found: &Ciphertext<S>, expected: &Ciphertext<S>) -> Result<()> {
    expect_equal(&found.to_words()?, &expected.to_words()?)?;
    let (found, expected) = (found.factor(), expected.factor());
    if found != expected {
        return Err(format!("the factor is {found:?}, not {expected:?}").into());
    }
    Ok(())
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
