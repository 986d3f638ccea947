use std::sync::Arc;

use cyclotome_core::backend::{Buffer, Secrecy, Stream, Task};
use cyclotome_core::rns::Ring;

use super::buffer::Allocation;
use super::lane::Lane;
use super::tables::Tables;
use super::{Gpu, lock, ops};
use crate::Result;

/// A lane of a device, with the tables of one ring.
pub struct CudaStream {
    pub(super) gpu: Arc<Gpu>,
    pub(super) lane: Arc<Lane>,
    pub(super) tables: Arc<Tables>,
}

impl CudaStream {
    pub(super) fn new(gpu: &Arc<Gpu>, ring: &Arc<Ring>) -> Result<Self> {
        Self::open(gpu, |lane| Ok(Arc::new(Tables::upload(gpu, lane, ring)?)))
    }

    fn open(
        gpu: &Arc<Gpu>,
        tables: impl FnOnce(&Arc<Lane>) -> Result<Arc<Tables>>,
    ) -> Result<Self> {
        let idle = lock(&gpu.idle_lanes).pop();
        let lane = idle.map_or_else(|| gpu.driver.create_queue().map(Lane::new), Ok)?;
        let tables = tables(&lane).inspect_err(|_| lock(&gpu.idle_lanes).push(lane.clone()))?;
        let stream = Self { gpu: gpu.clone(), lane, tables };
        stream.tables.memory.read_on(gpu, &stream.lane)?;
        Ok(stream)
    }

    pub(super) fn allocate(&self, words: usize, secrecy: Secrecy) -> Result<Allocation> {
        Allocation::new(&self.gpu, &self.lane, words, secrecy)
    }
}

impl Stream for CudaStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Self::open(&self.gpu, |_| Ok(self.tables.clone()))?))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(self.allocate(words.len(), secrecy)?.fill(words)?))
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        ops::run(self, task)
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        lock(&self.gpu.idle_lanes).push(self.lane.clone());
    }
}
