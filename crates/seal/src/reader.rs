//! The fields of a body, inflated on demand: a bomb gets no further than its first wrong field.

use std::cmp::Ordering;
use std::io::{self, Read};
use std::ops::RangeInclusive;

use cyclotome_core::{Params, Scheme};
use zeroize::Zeroizing;

use crate::format::{HEADER_LEN, Header};
use crate::params::check_seal_layout;
use crate::{Compression, Error, Format, Result, SchemeKind};

/// The 8 MiB that zstd asks every decoder to support. SEAL uses 2 MiB.
const MAX_ZSTD_WINDOW_LOG: u32 = 23;
/// Covers the fields around the words of the smallest objects.
const SPARE_BYTES: u64 = 1 << 12;
const CHUNK_WORDS: usize = 512;

pub(crate) enum Body<'a> {
    Plain(&'a [u8]),
    Zlib(flate2::bufread::ZlibDecoder<&'a [u8]>),
    Zstd(zstd::Decoder<'static, &'a [u8]>),
}

impl<'a> Body<'a> {
    pub fn open(stored: &'a [u8], compression: Compression) -> io::Result<Self> {
        Ok(match compression {
            Compression::None => Self::Plain(stored),
            Compression::Zlib => Self::Zlib(flate2::bufread::ZlibDecoder::new(stored)),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(stored)?.single_frame();
                decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                Self::Zstd(decoder)
            }
        })
    }

    pub fn stream(&mut self) -> &mut dyn Read {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Zlib(decoder) => decoder,
            Self::Zstd(decoder) => decoder,
        }
    }

    fn into_unread(self) -> &'a [u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Zlib(decoder) => decoder.into_inner(),
            Self::Zstd(decoder) => decoder.finish(),
        }
    }
}

pub struct Reader<'a> {
    pub(crate) format: Format,
    body: Body<'a>,
    position: u64,
    stored: u64,
    /// How far the body may inflate.
    limit: u64,
}

impl<'a> Reader<'a> {
    /// Runs `parse` on the body of the one object in `bytes`. It must use the body up.
    pub(crate) fn object<T>(
        bytes: &'a [u8],
        limit: u64,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (Header { format, size }, given) = (Header::outermost(bytes)?, bytes.len() as u64);
        let body = match given.cmp(&size) {
            Ordering::Less => return Err(Error::Truncated { needed: size, given }),
            Ordering::Greater => return Err(Error::TrailingBytes),
            Ordering::Equal => Body::open(&bytes[HEADER_LEN..], format.compression()),
        };
        let mut reader =
            Self { format, body: body.map_err(stream_error)?, position: 0, stored: size, limit };
        let value = parse(&mut reader)?;
        let surplus = reader.body.stream().read(&mut [0]).map_err(stream_error)?;
        let used_up = surplus == 0 && reader.body.into_unread().is_empty();
        used_up.then_some(value).ok_or(Error::TrailingBytes)
    }

    /// [`object`](Self::object), for one that belongs to `params`.
    pub(crate) fn object_of<S: Scheme, T>(
        params: &Params<S>,
        bytes: &'a [u8],
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        check_seal_layout(params)?;
        Format::of(bytes)?.check_scheme(SchemeKind::of::<S>())?;
        Self::object(bytes, inflation_limit(params, bytes.len()), parse)
    }

    /// Runs `parse` on a member that has a header of its own.
    pub(crate) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.position;
        let Header { format, size } = Header::parse(&self.bytes::<HEADER_LEN>()?)?;
        if format.compression() != Compression::None {
            return Err(Error::field("member's compression mode", format.compression() as u8, 0));
        } else if format.major() != self.format.major() {
            return Err(Error::field(
                "member's major version",
                format.major(),
                self.format.major(),
            ));
        }
        let value = parse(self)?;
        let used = self.position - start;
        (size == used).then_some(value).ok_or_else(|| Error::field("member's size", size, used))
    }

    pub(crate) fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    pub(crate) fn byte(&mut self) -> Result<u8> {
        self.bytes().map(u8::from_le_bytes)
    }

    pub(crate) fn word(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    /// A word that has a limited choice of values.
    pub(crate) fn count(
        &mut self,
        field: &'static str,
        range: RangeInclusive<usize>,
    ) -> Result<usize> {
        let found = self.word()?;
        usize::try_from(found).ok().filter(|count| range.contains(count)).ok_or_else(|| match range
            .into_inner()
        {
            (least, most) if least == most => Error::field(field, found, least),
            (least, most) => Error::field(field, found, format!("{least} to {most}")),
        })
    }

    /// A word that has no choice.
    pub(crate) fn exactly(&mut self, field: &'static str, expected: usize) -> Result<()> {
        self.count(field, expected..=expected).map(drop)
    }

    pub(crate) fn double(&mut self) -> Result<f64> {
        self.word().map(f64::from_bits)
    }

    pub(crate) fn words(&mut self, words: &mut [u64]) -> Result<()> {
        let mut buffer = Zeroizing::new([[0; 8]; CHUNK_WORDS]);
        for chunk in words.chunks_mut(CHUNK_WORDS) {
            self.fill(buffer[..chunk.len()].as_flattened_mut())?;
            for (word, bytes) in chunk.iter_mut().zip(buffer.iter()) {
                *word = u64::from_le_bytes(*bytes);
            }
        }
        Ok(())
    }

    /// A nested array of just as many words.
    pub(crate) fn array(&mut self, words: &mut [u64]) -> Result<()> {
        self.nested(|array| {
            array.exactly("array length", words.len())?;
            array.words(words)
        })
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        if self.position > self.limit {
            return Err(Error::DecompressionBomb { stored: self.stored, limit: self.limit });
        }
        self.body.stream().read_exact(bytes).map_err(stream_error)
    }
}

/// The words of keys and ciphertexts look uniform, so a compressor can drop only their leading
/// zeros. This allows twice that gain, and three polynomials of any content: enough for a plaintext,
/// or for the empty entries among Galois keys.
fn inflation_limit<S: Scheme>(params: &Params<S>, stored: usize) -> u64 {
    let bits = params.primes().iter().fold(u64::BITS, |bits, prime| bits.min(prime.ilog2()));
    let polynomial = 8 * params.primes().len() * params.degree();
    stored as u64 * u64::from(2 * u64::BITS) / u64::from(bits) + 3 * polynomial as u64 + SPARE_BYTES
}

pub(crate) fn stream_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::UnexpectedEnd,
        _ => Error::Decompression { reason: error.to_string() },
    }
}
