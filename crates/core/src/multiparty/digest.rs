//! The hashes that bind messages, and that derive seeds.

use crate::Result;
use crate::backend::{Engine, Polys, Seed};

pub(crate) type Digest = [u8; 32];

/// BLAKE2b. Each field follows its length, so different lists of fields never collide.
#[derive(Clone)]
pub(crate) struct Hasher(blake2b_simd::State);

impl Hasher {
    pub fn new(purpose: &str) -> Self {
        Self(blake2b_simd::Params::new().hash_length(32).personal(b"cyclotome shares").to_state())
            .bytes(purpose.as_bytes())
    }

    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }

    pub fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    /// The words of public polynomials enter through BLAKE2bp, which is several times as fast.
    pub fn polys(self, engine: &Engine, polys: &Polys) -> Result<Self> {
        let (mut state, mut bytes) = (blake2b_simd::blake2bp::State::new(), Vec::new());
        engine.download_with(polys, |_, words| {
            bytes.clear();
            bytes.extend(words.iter().flat_map(|it| it.to_le_bytes()));
            state.update(&bytes);
        })?;
        Ok(self.bytes(state.finalize().as_bytes()))
    }

    pub fn finish(self) -> Digest {
        let hash = self.0.finalize();
        std::array::from_fn(|at| hash.as_bytes()[at])
    }

    pub fn seed(self) -> Seed {
        Seed::from_bytes(self.finish())
    }
}

/// A seed that tells nothing of `parent`, or of its seeds for other purposes and subjects.
pub(super) fn derive(parent: &Seed, purpose: &str, subject: &[u8]) -> Seed {
    Hasher::new(purpose).bytes(parent.expose_bytes()).bytes(subject).seed()
}
