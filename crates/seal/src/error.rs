use crate::SchemeKind;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an object could not be read or written.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The fields are well formed and Cyclotome refuses their content, or the device failed.
    #[error(transparent)]
    Core(#[from] cyclotome_core::Error),

    /// Also what another class of object may give; [`Class::of`](crate::Class::of) tells which it
    /// is.
    #[error("not a SEAL object of the kind asked for: a header is missing or damaged")]
    BadHeader,
    /// What node-seal's `save` returns.
    #[error(
        "this is a SEAL object in Base64, as node-seal's save() writes it; decode it, as with \
         `base64 -d`, or save it with saveArray(), which is saveToArray() in node-seal 7"
    )]
    Base64,
    /// What `serialize` returns for a context of TenSEAL.
    #[error(
        "this is a TenSEAL context, which holds several SEAL objects; import tenseal.sealapi and \
         save each: the parameters with \
         context.seal_context().data.key_context_data().parms().save(path), and a key as with \
         context.public_key().data.save(path)"
    )]
    TenSealContext,
    /// What `serialize` returns for a vector or a tensor of TenSEAL.
    #[error(
        "this is a TenSEAL vector or tensor, which holds SEAL ciphertexts; import tenseal.sealapi \
         and save each with x.ciphertext()[i].save(path)"
    )]
    TenSealTensor,
    /// SEAL 3.6 loads the objects of 3.4 and 3.5, and saves them as its own.
    #[error("SEAL {major}.{minor} is not supported; 3.6, 3.7 and 4.x are")]
    UnsupportedVersion {
        /// From the object's header, or as given.
        major: u8,
        /// From the object's header, or as given.
        minor: u8,
    },
    /// From a read or a write of BGV in the format of SEAL 3.6 or 3.7.
    #[error("the format is that of SEAL 3, which has no BGV; that takes SEAL 4")]
    BgvInSeal3,
    /// The header is damaged, or from a SEAL with another compressor.
    #[error("compression mode {mode} is unknown; SEAL has 0 (none), 1 (zlib) and 2 (zstd)")]
    UnknownCompression {
        /// Its `compr_mode` byte.
        mode: u8,
    },
    /// The slice is shorter than the header says.
    #[error("the input is truncated: the object takes {needed} bytes, and there are {given}")]
    Truncated {
        /// In bytes, with the header.
        needed: u64,
        /// The length of the slice.
        given: u64,
    },
    /// The header's length is met, and the fields need more: it is damaged, or of another class.
    #[error("the object is truncated: its body ends before its last field")]
    UnexpectedEnd,
    /// A reader takes one object. Bytes 8 to 15 of a header give the length to cut a stream at.
    #[error("trailing bytes follow the end of the object")]
    TrailingBytes,
    /// Also for a zstd window above 8 MiB.
    #[error("the compressed body is damaged: {reason}")]
    Decompression {
        /// The message of zlib or zstd.
        reason: String,
    },
    /// Reading stopped at the cap. An uncompressed object never meets it.
    #[error(
        "{stored} bytes inflate to more than {limit}, as no real object of these parameters does; \
         refusing a decompression bomb"
    )]
    DecompressionBomb {
        /// The compressed size, in bytes.
        stored: u64,
        /// The cap for that size and these parameters, in bytes.
        limit: u64,
    },

    /// From [`read_params`](crate::read_params). [`read_scheme`](crate::read_scheme) tells the type
    /// to give it.
    #[error("the parameters are for {found}, not {expected}")]
    WrongScheme {
        /// That of the type given.
        expected: SchemeKind,
        /// That in the file.
        found: SchemeKind,
    },
    /// From any read or write under such parameters. Cyclotome's own format takes them.
    #[error(
        "SEAL has no hybrid key switching, and these parameters have {special_primes} special \
         primes and digits of {digit_size}; build them without `hybrid` or `hybrid_layout`"
    )]
    HybridLayout {
        /// SEAL's layout has 1.
        special_primes: usize,
        /// In primes; SEAL's layout has 1.
        digit_size: usize,
    },
    /// Read it under a context made from the parameters that it was saved under.
    #[error("the object belongs to other parameters: its parms_id matches no level of these")]
    WrongParmsId,
    /// Use the reader for the other kind.
    #[error("expected {expected}, but this is {found}")]
    WrongObject {
        /// What this reader takes, in words.
        expected: &'static str,
        /// What the fields show it to be.
        found: &'static str,
    },
    /// A field does not suit the parameters, or the object is in a form that is not supported.
    #[error("the {field} is {found}, and must be {expected}")]
    InvalidField {
        /// Its name, in words.
        field: &'static str,
        /// Its value.
        found: String,
        /// The values that it may have.
        expected: String,
    },

    /// From writing a ciphertext or a plaintext.
    #[error("a SEAL object holds one item, and this batch has {len}; write each `item` in turn")]
    NotOneItem {
        /// Its `batch_len`, which may be 0.
        len: usize,
    },
    /// From writing a ciphertext, which would give away its values. SEAL calls it transparent.
    #[error(
        "the ciphertext is transparent: anyone can read it without the key, as after x - x or a \
         product with zero; re-randomise it with `PublicKey::rerandomize` before saving it"
    )]
    ReadableCiphertext,
    /// From a writer. [`Compression::None`](crate::Compression::None) needs no compressor.
    #[error("the compressor failed: {reason}")]
    Compression {
        /// The message of zlib or zstd.
        reason: String,
    },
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
