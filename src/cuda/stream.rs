use std::sync::Arc;

use cyclotome_core::backend::{Buffer, Check, Graph, Polys, Room, Secrecy, Stream, Tape, Task};
use cyclotome_core::rns::Ring;

use super::buffer::{Allocation, DeviceBuffer};
use super::chain::Chain;
use super::driver::{Grid, Kernel};
use super::graph::CudaGraph;
use super::lane::{Lane, LentLane};
use super::tables::Tables;
use super::target::{Space, Target};
use super::{Gpu, ops};
use crate::Result;

/// A lane of a device, with the tables of one ring.
pub struct CudaStream {
    pub(super) gpu: Arc<Gpu>,
    pub(super) lane: LentLane,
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
        let lane = LentLane::new(gpu)?;
        let tables = tables(&lane)?;
        let stream = Self { gpu: gpu.clone(), lane, tables };
        stream.tables.memory.read_on(gpu, &stream.lane)?;
        Ok(stream)
    }
}

impl Target for CudaStream {
    fn stream(&self) -> &CudaStream {
        self
    }

    fn locate(&self, operand: &Polys) -> Result<(u64, usize)> {
        let buffer = operand.buffer_as::<DeviceBuffer>()?;
        Ok((buffer.read_on(&self.gpu, &self.lane)?, buffer.words()))
    }

    fn allocate(&self, words: usize, secrecy: Secrecy) -> Result<Box<dyn Space>> {
        Ok(Box::new(Allocation::new(&self.gpu, &self.lane, words, secrecy)?))
    }

    unsafe fn launch(&self, kernel: Kernel, grid: Grid, args: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the arguments, and the pool hands their memory on only
        // behind this lane's work.
        self.lane
            .submit_launch(|queue| unsafe { self.gpu.driver.launch(queue, kernel, grid, args) })
    }

    unsafe fn launch_chain(&self, chain: Chain) -> Result<()> {
        // SAFETY: as in `launch`.
        unsafe { self.lane.submit_chain(&*self.gpu.driver, chain) }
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

impl Stream for CudaStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Self::open(&self.gpu, |_| Ok(self.tables.clone()))?))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        self.upload_checked(words, secrecy, &|_| Ok(()))
    }

    fn upload_checked(
        &self,
        words: &[u64],
        secrecy: Secrecy,
        check: Check,
    ) -> Result<Arc<dyn Buffer>> {
        let allocation = Allocation::new(&self.gpu, &self.lane, words.len(), secrecy)?;
        Ok(Arc::new(allocation.fill_checked(words, check)?))
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        self.gpu.retrying(|| ops::run(self, task))
    }

    fn compile(self: Arc<Self>, tape: &Tape, room: Room) -> Result<Option<Box<dyn Graph>>> {
        let graph = self.gpu.retrying(|| CudaGraph::new(self.clone(), tape, room))?;
        Ok(graph.map(|graph| Box::new(graph) as _))
    }
}
