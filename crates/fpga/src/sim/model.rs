//! The pins of the Verilated kernel, as `sim/pins.cpp` lays them out.

use std::ffi::{c_int, c_void};

use crate::registers::PORTS;

#[derive(Default)]
#[repr(C)]
pub struct Inputs {
    pub reset: u64,
    pub control: ControlInputs,
    pub ports: [PortInputs; PORTS],
}

#[derive(Default, Clone, Copy)]
#[repr(C)]
pub struct ControlInputs {
    pub awvalid: u64,
    pub awaddr: u64,
    pub wvalid: u64,
    pub wdata: u64,
    pub wstrb: u64,
    pub bready: u64,
    pub arvalid: u64,
    pub araddr: u64,
    pub rready: u64,
}

#[derive(Default, Clone, Copy)]
#[repr(C)]
pub struct PortInputs {
    pub awready: u64,
    pub wready: u64,
    pub bvalid: u64,
    pub bresp: u64,
    pub arready: u64,
    pub rvalid: u64,
    pub rresp: u64,
    pub rlast: u64,
    pub rdata: [u64; 2],
}

#[derive(Default)]
#[repr(C)]
pub struct Outputs {
    pub interrupt: u64,
    pub control: ControlOutputs,
    pub ports: [PortOutputs; PORTS],
}

#[derive(Default, Clone, Copy)]
#[repr(C)]
pub struct ControlOutputs {
    pub awready: u64,
    pub wready: u64,
    pub bvalid: u64,
    pub bresp: u64,
    pub arready: u64,
    pub rvalid: u64,
    pub rdata: u64,
    pub rresp: u64,
}

#[derive(Default, Clone, Copy)]
#[repr(C)]
pub struct PortOutputs {
    pub aw: Burst,
    pub ar: Burst,
    pub w: WriteBeat,
    pub bready: u64,
    pub rready: u64,
}

/// An address channel.
#[derive(Default, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Burst {
    pub valid: u64,
    pub address: u64,
    /// The beats, less one.
    pub length: u64,
    /// log2 of a beat's bytes.
    pub size: u64,
    pub kind: u64,
}

#[derive(Default, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct WriteBeat {
    pub valid: u64,
    pub strobes: u64,
    pub last: u64,
    pub data: [u64; 2],
}

unsafe extern "C" {
    fn cyclotome_model_new(seed: c_int) -> *mut c_void;
    fn cyclotome_model_delete(model: *mut c_void);
    fn cyclotome_model_tick(model: *mut c_void, inputs: &Inputs, outputs: &mut Outputs);
}

pub struct Model(*mut c_void);

// SAFETY: each call makes the model's context that of the calling thread.
unsafe impl Send for Model {}

impl Model {
    /// `seed` decides what the registers and memories hold at first.
    pub fn new(seed: u64) -> Self {
        // SAFETY: it takes any seed. Verilator would replace 0 by one of the system's.
        Self(unsafe { cyclotome_model_new((seed % c_int::MAX as u64) as c_int + 1) })
    }

    /// One cycle, and the outputs just before its rising edge.
    pub fn tick(&mut self, inputs: &Inputs) -> Outputs {
        let mut outputs = Outputs::default();
        // SAFETY: the model lives, and the structs have the layout of their twins.
        unsafe { cyclotome_model_tick(self.0, inputs, &mut outputs) };
        outputs
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: it lives, and is not used again.
        unsafe { cyclotome_model_delete(self.0) }
    }
}
