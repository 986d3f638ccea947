//! The 16-byte header that starts every object.

use crate::{Error, Result};

pub(crate) const HEADER_LEN: usize = 16;
/// The magic number 0xA15E and the header's own length.
const SIGNATURE: [u8; 3] = [0x5E, 0xA1, HEADER_LEN as u8];
const MAJOR: u8 = 4;

/// How the body of an object is stored. SEAL can be built without either compressor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// As it is. Every build of SEAL loads this.
    None = 0,
    /// A zlib stream.
    Zlib = 1,
    /// A Zstandard frame, SEAL's default.
    Zstd = 2,
}

/// The SEAL version and the compression of an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    minor: u8,
    compression: Compression,
}

impl Format {
    /// The format of SEAL 4.`minor`. SEAL before 4.4 loads only its own minor version.
    pub const fn new(minor: u8, compression: Compression) -> Self {
        Self { minor, compression }
    }

    /// The format of the object that starts at `bytes`. Only its header is read.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Header::parse(bytes).map(|header| header.format)
    }

    /// The x of SEAL 4.x.
    pub const fn minor(self) -> u8 {
        self.minor
    }

    /// How the body is stored.
    pub const fn compression(self) -> Compression {
        self.compression
    }
}

pub(crate) struct Header {
    pub format: Format,
    /// The stored size of the object, this header included.
    pub size: u64,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.iter().zip(SIGNATURE).any(|(&byte, expected)| byte != expected) {
            return Err(Error::BadHeader);
        }
        let Some(&[_, _, _, major, minor, mode, low, high, size @ ..]) =
            bytes.first_chunk::<HEADER_LEN>()
        else {
            return Err(Error::Truncated { needed: HEADER_LEN as u64, given: bytes.len() as u64 });
        };
        if major != MAJOR {
            return Err(Error::UnsupportedVersion { major, minor });
        }
        let compression = match mode {
            0 => Compression::None,
            1 => Compression::Zlib,
            2 => Compression::Zstd,
            _ => return Err(Error::UnknownCompression { mode }),
        };
        let size = u64::from_le_bytes(size);
        if [low, high] != [0, 0] || size < HEADER_LEN as u64 {
            return Err(Error::BadHeader);
        }
        Ok(Self { format: Format { minor, compression }, size })
    }

    pub fn to_bytes(&self) -> [u8; HEADER_LEN] {
        let mut bytes = [0; HEADER_LEN];
        bytes[..3].copy_from_slice(&SIGNATURE);
        bytes[3..6].copy_from_slice(&[MAJOR, self.format.minor, self.format.compression as u8]);
        bytes[8..].copy_from_slice(&self.size.to_le_bytes());
        bytes
    }
}
