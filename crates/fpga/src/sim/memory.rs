//! The memory behind one port.

use std::collections::BTreeMap;

/// Unused bytes lie between blocks, so that a burst past the end of one is seen.
const GAP: u64 = 4096;

/// What fresh memory holds.
pub const JUNK: u64 = 0xdead_beef_dead_beef;

pub struct Memory {
    blocks: BTreeMap<u64, Vec<u64>>,
    next: u64,
}

impl Memory {
    /// The first block of each port lies across a carry into the address's high half.
    pub fn new(port: usize) -> Self {
        Self { blocks: BTreeMap::new(), next: ((port as u64 + 1) << 40) - GAP }
    }

    /// Returns the block's address.
    pub fn allocate(&mut self, words: usize) -> u64 {
        let address = self.next;
        self.next += (8 * words as u64).next_multiple_of(GAP) + GAP;
        self.blocks.insert(address, vec![JUNK; words]);
        address
    }

    pub fn free(&mut self, address: u64) -> Vec<u64> {
        self.blocks.remove(&address).unwrap_or_default()
    }

    /// Fails unless they lie in one block.
    pub fn words(&mut self, address: u64, count: usize) -> Result<&mut [u64], String> {
        let block = self.blocks.range_mut(..=address).next_back();
        let words = block.and_then(|(start, it)| it.get_mut((address - start) as usize / 8..));
        words
            .and_then(|it| it.get_mut(..count))
            .ok_or_else(|| format!("{address:#x} is in no block"))
    }
}
