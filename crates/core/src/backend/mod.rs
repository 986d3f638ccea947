//! What a device has to do.
//!
//! Schemes express all their work as [`Op`]s on batches of polynomials. Every result is canonical,
//! in `[0, q)`, so all backends give the same bits.
//!
//! This module is public so that the CUDA backend can live in its own crate. It may change in any
//! release: implementing or calling [`Backend`] elsewhere is unsupported.

mod engine;
mod lower;
mod memory;
mod op;
mod polys;
mod random;
mod tape;
mod task;
mod transforms;
pub(crate) mod validate;

use std::any::Any;
use std::sync::Arc;

pub(crate) use engine::zeroed_words;
pub use engine::{Compiled, Engine};
pub use lower::lower;
pub use memory::{Ledger, Memory};
pub use op::{Axis, Op, Role, Secrecy};
pub use polys::{Layout, Polys, Shape};
pub(crate) use random::LARGEST_SMALL;
pub use random::{Distribution, Seed};
pub(crate) use tape::Scope;
pub use tape::Tape;
pub use task::Task;
pub use transforms::{Resident, Transforms};

use crate::Result;
use crate::arith::Wiped;
pub use crate::rns::Conversion;
use crate::rns::Ring;
use crate::transform::Spec;

/// A device that computes on polynomials.
pub trait Backend: Send + Sync {
    /// The name that opens this device, such as `cpu` or `cuda:0`.
    fn name(&self) -> String;

    /// The hardware, in words.
    fn description(&self) -> String;

    /// Loads the tables of `ring` and opens a first stream on them.
    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>>;

    /// Loads the tables of a standalone transform.
    #[cfg(feature = "ntt")]
    fn transforms(&self, spec: &Spec) -> Result<Box<dyn Transforms>>;

    /// Whether its streams can read `buffer`.
    fn owns(&self, buffer: &dyn Buffer) -> bool;

    /// The memory that this backend holds now.
    fn memory(&self) -> Memory;

    /// Limits that memory from now on. A backend that holds none ignores it.
    fn set_memory_cap(&self, _cap: Option<usize>) {}

    /// How often it has asked a GPU's driver for memory or for a graph.
    fn driver_allocations(&self) -> usize {
        0
    }

    /// The threads that long work on the host may take.
    fn host_threads(&self) -> usize {
        rayon::current_num_threads()
    }
}

/// A queue of work on one ring. It accepts the buffers of any stream of its backend, and orders
/// its work after theirs where it has to.
pub trait Stream: Send + Sync {
    /// Opens an independent stream on the same tables.
    fn fork(&self) -> Result<Box<dyn Stream>>;

    /// Copies words, possibly none, to the device.
    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>>;

    /// [`upload`](Self::upload) of `len` words that `fill` writes. A backend may ask for them piece
    /// by piece, in the memory from which they travel.
    fn upload_with(&self, len: usize, secrecy: Secrecy, fill: Fill) -> Result<Arc<dyn Buffer>> {
        let mut words = Wiped(zeroed_words(len)?);
        fill(0, &mut words).and_then(|()| self.upload(&words, secrecy))
    }

    /// Queues a task, and returns the buffer that will hold its output without gaps.
    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>>;

    /// Turns a tape with no empty input or output into a graph on this stream. `None` if the device
    /// has no graphs, or if `room` is too little; the tasks then run one by one.
    fn compile(self: Arc<Self>, _tape: &Tape, _room: Room) -> Result<Option<Box<dyn Graph>>> {
        Ok(None)
    }
}

/// Writes the words of an upload from an index on, or refuses it. Pieces come in order, and start at
/// multiples of 8.
pub type Fill<'a> = &'a mut dyn FnMut(usize, &mut [u64]) -> Result<()>;

/// Takes the words of a download from an index on. Pieces come as for [`Fill`].
pub type Take<'a> = &'a mut dyn FnMut(usize, &[u64]);

/// The memory that a new graph has to share.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    /// The scratch budget in bytes, if the user has set one.
    pub budget: Option<usize>,
    /// The bytes of it that other graphs hold.
    pub taken: usize,
}

/// A [`Tape`] that a stream queues in one step.
pub trait Graph: Send + Sync {
    /// The device memory that it holds.
    fn bytes(&self) -> usize;

    /// Queues it, and returns new buffers that will hold the outputs without gaps.
    fn run(&self, inputs: &[Polys]) -> Result<Vec<Arc<dyn Buffer>>>;
}

/// Sleeps until some queued work is done. Any thread may call it, or drop it.
pub type Wait = Box<dyn FnOnce() -> Result<()> + Send>;

/// Words on a device, written once.
pub trait Buffer: Any + Send + Sync {
    /// Blocks until the words are written.
    fn wait(&self) -> Result<()>;

    /// A function that sleeps until the words are written, or `None` if they are. The default suits
    /// a buffer whose `wait` never blocks.
    fn pending(&self) -> Result<Option<Wait>> {
        self.wait().map(|()| None)
    }

    /// Waits, and fills `words` from `offset` on.
    fn read(&self, offset: usize, words: &mut [u64]) -> Result<()>;

    /// Waits, and shows `take` so many words from `offset` on, in the memory in which they arrive.
    fn read_with(&self, offset: usize, len: usize, take: Take) -> Result<()> {
        let mut words = Wiped(zeroed_words(len)?);
        self.read(offset, &mut words).map(|()| take(0, &words))
    }
}

impl dyn Buffer {
    /// The buffer as one backend's own type.
    pub fn downcast<B: Buffer>(&self) -> Option<&B> {
        (self as &dyn Any).downcast_ref()
    }
}
