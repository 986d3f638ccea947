//! The core's `Backend` and `Stream` traits, on a GPU.

use std::sync::Arc;

use cyclotome_core::backend::{
    Backend, Buffer, Fill, Graph, Memory, Room, Secrecy, Stream, Tape, Task, Transforms,
};
use cyclotome_core::rns::Ring;
use cyclotome_core::transform::Spec;

use super::graph::CudaGraph;
use super::memory::{Allocation, DeviceBuffer, Gpu};
use super::ntt_plan::CudaTransforms;
use super::ops::{self, CudaStream};
use crate::Result;

pub struct Cuda(pub Arc<Gpu>);

impl Backend for Cuda {
    fn name(&self) -> String {
        self.0.driver.card().device_name.clone()
    }

    fn description(&self) -> String {
        let card = self.0.driver.card();
        let gibibytes = card.memory_bytes as f64 / f64::from(1 << 30);
        let arithmetic = if self.0.uses_doubles { "double" } else { "integer" };
        format!("{}, {gibibytes:.0} GiB, {arithmetic} arithmetic", card.model)
    }

    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CudaStream::new(&self.0, ring)?))
    }

    fn transforms(&self, spec: &Spec) -> Result<Box<dyn Transforms>> {
        Ok(Box::new(CudaTransforms::new(&self.0, spec)?))
    }

    fn owns(&self, buffer: &dyn Buffer) -> bool {
        buffer.downcast::<DeviceBuffer>().is_some_and(|buffer| buffer.is_on(&self.0))
    }

    fn memory(&self) -> Memory {
        self.0.pool.memory()
    }

    fn set_memory_cap(&self, cap: Option<usize>) {
        self.0.pool.set_cap(&*self.0.driver, cap);
    }

    fn driver_allocations(&self) -> usize {
        self.0.driver.allocations()
    }
}

impl Stream for CudaStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(self.on_new_queue()?))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(Allocation::new(&self.gpu, &self.queue, words.len(), secrecy)?.fill(words)?))
    }

    fn upload_with(&self, len: usize, secrecy: Secrecy, fill: Fill) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(Allocation::new(&self.gpu, &self.queue, len, secrecy)?.fill_with(fill)?))
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        self.gpu.retrying(|| ops::run(self, task))
    }

    fn compile(self: Arc<Self>, tape: &Tape, room: Room) -> Result<Option<Box<dyn Graph>>> {
        let graph = self.gpu.retrying(|| CudaGraph::new(self.clone(), tape, room))?;
        Ok(graph.map(|graph| Box::new(graph) as _))
    }
}
