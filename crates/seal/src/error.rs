use crate::SchemeKind;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an object could not be read or written.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    /// The fields are well formed and Cyclotome refuses their content, or the device failed.
    #[error(transparent)]
    Core(#[from] cyclotome_core::Error),

    #[error("not a SEAL object of the kind asked for: a header is missing or damaged")]
    BadHeader,
    #[error("the object is from SEAL {major}.{minor}; only 4.x is supported")]
    UnsupportedVersion { major: u8, minor: u8 },
    #[error("compression mode {mode} is unknown; SEAL has 0 (none), 1 (zlib) and 2 (zstd)")]
    UnknownCompression { mode: u8 },
    #[error("the input is truncated: the object takes {needed} bytes, and there are {given}")]
    Truncated { needed: u64, given: u64 },
    #[error("the object is truncated: its body ends before its last field")]
    UnexpectedEnd,
    #[error("trailing bytes follow the end of the object")]
    TrailingBytes,
    #[error("the compressed body is damaged: {reason}")]
    Decompression { reason: String },
    #[error(
        "{stored} bytes inflate to more than {limit}, as no real object of these parameters does; \
         refusing a decompression bomb"
    )]
    DecompressionBomb { stored: u64, limit: u64 },

    #[error("the parameters are for {found}, not {expected}")]
    WrongScheme { expected: SchemeKind, found: SchemeKind },
    #[error(
        "SEAL has no hybrid key switching, and these parameters have {special_primes} special \
         primes and digits of {digit_size}; build them without `hybrid` or `hybrid_layout`"
    )]
    HybridLayout { special_primes: usize, digit_size: usize },
    #[error("the object belongs to other parameters: its parms_id matches no level of these")]
    WrongParmsId,
    #[error("expected {expected}, but this is {found}")]
    WrongObject { expected: &'static str, found: &'static str },
    #[error("the {field} is {found}, and must be {expected}")]
    InvalidField { field: &'static str, found: String, expected: String },

    #[error("a SEAL object holds one item, and this batch has {len}; write each `item` in turn")]
    NotOneItem { len: usize },
    #[error(
        "the ciphertext is transparent: anyone can read it without the key, as after x - x or a \
         product with zero; re-randomise it with `PublicKey::rerandomize` before saving it"
    )]
    ReadableCiphertext,
    #[error("the compressor failed: {reason}")]
    Compression { reason: String },
}

impl Error {
    pub(crate) fn field(
        field: &'static str,
        found: impl ToString,
        expected: impl ToString,
    ) -> Self {
        Self::InvalidField { field, found: found.to_string(), expected: expected.to_string() }
    }
}
