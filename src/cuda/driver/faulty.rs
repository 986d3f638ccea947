//! A driver that refuses chosen calls and passes the others to a real or an emulated one, for
//! tests.

use cyclotome_core::literal;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{
    Card, Driver, Event, GraphHandle, Grid, Kernel, Node, RawQueue, Waiting, lock, no_room,
};
use crate::Result;

/// The calls that a fault counts, and strikes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Calls {
    /// Requests for device memory. A fault reports that there is no room.
    Allocations,
    /// Requests for a stream, an event or a graph. A fault reports that there is no room.
    Handles,
    /// Calls that queue a kernel, a graph, a copy, a wipe or an ordering. A fault refuses them.
    Launches,
}

/// How far a fault reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// One call.
    Passing,
    /// One call and all later ones of its kind, until the fault is cleared.
    Lasting,
    /// One call and every later call of any kind: the device is lost.
    Fatal,
}

/// Controls a device from [`open`](crate::faults::open), and counts its memory apart from its pool.
#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The planned fault, with the number of calls that still pass before it strikes.
    planned: Option<(Calls, Fault, usize)>,
    has_struck: bool,
    is_lost: bool,
    is_stalled: bool,
    allocations: HashMap<u64, usize>,
    held: usize,
    most_held: usize,
}

impl Faults {
    /// Lets `spared` of these calls pass, and strikes the next.
    pub fn inject(&self, calls: Calls, fault: Fault, spared: usize) {
        lock(&self.0).planned = Some((calls, fault, spared));
    }

    /// Ends a fault, and says whether it struck.
    pub fn clear(&self) -> bool {
        let mut state = lock(&self.0);
        state.planned = None;
        std::mem::take(&mut state.has_struck)
    }

    /// While it is stalled, no queued work is seen to finish.
    pub fn set_stalled(&self, is_stalled: bool) {
        lock(&self.0).is_stalled = is_stalled;
    }

    /// The bytes that the driver has given out and not got back.
    pub fn held(&self) -> usize {
        lock(&self.0).held
    }

    /// The most that [`held`](Self::held) has been.
    pub fn most_held(&self) -> usize {
        lock(&self.0).most_held
    }
}

pub struct Faulty {
    pub inner: Box<dyn Driver>,
    pub faults: Faults,
}

impl Faulty {
    /// The driver, for a call that only a lost device refuses.
    fn alive(&self) -> Result<&dyn Driver> {
        match lock(&self.faults.0).is_lost {
            true => Err(literal!(Error::DeviceLost { reason: "an injected fault".into() })),
            false => Ok(&*self.inner),
        }
    }

    /// The driver, for a wait.
    fn running(&self) -> Result<&dyn Driver> {
        while lock(&self.faults.0).is_stalled {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.alive()
    }

    /// The driver, unless a fault strikes this call.
    fn spared(&self, call: Calls) -> Result<&dyn Driver> {
        let mut state = lock(&self.faults.0);
        match state.planned.filter(|&(calls, ..)| calls == call) {
            Some((_, fault, 0)) => {
                state.has_struck = true;
                state.is_lost |= fault == Fault::Fatal;
                state.planned.take_if(|_| fault == Fault::Passing);
            }
            planned => {
                planned.inspect(|&(_, fault, left)| state.planned = Some((call, fault, left - 1)));
                drop(state);
                return self.alive();
            }
        }
        drop(state);
        self.alive().and(Err(match call {
            Calls::Allocations | Calls::Handles => no_room(),
            Calls::Launches => {
                literal!(Error::DeviceFailure { call: "a launch", reason: "injected".into() })
            }
        }))
    }
}

#[allow(unsafe_op_in_unsafe_fn, reason = "each method passes its caller's promise on unchanged")]
impl Driver for Faulty {
    fn card(&self) -> &Card {
        self.inner.card()
    }

    fn runs_cluster(&self, kernel: Kernel, grid: Grid) -> Result<bool> {
        self.alive()?.runs_cluster(kernel, grid)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let address = self.spared(Calls::Allocations)?.allocate(bytes)?;
        let mut state = lock(&self.faults.0);
        state.allocations.insert(address, bytes);
        state.held += bytes;
        state.most_held = state.most_held.max(state.held);
        Ok(address)
    }

    unsafe fn free(&self, address: u64) -> Result<()> {
        let (driver, mut state) = (self.alive()?, lock(&self.faults.0));
        state.held -= state.allocations.remove(&address).expect("a live allocation");
        drop(state);
        driver.free(address)
    }

    fn allocate_pinned(&self, words: usize) -> Result<*mut u64> {
        self.inner.allocate_pinned(words)
    }

    fn allocations(&self) -> usize {
        self.inner.allocations()
    }

    fn create_queue(&self) -> Result<RawQueue> {
        self.spared(Calls::Handles)?.create_queue()
    }

    fn wait_for(&self, queue: RawQueue, other: RawQueue) -> Result<()> {
        self.spared(Calls::Launches)?.wait_for(queue, other)
    }

    fn synchronize(&self, queue: RawQueue) -> Result<()> {
        self.running()?.synchronize(queue)
    }

    fn create_event(&self, waiting: Waiting) -> Result<Event> {
        self.spared(Calls::Handles)?.create_event(waiting)
    }

    fn record(&self, event: Event, queue: RawQueue) -> Result<()> {
        self.spared(Calls::Launches)?.record(event, queue)
    }

    fn has_passed(&self, event: Event) -> Result<bool> {
        Ok(self.alive()?.has_passed(event)? && !lock(&self.faults.0).is_stalled)
    }

    fn wait_until(&self, event: Event) -> Result<()> {
        self.running()?.wait_until(event)
    }

    fn time(&self, queue: RawQueue, submit: &dyn Fn() -> Result<()>) -> Result<Duration> {
        self.alive()?.time(queue, submit)
    }

    unsafe fn upload(&self, queue: RawQueue, address: u64, words: *const [u64]) -> Result<()> {
        self.spared(Calls::Launches)?.upload(queue, address, words)
    }

    unsafe fn download(&self, queue: RawQueue, address: u64, words: *mut [u64]) -> Result<()> {
        self.spared(Calls::Launches)?.download(queue, address, words)
    }

    unsafe fn zero(&self, queue: RawQueue, address: u64, bytes: usize) -> Result<()> {
        self.spared(Calls::Launches)?.zero(queue, address, bytes)
    }

    unsafe fn launch(
        &self,
        queue: RawQueue,
        kernel: Kernel,
        grid: Grid,
        args: &[u8],
    ) -> Result<()> {
        self.spared(Calls::Launches)?.launch(queue, kernel, grid, args)
    }

    unsafe fn create_graph(&self, nodes: &[Node]) -> Result<GraphHandle> {
        self.spared(Calls::Handles)?.create_graph(nodes)
    }

    unsafe fn update_graph(&self, graph: GraphHandle, index: usize, node: &Node) -> Result<()> {
        self.spared(Calls::Launches)?.update_graph(graph, index, node)
    }

    unsafe fn launch_graph(&self, queue: RawQueue, graph: GraphHandle) -> Result<()> {
        self.spared(Calls::Launches)?.launch_graph(queue, graph)
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Result<()> {
        self.alive()?.destroy_graph(graph)
    }
}
