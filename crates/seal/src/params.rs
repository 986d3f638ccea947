use cyclotome_core::{Params, ParamsBuilder};

use crate::reader::Reader;
use crate::scheme::scheme_name;
use crate::writer::Writer;
use crate::{Error, Format, Result, SealScheme};

// SEAL's limits. The builder then applies Cyclotome's.
const MAX_DEGREE: usize = 131072;
const MAX_PRIMES: usize = 256;

/// Reads `EncryptionParameters`. The file holds no security level, so the builder enforces 128
/// bits unless the caller chooses otherwise.
pub fn read_params<S: SealScheme>(bytes: &[u8]) -> Result<ParamsBuilder<S>> {
    Reader::object(bytes, |body| {
        let code = body.byte()?;
        let found = scheme_name(code).ok_or_else(|| Error::field("scheme", code, "1 to 3"))?;
        let degree = body.count("degree", 2..=MAX_DEGREE)?;
        let count = body.count("number of primes", 1..=MAX_PRIMES)?;
        let primes: Vec<u64> =
            (0..count).map(|_| body.nested(Reader::word)).collect::<Result<_>>()?;
        let plain = body.nested(Reader::word)?;
        if code != S::CODE {
            return Err(Error::WrongScheme { expected: S::NAME, found });
        }
        Ok(S::with_plain_modulus(Params::builder().degree(degree).primes(primes), plain))
    })
}

/// Writes `EncryptionParameters`.
pub fn write_params<S: SealScheme>(params: &Params<S>, format: Format) -> Result<Vec<u8>> {
    let mut body = Writer::new(format);
    body.bytes(&[S::CODE]);
    body.count(params.degree());
    body.count(params.primes().len());
    for &modulus in params.primes().iter().chain(&[S::plain_modulus(params)]) {
        body.nested(|member| member.word(modulus));
    }
    body.finish()
}
