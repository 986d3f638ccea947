//! A driver that runs the real kernel sources on the host, for tests.
//!
//! Work stays queued until something waits for it, so a missing wait reads stale memory. Fresh and
//! freed memory is poisoned, and each allocation lies between guards.

use std::collections::{HashMap, VecDeque};
use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;

use super::{Card, Driver, Grid, Kernel, Queue};
use crate::cuda::lock;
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
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queues: Vec<Pending>,
    allocations: HashMap<u64, Vec<u128>>,
    /// As on a GPU, a fault spoils all later work.
    fault: Option<Error>,
}

#[derive(Default)]
struct Pending {
    work: VecDeque<Work>,
    done: usize,
}

enum Work {
    Launch { kernel: Kernel, grid: Grid, args: Vec<u64> },
    Zero { address: u64, bytes: usize },
    WaitFor { queue: usize, count: usize },
}

impl Emulator {
    /// Plans as for a data-centre card, or for a small one with slow doubles.
    pub fn new(consumer: bool) -> Self {
        let card = Card {
            device_name: if consumer { "emulator:consumer" } else { "emulator" }.into(),
            model: "emulated GPU".into(),
            memory_bytes: if consumer { 1 << 30 } else { 4 << 30 },
            multiprocessors: if consumer { 2 } else { 132 },
            shared_bytes: if consumer { 48 << 10 } else { 227 << 10 },
            double_slowdown: if consumer { 64 } else { 2 },
        };
        Self { card, state: Mutex::default() }
    }

    fn push(&self, queue: Queue, work: Work) -> Result<()> {
        lock(&self.state).queues[queue.stream].work.push_back(work);
        Ok(())
    }
}

impl State {
    fn queued(&self, queue: usize) -> usize {
        self.queues[queue].done + self.queues[queue].work.len()
    }

    /// Runs a queue until `count` of its entries are done, and others only as far as it waits.
    fn advance(&mut self, queue: usize, count: usize) -> Result<()> {
        while self.fault.is_none() && self.queues[queue].done < count {
            let Some(work) = self.queues[queue].work.pop_front() else { break };
            self.fault = self.perform(work).err();
            self.queues[queue].done += 1;
        }
        self.fault.clone().map_or(Ok(()), Err)
    }

    fn perform(&mut self, work: Work) -> Result<()> {
        match work {
            Work::WaitFor { queue, count } => self.advance(queue, count),
            Work::Zero { address, bytes } => {
                // SAFETY: the caller of `zero` vouched for the range.
                unsafe { std::ptr::write_bytes(address as *mut u8, 0, bytes) };
                Ok(())
            }
            Work::Launch { kernel, grid: Grid { blocks, threads, shared_bytes }, args } => {
                let (name, bytes) = (kernel.symbol(), size_of_val(&*args));
                // SAFETY: the caller of `launch` vouched for the arguments. The result is null or
                // a static string.
                let failure = unsafe {
                    let (name, args) = (name.as_ptr(), args.as_ptr().cast());
                    let text = cyclotome_emulate(name, blocks, threads, shared_bytes, args, bytes);
                    (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
                };
                failure.map_or(Ok(()), |reason| {
                    Err(Error::DeviceFailure { call: kernel.name, reason })
                })
            }
        }
    }
}

impl Driver for Emulator {
    fn card(&self) -> &Card {
        &self.card
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut state = lock(&self.state);
        let held: usize = state.allocations.values().map(|memory| size_of_val(&**memory)).sum();
        if held.saturating_add(bytes) > self.card.memory_bytes {
            return Err(Error::OutOfMemory { bytes });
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

    fn create_queue(&self) -> Result<Queue> {
        let mut state = lock(&self.state);
        state.queues.push(Pending::default());
        Ok(Queue { stream: state.queues.len() - 1, event: 0 })
    }

    fn wait_for(&self, queue: Queue, other: Queue) -> Result<()> {
        let count = lock(&self.state).queued(other.stream);
        self.push(queue, Work::WaitFor { queue: other.stream, count })
    }

    fn synchronize(&self, queue: Queue) -> Result<()> {
        let mut state = lock(&self.state);
        let count = state.queued(queue.stream);
        state.advance(queue.stream, count)
    }

    unsafe fn upload(&self, queue: Queue, address: u64, words: &[u64]) -> Result<()> {
        self.synchronize(queue)?;
        // SAFETY: the caller vouches for the address.
        unsafe { std::ptr::copy_nonoverlapping(words.as_ptr(), address as *mut u64, words.len()) };
        Ok(())
    }

    unsafe fn download(&self, queue: Queue, address: u64, words: &mut [u64]) -> Result<()> {
        self.synchronize(queue)?;
        // SAFETY: the caller vouches for the address.
        unsafe { std::ptr::copy_nonoverlapping(address as _, words.as_mut_ptr(), words.len()) };
        Ok(())
    }

    unsafe fn zero(&self, queue: Queue, address: u64, bytes: usize) -> Result<()> {
        self.push(queue, Work::Zero { address, bytes })
    }

    unsafe fn launch(&self, queue: Queue, kernel: Kernel, grid: Grid, args: &[u8]) -> Result<()> {
        if grid.shared_bytes as usize > self.card.shared_bytes {
            let reason = "it asks for more shared memory than the card has".into();
            return Err(Error::DeviceFailure { call: kernel.name, reason });
        }
        let args = args.chunks_exact(8).map(bytemuck::pod_read_unaligned).collect();
        self.push(queue, Work::Launch { kernel, grid, args })
    }
}
