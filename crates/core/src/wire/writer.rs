use super::Header;
use super::bits::{pack, packed_len};
use super::frame::{CHECKSUM_LEN, checksum};
use crate::arith::Wiped;
use crate::error::format::invalid;
use crate::{Error, Result};

/// An object in the making: room for its header, and the fields so far.
pub struct Writer {
    bytes: Vec<u8>,
    /// The earliest version that has all the fields so far.
    version: u16,
}

impl Writer {
    pub(super) fn new() -> Self {
        Self { bytes: vec![0; Header::LEN], version: 1 }
    }

    pub(super) fn needs_version(&mut self, version: u16) {
        self.version = self.version.max(version);
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// A count or an index, of 32 bits.
    pub(super) fn count(&mut self, count: usize) -> Result<()> {
        let count = u32::try_from(count).map_err(|_| invalid("count", count, "below 2^32"))?;
        self.bytes(&count.to_le_bytes());
        Ok(())
    }

    pub(super) fn word(&mut self, word: u64) {
        self.bytes(&word.to_le_bytes());
    }

    pub(super) fn reals(&mut self, values: impl IntoIterator<Item = f64>) {
        values.into_iter().for_each(|value| self.word(value.to_bits()));
    }

    pub(super) fn real_list(&mut self, values: &[f64]) -> Result<()> {
        self.count(values.len()).map(|()| self.reals(values.iter().copied()))
    }

    pub(super) fn step_list(&mut self, steps: &[i64]) -> Result<()> {
        self.count(steps.len()).map(|()| steps.iter().for_each(|&step| self.word(step as u64)))
    }

    pub(super) fn list<T>(
        &mut self,
        entries: &[T],
        mut entry: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.count(entries.len())?;
        entries.iter().try_for_each(|it| entry(self, it))
    }

    /// Makes room for `len` bytes. If they end the body they are not moved again.
    pub(super) fn reserve(&mut self, len: usize) -> Result<()> {
        self.bytes.try_reserve(len + CHECKSUM_LEN).map_err(|_| Error::OutOfMemory { bytes: len })
    }

    /// Words below 2^`width`, in multiples of 8, for which there is room.
    pub(super) fn packed(&mut self, width: usize, words: &[u64]) {
        let start = self.bytes.len();
        self.bytes.resize(start + packed_len(width, words.len()), 0);
        pack(width, words, &mut self.bytes[start..]);
    }

    /// For a body that will not be finished, and may hold a message.
    pub(super) fn wipe(&mut self) {
        drop(Wiped(std::mem::take(&mut self.bytes)));
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.bytes[Header::LEN..]
    }

    pub(super) fn finish(mut self, header: Header) -> Vec<u8> {
        self.bytes(&checksum(header.kind, self.body()));
        let header =
            Header { stored_len: self.bytes.len() as u64, version: self.version, ..header };
        self.bytes[..Header::LEN].copy_from_slice(&header.to_bytes());
        self.bytes
    }
}
