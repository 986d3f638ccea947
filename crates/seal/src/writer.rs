//! The fields of a body, and its compression.

use std::io::{self, Write};

use cyclotome_core::{Params, Scheme};
use zeroize::Zeroizing;

use crate::format::{HEADER_LEN, Header};
use crate::params::check_seal_layout;
use crate::{Compression, Error, Format, Result, SchemeKind};

/// Builds one object. The buffer is wiped, and does not move while an array is written, so a secret
/// key, whose array comes last, leaves no copy behind.
pub struct Writer {
    pub(crate) format: Format,
    bytes: Zeroizing<Vec<u8>>,
}

impl Writer {
    /// Starts an object that belongs to `params`.
    pub(crate) fn new<S: Scheme>(params: &Params<S>, format: Format) -> Result<Self> {
        check_seal_layout(params)?;
        format.check_scheme(SchemeKind::of::<S>())?;
        Ok(Self { format, bytes: Zeroizing::new(vec![0; HEADER_LEN]) })
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub(crate) fn word(&mut self, word: u64) {
        self.bytes(&word.to_le_bytes());
    }

    pub(crate) fn count(&mut self, count: usize) {
        self.word(count as u64);
    }

    pub(crate) fn double(&mut self, value: f64) {
        self.word(value.to_bits());
    }

    /// A member with a header of its own, which is never compressed.
    pub(crate) fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        self.bytes(&[0; HEADER_LEN]);
        write(self);
        set_header(&mut self.bytes[start..], self.format.with_compression(Compression::None));
    }

    pub(crate) fn array(&mut self, words: &[u64]) {
        self.nested(|array| {
            array.count(words.len());
            array.bytes.reserve(size_of_val(words));
            words.iter().for_each(|&word| array.word(word));
        });
    }

    pub(crate) fn finish(mut self) -> Result<Vec<u8>> {
        let body = &self.bytes[HEADER_LEN..];
        let object = match self.format.compression() {
            Compression::None => Ok(std::mem::take(&mut *self.bytes)),
            Compression::Zlib => zlib(body),
            Compression::Zstd => zstd(body),
        };
        let mut object =
            object.map_err(|error| Error::Compression { reason: error.to_string() })?;
        set_header(&mut object, self.format);
        Ok(object)
    }
}

fn set_header(object: &mut [u8], format: Format) {
    let header = Header { format, size: object.len() as u64 };
    object[..HEADER_LEN].copy_from_slice(&header.to_bytes());
}

/// A blank header, with more room behind it than either compressor can need for `body`.
fn room_for(body: &[u8]) -> Vec<u8> {
    let mut object = Vec::with_capacity(body.len() + body.len() / 8 + 1024);
    object.resize(HEADER_LEN, 0);
    object
}

fn zlib(body: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(room_for(body), Default::default());
    encoder.write_all(body)?;
    encoder.finish()
}

fn zstd(body: &[u8]) -> io::Result<Vec<u8>> {
    let mut object = io::Cursor::new(room_for(body));
    object.set_position(HEADER_LEN as u64);
    let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
    compressor.compress_to_buffer(body, &mut object)?;
    Ok(object.into_inner())
}
