//! Bytes to lines, a piece at a time.

use std::io::{Read, Seek, SeekFrom};

use encoding_rs::{Decoder, UTF_8};

use crate::{Error, Result};

const PIECE_BYTES: usize = 1 << 16;
const MAX_ROW_BYTES: usize = 1 << 24;

/// The encodings are those of [`decode`](crate::text::decode), but characters stay as they are: a
/// full-width comma in a text must not split its cell.
pub(super) struct Lines<R> {
    source: R,
    origin: u64,
    /// `None` at the end of the source.
    decoder: Option<Decoder>,
    piece: String,
    used: usize,
    is_after_return: bool,
    /// That of the next line, from 1.
    pub(super) number: usize,
}

impl<R: Read + Seek> Lines<R> {
    pub(super) fn new(mut source: R) -> Result<Self> {
        let origin = source.stream_position().map_err(Error::io)?;
        let (decoder, piece) = (Some(UTF_8.new_decoder()), String::new());
        Ok(Self { source, origin, decoder, piece, used: 0, is_after_return: false, number: 1 })
    }

    pub(super) fn restart_at(&mut self, line: usize) -> Result<()> {
        self.source.seek(SeekFrom::Start(self.origin)).map_err(Error::io)?;
        self.decoder = Some(UTF_8.new_decoder());
        (self.used, self.is_after_return, self.number) = (self.piece.len(), false, 1);
        while self.number < line && self.append(&mut String::new(), self.number)? {}
        Ok(())
    }

    /// Adds a line to the `row` that starts on line `start`, and says whether a line end closed it.
    pub(super) fn append(&mut self, row: &mut String, start: usize) -> Result<bool> {
        while self.fill()? {
            let rest = &self.piece[self.used..];
            if std::mem::take(&mut self.is_after_return) && rest.starts_with('\n') {
                self.used += 1;
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes());
            row.push_str(&rest[..end.unwrap_or(rest.len())]);
            if row.len() > MAX_ROW_BYTES {
                return Err(Error::RowTooLong { line: start });
            }
            self.used += end.map_or(rest.len(), |end| end + 1);
            if let Some(end) = end {
                self.is_after_return = rest.as_bytes()[end] == b'\r';
                self.number += 1;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether any text is left.
    fn fill(&mut self) -> Result<bool> {
        while self.used == self.piece.len() {
            let Some(decoder) = &mut self.decoder else { return Ok(false) };
            let mut bytes = Vec::with_capacity(PIECE_BYTES);
            let mut limited = self.source.by_ref().take(PIECE_BYTES as u64);
            let is_last = limited.read_to_end(&mut bytes).map_err(Error::io)? < PIECE_BYTES;
            self.used = 0;
            self.piece.clear();
            self.piece.reserve(decoder.max_utf8_buffer_length(bytes.len()).expect("it is small"));
            // With that much room it takes every byte.
            let _ = decoder.decode_to_string(&bytes, &mut self.piece, is_last);
            if is_last {
                self.decoder = None;
            }
            if self.piece.contains('\0') {
                return Err(Error::NotText);
            }
        }
        Ok(true)
    }
}
