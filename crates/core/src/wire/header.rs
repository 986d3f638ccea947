use std::io::Read;

use super::frame::{CHECKSUM_LEN, body_of, fill};
use super::reader::Reader;
use super::{FormatError, Limits, ObjectKind, SchemeKind};
use crate::error::format::{invalid, malformed};
use crate::{Fingerprint, Params, Result, Scheme};

/// No text starts so, and a transfer that changes line ends breaks it.
const MAGIC: [u8; 8] = *b"\x89CYCLO\r\n";
const VERSIONS: std::ops::RangeInclusive<u16> = 1..=2;
const SEEDED: u8 = 1;
const RELINEARIZATION: u8 = 2;

/// The start of every stored object, which can be read without a context: to tell the format, to
/// choose the scheme, or to find the tenant. Loading checks it against the rest of the object.
///
/// ```
/// # use cyclotome_core::wire::{Header, ObjectKind, SchemeKind};
/// # use cyclotome_core::{Ckks, Params};
/// let params = Params::<Ckks>::builder().degree(8192).build()?;
/// let header = Header::from_bytes(&params.to_bytes()?)?;
/// assert_eq!((header.kind(), header.scheme()), (ObjectKind::Params, SchemeKind::Ckks));
/// assert_eq!(header.params_fingerprint(), params.fingerprint());
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    pub(super) version: u16,
    pub(super) kind: ObjectKind,
    pub(super) scheme: SchemeKind,
    pub(super) items: usize,
    pub(super) stored_len: u64,
    pub(super) params: Fingerprint,
    pub(super) key: Option<Fingerprint>,
    pub(super) degree: usize,
    /// 0 where there is no level.
    pub(super) primes: usize,
    /// 0 except in a ciphertext.
    pub(super) polys: usize,
    pub(super) is_seeded: bool,
    pub(super) has_relinearization: bool,
}

impl Header {
    /// The bytes that a header takes.
    pub const LEN: usize = 64;

