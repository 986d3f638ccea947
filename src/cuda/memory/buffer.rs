//! Device memory that knows who writes and reads it, so that neither a read nor a free races.

use std::sync::{Arc, Mutex};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use cyclotome_core::backend::{Buffer, Fill, Secrecy, Take, Wait};
use cyclotome_core::literal;

use super::Gpu;
use super::alarm::Alarm;
use super::pool::{Block, Pool};
use super::staging::Transfer;
use crate::cuda::driver::lock;
use crate::cuda::queue::{Queue, Ticket};
use crate::{Error, Result};

/// Words that one queue writes.
pub struct Allocation {
    gpu: Arc<Gpu>,
    block: Block,
    words: usize,
    secrecy: Secrecy,
    writer: Arc<Queue>,
    /// The other queues that have been given work on it.
    readers: Mutex<Vec<Arc<Queue>>>,
}

impl Allocation {
    pub fn new(gpu: &Arc<Gpu>, queue: &Arc<Queue>, words: usize, secrecy: Secrecy) -> Result<Self> {
        let block = gpu.pool.take(&*gpu.driver, queue, words.saturating_mul(8))?;
        let (gpu, writer) = (gpu.clone(), queue.clone());
        Ok(Self { gpu, block, words, secrecy, writer, readers: Mutex::default() })
    }

    pub fn address(&self) -> u64 {
        self.block.address
    }

    pub fn bytes(&self) -> usize {
        self.block.bytes()
    }

    /// Takes as many words as it has. A word may be any 8 bytes, since a slice of 32-bit numbers need
    /// not be aligned.
    pub fn fill<W: Pod>(self, words: &[W]) -> Result<DeviceBuffer> {
        assert_eq!(words.len(), self.words);
        self.fill_with(&mut |start, staged| {
            let len = staged.len();
            cast_slice_mut(staged).copy_from_slice(&words[start..][..len]);
            Ok(())
        })
    }

    pub fn fill_with(self, fill: Fill) -> Result<DeviceBuffer> {
        // SAFETY: the block holds the words, and the pool orders its next use after the copy.
        unsafe { self.gpu.staging.upload(&self.transfer(0), self.words, fill) }?;
        Ok(self.written())
    }

