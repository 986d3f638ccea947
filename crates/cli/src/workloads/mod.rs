//! The benchmark cases, shared by `cyclotome bench` and the Criterion benches.

mod catalogue;
mod circuit;
mod launch;
mod operation;
mod rig;
mod streams;

use std::fmt;
use std::time::{Duration, Instant};

use cyclotome::Device;

use crate::failure::{About, Result};

/// Every case, not yet set up. Neighbours share keys and operands, which are freed with the last
/// of them, so drop each case after use.
pub fn cases(devices: &Devices) -> Vec<Case> {
    let mut cases = vec![launch::case(devices)];
    cases.extend(catalogue::cases(devices));
    cases
}

#[derive(Clone)]
pub struct Devices {
    pub timed: Device,
    /// The CPU, which checks each result once.
    pub reference: Device,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One call on one ciphertext.
    Latency,
    /// Many ciphertexts, in one call or in a stream of calls.
    Throughput,
}

impl Mode {
    const ALL: [Self; 2] = [Self::Latency, Self::Throughput];

    fn batch_len(self, degree: usize) -> usize {
        match self {
            Self::Latency => 1,
            Self::Throughput => ((1 << 21) / degree).max(64),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Latency => "latency",
            Self::Throughput => "throughput",
        })
    }
}

pub struct Case {
    /// Such as `bfv/4096/rotate/latency`.
    pub name: String,
    pub mode: Mode,
    /// The results that one timed run makes.
    pub batch_len: usize,
    /// Whether its keys are too large for most cards, so that it runs only if asked for.
    pub is_optional: bool,
    prepare: Box<dyn Fn() -> Result<Workload>>,
}

impl Case {
    fn new(
        subject: &str,
        mode: Mode,
        degree: usize,
        prepare: impl Fn() -> Result<Workload> + 'static,
    ) -> Self {
        let (name, batch_len) = (format!("{subject}/{mode}"), mode.batch_len(degree));
        Self { name, mode, batch_len, is_optional: false, prepare: Box::new(prepare) }
    }

    /// Puts keys and operands on the device, and checks one result against the CPU.
    pub fn prepare(&self) -> Result<Workload> {
        (self.prepare)().about(&self.name)
    }
}

/// A case that is ready to be timed.
pub struct Workload(Box<dyn Fn() -> Result<Duration>>);

impl Workload {
    /// `call_and_wait` returns its result, which is freed after the clock has stopped.
    fn new<T>(call_and_wait: impl Fn() -> cyclotome::Result<T> + 'static) -> Self {
        Self(Box::new(move || {
            let start = Instant::now();
            let _result = call_and_wait()?;
            Ok(start.elapsed())
        }))
    }

    /// The host time of one call and the wait for its result.
    pub fn time(&self) -> Result<Duration> {
        (self.0)()
    }
}

/// Which items of a batch, or which of several rotations, are held against the CPU.
fn checked_positions(len: usize) -> Vec<usize> {
    let mut items = vec![0, len / 2, len - 1];
    items.dedup();
    items
}
