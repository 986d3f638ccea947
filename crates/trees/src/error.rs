use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a schema, keys, a query or a reply could not be made or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The margins are too large for the precision of the smallest leaves. Train on a rescaled target.
    #[error(
        "the model's margins may reach {largest:.3e}, and no plain modulus holds that beside its \
         small leaves; train it on a rescaled target"
    )]
    #[non_exhaustive]
    MarginsTooLarge {
        /// The base plus the largest leaf of each tree, in size.
        largest: f64,
    },
    /// The bytes are not those of [`Schema::to_json`](crate::Schema::to_json).
    #[error("not a valid schema: {reason}")]
    #[non_exhaustive]
    InvalidSchema {
        /// The first fault.
        reason: String,
    },
    /// The schema was made for another model.
    #[error("the model does not fit the schema: {reason}")]
    #[non_exhaustive]
    ModelMismatch {
        /// The first difference.
        reason: &'static str,
    },
    /// A later release wrote it.
    #[error("it has format version {version}, which needs a newer release of Cyclotome")]
    #[non_exhaustive]
    UnsupportedVersion {
        /// That of the format, not of the crate.
        version: u64,
    },
    /// The input is something else.
    #[error("expected {expected}, but found {}", Found(*found))]
    #[non_exhaustive]
    WrongMessage {
        /// What the call reads.
        expected: Message,
        /// `None` if it is no message of this crate.
        found: Option<Message>,
    },
    /// The two parties hold different schemas.
    #[error("it was made for another schema")]
    SchemaMismatch,
    /// The message belongs to another client.
    #[error("it was made under another secret key")]
    KeyMismatch,
    /// The input ends within a message.
    #[error("the input is truncated")]
    Truncated,
    /// The message was damaged, or its writer did not follow the format.
    #[error("the input is malformed: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The first fault.
        reason: &'static str,
    },
    /// A row has one value for each of the schema's features.
    #[error("the row at index {row} has {given} values, and the schema has {expected} features")]
    #[non_exhaustive]
    RowWidth {
        /// From 0.
        row: u64,
        /// The number of features.
        expected: usize,
        /// The number of values.
        given: usize,
    },
    /// The iterator of rows misstated its length.
    #[error("{announced} rows were announced, and another number came")]
    #[non_exhaustive]
    RowCount {
        /// Its `len()`.
        announced: u64,
    },
    /// From the reader or the writer.
    #[error(transparent)]
    Io(io::Error),
    /// From the scheme, the device, or a stored key or ciphertext.
    #[error(transparent)]
    Cyclotome(#[from] cyclotome_core::Error),
}

/// What one party sends to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Message {
    /// From [`Client::write_keys`](crate::Client::write_keys).
    Keys,
    /// From [`Client::encrypt`](crate::Client::encrypt).
    Query,
    /// From [`Server::evaluate`](crate::Server::evaluate).
    Reply,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Keys => "a client's keys",
            Self::Query => "a query",
            Self::Reply => "a reply",
        })
    }
}

struct Found(Option<Message>);

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(message) => message.fmt(f),
            None => f.write_str("another format"),
        }
    }
}

pub(crate) fn malformed(reason: &'static str) -> Error {
    Error::Malformed { reason }
}
