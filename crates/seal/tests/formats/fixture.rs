//! A valid object of each kind, and ways to edit one.

use std::io::Write;

use cyclotome_core::{Bfv, Ciphertext, Context, Device, KeyHolder, Params, SecretKey};
use cyclotome_seal::{self as seal, Compression, Error, Format, Result};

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

pub struct Fixture {
    pub context: Context<Bfv>,
    pub owner: KeyHolder<Bfv>,
    secret: SecretKey<Bfv>,
}

impl Fixture {
    pub fn new() -> Self {
        Self::with_primes(&[40, 40, 40])
    }

    pub fn with_primes(bits: &[u32]) -> Self {
        let builder = Params::builder().degree(DEGREE).prime_bits(bits.iter().copied());
        let params = builder.plain_modulus(193).allow_insecure().build().unwrap();
        let context = Context::new(&params, &Device::cpu()).unwrap();
        let secret = SecretKey::generate(&params).unwrap();
        Self { owner: context.key_holder(&secret).unwrap(), context, secret }
    }

    pub fn ciphertext(&self) -> Ciphertext<Bfv> {
        self.owner.encrypt(&self.context.encode(&[1, 2, 3]).unwrap()).unwrap()
    }

    /// An uncompressed object.
    pub fn file(&self, kind: Kind) -> Vec<u8> {
        let keys = self.owner.evaluation_keys();
        match kind {
            Kind::Params => seal::write_params(self.context.params(), PLAIN),
            Kind::Plaintext => {
                seal::write_plaintext(&self.context.encode_coefficients(&[1, 2, 3]).unwrap(), PLAIN)
            }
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
        .unwrap()
    }

    pub fn read(&self, kind: Kind, bytes: &[u8]) -> Result<()> {
        let context = &self.context;
        match kind {
            Kind::Params => {
                Ok(seal::read_params::<Bfv>(bytes)?.allow_insecure().build().map(drop)?)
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
