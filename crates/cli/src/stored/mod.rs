//! Files in Cyclotome's format or in SEAL's, told apart by their first bytes.

mod bootstrap_keys;
mod load;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use cyclotome::wire::{FormatError, Header, ObjectKind};
use cyclotome_seal::{self as seal, Class};
use zeroize::{Zeroize, Zeroizing};

use crate::failure::{About, Result};

/// The default of `wire::Limits`, for both formats.
const MAX_BYTES: u64 = 16 << 30;
/// The largest secret key, in SEAL's format, fits. So its buffer never moves and leaves no copy.
const FIRST_BUFFER: u64 = 65 << 20;
/// What [`Class::of`] needs.
const SEAL_START: u64 = 256 << 10;

/// A file with one whole object, whose content is checked when it is loaded.
pub struct Stored<'a> {
    pub path: &'a Path,
    pub format: Format,
    bytes: Vec<u8>,
    /// Bootstrapping keys take gigabytes. `bytes` has only their header, and this is open after it.
    rest: Option<File>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Cyclotome(Header),
    Seal(seal::Format, Class),
}

impl<'a> Stored<'a> {
    /// Reads no further than the header says, and one byte.
    pub fn read(path: &'a Path) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        let mut bytes = Zeroizing::new(Vec::new());
        let file = File::open(path).about(cannot_read())?;
        (&file).take(Header::LEN as u64).read_to_end(&mut bytes).about(cannot_read())?;
        if declared_len(&bytes).is_err() {
            // TenSEAL lists a size for each ciphertext before the first of them.
            read_rest(&file, SEAL_START, &mut bytes).about(cannot_read())?;
        }
        let declared = declared_len(&bytes).about(path.display())?;
        if Header::from_bytes(&bytes).is_ok_and(|it| it.kind() == ObjectKind::Party) {
            return Err(format!(
                "{}: it is a party's secret file, which only --party takes",
                path.display()
            )
            .into());
        } else if let Ok(header) = Header::from_bytes(&bytes)
            && header.kind() == ObjectKind::BootstrapKeys
        {
            let metadata = file.metadata().about(cannot_read())?;
            if metadata.is_file() {
                check_len(metadata.len(), declared).about(path.display())?;
            }
            let (format, bytes) = (Format::Cyclotome(header), bytes.to_vec());
            return Ok(Self { path, format, bytes, rest: Some(file) });
        }
        read_rest(&file, declared + 1, &mut bytes).about(cannot_read())?;
        let format = whole_object(&bytes, declared).about(path.display())?;
        Ok(Self { path, format, bytes: std::mem::take(&mut bytes), rest: None })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn stored_len(&self) -> u64 {
        match self.format {
            Format::Cyclotome(header) => header.stored_len(),
            Format::Seal(..) => self.bytes.len() as u64,
        }
    }

    /// A public key of SEAL's counts as a ciphertext.
    pub fn kind(&self) -> ObjectKind {
        match self.format {
            Format::Cyclotome(header) => header.kind(),
            Format::Seal(_, Class::Params) => ObjectKind::Params,
            Format::Seal(_, Class::Plaintext) => ObjectKind::Plaintext,
            Format::Seal(_, Class::SecretKey) => ObjectKind::SecretKey,
            Format::Seal(_, Class::RelinKeys | Class::GaloisKeys) => ObjectKind::EvaluationKeys,
            Format::Seal(..) => ObjectKind::Ciphertext,
        }
    }

    pub fn seal_format(&self) -> Option<seal::Format> {
        match self.format {
            Format::Cyclotome(_) => None,
            Format::Seal(format, _) => Some(format),
        }
    }
}

impl Drop for Stored<'_> {
    fn drop(&mut self) {
        if matches!(self.kind(), ObjectKind::SecretKey | ObjectKind::Plaintext) {
            self.bytes.zeroize();
        }
    }
}

/// Whether a regular file starts as a secret key does, in either format, or as a party's file.
pub fn holds_secret_key(path: &Path) -> Result<bool> {
    let mut start = Zeroizing::new(Vec::new());
    read_rest(&File::open(path)?, SEAL_START, &mut start)?;
    match Header::from_bytes(&start) {
        Ok(header) => Ok(matches!(header.kind(), ObjectKind::SecretKey | ObjectKind::Party)),
        Err(
            error @ cyclotome::Error::Format(
                FormatError::UnsupportedVersion { .. } | FormatError::Checksum,
            ),
        ) => Err(error.into()),
        Err(_) => Ok(Class::of(&start) == Ok(Class::SecretKey)),
    }
}

fn declared_len(start: &[u8]) -> Result<u64> {
    let declared = match (Header::from_bytes(start), seal::Format::of(start)) {
        _ if start.is_empty() => return Err("the file is empty".into()),
        (Ok(header), _) => header.stored_len(),
        (_, Ok(_)) => u64::from_le_bytes(start[8..16].try_into()?),
        (Err(cyclotome::Error::Format(FormatError::NotCyclotome)), Err(error)) => {
            let is_foreign = error == seal::Error::BadHeader;
            return Err(if is_foreign {
                "the file is in neither Cyclotome's format nor SEAL's".into()
            } else {
                error.into()
            });
        }
        (Err(error), _) => return Err(error.into()),
    };
    if declared > MAX_BYTES {
        return Err(
            format!("its header declares {declared} bytes, and the limit is {MAX_BYTES}").into()
        );
    }
    Ok(declared)
}

/// Fills `bytes` up to a length of `most`. Memory follows the file, and not what it declares.
fn read_rest(file: &File, most: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let rest = most.saturating_sub(bytes.len() as u64);
    let expected = rest.min(FIRST_BUFFER.max(file.metadata()?.len()));
    bytes.try_reserve_exact(usize::try_from(expected).unwrap_or(usize::MAX))?;
    file.take(rest).read_to_end(bytes).map(drop)
}

fn check_len(given: u64, needed: u64) -> Result<()> {
    if given < needed {
        return Err(cyclotome::literal!(FormatError::Truncated { needed, given }).into());
    } else if given > needed {
        return Err(FormatError::TrailingBytes.into());
    }
    Ok(())
}

fn whole_object(bytes: &[u8], needed: u64) -> Result<Format> {
    check_len(bytes.len() as u64, needed)?;
    Ok(match Header::from_bytes(bytes) {
        Ok(header) => Format::Cyclotome(header),
        Err(_) => Format::Seal(seal::Format::of(bytes)?, Class::of(bytes)?),
    })
}
