//! Host memory that is kept for reuse. Fresh pages cost more than most operations do.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard};

use tracing::debug_span;

use crate::backend::{Buffer, Ledger, Memory, Secrecy, Take};
use crate::{Error, Result, lock};

/// Words in a cache line. A vector that straddles two lines loads at half speed.
const LINE: usize = 8;

/// The cache exceeds what is in use by at most this many bytes.
const MOST_EXCESS: usize = 1 << 30;

/// The cache is at most this many times the peak of the memory in use.
const PEAKS_CACHED: usize = 4;

#[derive(Default)]
pub(super) struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    by_len: HashMap<usize, Vec<Vec<u64>>>,
    ledger: Ledger,
    tenants: usize,
}

impl Pool {
    /// The words are whatever their last user left, or zeros if that was secret.
    pub fn take(self: &Arc<Self>, len: usize, secrecy: Secrecy) -> Result<Block> {
        let storage = self.take_cached(len)?.map_or_else(|| self.allocate(len), Ok)?;
        let start = storage.as_ptr().addr().wrapping_neg() / 8 % LINE;
        Ok(Block { storage, start, len, secrecy, pool: self.clone() })
    }

    /// On a miss it promises the bytes and makes room, so that the pool never holds much more than
    /// was once in use.
    fn take_cached(&self, len: usize) -> Result<Option<Vec<u64>>> {
        let (mut state, bytes) = (self.state(), len.saturating_mul(8));
        state.ledger.admit(bytes)?;
        if let Some(storage) = state.by_len.get_mut(&len).and_then(Vec::pop) {
            state.ledger.reuse(bytes);
            return Ok(Some(storage));
        }
        state.ledger.promise(bytes);
        let Memory { in_use, cached, peak, .. } = state.ledger.memory();
        let spare = peak.saturating_sub(in_use + bytes);
        let is_crowded = cached > spare + MOST_EXCESS || state.ledger.is_over_cap();
        let _evicted = is_crowded.then(|| state.evict());
        drop(state);
        Ok(None)
    }

    /// Allocates the block that the cache lacked, and settles its promise in the ledger.
    fn allocate(&self, len: usize) -> Result<Vec<u64>> {
        let bytes = 8 * len;
        let _span = debug_span!(target: "cyclotome", "allocate", bytes).entered();
        let allocate = || bytemuck::try_zeroed_vec(len + LINE - 1);
        let storage = allocate().or_else(|()| {
            let evicted = self.state().evict();
            drop(evicted);
            allocate()
        });
        let mut state = self.state();
        state.ledger.settle(bytes, storage.is_ok());
        storage.map_err(|()| Error::OutOfMemory { bytes })
    }

    pub fn memory(&self) -> Memory {
        self.state().ledger.memory()
    }

    pub fn set_cap(&self, cap: Option<usize>) {
        let mut state = self.state();
        state.ledger.set_cap(cap);
        let _evicted = state.ledger.is_over_cap().then(|| state.evict());
        drop(state);
    }

    fn give_back(&self, storage: Vec<u64>, len: usize) {
        let (mut state, bytes) = (self.state(), 8 * len);
        let Memory { in_use, cached, peak, .. } = state.ledger.memory();
        let limit = (in_use - bytes + MOST_EXCESS).min(peak.saturating_mul(PEAKS_CACHED));
        // Starting afresh also sheds the sizes that are no longer asked for.
        let _evicted = (cached + bytes > limit).then(|| state.evict());
        state.ledger.cache(bytes);
        if state.tenants > 0 && (1..=limit).contains(&bytes) && !state.ledger.is_over_cap() {
            state.by_len.entry(len).or_default().push(storage);
        } else {
            state.ledger.release(bytes);
        }
        drop(state);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }
}

impl State {
    /// Unmapping is slow, so the blocks are dropped after the lock.
    fn evict(&mut self) -> HashMap<usize, Vec<Vec<u64>>> {
        self.ledger.release(self.ledger.memory().cached);
        std::mem::take(&mut self.by_len)
    }
}

/// A stream's or a plan's hold on a pool. A pool caches only while it has a tenant.
pub(super) struct Tenancy(Arc<Pool>);

impl Tenancy {
    pub fn new(pool: &Arc<Pool>) -> Self {
        pool.state().tenants += 1;
        Self(pool.clone())
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.0
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.tenants -= 1;
        let _evicted = (state.tenants == 0).then(|| state.evict());
        drop(state);
    }
}

/// Words from a pool, for a result or for scratch. They are wiped afterwards if they are secret.
pub(super) struct Block {
    storage: Vec<u64>,
    start: usize,
    len: usize,
    pub secrecy: Secrecy,
    pool: Arc<Pool>,
}

impl Block {
    /// In a debug build, fills the block with a non-residue, so that tests catch unwritten words.
    pub fn poisoned(mut self) -> Self {
        if cfg!(debug_assertions) {
            self.fill(u64::MAX);
        }
        self
    }
}

impl Deref for Block {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.storage[self.start..self.start + self.len]
    }
}

impl Buffer for Block {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn read(&self, offset: usize, words: &mut [u64]) -> Result<()> {
        self.read_with(offset, words.len(), &mut |_, source| words.copy_from_slice(source))
    }

