//! A message is an envelope, and then objects in Cyclotome's format.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};

use cyclotome_core::wire::Limits;
use cyclotome_core::{Ciphertext, Ckks, Context, Fingerprint};

use crate::error::{Error, Result, malformed};
use crate::schema::Schema;

const MAGIC: [u8; 8] = *b"\x89CYNET\r\n";
const VERSION: u16 = 1;
const LEN: usize = 76;
/// Under a smaller scale, the flood would be below the least that the library takes at n = 65536.
pub(crate) const REPLY_SCALE: f64 = (1u64 << 41) as f64;
/// More than a stored object takes beside its words.
pub(crate) const OVERHEAD: u64 = 4096;

/// What one party sends to the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Message {
    /// A client's public and evaluation keys.
    Keys = 1,
    /// Encrypted inputs.
    Query = 2,
    /// Encrypted outputs.
    Reply = 3,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Keys => "keys",
            Self::Query => "a query",
            Self::Reply => "a reply",
        })
    }
}

/// A random name for one query, which its reply repeats. It is no secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct QueryId(pub(crate) [u8; 16]);

impl QueryId {
    /// From the system's generator.
    pub fn fresh() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|error| Error::Io(io::Error::other(error.to_string())))?;
        Ok(Self(bytes))
    }

    /// The form to store.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    /// What [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// Reads the id from the start of a query.
    pub fn of_query(schema: &Schema, mut query: impl Read) -> Result<Self> {
        Ok(Envelope::read(Message::Query, schema, &mut query)?.query)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub message: Message,
    pub inputs: u64,
    /// So many inputs form a group, which shares its ciphertexts. The last group may have fewer.
    pub group_len: u32,
    /// The fingerprint of the client's secret key.
    pub key: [u8; 16],
    /// Zeros in keys.
    pub query: QueryId,
}

impl Envelope {
    pub fn write(self, schema: &Schema, writer: &mut impl Write) -> Result<()> {
        let kind = [VERSION, self.message as u16].map(u16::to_le_bytes).concat();
        let counts = [&self.inputs.to_le_bytes()[..], &self.group_len.to_le_bytes()].concat();
        let mut bytes =
            [&MAGIC[..], &kind, &counts, &schema.fingerprint, &self.key, &self.query.0].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        writer.write_all(&bytes).map_err(Error::Io)
    }

    pub fn read(expected: Message, schema: &Schema, reader: &mut impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.take(LEN as u64).read_to_end(&mut bytes).map_err(Error::Io)?;
        if bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(Error::WrongMessage { expected, found: None });
        }
        let fields = &mut bytes.get(MAGIC.len()..).unwrap_or_default();
        let [version, code] = [take(fields)?, take(fields)?].map(u16::from_le_bytes);
        let (inputs, group_len) =
            (u64::from_le_bytes(take(fields)?), u32::from_le_bytes(take(fields)?));
        let (fingerprint, key, query) = (take(fields)?, take(fields)?, QueryId(take(fields)?));
        let found = [Message::Keys, Message::Query, Message::Reply]
            .into_iter()
            .find(|&it| it as u16 == code);
        if take(fields)? != crc32fast::hash(&bytes[..LEN - 4]).to_le_bytes() {
            Err(malformed("message", "the checksum of its envelope does not match"))
        } else if version != VERSION {
            Err(Error::UnsupportedVersion { what: "message", version: version.into() })
        } else if found != Some(expected) {
            Err(Error::WrongMessage { expected, found })
        } else if fingerprint != schema.fingerprint {
            Err(Error::SchemaMismatch)
        } else if !(1..=schema.fields.lanes).contains(&(group_len as usize)) {
            Err(malformed("message", "its groups do not fit a ciphertext"))
        } else {
            Ok(Self { message: expected, inputs, group_len, key, query })
        }
    }

    pub fn check_key(self, key: Option<Fingerprint>) -> Result<()> {
        key.is_some_and(|key| *key.as_bytes() == self.key).then_some(()).ok_or(Error::KeyMismatch)
    }

    /// The inputs in each group.
    pub fn groups(self) -> impl Iterator<Item = usize> {
        let len = u64::from(self.group_len);
        (0..self.inputs.div_ceil(len))
            .map(move |group| (self.inputs - group * len).min(len) as usize)
    }

    /// The next ciphertext, which must be one pair at this level and under this envelope's key.
    pub fn receive(
        self,
        context: &Context<Ckks>,
        level: usize,
        reader: impl Read,
    ) -> Result<Ciphertext<Ckks>> {
        let bytes = 16 * (context.params().degree() * (level + 1)) as u64;
        let x = Ciphertext::read_from_with(
            context,
            reader,
            Limits::new().max_bytes(bytes + OVERHEAD).max_memory(bytes),
        )?;
        self.check_key(x.key_fingerprint())?;
        let is_expected = (x.batch_len(), x.size(), x.level()) == (1, 2, level);
        is_expected
            .then_some(x)
            .ok_or_else(|| malformed("message", "a ciphertext has another shape than the schema's"))
    }
}

fn take<const N: usize>(reader: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => malformed("message", "it ends within its envelope"),
        _ => Error::Io(error),
    })
}
