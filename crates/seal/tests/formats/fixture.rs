//! A valid object of each kind, and ways to edit one.

use std::io::Write;

use cyclotome_core::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Device, KeyHolder, Params, ParamsBuilder, Plaintext,
    SecretKey,
};
use cyclotome_seal::{self as seal, Compression, Error, Format, Result, SealScheme};

pub const DEGREE: usize = 32;
pub const PLAIN: Format = Format::new(1, Compression::None);
pub const COMPRESSIONS: [Compression; 3] =
    [Compression::None, Compression::Zlib, Compression::Zstd];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Params,
    Plaintext,
    Ciphertext,
    SecretKey,
    PublicKey,
    RelinKeys,
    GaloisKeys,
}

pub const KINDS: [Kind; 7] = [
    Kind::Params,
    Kind::Plaintext,
    Kind::Ciphertext,
    Kind::SecretKey,
    Kind::PublicKey,
    Kind::RelinKeys,
    Kind::GaloisKeys,
];

pub trait Sample: SealScheme {
    fn builder() -> ParamsBuilder<Self>;

    fn plaintext(context: &Context<Self>) -> Plaintext<Self>;
}

macro_rules! integer_samples {
    ($($scheme:ty),*) => {$(
        impl Sample for $scheme {
            fn builder() -> ParamsBuilder<Self> {
                Params::builder().plain_modulus(193)
            }

            fn plaintext(context: &Context<Self>) -> Plaintext<Self> {
                context.encode_coefficients(&[1, 2, 3]).unwrap()
            }
        }
    )*};
}
integer_samples!(Bfv, Bgv);

impl Sample for Ckks {
    fn builder() -> ParamsBuilder<Self> {
        Params::builder()
    }

    fn plaintext(context: &Context<Self>) -> Plaintext<Self> {
        context.encode(&[1.0, 2.0, 3.0]).unwrap()
    }
}

pub struct Fixture<S: Sample = Bfv> {
    pub context: Context<S>,
    pub owner: KeyHolder<S>,
    secret: SecretKey<S>,
}

impl Fixture {
    pub fn new() -> Self {
        Self::of_scheme()
    }

    pub fn with_primes(bits: &[u32]) -> Self {
        Self::build(Bfv::builder().prime_bits(bits.iter().copied()))
    }
}

impl<S: Sample> Fixture<S> {
    pub fn of_scheme() -> Self {
        Self::build(S::builder().prime_bits([40, 40, 40]))
    }

    pub fn build(builder: ParamsBuilder<S>) -> Self {
        let params = builder.degree(DEGREE).allow_insecure().build().unwrap();
        let context = Context::new(&params, &Device::cpu()).unwrap();
        let secret = SecretKey::generate(&params).unwrap();
        Self { owner: context.key_holder(&secret).unwrap(), context, secret }
    }

    pub fn ciphertext(&self) -> Ciphertext<S> {
        self.owner.encrypt(&S::plaintext(&self.context)).unwrap()
    }

    /// An uncompressed object.
    pub fn file(&self, kind: Kind) -> Vec<u8> {
        self.write(kind).unwrap()
    }

    pub fn write(&self, kind: Kind) -> Result<Vec<u8>> {
        let keys = self.owner.evaluation_keys();
        match kind {
            Kind::Params => seal::write_params(self.context.params(), PLAIN),
            Kind::Plaintext => seal::write_plaintext(&S::plaintext(&self.context), PLAIN),
            Kind::Ciphertext => seal::write_ciphertext(&self.ciphertext(), PLAIN),
            Kind::SecretKey => seal::write_secret_key(&self.secret, PLAIN).map(|key| key.to_vec()),
            Kind::PublicKey => seal::write_public_key(&self.owner.public_key().unwrap(), PLAIN),
            Kind::RelinKeys => {
                seal::write_relin_keys(&keys.relinearization().generate().unwrap(), PLAIN)
            }
            Kind::GaloisKeys => {
                seal::write_galois_keys(&keys.galois_elements([1]).generate().unwrap(), PLAIN)
            }
        }
    }

    pub fn read(&self, kind: Kind, bytes: &[u8]) -> Result<()> {
        let context = &self.context;
        match kind {
            Kind::Params => {
                Ok(seal::read_params::<S>(bytes)?.allow_insecure().build().map(drop)?)
            }
            Kind::Plaintext => seal::read_plaintext(context, bytes).map(drop),
            Kind::Ciphertext => seal::read_ciphertext(context, bytes).map(drop),
            Kind::SecretKey => seal::read_secret_key(context.params(), bytes).map(drop),
            Kind::PublicKey => seal::read_public_key(context, bytes).map(drop),
            Kind::RelinKeys => seal::read_relin_keys(context, bytes).map(drop),
            Kind::GaloisKeys => seal::read_galois_keys(context, bytes).map(drop),
        }
    }

    /// The error for an object with `patch` written over it at `offset`.
    #[track_caller]
    pub fn refusal(&self, kind: Kind, offset: usize, patch: &[u8]) -> Error {
        self.read(kind, &patched(self.file(kind), offset, patch)).unwrap_err()
    }
}

/// A file in `tests/data`.
pub fn data(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/data/{name}")).unwrap()
}

#[track_caller]
pub fn field_of(error: Error) -> &'static str {
    match error {
        Error::InvalidField { field, .. } => field,
        other => panic!("not about a field: {other}"),
    }
}

pub fn patched(mut object: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    object[offset..][..patch.len()].copy_from_slice(patch);
    object
}

/// Makes the header's size true again.
pub fn resized(object: Vec<u8>) -> Vec<u8> {
    let size = object.len() as u64;
    patched(object, 8, &size.to_le_bytes())
}

/// An uncompressed object, stored anew with a true size.
pub fn stored(object: &[u8], compression: Compression) -> Vec<u8> {
    let (header, body) = object.split_at(16);
    let (mode, body) = match compression {
        Compression::Zlib => {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
            encoder.write_all(body).unwrap();
            (1, encoder.finish().unwrap())
        }
        Compression::Zstd => (2, zstd::encode_all(body, 0).unwrap()),
        _ => (0, body.to_vec()),
    };
    resized(patched([header, &body].concat(), 5, &[mode]))
}