    fn read_with(&self, offset: usize, len: usize, take: Take) -> Result<()> {
        let source = self.get(offset..).and_then(|rest| rest.get(..len));
        let past_end = Error::InvalidOperation { operation: "read", reason: "it passes the end" };
        source.map(|words| take(0, words)).ok_or(past_end)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.secrecy == Secrecy::Secret {
            self.storage.fill(0);
            zeroize::optimization_barrier(self.storage.as_slice());
        }
        self.pool.give_back(std::mem::take(&mut self.storage), self.len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Conversion, Distribution, Engine, Op, Seed, Shape};
    use crate::cpu::Cpu;
    use crate::rns::{Kind, Ring};

    #[test]
    fn a_block_is_reused_and_wiped_only_if_secret() {
        let tenancy = Tenancy::new(&Arc::default());
        for (secrecy, left) in [(Secrecy::Public, 7), (Secrecy::Secret, 0)] {
            tenancy.pool().take(100, secrecy).unwrap().fill(7);
            assert_eq!(
                tenancy.pool().memory(),
                Memory { in_use: 0, cached: 800, peak: 800, cap: None }
            );
            let block = tenancy.pool().take(100, Secrecy::Public).unwrap();
            assert_eq!((&*block, block.as_ptr().addr() % 64), (&[left; 100][..], 0));
        }
    }

    #[test]
    fn a_decryption_wipes_all_its_scratch() {
        let (cpu, ring) =
            (Cpu::new(), Arc::new(Ring::new(Kind::Bfv, 256, &[7681, 12289], &[], 1, 2)));
        let engine = Engine::new(&cpu, &ring).unwrap();
        let shape = Shape { batch: 1, polys: 1, basis: ring.data_basis(2) };
        let (distribution, seed) = (Distribution::Uniform, Seed::fresh().unwrap());
        let key = engine.run_secret(Op::Sample { distribution, seed, shape }).unwrap();
        let (input, addend, conversion) =
            (key.clone(), key.clone(), Some(Conversion::RoundToPlain));
        engine.run_secret(Op::KeyedSum { input, key, addend, conversion, message: None }).unwrap();
        let cached: Vec<_> = cpu.pool.state().evict().into_values().flatten().collect();
        assert!(cached.len() > 2, "there is scratch beside the key and the result");
        assert!(cached.iter().flatten().all(|&word| word == 0));
    }

    /// Whether the pool keeps anything of a product, by which of the three plans are secret.
    #[cfg(feature = "ntt")]
    fn a_product_leaves_words(are_secret: [bool; 3]) -> bool {
        use crate::ntt::{Field, Operation, Plan};

        let cpu = Arc::new(Cpu::new());
        let (device, words) = (crate::Device::from_backend(cpu.clone()), [7u64; 256]);
        let builder = Plan::builder(Field::prime(7681), 256);
        let [of_data, of_factor, working] = are_secret
            .map(|is_secret| if is_secret { builder.clone().secret() } else { builder.clone() })
            .map(|builder| builder.build(&device).unwrap());
        let (mut data, factor) =
            (of_data.upload(&words).unwrap(), of_factor.upload(&words).unwrap());
        working.apply(Operation::Multiply(&factor), &mut data).unwrap();
        drop(data);
        if are_secret == [false, false, true] {
            working.multiply(&mut words.clone(), &words).unwrap();
        }
        let cached: Vec<_> = cpu.pool.state().evict().into_values().flatten().collect();
        assert!(cached.len() > 1, "there is scratch beside the data");
        cached.iter().flatten().any(|&word| word != 0)
    }

    #[test]
    #[cfg(feature = "ntt")]
    fn a_secret_plan_or_operand_wipes_the_result_and_the_scratch() {
        assert!(a_product_leaves_words([false; 3]));
        for secret in 0..3 {
            assert!(!a_product_leaves_words([0, 1, 2].map(|plan| plan == secret)), "{secret}");
        }
    }

    /// The pages are never touched.
    #[test]
    fn a_large_block_of_a_new_size_replaces_a_cached_one() {
        let (tenancy, words) = (Tenancy::new(&Arc::default()), MOST_EXCESS / 8 + 1);
        let take = |len| tenancy.pool().take(len, Secrecy::Public).unwrap();
        let _live = take(words);
        drop(take(words));
        drop(take(1));
        assert_eq!(tenancy.pool().memory().cached, 8 * (words + 1));
        let _other = take(words + 1);
        assert_eq!(tenancy.pool().memory().cached, 0);
    }

    #[test]
    fn the_cache_is_bounded_and_ends_with_its_last_tenant() {
        let pool = Arc::default();
        let tenancy = Tenancy::new(&pool);
        for len in 1..1000 {
            pool.take(len, Secrecy::Public).unwrap();
            assert!((8 * len..=PEAKS_CACHED * 8 * len).contains(&pool.memory().cached));
        }
        let survivor = pool.take(5, Secrecy::Public).unwrap();
        drop(tenancy);
        drop(survivor);
        assert_eq!(pool.memory(), Memory { peak: 8 * 999, ..Memory::default() });
    }
}
