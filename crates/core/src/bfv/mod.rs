//! BFV: exact arithmetic on integers mod t, with the message in the high bits.

mod encode;
mod encrypt;
mod evaluate;

pub use encode::Integer;

use crate::backend::{Conversion, Op};
use crate::params::sealed::Sealed;
use crate::{Context, Params, Plaintext, Result, Scheme};

/// The Brakerski/Fan-Vercauteren scheme: exact arithmetic on integers mod t.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bfv {}

impl Sealed for Bfv {}

impl Scheme for Bfv {
    const NAME: &'static str = "BFV";
}

impl Params<Bfv> {
    /// The plain modulus t.
    pub fn plain_modulus(&self) -> u64 {
        self.ring().modulus(self.ring().plain_basis(), 0).value()
    }

    /// Whether a plaintext has slots: n of them, in two rows of n/2.
    pub fn supports_batching(&self) -> bool {
        self.ring().has_transform(self.ring().plain_basis())
    }
}

/// The operation that gives Q m / t, rounded, under the first `primes` primes.
fn scale_plain(context: &Context<Bfv>, plain: &Plaintext<Bfv>, primes: usize) -> Result<Op> {
    Ok(Op::Convert { input: plain.0.operand(context)?, conversion: Conversion::ScalePlain, primes })
}
