//! Ordering between queues, without an event for each operation.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::chain::{Chain, ChainGraphs};
use super::driver::{Driver, Event, Queue};
use super::{Gpu, lock};
use crate::Result;

/// A queue that numbers its work. A lane outlives the stream that uses it, and passes to the next.
pub struct Lane {
    queue: Queue,
    issued: AtomicU64,
    /// The last ticket that the host has seen finish.
    finished: AtomicU64,
    /// The ticket behind the last kernel that was launched on its own.
    last_launch: AtomicU64,
    /// For other queues, the last ticket that this lane already waits for.
    awaited: Mutex<Vec<(Queue, u64)>>,
    graphs: Mutex<ChainGraphs>,
}

/// A lane that returns to its device's idle ones. Buffers may go on using it.
pub struct LentLane {
    gpu: Arc<Gpu>,
    lane: Arc<Lane>,
}

impl LentLane {
    pub(super) fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let idle = lock(&gpu.idle_lanes).pop();
        let create = || gpu.retrying(|| gpu.driver.create_queue()).map(Lane::new);
        let lane = idle.map_or_else(create, Ok)?;
        Ok(Self { gpu: gpu.clone(), lane })
    }
}

impl Deref for LentLane {
    type Target = Arc<Lane>;

    fn deref(&self) -> &Arc<Lane> {
        &self.lane
    }
}

impl Drop for LentLane {
    fn drop(&mut self) {
        lock(&self.gpu.idle_lanes).push(self.lane.clone());
    }
}

/// Stands for all the work that was on a lane when it was taken.
#[derive(Clone)]
pub struct Ticket {
    lane: Arc<Lane>,
    number: u64,
}

impl Lane {
    pub fn new(queue: Queue) -> Arc<Self> {
        let (issued, finished, last_launch, awaited, graphs) = Default::default();
        Arc::new(Self { queue, issued, finished, last_launch, awaited, graphs })
    }

    /// All work goes through here, and is counted once it is queued.
    pub fn submit(&self, call: impl FnOnce(Queue) -> Result<()>) -> Result<()> {
        let result = call(self.queue);
        self.issued.fetch_add(1, SeqCst);
        result
    }

    /// [`submit`](Self::submit) for a kernel on its own.
    pub fn submit_launch(&self, call: impl FnOnce(Queue) -> Result<()>) -> Result<()> {
        self.submit(call).inspect(|()| self.last_launch.store(self.issued.load(SeqCst), SeqCst))
    }

    /// # Safety
    /// That of `Driver::launch`, for each node.
    pub unsafe fn submit_chain(&self, driver: &dyn Driver, chain: Chain) -> Result<()> {
        // A graph spares the host, but the device pauses between a graph and a kernel on its own.
        let has_launches = self.finished.load(SeqCst) < self.last_launch.load(SeqCst);
        // SAFETY: the caller vouches for the nodes.
        unsafe {
            if chain.suits_a_graph() && !has_launches {
                return self.submit(|queue| lock(&self.graphs).launch(driver, queue, chain));
            }
            chain.nodes().iter().try_for_each(|node| {
                self.submit_launch(|queue| driver.launch(queue, node.kernel, node.grid, &node.args))
            })
        }
    }

    /// Runs a chain twice as a graph, and waits for the device's time for the second run. The
    /// first keeps the device busy while the host queues that.
    ///
    /// # Safety
    /// That of `Driver::launch`, for each node.
    pub unsafe fn time(&self, driver: &dyn Driver, chain: &Chain) -> Result<Duration> {
        if chain.nodes().is_empty() {
            return Ok(Duration::ZERO);
        }
        // SAFETY: the caller vouches for the nodes, and the graph never leaves this call.
        unsafe {
            let graph = driver.create_graph(chain.nodes())?;
            let launch = || self.submit(|queue| driver.launch_graph(queue, graph));
            let time = launch().and_then(|()| driver.time(self.queue, &launch));
            driver.destroy_graph(graph).and(time)
        }
    }

    pub fn ticket(self: &Arc<Self>) -> Ticket {
        Ticket { lane: self.clone(), number: self.issued.load(SeqCst) }
    }

    /// A ticket that `event` stands for too.
    pub fn mark(self: &Arc<Self>, driver: &dyn Driver, event: Event) -> Result<Ticket> {
        let ticket = self.ticket();
        driver.record(event, self.queue).map(|()| ticket)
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
        let (mut awaited, other) = (lock(&self.awaited), ticket.lane.queue);
        if !awaited.iter().any(|&(queue, number)| queue == other && number >= ticket.number) {
            let covered = ticket.lane.issued.load(SeqCst);
            self.submit(|queue| driver.wait_for(queue, other))?;
            awaited.retain(|&(queue, _)| queue != other);
            awaited.push((other, covered));
        }
        Ok(())
    }
}

impl Ticket {
    pub fn lane(&self) -> &Arc<Lane> {
        &self.lane
    }

    pub fn is_on(&self, lane: &Lane) -> bool {
        self.lane.queue == lane.queue
    }

    pub fn is_finished(&self) -> bool {
        self.lane.finished.load(SeqCst) >= self.number
    }

    /// To be called once the host has seen its work finish.
    pub fn note_finished(&self) {
        self.lane.finished.fetch_max(self.number, SeqCst);
    }

    /// Blocks the host.
    pub fn wait(&self, driver: &dyn Driver) -> Result<()> {
        if !self.is_finished() {
            let covered = self.lane.ticket();
            driver.synchronize(self.lane.queue)?;
            covered.note_finished();
        }
        Ok(())
    }
}
