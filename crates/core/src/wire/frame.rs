//! A header, a body and its checksum. No body is parsed before it is whole and undamaged.

use std::io::{ErrorKind, Read, Write};

use super::reader::Reader;
use super::{FormatError, Header, Limits, ObjectKind};
use crate::arith::{any_differs, if_negative};
use crate::error::format::{invalid, io_failure};
use crate::{Error, Params, Result, Scheme};

pub(super) const CHECKSUM_LEN: usize = 4;
/// The first buffer for a stream. Parameters and secret keys fit it, so they are never moved.
const FIRST_READ: usize = 1 << 16;
/// The polynomial of CRC-32, reflected.
const POLYNOMIAL: u32 = 0xedb8_8320;

/// What a caller is about to load.
pub(super) struct Wanted<'a, S: Scheme> {
    pub kind: ObjectKind,
    /// `None` for parameters themselves.
    pub params: Option<&'a Params<S>>,
    pub limits: Limits,
}

impl<S: Scheme> Wanted<'_, S> {
    /// The header and the body of the one object in `bytes`.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<(Header, Reader<'a>)> {
        let header = Header::from_bytes(bytes)?;
        self.admit(&header)?;
        let mut body = Reader::new(body_of(&header, bytes)?, self.limits);
        body.stated_version = header.version;
        Ok((header, body))
    }

    /// Moves one object from `reader` to `bytes`, which grow only as fast as they are filled.
    pub fn receive(&self, mut reader: impl Read, bytes: &mut Vec<u8>) -> Result<()> {
        let header = Header::read_from(&mut reader)?;
        self.admit(&header)?;
        *bytes = header.to_bytes();
        while (bytes.len() as u64) < header.stored_len {
            let start = bytes.len();
            let end =
                header.stored_len.min(start.saturating_mul(2).max(FIRST_READ) as u64) as usize;
            bytes.try_reserve_exact(end - start).map_err(|_| Error::OutOfMemory { bytes: end })?;
            bytes.resize(end, 0);
            let given = start + fill(&mut reader, &mut bytes[start..])?;
            if given < end {
                let (needed, given) = (header.stored_len, given as u64);
                return Err(FormatError::Truncated { needed, given }.into());
            }
        }
        Ok(())
    }

    pub fn admit(&self, header: &Header) -> Result<()> {
        header.check_type::<S>(self.kind)?;
        self.params.map_or(Ok(()), |params| header.check_params(params))?;
        self.limits.check_bytes(header.stored_len)?;
        let is_small =
            matches!(self.kind, ObjectKind::Params | ObjectKind::SecretKey | ObjectKind::Party);
        if is_small && header.stored_len > FIRST_READ as u64 {
            return Err(invalid("declared size", header.stored_len, "at most 64 KiB"));
        }
        Ok(())
    }
}

/// The body of `object`, which has exactly the length in its header.
pub(super) fn body_of<'a>(header: &Header, object: &'a [u8]) -> Result<&'a [u8]> {
    let (needed, given) = (header.stored_len, object.len() as u64);
    if given < needed {
        return Err(FormatError::Truncated { needed, given }.into());
    } else if given > needed {
        return Err(FormatError::TrailingBytes.into());
    }
    let (body, stored) = object[Header::LEN..].split_at(object.len() - Header::LEN - CHECKSUM_LEN);
    let is_intact = !any_differs(stored.iter().zip(&checksum(header.kind, body)));
    is_intact.then_some(body).ok_or(FormatError::Checksum.into())
}

/// CRC-32. The fast routine indexes tables by the data, so a secret key goes bit by bit.
pub(super) fn checksum(kind: ObjectKind, body: &[u8]) -> [u8; CHECKSUM_LEN] {
    if !matches!(kind, ObjectKind::SecretKey | ObjectKind::Party) {
        return crc32fast::hash(body).to_le_bytes();
    }
    let polynomial = if_negative(POLYNOMIAL.into());
    let shift = |crc: u32, _| (crc >> 1) ^ polynomial(i64::from(crc) << 63) as u32;
    let crc = body.iter().fold(u32::MAX, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift));
    (!crc).to_le_bytes()
}

/// Reads until `bytes` are full or the stream ends, and counts what came.
pub(super) fn fill(reader: &mut dyn Read, bytes: &mut [u8]) -> Result<usize> {
    let mut filled = 0;
    while filled < bytes.len() {
        match reader.read(&mut bytes[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(io_failure(error)),
        }
    }
    Ok(filled)
}

/// It flushes, since a buffered writer that is dropped hides its errors.
pub(super) fn send(mut writer: impl Write, bytes: &[u8]) -> Result<()> {
    writer.write_all(bytes).and_then(|()| writer.flush()).map_err(io_failure)
}
