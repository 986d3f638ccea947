//! A driver that runs the real kernel sources on the host, for tests.
//!
//! Work stays queued until something waits for it, so a missing wait reads stale memory. Fresh and
//! freed memory is poisoned, and each allocation lies between guards. A graph runs in orders that
//! only its edges restrain.

use cyclotome_core::literal;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::ffi::{CStr, c_char, c_void};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{
    Card, Driver, Event, GraphHandle, Grid, Kernel, Node, RawQueue, Waiting, lock, no_room,
};
use crate::{Error, Result};

const POISON: u128 = u128::MAX;
const GUARD: usize = 64;

unsafe extern "C" {
    fn cyclotome_emulate(
        name: *const c_char,
        blocks: u32,
        threads: u32,
        shared_bytes: u32,
        args: *const c_void,
        args_bytes: usize,
    ) -> *const c_char;
}

pub struct Emulator {
    card: Card,
    has_clusters: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queues: Vec<Pending>,
    allocations: HashMap<u64, Vec<u128>>,
    pinned: Vec<Vec<u64>>,
    /// For each event, its queue and how many of that queue's entries it stands for.
    events: Vec<(usize, usize)>,
    graphs: HashMap<usize, Arc<[Node]>>,
    graph_launches: usize,
    /// Whether other queues take a step for each one of the queue that is waited for.
    takes_turns: bool,
    allocations_made: usize,
    /// As on a GPU, a kernel's fault loses the device.
    fault: Option<Error>,
}

#[derive(Default)]
struct Pending {
    work: VecDeque<Work>,
    done: usize,
}

#[derive(Clone)]
enum Work {
    Launch(Node),
    Graph(Arc<[Node]>),
    Copy { from: usize, to: usize, words: usize },
    Zero { address: u64, bytes: usize },
    WaitFor { queue: usize, count: usize },
}

impl Emulator {
    /// Poses as a data-centre card, or with `consumer` as a small one with slow doubles.
    pub fn new(consumer: bool) -> Self {
        let card = Card {
            device_name: if consumer { "emulator:consumer" } else { "emulator" }.into(),
            model: "emulated GPU".into(),
            memory_bytes: if consumer { 1 << 30 } else { 4 << 30 },
            multiprocessors: if consumer { 2 } else { 132 },
            shared_bytes: if consumer { 48 << 10 } else { 227 << 10 },
            double_slowdown: if consumer { 64 } else { 2 },
        };
        let state = Mutex::new(State { takes_turns: consumer, ..State::default() });
        Self { card, has_clusters: !consumer, state }
    }

    fn push(&self, queue: RawQueue, work: Work) -> Result<()> {
        lock(&self.state).queues[queue.stream].work.push_back(work);
        Ok(())
    }

    fn check_fits(&self, Node { kernel, grid, .. }: &Node) -> Result<()> {
        if grid.shared_bytes as usize > self.card.shared_bytes {
            let reason = "it asks for more shared memory than the card has".into();
            return Err(literal!(Error::DeviceFailure { call: kernel.name, reason }));
        }
        Ok(())
    }
}

impl State {
    fn queued(&self, queue: usize) -> usize {
        self.queues[queue].done + self.queues[queue].work.len()
    }

    /// Runs a queue until `count` of its entries are done. Others run only as far as it waits, which
    /// exposes a missing wait, or else in turns, which exposes memory that two of them share.
    fn advance(&mut self, queue: usize, count: usize) -> Result<()> {
        while self.fault.is_none() && self.queues[queue].done < count {
            for other in (0..self.queues.len()).filter(|&other| other != queue) {
                if self.takes_turns && self.can_step(other) {
                    self.step(other);
                }
            }
            self.step(queue);
        }
        self.fault.clone().map_or(Ok(()), Err)
    }

    fn can_step(&self, queue: usize) -> bool {
        match self.queues[queue].work.front() {
            Some(&Work::WaitFor { queue, count }) => self.queues[queue].done >= count,
            next => next.is_some(),
        }
    }

    fn step(&mut self, queue: usize) {
        // The entry stays in front meanwhile, so that a queue that waits takes no turn.
        if let (None, Some(work)) = (&self.fault, self.queues[queue].work.front().cloned()) {
            self.fault = self.perform(work).err();
            self.queues[queue].work.pop_front();
            self.queues[queue].done += 1;
        }
    }

