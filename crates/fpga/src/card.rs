//! An opened kernel and its memory. Threads take turns on it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cyclotome_core::backend::{Ledger, Memory};
use cyclotome_core::{Error, Result, literal};
use zeroize::Zeroize;

use crate::registers::{FAULT_CAUSES, FAULTS, IDENTITY, OUR_IDENTITY, PORTS, Scalars};
use crate::transport::{Block, Towards, Transport, failure, lost};

/// A block on each port.
pub type Stripes = [Block; PORTS];

pub struct Card {
    state: Mutex<State>,
    process: u32,
}

struct State {
    transport: Box<dyn Transport>,
    ledger: Ledger,
    loss: Option<Error>,
}

impl Card {
    pub fn new(mut transport: Box<dyn Transport>) -> Result<Self> {
        let identity = transport.read_register(IDENTITY)?;
        if identity != OUR_IDENTITY {
            let reason = format!("its kernel has the version {identity:#x}, not {OUR_IDENTITY:#x}");
            return Err(literal!(FpgaError::BitstreamMissing { reason: reason }).into());
        }
        let state = State { transport, ledger: Ledger::default(), loss: None };
        Ok(Self { state: Mutex::new(state), process: std::process::id() })
    }

    pub fn memory(&self) -> Memory {
        self.lock().map(|state| state.ledger.memory()).unwrap_or_default()
    }

    pub fn set_memory_cap(&self, cap: Option<usize>) {
        if let Ok(mut state) = self.lock() {
            state.ledger.set_cap(cap);
        }
    }

    pub fn allocate(&self, words: usize) -> Result<Stripes> {
        let (mut state, bytes) = (self.usable()?, 8 * words);
        let State { transport, ledger, .. } = &mut *state;
        ledger.admit(bytes)?;
        let mut blocks = Vec::new();
        let outcome = (0..PORTS)
            .try_for_each(|port| transport.allocate(port, words / PORTS).map(|it| blocks.push(it)));
        ledger.promise(bytes);
        ledger.settle(bytes, outcome.is_ok());
        outcome.inspect_err(|_| blocks.iter().for_each(|&block| transport.free(block)))?;
        Ok(std::array::from_fn(|port| blocks[port]))
    }

    /// Zeroes both copies first. A block is kept if that fails, or if a lost card may still write to it.
    pub fn free(&self, stripes: Stripes) {
        let Ok(mut state) = self.lock() else { return };
        let State { transport, ledger, loss } = &mut *state;
        for block in stripes {
            let words = transport.host_copy(block);
            words.zeroize();
            ledger.cache(size_of_val(words));
            ledger.release(size_of_val(words));
            if transport.copy(block, Towards::Card).is_ok() && loss.is_none() {
                transport.free(block);
            }
        }
    }

    /// `fill` gets each port's number, and the words to send to it.
    pub fn write(&self, stripes: Stripes, fill: impl Fn(usize, &mut [u64])) -> Result<()> {
        let transport = &mut self.usable()?.transport;
        stripes.into_iter().enumerate().try_for_each(|(port, block)| {
            fill(port, transport.host_copy(block));
            transport.copy(block, Towards::Card)
        })
    }

    /// `take` gets each port's number and words, once those of all ports have arrived.
    pub fn read(&self, stripes: Stripes, mut take: impl FnMut(usize, &[u64])) -> Result<()> {
        let transport = &mut self.usable()?.transport;
        stripes.iter().try_for_each(|&block| transport.copy(block, Towards::Host))?;
        (0..PORTS).for_each(|port| take(port, transport.host_copy(stripes[port])));
        Ok(())
    }

    pub fn run(&self, scalars: &Scalars, data: Stripes, operand: Stripes) -> Result<()> {
        let mut state = self.usable()?;
        let outcome = state.transport.run(scalars.words(), [data, operand]);
        state.loss = outcome.clone().err().filter(|it| matches!(it, Error::DeviceLost { .. }));
        let faults = outcome.and_then(|()| state.transport.read_register(FAULTS))?;
        if faults == 0 {
            return Ok(());
        }
        // A card that has left the bus reads as all ones.
        let cause = FAULT_CAUSES.get(faults.ilog2() as usize).unwrap_or(&"it does not answer");
        Err(failure("the kernel", cause))
    }

    /// A child of `fork` shares the blocks with its parent, so it must not even wipe them.
    fn lock(&self) -> Result<MutexGuard<'_, State>> {
        if std::process::id() != self.process {
            return Err(lost("it was opened before a fork"));
        }
        Ok(self.state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn usable(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.lock()?;
        state.loss.clone().map_or(Ok(state), Err)
    }
}
