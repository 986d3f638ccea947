//! What the tests share.

mod client;
mod primes;
mod random;
mod rig;
mod slots;
mod statistics;
mod toys;

use std::fmt::Debug;
use std::sync::RwLock;

pub use client::{Client, words};
use cyclotome::Device;
pub use primes::{primes_above, primes_below, primes_of_sizes};
pub use random::{Fill, Random, for_all};
pub use rig::Rig;
pub(crate) use slots::test_schemes;
pub use slots::{Exact, Slots, assert_near};
pub use statistics::{assert_mean, assert_share};
pub use toys::{KeyLayout, TOY_T, toy_builder, toy_params, toy_params_with};

use crate::common;

/// A freshly opened device under test.
pub struct Target {
    pub name: String,
    pub device: Device,
}

impl Target {
    pub fn is_emulator(&self) -> bool {
        common::is_emulator(&self.name)
    }

    /// Whether the CUDA backend runs it, on a card or on an emulator.
    pub fn has_driver(&self) -> bool {
        !self.name.ends_with("cpu")
    }

    /// `full`, or `emulated` on an emulator, which is some forty times slower than the CPU.
    pub fn scaled<T>(&self, full: T, emulated: T) -> T {
        if self.is_emulator() { emulated } else { full }
    }
}

pub fn on_every_device(test: impl Fn(&Target)) {
    for name in common::device_names() {
        let _case = Case::new(format!("device {name}"));
        test(&Target { device: common::open(&name), name });
    }
}

/// The GPUs under test, for a test that runs on nothing else.
pub fn gpu_names() -> Vec<String> {
    let names: Vec<_> =
        common::device_names().into_iter().filter(|it| common::is_gpu(it)).collect();
    assert!(!names.is_empty(), "CYCLOTOME_TEST_DEVICE names no GPU");
    names
}

/// A test that fills a GPU holds this for writing, and one that takes gigabytes, for reading.
pub static GPU_MEMORY: RwLock<()> = RwLock::new(());

/// Adds its text to the report of any failure that happens while it lives.
pub struct Case(String);

impl Case {
    pub fn new(text: String) -> Self {
        Self(text)
    }
}

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("  in: {}", self.0);
        }
    }
}

/// Like `assert_eq!`, but shows only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}: the lengths differ");
    if let Some(at) = found.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("{what}: entry {at} is {:?}, not {:?}", found[at], expected[at]);
    }
}

#[track_caller]
pub fn assert_fails<T>(result: cyclotome::Result<T>, expected: cyclotome::Error) {
    assert_eq!(result.err(), Some(expected));
}

/// The powers of two from `smallest` to 131072.
pub fn degrees_from(smallest: usize) -> impl Iterator<Item = usize> {
    (smallest.ilog2()..=17).map(|log| 1 << log)
}