    fn perform(&mut self, work: Work) -> Result<()> {
        match work {
            Work::WaitFor { queue, count } => self.advance(queue, count),
            Work::Zero { address, bytes } => {
                // SAFETY: the caller of `zero` vouched for the range.
                unsafe { std::ptr::write_bytes(address as *mut u8, 0, bytes) };
                Ok(())
            }
            Work::Copy { from, to, words } => {
                // SAFETY: the caller of `upload` or `download` vouched for both ends.
                unsafe { std::ptr::copy_nonoverlapping(from as *const u64, to as *mut u64, words) };
                Ok(())
            }
            Work::Launch(node) => emulate(&node),
            Work::Graph(nodes) => {
                self.graph_launches += 1;
                emulate_graph(&nodes, self.graph_launches)
            }
        }
    }
}

fn emulate(Node { kernel, grid, args, .. }: &Node) -> Result<()> {
    let Grid { blocks, threads, shared_bytes } = *grid;
    let args: Vec<u64> = args.chunks_exact(8).map(bytemuck::pod_read_unaligned).collect();
    let (name, bytes) = (kernel.symbol(), size_of_val(&*args));
    // SAFETY: the caller of the launch vouched for the arguments. The result is null or a static
    // string.
    let failure = unsafe {
        let (name, args) = (name.as_ptr(), args.as_ptr().cast());
        let text = cyclotome_emulate(name, blocks, threads, shared_bytes, args, bytes);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    };
    let lost =
        |reason| literal!(Error::DeviceLost { reason: format!("{reason} in {}", kernel.name) });
    failure.map(lost).map_or(Ok(()), Err)
}

/// Of the nodes that may run, an odd launch takes the last, and an even one any.
fn emulate_graph(nodes: &[Node], launch: usize) -> Result<()> {
    let ranked = |node: usize| match launch % 2 {
        1 => (0, node),
        _ => (BuildHasherDefault::<DefaultHasher>::new().hash_one((launch, node)), node),
    };
    let mut followers = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.after.iter().for_each(|&earlier| followers[earlier].push(index));
    }
    let mut waits: Vec<usize> = nodes.iter().map(|node| node.after.len()).collect();
    let mut ready: BinaryHeap<_> =
        (0..nodes.len()).filter(|&at| waits[at] == 0).map(ranked).collect();
    while let Some((_, node)) = ready.pop() {
        emulate(&nodes[node])?;
        for &follower in &followers[node] {
            waits[follower] -= 1;
            ready.extend((waits[follower] == 0).then(|| ranked(follower)));
        }
    }
    Ok(())
}

impl Driver for Emulator {
    fn card(&self) -> &Card {
        &self.card
    }

    fn runs_cluster(&self, _: Kernel, _: Grid) -> Result<bool> {
        Ok(self.has_clusters)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut state = lock(&self.state);
        state.allocations_made += 1;
        let held: usize = state.allocations.values().map(|memory| size_of_val(&**memory)).sum();
        if held.saturating_add(bytes) > self.card.memory_bytes {
            return Err(no_room());
        }
        let mut memory = vec![POISON; bytes.div_ceil(16) + 2 * GUARD];
        let address = memory.as_mut_ptr().wrapping_add(GUARD) as u64;
        state.allocations.insert(address, memory);
        Ok(address)
    }

    unsafe fn free(&self, address: u64) -> Result<()> {
        let mut memory = lock(&self.state).allocations.remove(&address).expect("a live allocation");
        let mut guards = memory[..GUARD].iter().chain(&memory[memory.len() - GUARD..]);
        // Frees happen in destructors, which drop errors: only a panic fails the test.
        assert!(guards.all(|&word| word == POISON), "a kernel wrote outside an allocation");
        memory.fill(POISON);
        std::hint::black_box(&memory);
        Ok(())
    }

    fn allocate_pinned(&self, words: usize) -> Result<*mut u64> {
        let (mut state, mut memory) = (lock(&self.state), vec![0; words]);
        let host = memory.as_mut_ptr();
        state.allocations_made += 1;
        state.pinned.push(memory);
        Ok(host)
    }

    fn allocations(&self) -> usize {
        lock(&self.state).allocations_made
    }

