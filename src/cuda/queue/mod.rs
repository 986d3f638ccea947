//! The order of work on a GPU. A queue numbers its work, and a ticket names a point in it. So
//! queues can wait for each other without an event for each operation.

mod chain;

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use self::chain::Chain;
use self::chain::ChainGraphs;
use super::driver::{Driver, Event, RawQueue, lock};
use crate::Result;

/// A CUDA stream that numbers its work. It outlives the `Stream` that uses it, and passes to the
/// next.
pub struct Queue {
    raw: RawQueue,
    issued: AtomicU64,
    /// The last ticket that the host has seen finish.
    finished: AtomicU64,
    /// The ticket behind the last kernel that was launched on its own.
    last_launch: AtomicU64,
    /// For other queues, the last ticket that this queue already waits for.
    awaited: Mutex<Vec<(RawQueue, u64)>>,
    graphs: Mutex<ChainGraphs>,
}

/// Stands for all the work that was on a queue when it was taken.
#[derive(Clone)]
pub struct Ticket {
    queue: Arc<Queue>,
    number: u64,
}

impl Queue {
    pub fn new(raw: RawQueue) -> Arc<Self> {
        let (issued, finished, last_launch, awaited, graphs) = Default::default();
        Arc::new(Self { raw, issued, finished, last_launch, awaited, graphs })
    }

    /// All work goes through here, and is counted once it is queued.
    pub fn submit(&self, call: impl FnOnce(RawQueue) -> Result<()>) -> Result<()> {
        let result = call(self.raw);
        self.issued.fetch_add(1, SeqCst);
        result
    }

    /// [`submit`](Self::submit) for a kernel on its own.
    pub fn submit_launch(&self, call: impl FnOnce(RawQueue) -> Result<()>) -> Result<()> {
        self.submit(call).inspect(|()| self.last_launch.store(self.issued.load(SeqCst), SeqCst))
    }

    /// Whether a chain may become a graph now. A graph spares the host, but the device pauses
    /// between a graph and a kernel on its own.
    pub fn takes_graphs(&self) -> bool {
        self.finished.load(SeqCst) >= self.last_launch.load(SeqCst)
    }

    /// Whether the host has seen all its work finish.
    pub fn is_idle(&self) -> bool {
        self.finished.load(SeqCst) >= self.issued.load(SeqCst)
    }

    /// # Safety
    /// The caller meets the conditions of `Driver::launch` for each node.
    pub unsafe fn submit_chain(&self, driver: &dyn Driver, chain: Chain) -> Result<()> {
        // SAFETY: the caller vouches for the nodes.
        unsafe {
            if chain.suits_a_graph(self.is_idle()) && self.takes_graphs() {
                let mut graphs = lock(&self.graphs);
                if let Some(graph) = graphs.holding(driver, &chain)? {
                    return self.submit(|raw| driver.launch_graph(raw, graph));
                }
            }
            self.submit_each(driver, &chain)
        }
    }

    /// Queues the launches of a chain one at a time.
    ///
    /// # Safety
    /// The caller meets the conditions of `Driver::launch` for each node.
    pub unsafe fn submit_each(&self, driver: &dyn Driver, chain: &Chain) -> Result<()> {
        chain.nodes().iter().try_for_each(|it| {
            // SAFETY: the caller vouches for the nodes.
            self.submit_launch(|raw| unsafe { driver.launch(raw, it.kernel, it.grid, &it.args) })
        })
    }

    /// Lets `work` use `side` too. What it queues there runs after this queue's earlier work, and
    /// before its later work, even if it fails.
    pub fn beside(
        self: &Arc<Self>,
        driver: &dyn Driver,
        side: &Arc<Self>,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        side.follow(driver, &self.ticket())?;
        let (result, end) = (work(), side.ticket());
        // Only a lost device refuses to wait, and it runs no more.
        result.and(self.follow(driver, &end).inspect_err(|_| _ = end.wait(driver)))
    }

    /// Runs a chain twice as a graph, and waits for the device's time for the second run. The
    /// first keeps the device busy while the host queues that.
    ///
    /// # Safety
    /// The caller meets the conditions of `Driver::launch` for each node.
    pub unsafe fn time(&self, driver: &dyn Driver, chain: &Chain) -> Result<Duration> {
        if chain.nodes().is_empty() {
            return Ok(Duration::ZERO);
        }
        // SAFETY: the caller vouches for the nodes, and the graph never leaves this call.
        unsafe {
            let graph = driver.create_graph(chain.nodes())?;
            let launch = || self.submit(|raw| driver.launch_graph(raw, graph));
            let time = launch().and_then(|()| driver.time(self.raw, &launch));
            driver.destroy_graph(graph).and(time)
        }
    }

    pub fn ticket(self: &Arc<Self>) -> Ticket {
        Ticket { queue: self.clone(), number: self.issued.load(SeqCst) }
    }

    /// A ticket that `event` stands for too.
    pub fn mark(self: &Arc<Self>, driver: &dyn Driver, event: Event) -> Result<Ticket> {
        let ticket = self.ticket();
        driver.record(event, self.raw).map(|()| ticket)
    }

    /// Whether work queued here now would run after `ticket` anyway.
    pub fn is_after(&self, ticket: &Ticket) -> bool {
        ticket.is_on(self) || ticket.is_finished()
    }

    /// Makes work queued here from now on run after `ticket`.
    pub fn follow(&self, driver: &dyn Driver, ticket: &Ticket) -> Result<()> {
        if self.is_after(ticket) {
            return Ok(());
        }
        let (mut awaited, other) = (lock(&self.awaited), ticket.queue.raw);
        if !awaited.iter().any(|&(raw, number)| raw == other && number >= ticket.number) {
            let covered = ticket.queue.issued.load(SeqCst);
            self.submit(|raw| driver.wait_for(raw, other))?;
            awaited.retain(|&(raw, _)| raw != other);
            awaited.push((other, covered));
        }
        Ok(())
    }
}

impl Ticket {
    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    pub fn is_on(&self, queue: &Queue) -> bool {
        self.queue.raw == queue.raw
    }

    pub fn is_finished(&self) -> bool {
        self.queue.finished.load(SeqCst) >= self.number
    }

    /// To be called once the host has seen its work finish.
    pub fn note_finished(&self) {
        self.queue.finished.fetch_max(self.number, SeqCst);
    }

    /// Blocks the host.
    pub fn wait(&self, driver: &dyn Driver) -> Result<()> {
        if !self.is_finished() {
            let covered = self.queue.ticket();
            driver.synchronize(self.queue.raw)?;
            covered.note_finished();
        }
        Ok(())
    }
}
