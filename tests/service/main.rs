//! What a long-running service relies on: threads, executors, limited memory and failing devices.

#[path = "../common/mod.rs"]
mod common;

mod awaiting;
mod cap;
mod faults;
mod jobs;
mod moves;
mod soak;
mod spans;
mod tenant;

use cyclotome::faults::{Cache, Faults};
use cyclotome::{Device, Memory};

/// Runs `test` on each device, freshly opened.
fn on_every_device(test: impl Fn(&Device)) {
    for device in common::devices() {
        println!("on {device}");
        test(&device);
    }
}

/// The devices under test that the CUDA backend runs.
fn driver_names() -> impl Iterator<Item = String> {
    let names = common::device_names().into_iter();
    names.filter(|name| common::is_gpu(name) || common::is_emulator(name))
}

/// A device, and the count of its driver if it has one.
fn open_watched(name: &str) -> (Device, Option<Faults>) {
    if !driver_names().any(|other| other == name) {
        return (common::open(name), None);
    }
    let (device, faults) = cyclotome::faults::open(name, Cache::Kept).unwrap();
    (device, Some(faults))
}

#[track_caller]
fn assert_all_returned(device: &Device, driver: Option<&Faults>) {
    let Memory { in_use, cached, .. } = device.memory();
    assert_eq!((in_use, cached, driver.map_or(0, Faults::held)), (0, 0, 0));
}