    fn create_queue(&self) -> Result<RawQueue> {
        let mut state = lock(&self.state);
        state.queues.push(Pending::default());
        Ok(RawQueue { stream: state.queues.len() - 1, event: 0 })
    }

    fn wait_for(&self, queue: RawQueue, other: RawQueue) -> Result<()> {
        let count = lock(&self.state).queued(other.stream);
        self.push(queue, Work::WaitFor { queue: other.stream, count })
    }

    fn synchronize(&self, queue: RawQueue) -> Result<()> {
        let mut state = lock(&self.state);
        let count = state.queued(queue.stream);
        state.advance(queue.stream, count)
    }

    fn create_event(&self, _: Waiting) -> Result<Event> {
        let mut state = lock(&self.state);
        state.events.push((0, 0));
        Ok(Event(state.events.len() - 1))
    }

    fn record(&self, Event(event): Event, queue: RawQueue) -> Result<()> {
        let mut state = lock(&self.state);
        state.events[event] = (queue.stream, state.queued(queue.stream));
        Ok(())
    }

    fn has_passed(&self, Event(event): Event) -> Result<bool> {
        let state = lock(&self.state);
        let (queue, count) = state.events[event];
        state.fault.clone().map_or(Ok(state.queues[queue].done >= count), Err)
    }

    fn wait_until(&self, Event(event): Event) -> Result<()> {
        let mut state = lock(&self.state);
        let (queue, count) = state.events[event];
        state.advance(queue, count)
    }

    fn time(&self, queue: RawQueue, submit: &dyn Fn() -> Result<()>) -> Result<Duration> {
        let start = self.synchronize(queue).map(|()| Instant::now())?;
        submit().and_then(|()| self.synchronize(queue)).map(|()| start.elapsed())
    }

    unsafe fn upload(&self, queue: RawQueue, address: u64, words: *const [u64]) -> Result<()> {
        let (from, to) = (words.cast::<u64>() as usize, address as usize);
        self.push(queue, Work::Copy { from, to, words: words.len() })
    }

    unsafe fn download(&self, queue: RawQueue, address: u64, words: *mut [u64]) -> Result<()> {
        let (from, to) = (address as usize, words.cast::<u64>() as usize);
        self.push(queue, Work::Copy { from, to, words: words.len() })
    }

    unsafe fn zero(&self, queue: RawQueue, address: u64, bytes: usize) -> Result<()> {
        self.push(queue, Work::Zero { address, bytes })
    }

    unsafe fn launch(
        &self,
        queue: RawQueue,
        kernel: Kernel,
        grid: Grid,
        args: &[u8],
    ) -> Result<()> {
        let node = Node { kernel, grid, args: args.to_vec(), after: Vec::new() };
        self.check_fits(&node)?;
        self.push(queue, Work::Launch(node))
    }

    unsafe fn create_graph(&self, nodes: &[Node]) -> Result<GraphHandle> {
        for (index, node) in nodes.iter().enumerate() {
            self.check_fits(node)?;
            let is_new = |(at, earlier)| !node.after[..at].contains(earlier) && *earlier < index;
            assert!(node.after.iter().enumerate().all(is_new), "a node has a bad edge");
        }
        let mut state = lock(&self.state);
        state.allocations_made += 1;
        let handle = state.allocations_made;
        state.graphs.insert(handle, nodes.into());
        Ok(GraphHandle(handle))
    }

    unsafe fn update_graph(&self, graph: GraphHandle, index: usize, node: &Node) -> Result<()> {
        self.check_fits(node)?;
        let mut state = lock(&self.state);
        let old = &mut Arc::make_mut(state.graphs.get_mut(&graph.0).expect("a live graph"))[index];
        assert!(old.kernel == node.kernel && old.after == node.after, "a node changes its kind");
        *old = node.clone();
        Ok(())
    }

    unsafe fn launch_graph(&self, queue: RawQueue, GraphHandle(graph): GraphHandle) -> Result<()> {
        let nodes = lock(&self.state).graphs[&graph].clone();
        self.push(queue, Work::Graph(nodes))
    }

    unsafe fn destroy_graph(&self, GraphHandle(graph): GraphHandle) -> Result<()> {
        lock(&self.state).graphs.remove(&graph).expect("a live graph");
        Ok(())
    }
}
