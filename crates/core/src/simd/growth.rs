//! When the lazy values of a transform in doubles have to settle.

use super::doubles::{LIMIT, WIDEST};

/// A bound on the size of every value between two passes. It follows from the prime alone, so no
/// branch depends on the data.
#[derive(Debug, Clone, Copy)]
pub(super) struct Growth {
    prime: u64,
    bound: u64,
}

impl Growth {
    /// The input of a forward transform. Three layers need no settling from here.
    pub fn of_coefficients(prime: u64) -> Self {
        Self { prime, bound: LIMIT.min(4 * prime) }
    }

    pub fn of_values(prime: u64) -> Self {
        Self { prime, bound: prime }
    }

    /// Steps over up to three forward layers, and says whether the values that the first of them
    /// does not multiply have to settle. Each layer adds a product, which is below q.
    pub fn forward(&mut self, layers: u32) -> bool {
        let added = u64::from(layers) * self.prime;
        self.step(|bound| bound + added)
    }

    /// Steps over up to three inverse layers, and says whether all values have to settle first.
    /// Each layer doubles the bound, which is above q / 2 and so then covers the products too.
    pub fn inverse(&mut self, layers: u32) -> bool {
        self.step(|bound| bound.saturating_mul(1 << layers))
    }

    /// Settled values always fit: q is 1 mod 256 and below 2^50, so 8 (q / 2 + 1) <= `WIDEST`.
    fn step(&mut self, grown: impl Fn(u64) -> u64) -> bool {
        let settles = grown(self.bound) > WIDEST;
        self.bound = grown(if settles { self.prime / 2 + 1 } else { self.bound });
        debug_assert!(self.bound <= WIDEST || self.prime >= LIMIT);
        settles
    }
}
