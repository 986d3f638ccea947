//! Relinearization and Galois keys. Both are a list of entries, each empty or a key: one entry for
//! s^2, or n entries with Galois element g at (g - 1) / 2.

use cyclotome_core::{Context, EvaluationKeys, Params};

use crate::ciphertext::{read_key_pair, write_key_pair};
use crate::parms_id::{parms_id, read_key_id};
use crate::reader::Reader;
use crate::writer::Writer;
use crate::{Error, Format, Result, SealScheme};

const RELINEARIZATION: &str = "relinearization keys";
const GALOIS: &str = "Galois keys";
const DIGITS: &str = "number of digits in a key";

/// Reads `RelinKeys`, seeded or not. [`EvaluationKeys::extend`] joins them with Galois keys.
pub fn read_relin_keys<S: SealScheme>(
    context: &Context<S>,
    bytes: &[u8],
) -> Result<EvaluationKeys<S>> {
    let (params, mut keys) = (context.params(), EvaluationKeys::empty(context));
    let words = Reader::object_of(params, bytes, |body| {
        read_preamble(body, params, RELINEARIZATION, 1)?;
        body.exactly(DIGITS, digits(params))?;
        read_digits(body, params)
    })?;
    keys.insert_relinearization_words(&words)?;
    Ok(keys)
}

/// Reads `GaloisKeys`, seeded or not. They go to the device one at a time.
pub fn read_galois_keys<S: SealScheme>(
    context: &Context<S>,
    bytes: &[u8],
) -> Result<EvaluationKeys<S>> {
    let (params, mut keys) = (context.params(), EvaluationKeys::empty(context));
    Reader::object_of(params, bytes, |body| {
        read_preamble(body, params, GALOIS, params.degree())?;
        for element in elements(params) {
            match body.word()? {
                0 => continue,
                found if found == digits(params) as u64 => {}
                found => return Err(Error::field(DIGITS, found, digits(params))),
            }
            keys.insert_galois_words(element, &read_digits(body, params)?)?;
        }
        Ok(keys)
    })
}

/// Writes the relinearization key of `keys` as `RelinKeys`.
pub fn write_relin_keys<S: SealScheme>(
    keys: &EvaluationKeys<S>,
    format: Format,
) -> Result<Vec<u8>> {
    let params = keys.context().params();
    let mut body = write_preamble(params, 1, format)?;
    write_key(&mut body, params, &keys.relinearization_words()?);
    body.finish()
}

/// Writes the Galois keys of `keys`, if any, as `GaloisKeys`.
pub fn write_galois_keys<S: SealScheme>(
    keys: &EvaluationKeys<S>,
    format: Format,
) -> Result<Vec<u8>> {
    let (params, mut present) = (keys.context().params(), keys.galois_elements().peekable());
    let mut body = write_preamble(params, params.degree(), format)?;
    for element in elements(params) {
        match present.next_if_eq(&element) {
            Some(element) => write_key(&mut body, params, &keys.galois_words(element)?),
            None => body.count(0),
        }
    }
    body.finish()
}

fn digits<S: SealScheme>(params: &Params<S>) -> usize {
    params.primes().len() - 1
}

fn elements<S: SealScheme>(params: &Params<S>) -> impl Iterator<Item = u32> {
    (1..2 * params.degree() as u32).step_by(2)
}

fn check_key_switching<S: SealScheme>(params: &Params<S>) -> Result<()> {
    let unsupported = cyclotome_core::Error::KeySwitchingUnsupported;
    params.supports_key_switching().then_some(()).ok_or(unsupported.into())
}

fn read_preamble<S: SealScheme>(
    body: &mut Reader<'_>,
    params: &Params<S>,
    expected: &'static str,
    entries: usize,
) -> Result<()> {
    check_key_switching(params)?;
    read_key_id(body, params, expected)?;
    match body.word()? {
        found if found == entries as u64 => Ok(()),
        1 => Err(Error::WrongObject { expected, found: "a set of relinearization keys" }),
        found if found == params.degree() as u64 => {
            Err(Error::WrongObject { expected, found: "a set of Galois keys" })
        }
        found => Err(Error::field("number of key entries", found, entries)),
    }
}

fn read_digits<S: SealScheme>(body: &mut Reader<'_>, params: &Params<S>) -> Result<Vec<u64>> {
    let mut words = Vec::new();
    for _ in 0..digits(params) {
        body.nested(|digit| read_key_pair(digit, params, &mut words))?;
    }
    Ok(words)
}

fn write_preamble<S: SealScheme>(
    params: &Params<S>,
    entries: usize,
    format: Format,
) -> Result<Writer> {
    let mut body = Writer::new(params, format)?;
    check_key_switching(params)?;
    body.bytes(&parms_id(params, params.primes().len()));
    body.count(entries);
    Ok(body)
}

fn write_key<S: SealScheme>(body: &mut Writer, params: &Params<S>, words: &[u64]) {
    body.count(digits(params));
    for pair in words.chunks_exact(words.len() / digits(params)) {
        body.nested(|digit| write_key_pair(digit, params, pair));
    }
}
