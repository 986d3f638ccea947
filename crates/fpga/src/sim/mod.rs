//! The real kernel under Verilator, with simulated memory on its AXI ports.

mod board;
mod memory;
mod model;
mod port;
mod stalls;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cyclotome_core::{Device, Result};

use self::board::Board;
use self::memory::JUNK;
pub use self::stalls::Stalls;
use crate::registers::{PORTS, SCALARS};
use crate::transport::{Block, Towards, Transport};

/// How the memory and the host behave.
#[derive(Debug, Clone, Copy)]
pub struct Conditions {
    /// The cycles from a burst's request to its first beat or its response. The default is 100.
    pub latency: u64,
    /// On the five channels of each port, and of the control port.
    pub stalls: Stalls,
    /// Whether memory takes a write's address only after all its data, as AXI4 allows.
    pub wants_data_first: bool,
    /// What goes wrong in each run.
    pub mishap: Option<Mishap>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self { latency: 100, stalls: Stalls::default(), wants_data_first: false, mishap: None }
    }
}

/// A fault outside the kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    /// A reset, this many cycles after the start.
    Reset(u64),
    /// Each port answers its read burst of this number with an error.
    FailedRead(usize),
    /// Each port answers its write burst of this number with an error.
    FailedWrite(usize),
}

/// A view of the simulation behind a device, for tests and measurements.
pub struct Simulator {
    shared: Arc<Mutex<Shared>>,
}

struct Shared {
    board: Board,
    unwiped_words: usize,
}

impl Simulator {
    /// A new `fpga:sim`. `seed` decides its first state, and its stalls.
    pub fn open(seed: u64) -> Result<(Self, Device)> {
        let (simulator, link) = Self::with_link(seed);
        Ok((simulator, crate::backend::device("fpga:sim".into(), Box::new(link))?))
    }

    pub(crate) fn with_link(seed: u64) -> (Self, impl Transport) {
        let shared = Arc::new(Mutex::new(Shared { board: Board::new(seed), unwiped_words: 0 }));
        (
            Self { shared: shared.clone() },
            Link { simulator: Self { shared }, hosts: Default::default() },
        )
    }

    /// Holds from the next run on.
    pub fn set_conditions(&self, conditions: Conditions) {
        self.lock().board.conditions = conditions;
    }

    /// The cycles of all runs so far, each from the write that starts it to its interrupt.
    pub fn cycles(&self) -> u64 {
        self.lock().board.busy_cycles
    }

    /// The words so far that were not zero when they were freed, on the host or on the card.
    pub fn unwiped_words(&self) -> usize {
        self.lock().unwiped_words
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A block is named by its address. The host's copy of it is kept here, beside its port.
struct Link {
    simulator: Simulator,
    hosts: HashMap<Block, (usize, Vec<u64>)>,
}

impl Transport for Link {
    fn description(&self) -> String {
        "the FPGA kernel under Verilator".into()
    }

    fn allocate(&mut self, port: usize, words: usize) -> Result<Block> {
        let block = Block(self.simulator.lock().board.memories[port].allocate(words));
        self.hosts.insert(block, (port, vec![JUNK; words]));
        Ok(block)
    }

    fn free(&mut self, block: Block) {
        let (port, host) = self.hosts.remove(&block).expect("it is allocated");
        let mut shared = self.simulator.lock();
        let card = shared.board.memories[port].free(block.0);
        shared.unwiped_words += host.iter().chain(&card).filter(|&&word| word != 0).count();
    }

    fn host_copy(&mut self, block: Block) -> &mut [u64] {
        &mut self.hosts.get_mut(&block).expect("it is allocated").1
    }

    fn copy(&mut self, block: Block, towards: Towards) -> Result<()> {
        let (port, host) = self.hosts.get_mut(&block).expect("it is allocated");
        let mut shared = self.simulator.lock();
        let card =
            shared.board.memories[*port].words(block.0, host.len()).expect("it is allocated");
        match towards {
            Towards::Card => card.copy_from_slice(host),
            Towards::Host => host.copy_from_slice(card),
        }
        Ok(())
    }

    fn run(&mut self, scalars: [u64; SCALARS], blocks: [[Block; PORTS]; 2]) -> Result<()> {
        let addresses = blocks.as_flattened().iter().map(|block| block.0);
        self.simulator.lock().board.run(scalars.into_iter().chain(addresses))
    }

    fn read_register(&mut self, offset: u32) -> Result<u32> {
        self.simulator.lock().board.read(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registers::FAULTS;

    #[test]
    fn the_kernel_refuses_arguments_out_of_range_and_touches_nothing() {
        let (_, mut link) = Simulator::with_link(1);
        let blocks = [0; 2].map(|_| std::array::from_fn(|port| link.allocate(port, 256).unwrap()));
        let mut faults = |scalars, blocks| {
            link.run(scalars, blocks).unwrap();
            link.read_register(FAULTS).unwrap()
        };
        // A product of no rows.
        let sound = [2, 10, 0, 0, 4, 0, 12289, 0, 0, 0];
        let high = 1 << 32;
        for (index, value) in
            [(0, 3), (0, high), (1, 9), (1, 19), (1, high + 10), (2, high), (3, high), (4, high)]
        {
            let mut scalars = sound;
            (scalars[2], scalars[index]) = (1, value);
            assert_eq!((faults(scalars, blocks), faults(sound, blocks)), (1, 0), "{scalars:?}");
        }
        for side in 0..2 {
            let mut misaligned = blocks;
            misaligned[side][3].0 += 256;
            assert_eq!(faults(sound, misaligned), 1);
        }
        link.copy(blocks[0][0], Towards::Host).unwrap();
        assert_eq!(link.host_copy(blocks[0][0]), [JUNK; 256]);
    }
}
