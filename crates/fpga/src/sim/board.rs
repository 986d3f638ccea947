//! The kernel among its memories, and a host that drives its AXI4-Lite port as XRT does.

use cyclotome_core::Result;
use fastrand::Rng;

use super::memory::Memory;
use super::model::{ControlInputs, Inputs, Model, Outputs};
use super::port::Port;
use super::stalls::Gate;
use super::{Conditions, Mishap};
use crate::registers::{FIRST_ARGUMENT, PORTS};
use crate::transport::lost;

const CONTROL: u32 = 0x00;
const GLOBAL_INTERRUPT: u32 = 0x04;
const ENABLED_CAUSES: u32 = 0x08;
const OCCURRED_CAUSES: u32 = 0x0c;
const START: u32 = 1;
const DONE: u32 = 2;
const IDLE: u32 = 4;
const READY: u32 = 8;

/// A row of 2^18 words passes the delay lines in half as many cycles without a handshake.
const PATIENCE: u64 = 1 << 16;

pub struct Board {
    model: Model,
    random: Rng,
    gates: [Gate; 5],
    ports: [Port; PORTS],
    pub memories: [Memory; PORTS],
    pub conditions: Conditions,
    cycle: u64,
    last_handshake: u64,
    /// Of all runs, each from its start's handshake to its interrupt.
    pub busy_cycles: u64,
}

impl Board {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut board = Self {
            model: Model::new(seed),
            gates: std::array::from_fn(|_| Gate::new(&mut random)),
            ports: std::array::from_fn(|_| Port::new(&mut random)),
            random,
            memories: std::array::from_fn(Memory::new),
            conditions: Conditions::default(),
            cycle: 0,
            last_handshake: 0,
            busy_cycles: 0,
        };
        board.reset();
        board
    }

    pub fn run(&mut self, arguments: impl Iterator<Item = u64>) -> Result<()> {
        let halves = arguments.flat_map(|it| [it as u32, (it >> 32) as u32]);
        (FIRST_ARGUMENT..).step_by(4).zip(halves).try_for_each(|(at, it)| self.write(at, it))?;
        self.ports.iter_mut().for_each(|port| port.bursts = [0; 2]);
        self.write(GLOBAL_INTERRUPT, 1)?;
        self.write(ENABLED_CAUSES, 1)?;
        self.expect_control(IDLE)?;

        let start = self.cycle;
        self.write(CONTROL, START)?;
        while self.tick(ControlInputs::default())?.interrupt == 0 {
            if matches!(self.conditions.mishap, Some(Mishap::Reset(at)) if self.cycle - start >= at)
            {
                // Some of XRT's schedulers take an idle kernel for one that is done.
                self.reset();
                return self.expect_control(IDLE);
            }
        }
        self.busy_cycles += self.cycle - start;

        if !self.ports.iter().all(Port::is_idle) {
            return Err(lost("the kernel is done before its bursts are"));
        }
        self.expect_control(DONE | IDLE | READY)?;
        self.write(OCCURRED_CAUSES, 1)
    }

    pub fn read(&mut self, offset: u32) -> Result<u32> {
        let (mut pins, mut is_sent) = (ControlInputs::default(), false);
        self.last_handshake = self.cycle;
        loop {
            let [.., ar, r] = self.open_gates();
            pins.arvalid = (!is_sent && (ar || pins.arvalid == 1)).into();
            (pins.araddr, pins.rready) =
                (self.if_valid(pins.arvalid, offset & 0xfff, 0xfff), r.into());
            let seen = self.tick(pins)?.control;
            if seen.rvalid & pins.rready == 1 {
                return answered(is_sent, seen.rresp).map(|()| seen.rdata as u32);
            }
            is_sent |= pins.arvalid & seen.arready == 1;
        }
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<()> {
        let (mut pins, mut sent) = (ControlInputs { wstrb: 0xf, ..Default::default() }, [false; 2]);
        self.last_handshake = self.cycle;
        loop {
            let [aw, w, b, ..] = self.open_gates();
            pins.awvalid = (!sent[0] && (aw || pins.awvalid == 1)).into();
            pins.wvalid = (!sent[1] && (w || pins.wvalid == 1)).into();
            pins.awaddr = self.if_valid(pins.awvalid, offset, 0xfff);
            (pins.wdata, pins.bready) = (self.if_valid(pins.wvalid, value, u32::MAX), b.into());
            let seen = self.tick(pins)?.control;
            if seen.bvalid & pins.bready == 1 {
                return answered(sent == [true; 2], seen.bresp);
            }
            sent[0] |= pins.awvalid & seen.awready == 1;
            sent[1] |= pins.wvalid & seen.wready == 1;
        }
    }

    fn expect_control(&mut self, expected: u32) -> Result<()> {
        match self.read(CONTROL)? {
            bits if bits == expected => Ok(()),
            bits => Err(lost(format_args!("the control bits are {bits:#b}, not {expected:#b}"))),
        }
    }

    fn open_gates(&mut self) -> [bool; 5] {
        self.gates.each_mut().map(|gate| gate.is_open(self.conditions.stalls))
    }

    fn if_valid(&mut self, valid: u64, value: u32, largest: u32) -> u64 {
        if valid == 1 { value } else { self.random.u32(..=largest) }.into()
    }

    /// For a single cycle. The ports are reset with the kernel, and forget their bursts.
    fn reset(&mut self) {
        self.model.tick(&Inputs { reset: 1, ..Default::default() });
        self.ports = std::array::from_fn(|_| Port::new(&mut self.random));
    }

    fn tick(&mut self, control: ControlInputs) -> Result<Outputs> {
        let Self { cycle, conditions, .. } = *self;
        let ports = self.ports.each_mut().map(|port| port.drive(cycle, &conditions));
        let outputs = self.model.tick(&Inputs { reset: 0, control, ports });
        for (index, (port, memory)) in self.ports.iter_mut().zip(&mut self.memories).enumerate() {
            let seen = port.observe(outputs.ports[index], memory, cycle, &conditions);
            if seen.map_err(|breach| lost(format_args!("on port {index}, {breach}")))? {
                self.last_handshake = cycle;
            }
        }
        self.cycle += 1;
        match cycle - self.last_handshake > PATIENCE + conditions.latency {
            true => Err(lost("the kernel hangs")),
            false => Ok(outputs),
        }
    }
}

fn answered(is_sent: bool, response: u64) -> Result<()> {
    match is_sent && response == 0 {
        true => Ok(()),
        false => Err(lost("the control port answers early, or with an error")),
    }
}
