//! The reductions on canonical residues. `kernels/arith` has a lazy twin of each, with the same
//! twiddles.

mod doubles;
mod goldilocks;
#[cfg(test)]
mod tests;
mod wide;
mod words;

use bytemuck::Pod;
use num_bigint::BigUint;

pub(crate) use self::goldilocks::GOLDILOCKS;
pub use self::words::odd_inverse;
use self::words::{Barrett, Montgomery, Plantard, Shoup};
use super::{Reduction, Width, Word};

/// Arithmetic mod an odd prime p. Operands and results lie in `[0, p)`.
pub trait Arithmetic: Copy + Send + Sync + 'static {
    type Word: Word;
    /// A factor in the form that this reduction multiplies by.
    type Twiddle: Pod + Send + Sync;

    fn new(modulus: &BigUint) -> Self;

    fn add(&self, a: Self::Word, b: Self::Word) -> Self::Word;

    fn sub(&self, a: Self::Word, b: Self::Word) -> Self::Word;

    fn scale(&self, x: Self::Word, twiddle: Self::Twiddle) -> Self::Word;

    /// The twiddle of `word / unit`. It needs no division, so data can be a factor too.
    fn as_twiddle(&self, word: Self::Word) -> Self::Twiddle;

    /// The word whose twiddle multiplies by 1.
    fn unit(&self) -> Self::Word;
}

/// Work that is generic over the arithmetic.
pub trait WithArithmetic {
    type Output;

    fn with<A: Arithmetic>(self) -> Self::Output;
}

/// Takes a reduction that the field supports.
pub fn with_arithmetic<W: WithArithmetic>(
    width: Width,
    reduction: Reduction,
    work: W,
) -> W::Output {
    match (width, reduction) {
        (Width::Bits256, _) => work.with::<wide::Wide>(),
        (_, Reduction::Goldilocks) => work.with::<goldilocks::Goldilocks>(),
        (_, Reduction::Doubles) => work.with::<doubles::Doubles>(),
        (Width::Bits32, Reduction::Shoup) => work.with::<Shoup<u32>>(),
        (Width::Bits32, Reduction::Barrett) => work.with::<Barrett<u32>>(),
        (Width::Bits32, Reduction::Montgomery) => work.with::<Montgomery<u32>>(),
        (Width::Bits32, Reduction::Plantard) => work.with::<Plantard<u32>>(),
        (Width::Bits64, Reduction::Shoup) => work.with::<Shoup<u64>>(),
        (Width::Bits64, Reduction::Barrett) => work.with::<Barrett<u64>>(),
        (Width::Bits64, Reduction::Montgomery) => work.with::<Montgomery<u64>>(),
        (Width::Bits64, Reduction::Plantard) => work.with::<Plantard<u64>>(),
    }
}
