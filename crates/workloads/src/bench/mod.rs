//! The benchmark cases, shared by `cyclotome bench` and the Criterion benches.

mod bootstrap;
mod catalogue;
mod circuit;
mod launch;
mod matrix;
mod mix;
mod network;
mod ntt;
mod operation;
mod rig;
mod service;
mod streams;
mod threshold;
mod trees;

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use cyclotome::ntt::Strategy;
use cyclotome::{Device, Error, NttError};

use crate::failure::{About, Result};

/// Every case, not yet set up. Neighbours share keys and operands, which are freed with the last
/// of them, so drop each case after use.
pub fn cases(devices: &Devices) -> Vec<Case> {
    let mut cases = vec![launch::case(devices)];
    cases.extend(catalogue::cases(devices));
    cases.extend(bootstrap::cases(devices, bootstrap::headline()));
    cases.extend(trees::cases(devices));
    cases.extend(network::cases(devices));
    cases.extend(threshold::cases(devices));
    cases.extend(ntt::cases(devices));
    cases
}

/// Where a case runs.
#[derive(Clone)]
pub struct Devices {
    /// The device under measurement.
    pub timed: Device,
    /// The CPU, which checks each result once.
    pub reference: Device,
}

/// What a case times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One call on one ciphertext.
    Latency,
    /// Many ciphertexts, in one call or in a stream of calls.
    Throughput,
    /// A whole job of many calls.
    Total,
    /// The device's own time for a whole batch of transforms.
    Device,
}

impl Mode {
    const ON_HOST: [Self; 2] = [Self::Latency, Self::Throughput];

    fn batch_len(self, degree: usize) -> usize {
        match self {
            Self::Latency | Self::Total | Self::Device => 1,
            Self::Throughput => ((1 << 21) / degree).max(64),
        }
    }
}

const FEWEST_SETS: usize = 8;

/// How many sets of operands single calls take in turn. From n = 4096 on, one ciphertext of each
/// makes 64 MiB or more in all, which an H100's cache does not hold.
fn latency_sets(degree: usize) -> usize {
    ((1 << 21) / degree.max(4096)).max(FEWEST_SETS)
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Latency => "latency",
            Self::Throughput => "throughput",
            Self::Total => "total",
            Self::Device => "device",
        })
    }
}

/// A benchmark whose keys and operands are yet to be made.
pub struct Case {
    /// Such as `bfv/4096/rotate/latency`.
    pub name: String,
    /// What is timed.
    pub mode: Mode,
    /// The results that one timed run makes.
    pub batch_len: usize,
    /// Whether its keys or data are too large for most machines, so that it runs only if asked for.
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

    /// Prepares the case, or gives `None` if it forces an algorithm whose tiles are too large for
    /// the device.
    pub fn prepare_if_in_reach(&self) -> Result<Option<Workload>> {
        let outcome = (self.prepare)();
        match outcome.as_ref().err().and_then(|error| error.downcast_ref()) {
            Some(Error::Ntt(NttError::TileTooLarge { .. })) => Ok(None),
            _ => outcome.map(Some).about(&self.name),
        }
    }
}

/// A case that is ready to be timed.
pub struct Workload {
    time: Box<dyn Fn() -> Result<Duration>>,
    /// How a standalone transform computes.
    pub strategy: Option<Strategy>,
    /// The bytes that one party sends.
    pub sent: Option<usize>,
}

impl Workload {
    /// `call_and_wait` returns its result, which is freed after the clock has stopped.
    fn new<T, E>(call_and_wait: impl Fn() -> std::result::Result<T, E> + 'static) -> Self
    where
        Box<dyn std::error::Error>: From<E>,
    {
        let time = move || {
            let start = Instant::now();
            let _result = call_and_wait()?;
            Ok(start.elapsed())
        };
        Self { time: Box::new(time), strategy: None, sent: None }
    }

    /// Each timing takes the next of `sets`.
    fn in_turn<Set: 'static, T, E>(
        sets: Vec<Set>,
        call_and_wait: impl Fn(&Set) -> std::result::Result<T, E> + 'static,
    ) -> Self
    where
        Box<dyn std::error::Error>: From<E>,
    {
        let next = Cell::new(0);
        Self::new(move || call_and_wait(&sets[next.replace((next.get() + 1) % sets.len())]))
    }

    /// The host time of one call and the wait for its result, or else the device's own time.
    pub fn time(&self) -> Result<Duration> {
        (self.time)()
    }
}

/// What several cases share, and the first of them makes.
type Lazy<T> = Rc<OnceCell<Rc<T>>>;

fn once<T>(lazy: &Lazy<T>, make: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
    let value = lazy.get().cloned().map_or_else(|| make().map(Rc::new), Ok)?;
    Ok(lazy.get_or_init(|| value).clone())
}

/// Which items of a batch, or which of several rotations, are held against the CPU.
fn checked_positions(len: usize) -> Vec<usize> {
    let mut items = vec![0, len / 2, len - 1];
    items.dedup();
    items
}
