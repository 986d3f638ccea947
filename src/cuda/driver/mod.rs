//! What the backend needs of a GPU, so that the emulator can stand in for one.
//!
//! From sm_90 on, a kernel is launched before the previous one has drained, and starts by waiting
//! for it. So kernels read only tables through the read-only cache, and never data.

#[cfg(feature = "emulator")]
pub mod emulator;
#[cfg(feature = "emulator")]
pub mod faulty;
mod images;
pub mod nvidia;

use cyclotome_core::literal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{Error, Result};

/// The card is full. The driver does not say how much it wanted.
pub fn no_room() -> Error {
    literal!(Error::OutOfMemory { bytes: 0 })
}

/// For something that only saves time, and that work on a full card does without.
pub fn if_room<T>(made: Result<T>) -> Result<Option<T>> {
    match made {
        Err(Error::OutOfMemory { .. }) => Ok(None),
        made => made.map(Some),
    }
}

/// The properties of a GPU that plans depend on.
#[derive(Debug, Clone)]
pub struct Card {
    /// The name that opens the GPU, such as `cuda:0`.
    pub device_name: String,
    pub model: String,
    pub memory_bytes: usize,
    pub multiprocessors: usize,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    /// How many times slower doubles are than floats.
    pub double_slowdown: u32,
}

/// A stream of the driver, with an event of its own for waiting on others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RawQueue {
    stream: usize,
    event: usize,
}

/// A point in a queue that the host can wait for.
#[derive(Debug, Clone, Copy)]
pub struct Event(usize);

/// What a thread does while it waits for an event.
#[derive(Debug, Clone, Copy)]
pub enum Waiting {
    /// The thread polls, and so sees the event soonest.
    Spins,
    /// The thread blocks, and leaves its core to others.
    Sleeps,
}

/// Launches and their order, ready to be queued as one.
#[derive(Debug, Clone, Copy)]
pub struct GraphHandle(usize);

/// A launch in a graph.
#[derive(Clone)]
pub struct Node {
    pub kernel: Kernel,
    pub grid: Grid,
    pub args: Vec<u8>,
    /// The earlier nodes that it waits for, each named once.
    pub after: Vec<usize>,
}

/// An entry point of `kernels/<family>.cu`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kernel {
    pub family: &'static str,
    pub name: &'static str,
    /// The suffix of one instance of a template.
    pub variant: Option<u32>,
}

impl Kernel {
    fn symbol(&self) -> std::ffi::CString {
        let suffix = self.variant.map(|variant| format!("_{variant}")).unwrap_or_default();
        std::ffi::CString::new(format!("{}{suffix}", self.name)).unwrap_or_default()
    }
}

/// The size of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
}

/// Work on a queue runs in order, some time after the call. A call that fails queues nothing.
///
/// The unsafe methods take device addresses, directly or inside arguments. These must lie in
/// allocations that stay live, and free of conflicting access, until the work has run.
pub trait Driver: Send + Sync {
    fn card(&self) -> &Card;

    /// Whether the build has `kernel`, and the card can run `grid` as one of its clusters.
    fn runs_cluster(&self, kernel: Kernel, grid: Grid) -> Result<bool>;

    /// New device memory, which is aligned to 16 bytes, and holds anything.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// # Safety
    /// `address` comes from `allocate`, and no queued work uses it.
    unsafe fn free(&self, address: u64) -> Result<()>;

    /// Pinned host memory, which lives as long as the driver.
    fn allocate_pinned(&self, words: usize) -> Result<*mut u64>;

    /// How many allocations and graphs it has made.
    fn allocations(&self) -> usize;

    /// A new stream, which lives as long as the driver.
    fn create_queue(&self) -> Result<RawQueue>;

    /// Makes later work on `queue` wait for all that is on `other` now. Calls for one `queue` must
    /// not overlap.
    fn wait_for(&self, queue: RawQueue, other: RawQueue) -> Result<()>;

    fn synchronize(&self, queue: RawQueue) -> Result<()>;

    /// A new event, which lives as long as the driver.
    fn create_event(&self, waiting: Waiting) -> Result<Event>;

    /// Makes `event` stand for all that is on `queue` now.
    fn record(&self, event: Event, queue: RawQueue) -> Result<()>;

    fn has_passed(&self, event: Event) -> Result<bool>;

    fn wait_until(&self, event: Event) -> Result<()>;

    /// Waits for the work that `submit` puts on `queue`, and returns how long the device took.
    fn time(&self, queue: RawQueue, submit: &dyn Fn() -> Result<()>) -> Result<Duration>;

    /// # Safety
    /// Both ends stay live, and free of conflicting access, until the copy has run. `words` is
    /// pinned.
    unsafe fn upload(&self, queue: RawQueue, address: u64, words: *const [u64]) -> Result<()>;

    /// # Safety
    /// Both ends stay live, and free of conflicting access, until the copy has run. `words` is
    /// pinned.
    unsafe fn download(&self, queue: RawQueue, address: u64, words: *mut [u64]) -> Result<()>;

    /// # Safety
    /// The range stays live, and free of conflicting access, until it has been zeroed.
    unsafe fn zero(&self, queue: RawQueue, address: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// `args` is the struct that `kernel` takes, and `grid` fits it. The memory at its addresses
    /// stays live, and free of conflicting access, until the kernel has run.
    unsafe fn launch(&self, queue: RawQueue, kernel: Kernel, grid: Grid, args: &[u8])
    -> Result<()>;

    /// A new graph, which lives until it is destroyed, or as long as the driver.
    ///
    /// # Safety
    /// In each node, `args` is the struct that `kernel` takes, and `grid` fits it.
    unsafe fn create_graph(&self, nodes: &[Node]) -> Result<GraphHandle>;

    /// Gives a node another grid and other arguments, for the launches that are not yet queued.
    ///
    /// # Safety
    /// The node's arguments and grid fit its kernel. The graph is alive, no other thread uses it,
    /// and the node keeps its kernel and its edges.
    unsafe fn update_graph(&self, graph: GraphHandle, index: usize, node: &Node) -> Result<()>;

    /// # Safety
    /// The graph is alive, and no other thread uses it. The memory of its nodes stays live, and
    /// free of conflicting access, until they have run.
    unsafe fn launch_graph(&self, queue: RawQueue, graph: GraphHandle) -> Result<()>;

    /// Frees a graph. Launches of it that are queued still run.
    ///
    /// # Safety
    /// The graph is alive, and is not used again.
    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Result<()>;
}

/// No critical section here leaves its data half changed, so a poisoned lock is still good.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
