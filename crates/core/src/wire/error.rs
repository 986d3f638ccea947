use std::io;

use super::{ObjectKind, SchemeKind};
use crate::{Error, Fingerprint};

/// Why bytes were refused, or could not be read or written.
///
/// Well-formed fields with wrong content get the error that they get anywhere else, such as
/// [`Error::UnreducedWord`] or [`Error::Params`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum FormatError {
    #[error("the input is not in Cyclotome's format")]
    NotCyclotome,
    #[error("the object has format version {version}, which needs a newer release of Cyclotome")]
    UnsupportedVersion { version: u16 },
    /// `given` is 0 at the end of a stream of whole objects.
    #[error("the input is truncated: the object takes {needed} bytes, and there are {given}")]
    Truncated { needed: u64, given: u64 },
    #[error("trailing bytes follow the end of the object")]
    TrailingBytes,
    #[error("the object is damaged: its checksum does not match")]
    Checksum,

    #[error("expected {expected}, but found {found}")]
    WrongKind { expected: ObjectKind, found: ObjectKind },
    #[error("the object is for {found}, not {expected}")]
    WrongScheme { expected: SchemeKind, found: SchemeKind },
    #[error("the object belongs to the parameters {found}, not to {expected}")]
    WrongParams { expected: Fingerprint, found: Fingerprint },
    #[error("the object needs {needed}, and the limit `{limit}` allows {allowed}")]
    OverLimit { limit: &'static str, needed: u64, allowed: u64 },
    #[error("the {field} is {found}, and must be {expected}")]
    InvalidField { field: &'static str, found: String, expected: String },
    #[error("the object is malformed: {reason}")]
    Malformed { reason: &'static str },

    #[error(
        "anyone can read item {item} of the ciphertext without the key, as after x - x or a \
         product with zero; re-randomise it with `PublicKey::rerandomize` before saving it"
    )]
    ReadableCiphertext { item: usize },
    #[error("{reason}")]
    Io { kind: io::ErrorKind, reason: String },
}

pub(super) fn invalid(field: &'static str, found: impl ToString, expected: impl ToString) -> Error {
    let (found, expected) = (found.to_string(), expected.to_string());
    FormatError::InvalidField { field, found, expected }.into()
}

pub(super) fn malformed(reason: &'static str) -> Error {
    FormatError::Malformed { reason }.into()
}

pub(super) fn io_failure(error: io::Error) -> Error {
    FormatError::Io { kind: error.kind(), reason: error.to_string() }.into()
}
