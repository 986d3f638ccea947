//! The values that a parameter set holds: its slots, and the range that it declares.

use crate::scheme::Range;
use crate::{IntegerScheme, Params, Scheme};

impl<S: Scheme> Params<S> {
    /// The same set with no declared range, as if it had been built by hand: BFV and BGV compute
    /// mod t, and CKKS takes any value that its modulus holds. Keys and ciphertexts serve under both,
    /// but for CKKS with several [`parties`](Self::parties).
    #[must_use]
    pub fn without_range(&self) -> Self {
        self.with_range(None)
    }

    pub(crate) fn with_range(&self, range: Option<Range>) -> Self {
        Self::assemble(
            self.ring().clone(),
            range,
            self.setting().bootstrapping.clone(),
            self.noise().sharing,
        )
    }

    pub(crate) fn range(&self) -> Option<Range> {
        self.setting().range
    }
}

impl<S: IntegerScheme> Params<S> {
    /// The plain modulus t.
    pub fn plain_modulus(&self) -> u64 {
        self.ring().plain_modulus().value()
    }

    /// Whether a plaintext has slots: n of them, in two rows of n/2.
    pub fn supports_batching(&self) -> bool {
        self.setting().check_slots().is_ok()
    }

    /// The declared size of inputs and results, past which encoding and decoding refuse. Without
    /// one, arithmetic is mod t.
    pub fn largest_value(&self) -> Option<u64> {
        self.range().map(|range| range.result as u64)
    }
}

#[cfg(feature = "ckks")]
impl Params<crate::Ckks> {
    /// The number of values in a plaintext: n/2.
    pub fn slots(&self) -> usize {
        self.degree() / 2
    }

    /// The scale of [`Context::encode`](crate::Context::encode). It is near the size of the primes
    /// that products drop, and is chosen so that it stays there down to the lowest level.
    pub fn scale(&self) -> f64 {
        self.fresh_factor()
    }

    /// The declared size of results, past which decoding refuses.
    pub fn largest_value(&self) -> Option<f64> {
        self.range().and_then(Range::largest_result)
    }

    /// The declared size of inputs and plaintexts, past which encoding refuses.
    pub fn largest_input(&self) -> Option<f64> {
        self.range().map(|range| range.input)
    }

    /// The size of inputs for which the precision was chosen. It is below
    /// [`largest_input`](Self::largest_input) only if that was left to follow from a depth.
    pub fn precise_input(&self) -> Option<f64> {
        self.range().map(|range| range.precise_input)
    }
}
