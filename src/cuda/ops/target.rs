//! Operations are written once, and either run at once or become part of a graph.

use std::sync::Arc;

use cyclotome_core::backend::{Buffer, Secrecy};

use super::stream::CudaStream;
use crate::Result;
use crate::cuda::driver::{Grid, Kernel};
use crate::cuda::queue::{Chain, Queue};

/// Where an operation gets its memory and sends its launches.
pub trait Target {
    fn stream(&self) -> &CudaStream;

    /// The address and the number of words of a buffer, made safe to read.
    fn locate(&self, buffer: &Arc<dyn Buffer>) -> Result<(u64, usize)>;

    fn allocate(&self, words: usize, secrecy: Secrecy) -> Result<Box<dyn Space>>;

    /// A second queue for work beside the stream's own, if launches run at once and there is room.
    fn side_queue(&self) -> Result<Option<&Arc<Queue>>> {
        Ok(None)
    }

    /// # Safety
    /// `args` is the struct that `kernel` takes, and `grid` fits it. Its addresses come from the
    /// tables, from `locate` and from `allocate`, and their owners are alive.
    unsafe fn launch(&self, kernel: Kernel, grid: Grid, args: &[u8]) -> Result<()>;

    /// # Safety
    /// The caller meets the conditions of `launch` for each node.
    unsafe fn launch_chain(&self, chain: Chain) -> Result<()> {
        // SAFETY: the caller vouches for the nodes.
        chain.nodes().iter().try_for_each(|it| unsafe { self.launch(it.kernel, it.grid, &it.args) })
    }
}

/// Memory to write. Once it is dropped, its next use is ordered after the launches so far.
pub trait Space {
    fn address(&self) -> u64;

    /// Turns the memory into a buffer, after the launches that write it.
    fn into_buffer(self: Box<Self>) -> Arc<dyn Buffer>;
}
