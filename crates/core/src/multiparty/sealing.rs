//! A secret for one receiver: HPKE (RFC 9180) with X-Wing, which joins ML-KEM-768 and X25519. A curve alone
//! would let a quantum computer open recorded shares, and with them every ciphertext.

use chacha20::ChaCha20Rng;
use chacha20::rand_core::SeedableRng;
use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::XWing;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use zeroize::Zeroizing;

use crate::backend::Seed;

pub(crate) const SEALING_KEY_LEN: usize = 1216;

type Capsule = <XWing as Kem>::EncappedKey;

pub(super) fn public_key(secret: &Seed) -> Vec<u8> {
    XWing::derive_keypair(secret.expose_bytes()).1.to_bytes().to_vec()
}

/// `None` if `key` is none. A seed serves one message.
pub(super) fn seal(key: &[u8], seed: &Seed, binding: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    let (key, mut random) =
        (Deserializable::from_bytes(key).ok()?, ChaCha20Rng::from_seed(*seed.expose_bytes()));
    let sealed = hpke::single_shot_seal_with_rng::<ChaCha20Poly1305, HkdfSha256, XWing>(
        &OpModeS::Base,
        &key,
        binding,
        message,
        &[],
        &mut random,
    );
    sealed.ok().map(|(capsule, sealed)| [&capsule.to_bytes()[..], &sealed].concat())
}

/// `None` unless it was sealed for this secret and this binding.
pub(super) fn open(secret: &Seed, binding: &[u8], sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let (capsule, sealed) = sealed.split_at_checked(Capsule::size())?;
    let (key, capsule) =
        (XWing::derive_keypair(secret.expose_bytes()).0, Capsule::from_bytes(capsule).ok()?);
    hpke::single_shot_open::<ChaCha20Poly1305, HkdfSha256, XWing>(
        &OpModeR::Base,
        &key,
        &capsule,
        binding,
        sealed,
        &[],
    )
    .ok()
    .map(Zeroizing::new)
}
