//! Short names for parameter sets and secret keys.

use std::fmt;

use crate::rns::{Kind, Ring};

/// 128 bits that identify a parameter set or a secret key. It prints as 32 hexadecimal digits.
///
/// It catches mix-ups, not forgery: anyone can put any fingerprint on a ciphertext. That of a key
/// tells nothing about the key, but does link the objects that carry it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    /// The bytes, in the order in which they print.
    pub fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }

    pub(crate) fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// Of the scheme (1, 2 or 3 for BFV, BGV or CKKS), n, t (0 in CKKS), the number of special
    /// primes, the digit size, and the primes.
    pub(crate) fn of_params(ring: &Ring) -> Self {
        let (scheme, plain) = match ring.kind() {
            Kind::Bfv => (1, ring.plain_modulus().value()),
            Kind::Bgv => (2, ring.plain_modulus().value()),
            Kind::Ckks => (3, 0),
        };
        let [n, special, digit_size] =
            [ring.n(), ring.special_primes(), ring.digit_size()].map(|count| count as u64);
        let primes = ring.moduli()[..ring.data_primes() + ring.special_primes()].iter();
        let head = [scheme, n, plain, special, digit_size];
        Self::hash(b"cyclotome params", head.into_iter().chain(primes.map(|q| q.value())))
    }

    /// Of the n words of the secret under the first prime, in NTT form.
    pub(crate) fn of_secret(ring: &Ring, words: &[u64]) -> Self {
        Self::hash(b"cyclotome secret", words[..ring.n()].iter().copied())
    }

    /// BLAKE2b with a 16-byte digest and this personalisation, over little-endian words.
    fn hash(personal: &[u8; 16], words: impl Iterator<Item = u64>) -> Self {
        let mut state = blake2b_simd::Params::new().hash_length(16).personal(personal).to_state();
        for word in words {
            state.update(&word.to_le_bytes());
        }
        let mut bytes = [0; 16];
        bytes.copy_from_slice(state.finalize().as_bytes());
        Self::from_bytes(bytes)
    }

    /// The key of a result. An unknown key is taken to be the other.
    pub(crate) fn join(left: Option<Self>, right: Option<Self>) -> crate::Result<Option<Self>> {
        match (left, right) {
            (Some(expected), Some(given)) if expected != given => {
                Err(crate::Error::KeyMismatch { expected, given })
            }
            _ => Ok(left.or(right)),
        }
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}
