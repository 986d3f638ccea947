//! Errors that end up as one line of text.

use std::fmt::{self, Display};

pub use cyclotome_workloads::failure::{About, Result};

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
    const SAME_NAME: [&str; 16] = [
        "allow_insecure",
        "bootstrapping",
        "decryptions",
        "depth",
        "headroom",
        "ignore_noise",
        "largest_input",
        "largest_value",
        "parties",
        "plain_bits",
        "plain_modulus",
        "precision",
        "primes",
        "security",
        "slots",
        "statistical_security",
    ];
    let text = error.to_string();
    // The command names its own method in place of the library's call.
    let call = text.strip_prefix("in ").and_then(|rest| rest.split_once(", "));
    let cause = call.filter(|(name, _)| !name.contains(' ')).map_or(&*text, |(_, cause)| cause);
    let text = cause.replace("`prime_bits` or ", "");
    let text = text.replace("with `relinearization()`", "with `keygen --relin-keys`");
    let text = text.replace("; re-randomise it with `PublicKey::rerandomize` before saving it", "");
    SAME_NAME.iter().fold(text, |text, name| {
        text.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")))
    })
}
