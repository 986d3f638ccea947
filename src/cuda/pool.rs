//! Keeps freed device memory for reuse, so that steady work never reaches the driver's allocator.

use std::collections::HashMap;
use std::sync::Mutex;

use cyclotome_core::backend::Memory;

use super::driver::Driver;
use super::lane::{Lane, Ticket};
use super::lock;
use crate::{Error, Result};

/// The cache is emptied before a new allocation if it holds more than this share of the card.
const CACHE_SHARE: usize = 4;
const SMALLEST_BLOCK: usize = 512;

#[derive(Default)]
pub struct Pool {
    state: Mutex<State>,
    /// Held while blocks are on their way to the driver, so that a thread that ran out of memory
    /// retries only after they arrive.
    releasing: Mutex<()>,
}

#[derive(Default)]
struct State {
    by_size: HashMap<usize, Vec<Cached>>,
    memory: Memory,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub address: u64,
    bytes: usize,
}

impl Block {
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

struct Cached {
    address: u64,
    /// The work that may still touch it; its writer's comes first.
    users: Vec<Ticket>,
}

impl Pool {
    pub fn memory(&self) -> Memory {
        lock(&self.state).memory
    }

    /// A block of at least `bytes`, which work on `lane` may write from now on.
    pub fn take(&self, driver: &dyn Driver, lane: &Lane, bytes: usize) -> Result<Block> {
        if bytes > driver.card().memory_bytes {
            return Err(Error::OutOfMemory { bytes });
        }
        let bytes = size_class(bytes);
        if let Some(Cached { address, users }) = self.take_cached(lane, bytes) {
            let block = Block { address, bytes };
            let ordered = users.iter().try_for_each(|user| lane.follow(driver, user));
            return ordered.map(|()| block).inspect_err(|_| self.give(driver, block, users));
        }
        if self.memory().cached > driver.card().memory_bytes / CACHE_SHARE {
            self.release_cache(driver);
        }
        let address = driver.allocate(bytes).or_else(|_| {
            self.release_cache(driver);
            driver.allocate(bytes)
        })?;
        lock(&self.state).memory.in_use += bytes;
        Ok(Block { address, bytes })
    }

    /// Prefers a block that needs no wait, this lane's own first, then one that this lane wrote.
    /// Taking another lane's busy block would tie independent streams together.
    fn take_cached(&self, lane: &Lane, bytes: usize) -> Option<Cached> {
        let mut state = lock(&self.state);
        let blocks = state.by_size.get_mut(&bytes)?;
        let is_own = |block: &Cached| block.users[0].is_on(lane);
        let is_ready = |block: &Cached| block.users.iter().all(|user| lane.is_after(user));
        let index = (blocks.iter().rposition(|block| is_own(block) && is_ready(block)))
            .or_else(|| blocks.iter().rposition(is_ready))
            .or_else(|| blocks.iter().position(is_own))?;
        let block = blocks.remove(index);
        state.memory.cached -= bytes;
        state.memory.in_use += bytes;
        Some(block)
    }

    /// Takes a block back. When it is the last in use, all memory returns to the driver.
    pub fn give(&self, driver: &dyn Driver, block: Block, users: Vec<Ticket>) {
        let mut state = lock(&self.state);
        state
            .by_size
            .entry(block.bytes)
            .or_default()
            .push(Cached { address: block.address, users });
        state.memory.in_use -= block.bytes;
        state.memory.cached += block.bytes;
        let idle = state.memory.in_use == 0;
        drop(state);
        if idle {
            self.release_cache(driver);
        }
    }

    /// Waits for the users of each cached block, and frees it.
    fn release_cache(&self, driver: &dyn Driver) {
        let _releasing = lock(&self.releasing);
        let mut state = lock(&self.state);
        state.memory.cached = 0;
        let blocks = std::mem::take(&mut state.by_size);
        drop(state);
        for Cached { address, users } in blocks.into_values().flatten() {
            // Only a failed device refuses either call, and its next operation says so.
            if users.iter().all(|user| user.wait(driver).is_ok()) {
                // SAFETY: the block is in no one's hands, and its last work has finished.
                let _ = unsafe { driver.free(address) };
            }
        }
    }
}

/// The size of the block for `bytes`. It is at most an eighth more, so that nearby sizes share.
pub fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(SMALLEST_BLOCK);
    bytes.next_multiple_of(1 << (bytes.ilog2() - 3))
}

/// The largest block of at most `bytes`, or 0.
pub fn largest_block(bytes: usize) -> usize {
    if bytes < SMALLEST_BLOCK { 0 } else { bytes & usize::MAX << (bytes.ilog2() - 3) }
}
