//! What a device has to do, and the two backends that need no GPU.
//!
//! Schemes express all their work as [`Op`]s on batches of polynomials. Every result is canonical,
//! in `[0, q)`, so all backends give the same bits.
//!
//! This module is public so that the CUDA backend can live in its own crate. It may change in any
//! release: implementing or calling [`Backend`] elsewhere is unsupported.

mod checked;
mod cpu;
mod engine;
mod lower;
mod op;
mod polys;
mod random;
mod task;
pub(crate) mod validate;

use std::any::Any;
use std::sync::Arc;

pub use checked::Checked;
pub use cpu::Cpu;
pub use engine::Engine;
pub(crate) use engine::zeroed_words;
pub use lower::lower;
pub use op::{Axis, Op, Role, Secrecy};
pub use polys::{Layout, Polys, Shape};
pub use random::{Distribution, Seed};
pub use task::Task;

use crate::Result;
pub use crate::rns::Conversion;
use crate::rns::Ring;

/// A device that computes on polynomials.
pub trait Backend: Send + Sync {
    /// The name that opens this device, such as `cpu` or `cuda:0`.
    fn name(&self) -> String;

    /// The hardware, in words.
    fn description(&self) -> String;

    /// Loads the tables of `ring` and opens a first stream on them.
    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>>;

    /// Whether its streams can read `buffer`.
    fn owns(&self, buffer: &dyn Buffer) -> bool;

    /// The memory that this backend holds now.
    fn memory(&self) -> Memory;
}

/// A queue of work on one ring. It accepts the buffers of any stream of its backend, and orders
/// its work after theirs where it has to.
pub trait Stream: Send + Sync {
    /// Opens an independent stream on the same tables.
    fn fork(&self) -> Result<Box<dyn Stream>>;

    /// Copies words, possibly none, to the device.
    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>>;

    /// Queues a task, and returns the buffer that will hold its output without gaps.
    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>>;
}

/// Words on a device, written once.
pub trait Buffer: Any + Send + Sync {
    /// Blocks until the words are written.
    fn wait(&self) -> Result<()>;

    /// Waits, and fills `words` from `offset` on.
    fn read(&self, offset: usize, words: &mut [u64]) -> Result<()>;
}

impl dyn Buffer {
    /// The buffer as one backend's own type.
    pub fn downcast<B: Buffer>(&self) -> Option<&B> {
        (self as &dyn Any).downcast_ref()
    }
}

/// The memory that a device holds, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Held by live objects.
    pub in_use: usize,
    /// Freed, and kept for reuse.
    pub cached: usize,
}
