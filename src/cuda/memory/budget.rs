//! How much scratch memory an operation may take, counted in the pool's blocks.

use super::pool::{largest_block, size_class};
use crate::Result;
use crate::cuda::driver::Card;
use cyclotome_core::literal;

#[derive(Clone, Copy)]
pub struct Budget {
    bytes: usize,
    spent: usize,
    /// The user's budget is never passed; the default one yields to a single item.
    is_firm: bool,
}

impl Budget {
    pub fn new(card: &Card, chosen: Option<usize>) -> Self {
        let bytes = chosen.unwrap_or((card.memory_bytes / 32).min(1 << 31));
        Self { bytes, spent: 0, is_firm: chosen.is_some() }
    }

    /// The bytes that are not spent.
    pub fn left(&self) -> usize {
        self.bytes.saturating_sub(self.spent)
    }

    /// The budget that remains once a block of `words` is taken.
    pub fn beside(self, words: usize) -> Result<Self> {
        let spent = self.spent + size_class(8 * words);
        if self.is_firm && spent > self.bytes {
            return Err(literal!(Error::ScratchBudget { needed: spent, budget: self.bytes }));
        }
        Ok(Self { spent, ..self })
    }

    /// How many items of `words` words fit one block: at least one.
    pub fn items(self, words: usize) -> Result<usize> {
        self.beside(words).map(|_| (largest_block(self.left()) / (8 * words)).max(1))
    }
}
