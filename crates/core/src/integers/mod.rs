//! The calls that BFV and BGV share.

mod decode;
mod encode;
mod evaluate;
mod flood;
mod noise;
mod norm;
mod rotate;

pub use encode::Integer;
pub(crate) use norm::Norm;

use crate::{Bgv, Ciphertext, IntegerScheme, Params};

impl<S: IntegerScheme> Params<S> {
    /// The plain modulus t.
    pub fn plain_modulus(&self) -> u64 {
        self.ring().plain_modulus().value()
    }

    /// Whether a plaintext has slots: n of them, in two rows of n/2.
    pub fn supports_batching(&self) -> bool {
        self.ring().has_transform(self.ring().plain_basis())
    }
}

impl Ciphertext<Bgv> {
    /// What the message is multiplied by, mod t: 1 when fresh. Decryption divides it out.
    pub fn correction_factor(&self) -> u64 {
        self.factor()
    }
}
