use cyclotome_core::{Bfv, Params, ParamsBuilder, Scheme};

/// A scheme that SEAL has too.
pub trait SealScheme: Layout {}

/// What differs between the schemes' files. It cannot be named outside this crate.
pub trait Layout: Scheme {
    /// SEAL's `scheme_type`.
    const CODE: u8;
    /// Whether ciphertexts are stored in NTT form.
    const NTT_CIPHERTEXTS: bool;

    fn plain_modulus(params: &Params<Self>) -> u64;

    fn with_plain_modulus(builder: ParamsBuilder<Self>, modulus: u64) -> ParamsBuilder<Self>;
}

impl SealScheme for Bfv {}

impl Layout for Bfv {
    const CODE: u8 = 1;
    const NTT_CIPHERTEXTS: bool = false;

    fn plain_modulus(params: &Params<Self>) -> u64 {
        params.plain_modulus()
    }

    fn with_plain_modulus(builder: ParamsBuilder<Self>, modulus: u64) -> ParamsBuilder<Self> {
        builder.plain_modulus(modulus)
    }
}

pub(crate) fn scheme_name(code: u8) -> Option<&'static str> {
    match code {
        1 => Some("BFV"),
        2 => Some("CKKS"),
        3 => Some("BGV"),
        _ => None,
    }
}