    fn transfer(&self, offset: usize) -> Transfer<'_> {
        let (driver, address) = (&*self.gpu.driver, self.block.address + 8 * offset as u64);
        Transfer { driver, queue: &self.writer, address, secrecy: self.secrecy }
    }

    /// Turns the allocation into a buffer, once all the work that writes it is queued.
    pub fn written(self) -> DeviceBuffer {
        DeviceBuffer { ready: self.writer.ticket(), allocation: self }
    }

    fn wipe(&self, readers: &[Ticket]) -> Result<()> {
        let driver = &*self.gpu.driver;
        readers.iter().try_for_each(|reader| self.writer.follow(driver, reader))?;
        // SAFETY: the block is still ours, and the pool orders its next use after this.
        self.writer.submit(|raw| unsafe { driver.zero(raw, self.block.address, self.words * 8) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut users: Vec<Ticket> = lock(&self.readers).iter().map(Queue::ticket).collect();
        let is_clean =
            self.secrecy == Secrecy::Public || self.words == 0 || self.wipe(&users).is_ok();
        users.insert(0, self.writer.ticket());
        let give = if is_clean { Pool::give } else { Pool::give_unwiped };
        give(&self.gpu.pool, &*self.gpu.driver, self.block, users);
    }
}

/// An allocation whose writing is queued.
pub struct DeviceBuffer {
    allocation: Allocation,
    ready: Ticket,
}

impl DeviceBuffer {
    pub fn is_on(&self, gpu: &Arc<Gpu>) -> bool {
        Arc::ptr_eq(gpu, &self.allocation.gpu)
    }

    pub fn words(&self) -> usize {
        self.allocation.words
    }

    pub fn secrecy(&self) -> Secrecy {
        self.allocation.secrecy
    }

    pub fn raise_secrecy(&mut self, secrecy: Secrecy) {
        self.allocation.secrecy = self.allocation.secrecy.max(secrecy);
    }

    /// The address, for work that `queue` queues while the buffer is alive.
    pub fn read_on(&self, gpu: &Arc<Gpu>, queue: &Arc<Queue>) -> Result<u64> {
        if !self.is_on(gpu) {
            return Err(Error::DeviceMismatch);
        }
        if !self.ready.is_on(queue) {
            queue.follow(&*gpu.driver, &self.ready)?;
            let mut readers = lock(&self.allocation.readers);
            if !readers.iter().any(|reader| Arc::ptr_eq(reader, queue)) {
                readers.push(queue.clone());
            }
        }
        Ok(self.allocation.address())
    }

    /// Lets `submit` change the words at an address, on the writer's queue and after every reader.
    pub fn rewrite<T>(
        &mut self,
        gpu: &Arc<Gpu>,
        submit: impl FnOnce(&Arc<Queue>, u64) -> Result<T>,
    ) -> Result<T> {
        if !self.is_on(gpu) {
            return Err(Error::DeviceMismatch);
        }
        let (writer, mut readers) = (&self.allocation.writer, lock(&self.allocation.readers));
        readers.iter().try_for_each(|reader| writer.follow(&*gpu.driver, &reader.ticket()))?;
        readers.clear();
        let result = submit(writer, self.allocation.address());
        self.ready = writer.ticket();
        result
    }

    /// Waits, and fills `words`, of 8 bytes each, from `offset` on.
    pub fn download<W: Pod>(&self, offset: usize, words: &mut [W]) -> Result<()> {
        self.read_with(offset, words.len(), &mut |start, staged| {
            words[start..][..staged.len()].copy_from_slice(cast_slice(staged));
        })
    }
}

impl Buffer for DeviceBuffer {
    fn wait(&self) -> Result<()> {
        self.ready.wait(&*self.allocation.gpu.driver)
    }

    fn pending(&self) -> Result<Option<Wait>> {
        if self.ready.is_finished() {
            return Ok(None);
        }
        let alarm = Alarm::set(&self.allocation.gpu, self.ready.queue())?;
        Ok(alarm.map(|alarm| Box::new(move || alarm.sleep()) as Wait))
    }

    fn read(&self, offset: usize, words: &mut [u64]) -> Result<()> {
        self.download(offset, words)
    }

    fn read_with(&self, offset: usize, len: usize, take: Take) -> Result<()> {
        let allocation = &self.allocation;
        if offset.saturating_add(len) > allocation.words {
            return Err(literal!(Error::InvalidOperation {
                operation: "read",
                reason: "it passes the end"
            }));
        }
        // SAFETY: the range is inside the block, and the copy follows its writing on the same
        // queue.
        unsafe { allocation.gpu.staging.download(&allocation.transfer(offset), len, take) }
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use super::*;
    use crate::cuda::driver::emulator::Emulator;

    /// What the next owner of a freed block finds in it.
    fn leftovers(secrecy: Secrecy) -> [u64; 64] {
        let gpu = Gpu::open(Box::new(Emulator::new(false))).unwrap();
        let queue = Queue::new(gpu.driver.create_queue().unwrap());
        let allocate = |secrecy| Allocation::new(&gpu, &queue, 64, secrecy).unwrap();
        let _keeps_the_pool_alive = allocate(Secrecy::Public);
        drop(allocate(secrecy).fill(&[7u64; 64]).unwrap());
        let mut words = [1; 64];
        allocate(Secrecy::Public).written().read(0, &mut words).unwrap();
        words
    }

    #[test]
    fn secret_memory_is_wiped_before_reuse() {
        assert_eq!(leftovers(Secrecy::Public), [7; 64]);
        assert_eq!(leftovers(Secrecy::Secret), [0; 64]);
    }

    #[test]
    fn a_buffer_is_refused_by_another_gpu() {
        let [own, other] = [(); 2].map(|()| Gpu::open(Box::new(Emulator::new(false))).unwrap());
        let queue = Queue::new(own.driver.create_queue().unwrap());
        let buffer = Allocation::new(&own, &queue, 1, Secrecy::Public).unwrap().written();
        assert!(buffer.read_on(&own, &queue).is_ok());
        assert_eq!(buffer.read_on(&other, &queue), Err(Error::DeviceMismatch));
    }
}
