//! Plaintexts, and the secret key, which SEAL stores as one.

use cyclotome_core::{Bfv, Context, Params, Plaintext, SecretKey};
use zeroize::Zeroizing;

use crate::parms_id::{parms_id, read_key_id, read_prime_count, wrong_object};
use crate::reader::Reader;
use crate::writer::Writer;
use crate::{Error, Format, Result, SealScheme};

/// Reads a `Plaintext` that is not in NTT form.
pub fn read_plaintext(context: &Context<Bfv>, bytes: &[u8]) -> Result<Plaintext<Bfv>> {
    let (params, object) = (context.params(), "a plaintext");
    let coefficients = Reader::object(bytes, |body| {
        let primes = read_prime_count(body, params)?;
        if primes != 0 {
            return Err(wrong_object(params, object, primes));
        }
        let mut coefficients = vec![0; body.count("number of coefficients", 0..=params.degree())?];
        body.unit_scale()?;
        body.array(&mut coefficients).map(|()| coefficients)
    })?;
    let modulus = params.plain_modulus();
    if let Some(index) = coefficients.iter().position(|&word| word >= modulus) {
        return Err(cyclotome_core::Error::UnreducedWord { object, index, modulus }.into());
    }
    Ok(context.encode_coefficients(&coefficients)?)
}

/// Writes a `Plaintext` of one item. Like SEAL's decryption, it leaves out leading zero terms.
pub fn write_plaintext(plaintext: &Plaintext<Bfv>, format: Format) -> Result<Vec<u8>> {
    if plaintext.batch_len() != 1 {
        return Err(Error::NotOneItem { len: plaintext.batch_len() });
    }
    let coefficients = plaintext.coefficients()?;
    let degree = coefficients.iter().rposition(|&word| word != 0).unwrap_or(0);
    write(plaintext.context().params(), 0, &coefficients[..=degree], format)
}

/// Reads a `SecretKey`, and checks that it is ternary.
///
/// Wiping `bytes` is up to the caller. This crate wipes its own buffers, but cannot reach those
/// inside zlib and zstd.
pub fn read_secret_key<S: SealScheme>(params: &Params<S>, bytes: &[u8]) -> Result<SecretKey<S>> {
    let mut words = Zeroizing::new(vec![0; params.primes().len() * params.degree()]);
    Reader::object(bytes, |body| {
        read_key_id(body, params, "a secret key")?;
        body.exactly("length of the secret key", words.len())?;
        body.unit_scale()?;
        body.array(&mut words)
    })?;
    Ok(SecretKey::from_words(params, &words)?)
}

/// Writes a `SecretKey`, in the clear.
///
/// Only [`Compression::None`](crate::Compression::None) leaves no copy in freed memory: the
/// buffers inside zlib and zstd are not wiped.
pub fn write_secret_key<S: SealScheme>(
    secret: &SecretKey<S>,
    format: Format,
) -> Result<Zeroizing<Vec<u8>>> {
    let params = secret.params();
    write(params, params.primes().len(), secret.expose_words(), format).map(Zeroizing::new)
}

fn write<S: SealScheme>(
    params: &Params<S>,
    primes: usize,
    words: &[u64],
    format: Format,
) -> Result<Vec<u8>> {
    let mut body = Writer::new(format);
    body.bytes(&parms_id(params, primes));
    body.count(words.len());
    body.unit_scale();
    body.array(words);
    body.finish()
}
