//! The little that differs between a card and the simulator.

use cyclotome_core::{Error, Result, literal};

use crate::registers::{PORTS, SCALARS};

/// Words in the memory of one port, with a copy on the host. It names them until they are freed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub u64);

#[derive(Debug, Clone, Copy)]
pub enum Towards {
    Card,
    Host,
}

pub trait Transport: Send {
    /// The hardware, in words.
    fn description(&self) -> String;

    /// Takes a number above zero. The block starts at a multiple of 4 KB, and may hold anything.
    fn allocate(&mut self, port: usize, words: usize) -> Result<Block>;

    fn free(&mut self, block: Block);

    fn host_copy(&mut self, block: Block) -> &mut [u64];

    fn copy(&mut self, block: Block, towards: Towards) -> Result<()>;

    /// Starts the kernel, and waits for it. After `Error::DeviceLost` it may still be running.
    fn run(&mut self, scalars: [u64; SCALARS], blocks: [[Block; PORTS]; 2]) -> Result<()>;

    fn read_register(&mut self, offset: u32) -> Result<u32>;
}

pub fn failure(call: &'static str, reason: impl ToString) -> Error {
    literal!(Error::DeviceFailure { call: call, reason: reason.to_string() })
}

pub fn lost(reason: impl ToString) -> Error {
    literal!(Error::DeviceLost { reason: reason.to_string() })
}
