//! How randomness maps to coefficients. Every backend follows this, and so samples the same bits.

use std::sync::Arc;

use zeroize::Zeroizing;

use crate::{Error, Result};

/// The bits in each half of a binomial sample, and so the largest size of any small one.
pub(crate) const LARGEST_SMALL: u64 = 21;

/// A ChaCha20 key. It lives on the heap, so that moves leave no unwiped copy.
#[derive(Clone)]
pub struct Seed(Arc<Zeroizing<[u8; 32]>>);

impl Seed {
    /// Draws 256 bits from the operating system. No state is kept, so a forked process cannot
    /// repeat its parent.
    pub fn fresh() -> Result<Self> {
        let mut seed = Self::from_bytes([0; 32]);
        let bytes = &mut **Arc::make_mut(&mut seed.0);
        getrandom::fill(bytes).map_err(|e| Error::Randomness { reason: e.to_string() })?;
        Ok(seed)
    }

    /// A seed with known bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(Arc::new(Zeroizing::new(bytes)))
    }

    /// The key itself.
    pub fn expose_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl std::fmt::Debug for Seed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Seed(<redacted>)")
    }
}

/// How a coefficient comes from a ChaCha20 stream, read as little-endian 64-bit words w.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// Residue i is (w\[2i\] + 2^64 w\[2i + 1\]) mod q, from a stream per row: within 2^-68 of
    /// uniform.
    Uniform = 0,
    /// Coefficient i is floor(3 w\[i\] / 2^64) - 1.
    Ternary = 1,
    /// Coefficient i is the number of ones in bits 0 to 20 of w\[i\], less that in bits 32 to 52:
    /// SEAL's centred binomial distribution, with standard deviation 3.24.
    Error = 2,
}

impl Distribution {
    /// The 64-bit nonce of a stream; the 64-bit block counter starts at 0. `poly` numbers the
    /// polynomials of the whole batch.
    pub fn stream(self, poly: usize, modulus_index: usize) -> u64 {
        let modulus_index = if self == Self::Uniform { modulus_index as u64 } else { 0 };
        (self as u64) << 56 | modulus_index << 48 | poly as u64
    }
}
