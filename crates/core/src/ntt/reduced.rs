//! Checking that words from the host are below their primes.

use super::{Field, Word};
use crate::simd::Path;
use crate::{NttError, Result};

pub(super) struct Limits<W> {
    moduli: Vec<W>,
    /// The words that share a prime.
    run: usize,
    path: Path,
}

impl<W: Word> Limits<W> {
    pub fn new(field: &Field<W>, n: usize) -> Self {
        let moduli = field.moduli().to_vec();
        let run = if moduli.len() == 1 { usize::MAX } else { n };
        // Only the CPU backend reports a bad setting.
        Self { moduli, run, path: Path::chosen().unwrap_or(Path::Portable) }
    }

    pub fn check(&self, operand: &'static str, words: &[W]) -> Result<()> {
        for (row, (words, &modulus)) in
            words.chunks(self.run).zip(self.moduli.iter().cycle()).enumerate()
        {
            let mut is_reduced = true;
            self.path.vectorize(
                #[inline(always)]
                || is_reduced = words.iter().fold(true, |all, word| all & word.is_below(modulus)),
            );
            if !is_reduced {
                let offset = words.iter().take_while(|word| word.is_below(modulus)).count();
                return Err(NttError::Unreduced { operand, index: row * self.run + offset }.into());
            }
        }
        Ok(())
    }
}
