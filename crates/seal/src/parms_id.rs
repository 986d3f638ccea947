//! The hash that ties an object to its parameters and to the primes that it uses.

use cyclotome_core::Params;

use crate::reader::Reader;
use crate::{Error, Result, SchemeKind, SealScheme};

const LEN: usize = 32;

/// The parms_id of an object under the first `primes` primes. With none it is zero, which marks a
/// plaintext mod t.
pub(crate) fn parms_id<S: SealScheme>(params: &Params<S>, primes: usize) -> [u8; LEN] {
    let mut id = [0; LEN];
    if primes > 0 {
        let mut hash = blake2b_simd::Params::new().hash_length(LEN).to_state();
        let head = [S::SEAL_CODE.into(), params.degree() as u64];
        let tail = [S::with_plain(params)];
        for word in head.iter().chain(&params.primes()[..primes]).chain(&tail) {
            hash.update(&word.to_le_bytes());
        }
        id.copy_from_slice(hash.finalize().as_bytes());
    }
    id
}

/// Reads a parms_id, and returns the number of primes that it stands for.
pub(crate) fn read_prime_count<S: SealScheme>(
    body: &mut Reader<'_>,
    params: &Params<S>,
) -> Result<usize> {
    let id = body.bytes()?;
    let mut counts = (0..=params.primes().len()).rev();
    counts.find(|&primes| parms_id(params, primes) == id).ok_or(Error::WrongParmsId)
}

/// Reads the parms_id of an object that has a level, and returns its number of primes.
pub(crate) fn read_data_id<S: SealScheme>(
    body: &mut Reader<'_>,
    params: &Params<S>,
    expected: &'static str,
) -> Result<usize> {
    match read_prime_count(body, params)? {
        primes if (1..=params.top_level() + 1).contains(&primes) => Ok(primes),
        primes => Err(wrong_object(params, expected, primes)),
    }
}

/// Reads the parms_id of a key, which uses every prime.
pub(crate) fn read_key_id<S: SealScheme>(
    body: &mut Reader<'_>,
    params: &Params<S>,
    expected: &'static str,
) -> Result<()> {
    match read_prime_count(body, params)? {
        primes if primes == params.primes().len() => Ok(()),
        primes => Err(wrong_object(params, expected, primes)),
    }
}

/// SEAL's files have no type tag, but the number of primes tells the kinds of object apart.
pub(crate) fn wrong_object<S: SealScheme>(
    params: &Params<S>,
    expected: &'static str,
    primes: usize,
) -> Error {
    let found = match primes {
        0 if SchemeKind::of::<S>() == SchemeKind::Ckks => "a BFV or BGV plaintext",
        0 => "a plaintext",
        _ if primes > params.top_level() + 1 => "a key",
        _ if params.supports_key_switching() => "a ciphertext, or a plaintext in NTT form",
        _ => "a key, a ciphertext, or a plaintext in NTT form",
    };
    Error::WrongObject { expected, found }
}