    /// Reads the header at the start of `bytes`, and ignores the rest. Any other format gets
    /// [`FormatError::NotCyclotome`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(FormatError::NotCyclotome.into());
        }
        let (needed, given) = (Self::LEN as u64, bytes.len() as u64);
        let bytes = bytes.get(..Self::LEN).ok_or(FormatError::Truncated { needed, given })?;
        let (fields, checksum) = bytes.split_at(Self::LEN - CHECKSUM_LEN);
        if checksum != crc32fast::hash(fields).to_le_bytes() {
            return Err(FormatError::Checksum.into());
        }
        Self::parse(&mut Reader::new(&fields[MAGIC.len()..], Limits::new()))
    }

    /// Takes [`LEN`](Self::LEN) bytes from `reader`, and reads them as a header.
    pub fn read_from(mut reader: impl Read) -> Result<Self> {
        let mut bytes = [0; Self::LEN];
        let given = fill(&mut reader, &mut bytes)?;
        Self::from_bytes(&bytes[..given])
    }

    /// The header of `object`, after checking that it is whole and undamaged and that nothing
    /// follows it. Only loading checks its content.
    pub fn verify(object: &[u8]) -> Result<Self> {
        let header = Self::from_bytes(object)?;
        body_of(&header, object).map(|_| header)
    }

    /// The version of the format: the earliest that can hold the object.
    pub fn version(&self) -> u16 {
        self.version
    }

    /// The type of the object.
    pub fn kind(&self) -> ObjectKind {
        self.kind
    }

    /// Its scheme.
    pub fn scheme(&self) -> SchemeKind {
        self.scheme
    }

    /// The bytes of the whole object, this header included.
    pub fn stored_len(&self) -> u64 {
        self.stored_len
    }

    /// The fingerprint of its parameters. Needs have zeros.
    pub fn params_fingerprint(&self) -> Fingerprint {
        self.params
    }

    /// The fingerprint of its secret key, if it has one and that is known.
    pub fn key_fingerprint(&self) -> Option<Fingerprint> {
        self.key
    }

    /// The degree n of its parameters. Needs belong to none, and have 1.
    pub fn degree(&self) -> usize {
        self.degree
    }

    /// The items of a batch, the keys in a set of evaluation keys, or the calls of a program.
    /// Otherwise 1.
    pub fn count(&self) -> usize {
        self.items
    }

    /// The level of a ciphertext or of a CKKS plaintext.
    pub fn level(&self) -> Option<usize> {
        self.primes.checked_sub(1)
    }

    /// The polynomials in each item of a ciphertext.
    pub fn size(&self) -> Option<usize> {
        (self.polys > 0).then_some(self.polys)
    }

    /// Whether seeds stand in for half of a ciphertext or key, or of every evaluation key.
    pub fn is_seeded(&self) -> bool {
        self.is_seeded
    }

    /// Whether it is a set of evaluation keys with a relinearization key.
    pub fn has_relinearization(&self) -> bool {
        self.has_relinearization
    }

    /// A header for one item with no key and no level. The writer fills in the length and version.
    pub(super) fn new<S: Scheme>(kind: ObjectKind, params: &Params<S>) -> Self {
        Self {
            params: params.fingerprint(),
            degree: params.degree(),
            ..Self::without_params::<S>(kind)
        }
    }

    pub(super) fn without_params<S: Scheme>(kind: ObjectKind) -> Self {
        Self {
            version: 1,
            kind,
            scheme: SchemeKind::of::<S>(),
            items: 1,
            stored_len: 0,
            params: Fingerprint::from_bytes([0; 16]),
            key: None,
            degree: 1,
            primes: 0,
            polys: 0,
            is_seeded: false,
            has_relinearization: false,
        }
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let flags = u8::from(self.is_seeded) * SEEDED
            + u8::from(self.has_relinearization) * RELINEARIZATION;
        let mut bytes = [
            &MAGIC[..],
            &self.version.to_le_bytes(),
            &[self.kind as u8, self.scheme as u8],
            &(self.items as u32).to_le_bytes(),
            &self.stored_len.to_le_bytes(),
            self.params.as_bytes(),
            &self.key.map_or([0; 16], |key| *key.as_bytes()),
            &[self.degree.ilog2() as u8, self.primes as u8, self.polys as u8, flags],
        ]
        .concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub(super) fn check_type<S: Scheme>(&self, expected: ObjectKind) -> Result<()> {
        if self.kind != expected {
            return Err(FormatError::WrongKind { expected, found: self.kind }.into());
        }
        let (expected, found) = (SchemeKind::of::<S>(), self.scheme);
        (expected == found).then_some(()).ok_or(FormatError::WrongScheme { expected, found }.into())
    }

    pub(super) fn check_params<S: Scheme>(&self, params: &Params<S>) -> Result<()> {
        let (expected, found) = (params.fingerprint(), self.params);
        (expected == found).then_some(()).ok_or(FormatError::WrongParams { expected, found }.into())
    }

    /// `actual` is the header of what the body held.
    pub(super) fn check_describes(&self, actual: Self) -> Result<()> {
        let agrees = *self == Self { stored_len: self.stored_len, ..actual };
        agrees.then_some(()).ok_or(malformed("its header does not describe its body"))
    }

    fn parse(fields: &mut Reader<'_>) -> Result<Self> {
        let version = u16::from_le_bytes(fields.array()?);
        if !VERSIONS.contains(&version) {
            return Err(FormatError::UnsupportedVersion { version }.into());
        }
        let [kind, scheme] = fields.array()?;
        let (items, stored_len) = (fields.count()?, fields.word()?);
        let (params, key) = (fields.array()?, fields.array()?);
        let [log_degree, primes, polys, flags] = fields.array()?;
        let least = Self::LEN + CHECKSUM_LEN;
        if stored_len < least as u64 {
            return Err(invalid("declared size", stored_len, format!("at least {least}")));
        } else if !(5..=17).contains(&log_degree) && kind != ObjectKind::Needs as u8
            || log_degree > 17
        {
            return Err(invalid("logarithm of the degree", log_degree, "5 to 17"));
        } else if flags > SEEDED | RELINEARIZATION {
            return Err(invalid("byte of flags", flags, "0 to 3"));
        }
        Ok(Self {
            version,
            kind: ObjectKind::from_code(kind).ok_or_else(|| invalid("kind", kind, "1 to 13"))?,
            scheme: SchemeKind::from_code(scheme)
                .ok_or_else(|| invalid("scheme", scheme, "1 to 3"))?,
            items,
            stored_len,
            params: Fingerprint::from_bytes(params),
            key: (key != [0; 16]).then(|| Fingerprint::from_bytes(key)),
            degree: 1 << log_degree,
            primes: primes.into(),
            polys: polys.into(),
            is_seeded: flags & SEEDED != 0,
            has_relinearization: flags & RELINEARIZATION != 0,
        })
    }
}
