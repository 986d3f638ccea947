//! The target that runs launches at once.

use std::sync::{Arc, OnceLock};

use cyclotome_core::backend::{Buffer, Secrecy};
use cyclotome_core::rns::Ring;

use super::tables::Tables;
use super::target::{Space, Target};
use crate::cuda::driver::{Grid, Kernel, if_room};
use crate::cuda::memory::{Allocation, DeviceBuffer, Gpu, LentQueue};
use crate::cuda::queue::{Chain, Queue};
use crate::{Error, Result};

/// A queue of a device, with the tables of one ring.
pub struct CudaStream {
    pub gpu: Arc<Gpu>,
    /// It is given back first, so that the next stream gets `queue` with its graphs and blocks.
    side: OnceLock<LentQueue>,
    pub queue: LentQueue,
    pub tables: Arc<Tables>,
}

impl CudaStream {
    pub fn new(gpu: &Arc<Gpu>, ring: &Arc<Ring>) -> Result<Self> {
        Self::open(gpu, |queue| Ok(Arc::new(Tables::upload(gpu, queue, ring)?)))
    }

    pub fn on_new_queue(&self) -> Result<Self> {
        Self::open(&self.gpu, |_| Ok(self.tables.clone()))
    }

    fn open(
        gpu: &Arc<Gpu>,
        tables: impl FnOnce(&Arc<Queue>) -> Result<Arc<Tables>>,
    ) -> Result<Self> {
        let queue = LentQueue::new(gpu)?;
        let tables = tables(&queue)?;
        let stream = Self { gpu: gpu.clone(), queue, tables, side: OnceLock::new() };
        stream.tables.memory.read_on(gpu, &stream.queue)?;
        Ok(stream)
    }
}

impl Target for CudaStream {
    fn stream(&self) -> &CudaStream {
        self
    }

    fn locate(&self, buffer: &Arc<dyn Buffer>) -> Result<(u64, usize)> {
        let buffer = buffer.downcast::<DeviceBuffer>().ok_or(Error::DeviceMismatch)?;
        Ok((buffer.read_on(&self.gpu, &self.queue)?, buffer.words()))
    }

    fn allocate(&self, words: usize, secrecy: Secrecy) -> Result<Box<dyn Space>> {
        Ok(Box::new(Allocation::new(&self.gpu, &self.queue, words, secrecy)?))
    }

    fn side_queue(&self) -> Result<Option<&Arc<Queue>>> {
        if self.side.get().is_none()
            && let Some(queue) = if_room(LentQueue::new(&self.gpu))?
        {
            _ = self.side.set(queue);
        }
        Ok(self.side.get().map(|queue| &**queue))
    }

    unsafe fn launch(&self, kernel: Kernel, grid: Grid, args: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the arguments, and the pool hands their memory on only
        // behind this queue's work.
        self.queue.submit_launch(|raw| unsafe { self.gpu.driver.launch(raw, kernel, grid, args) })
    }

    unsafe fn launch_chain(&self, chain: Chain) -> Result<()> {
        // SAFETY: the caller vouches for the nodes, and the pool hands their memory on only behind
        // this queue's work.
        unsafe { self.queue.submit_chain(&*self.gpu.driver, chain) }
    }
}

impl Space for Allocation {
    fn address(&self) -> u64 {
        self.address()
    }

    fn into_buffer(self: Box<Self>) -> Arc<dyn Buffer> {
        Arc::new(self.written())
    }
}
