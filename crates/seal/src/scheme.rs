//! What differs between the schemes' files.

use cyclotome_core::{Bfv, Bgv, Ckks, Context, Params, ParamsBuilder, Plaintext, Scheme};

use crate::plaintext::{read_coefficients, read_residues, write_coefficients, write_residues};
use crate::reader::Reader;
use crate::writer::Writer;
use crate::{Error, Format, Result, SchemeKind};

/// The scheme of a `scheme_type`.
pub(crate) fn scheme_of(code: u8) -> Result<SchemeKind> {
    match code {
        Bfv::SEAL_CODE => Ok(SchemeKind::Bfv),
        Bgv::SEAL_CODE => Ok(SchemeKind::Bgv),
        Ckks::SEAL_CODE => Ok(SchemeKind::Ckks),
        _ => Err(Error::field("scheme", code, "1 to 3")),
    }
}

/// Whether that version of SEAL stores ciphertexts in NTT form.
pub(crate) fn stores_ntt<S: Scheme>(format: Format) -> bool {
    SchemeKind::of::<S>() != SchemeKind::Bfv && !needs_transform::<S>(format)
}

/// SEAL 4.0 keeps BGV as coefficients. Later versions, and Cyclotome, keep the NTT form.
pub(crate) fn needs_transform<S: Scheme>(format: Format) -> bool {
    SchemeKind::of::<S>() == SchemeKind::Bgv && format.minor() == 0
}

/// A scheme that SEAL has too.
///
/// It is sealed. Generic code may rely on [`Scheme`]. The rest of the hidden supertrait is not part
/// of the stable API.
pub trait SealScheme: Layout {}

impl SealScheme for Bfv {}
impl SealScheme for Bgv {}
impl SealScheme for Ckks {}

/// The two fields of a ciphertext in which SEAL keeps its factor.
#[derive(Clone, Copy)]
pub struct Factors {
    pub(crate) scale: f64,
    pub(crate) correction: u64,
}

impl Factors {
    pub(crate) const UNIT: Self = Self { scale: 1.0, correction: 1 };

    pub(crate) fn check_unit(self) -> Result<()> {
        check_unit_scale(self.scale).and(check_unit_correction(self.correction))
    }
}

pub(crate) fn check_unit_scale(scale: f64) -> Result<()> {
    (scale == 1.0).then_some(()).ok_or_else(|| Error::field("scale", format!("{scale:e}"), 1))
}

fn check_unit_correction(factor: u64) -> Result<()> {
    (factor == 1).then_some(()).ok_or_else(|| Error::field("correction factor", factor, 1))
}

/// It cannot be named outside this crate, which seals [`SealScheme`].
pub trait Layout: Scheme {
    /// SEAL's `scheme_type`.
    #[doc(hidden)]
    const SEAL_CODE: u8;

    #[doc(hidden)]
    fn with_plain(params: &Params<Self>) -> u64;

    #[doc(hidden)]
    fn with_plain_modulus(builder: ParamsBuilder<Self>, t: u64) -> Result<ParamsBuilder<Self>>;

    #[doc(hidden)]
    fn stored_factors(factor: Self::Factor) -> Factors;

    /// Refuses a field that the scheme does not use unless it is 1. The core checks the other.
    #[doc(hidden)]
    fn factor_from(stored: Factors) -> Result<Self::Factor>;

    #[doc(hidden)]
    fn read_plaintext_body(body: &mut Reader, context: &Context<Self>) -> Result<Plaintext<Self>>;

    #[doc(hidden)]
    fn write_plaintext_body(body: &mut Writer, plaintext: &Plaintext<Self>) -> Result<()>;
}

impl Layout for Bfv {
    const SEAL_CODE: u8 = 1;

    fn with_plain(params: &Params<Self>) -> u64 {
        params.plain_modulus()
    }

    fn with_plain_modulus(builder: ParamsBuilder<Self>, t: u64) -> Result<ParamsBuilder<Self>> {
        Ok(builder.plain_modulus(t))
    }

    fn stored_factors((): ()) -> Factors {
        Factors::UNIT
    }

    fn factor_from(stored: Factors) -> Result<()> {
        stored.check_unit()
    }

    fn read_plaintext_body(body: &mut Reader, context: &Context<Self>) -> Result<Plaintext<Self>> {
        read_coefficients(body, context)
    }

    fn write_plaintext_body(body: &mut Writer, plaintext: &Plaintext<Self>) -> Result<()> {
        write_coefficients(body, plaintext)
    }
}

impl Layout for Bgv {
    const SEAL_CODE: u8 = 3;

    fn with_plain(params: &Params<Self>) -> u64 {
        params.plain_modulus()
    }

    fn with_plain_modulus(builder: ParamsBuilder<Self>, t: u64) -> Result<ParamsBuilder<Self>> {
        Ok(builder.plain_modulus(t))
    }

    fn stored_factors(correction: u64) -> Factors {
        Factors { correction, ..Factors::UNIT }
    }

    fn factor_from(stored: Factors) -> Result<u64> {
        check_unit_scale(stored.scale).map(|()| stored.correction)
    }

    fn read_plaintext_body(body: &mut Reader, context: &Context<Self>) -> Result<Plaintext<Self>> {
        read_coefficients(body, context)
    }

    fn write_plaintext_body(body: &mut Writer, plaintext: &Plaintext<Self>) -> Result<()> {
        write_coefficients(body, plaintext)
    }
}

impl Layout for Ckks {
    const SEAL_CODE: u8 = 2;

    fn with_plain(_: &Params<Self>) -> u64 {
        0
    }

    fn with_plain_modulus(builder: ParamsBuilder<Self>, t: u64) -> Result<ParamsBuilder<Self>> {
        (t == 0).then_some(builder).ok_or_else(|| Error::field("plain modulus", t, 0))
    }

    fn stored_factors(scale: f64) -> Factors {
        Factors { scale, ..Factors::UNIT }
    }

    fn factor_from(stored: Factors) -> Result<f64> {
        check_unit_correction(stored.correction).map(|()| stored.scale)
    }

    fn read_plaintext_body(body: &mut Reader, context: &Context<Self>) -> Result<Plaintext<Self>> {
        read_residues(body, context)
    }

    fn write_plaintext_body(body: &mut Writer, plaintext: &Plaintext<Self>) -> Result<()> {
        write_residues(body, plaintext)
    }
}
