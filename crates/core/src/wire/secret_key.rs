//! A stored secret key: two bits for each coefficient. No branch or index depends on them.

use std::hint::black_box;
use std::io::{Read, Write};

use zeroize::Zeroizing;

use super::bits::{packed_len, unpack};
use super::frame::{Wanted, send};
use super::writer::Writer;
use super::{Header, Limits, ObjectKind};
use crate::arith::declassify;
use crate::backend::{Engine, Op, Polys, Secrecy, Shape, zeroed_words};
use crate::cpu::Cpu;
use crate::rns::Basis;
use crate::{Error, Params, Result, Scheme, SecretKey};

/// The codes are 0 for 0, 1 for 1, and 2 for -1.
const WIDTH: usize = 2;

/// Saving and loading, in [Cyclotome's format](crate::wire).
impl<S: Scheme> SecretKey<S> {
    /// The stored form, which is **the secret itself**, unencrypted. It is wiped when dropped.
    pub fn to_bytes(&self) -> Result<Zeroizing<Vec<u8>>> {
        let (params, n) = (self.params(), self.params().degree());
        let first_row = &self.expose_words()[..n];
        let mut codes = transformed(params, Op::Inverse, params.ring().data_basis(1), first_row)?;
        for code in codes.iter_mut() {
            // A residue is 0, 1, or the even number q - 1.
            *code = (*code & 1) | (1u64.wrapping_sub(*code) >> 63 << 1);
        }
        let mut out = Writer::new();
        out.reserve(packed_len(WIDTH, n))?;
        out.packed(WIDTH, &codes);
        Ok(Zeroizing::new(out.finish(header_of(self))))
    }

    /// Writes [`to_bytes`](Self::to_bytes), and flushes. A buffered writer keeps a copy.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        send(writer, &self.to_bytes()?)
    }

    /// Validates exactly one stored key.
    pub fn from_bytes(params: &Params<S>, bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(params, bytes, Limits::new())
    }

    /// [`from_bytes`](Self::from_bytes) under other limits than the defaults.
    pub fn from_bytes_with(params: &Params<S>, bytes: &[u8], limits: Limits) -> Result<Self> {
        let (header, mut body) = wanted(params, limits).open(bytes)?;
        let packed = body.bytes(packed_len(WIDTH, params.degree()))?;
        body.claim(params.primes().len(), 8 * params.degree())?;
        body.finish()?;
        let basis = params.ring().key_basis(params.ring().data_primes());
        let words = transformed(params, Op::Forward, basis, &residues(params, packed)?)?;
        let key = Self::from_words(params, &words)?;
        header.check_describes(header_of(&key)).map(|()| key)
    }

    /// Loads the next object of `reader`, and takes no byte after it.
    pub fn read_from(params: &Params<S>, reader: impl Read) -> Result<Self> {
        Self::read_from_with(params, reader, Limits::new())
    }

    /// [`read_from`](Self::read_from) under other limits than the defaults.
    pub fn read_from_with(params: &Params<S>, reader: impl Read, limits: Limits) -> Result<Self> {
        let mut bytes = Zeroizing::new(Vec::new());
        wanted(params, limits).receive(reader, &mut bytes)?;
        Self::from_bytes_with(params, &bytes, limits)
    }
}

/// The coefficients under every prime.
fn residues<S: Scheme>(params: &Params<S>, packed: &[u8]) -> Result<Zeroizing<Vec<u64>>> {
    let threes = packed.iter().fold(0, |threes, codes| threes | (codes & (codes >> 1)));
    if declassify(threes & 0x55 != 0) {
        return Err(Error::NotASecretKey);
    }
    let mut words = Zeroizing::new(zeroed_words(params.primes().len() * params.degree())?);
    for (row, &prime) in words.chunks_exact_mut(params.degree()).zip(params.primes()) {
        unpack(WIDTH, packed, row);
        // The compiler must not learn that there are only three cases.
        for code in black_box(row) {
            *code = (*code & 1) + (*code >> 1).wrapping_mul(prime - 1);
        }
    }
    Ok(words)
}

fn transformed<S: Scheme>(
    params: &Params<S>,
    transform: fn(Polys) -> Op,
    basis: Basis,
    words: &[u64],
) -> Result<Zeroizing<Vec<u64>>> {
    let engine = Engine::new(&Cpu::with_threads(1)?, params.ring())?;
    let shape = Shape { batch: 1, polys: 1, basis };
    let input = engine.upload("a secret key", words, shape, Secrecy::Secret)?;
    engine.download(&engine.run_secret(transform(input))?).map(Zeroizing::new)
}

fn header_of<S: Scheme>(key: &SecretKey<S>) -> Header {
    Header { key: Some(key.key_fingerprint()), ..Header::new(ObjectKind::SecretKey, key.params()) }
}

fn wanted<S: Scheme>(params: &Params<S>, limits: Limits) -> Wanted<'_, S> {
    Wanted { kind: ObjectKind::SecretKey, params: Some(params), limits }
}
