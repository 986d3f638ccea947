//! What the tests share.

mod client;
mod primes;
mod random;
mod rig;

use std::fmt::Debug;

pub use client::{Client, toy_params, toy_params_with, words};
use cyclotome::Device;
pub use primes::{primes_above, primes_below, primes_of_sizes};
pub use random::{Fill, Random, for_all};
pub use rig::Rig;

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

/// The powers of two from `smallest` to 131072.
pub fn degrees_from(smallest: usize) -> impl Iterator<Item = usize> {
    (smallest.ilog2()..=17).map(|log| 1 << log)
}
