//! A library for `LD_PRELOAD` that replaces the transforms of OpenFHE and SEAL: docs/preload.md.
//!
//! `openfhe` and `seal` turn the calls of those *host libraries* into a `Call`. `offload` runs it
//! on the device, or hands it back. A C++ exception may unwind through any of these frames.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

mod call;
mod host;
mod offload;
mod openfhe;
mod plans;
mod process;
mod report;
mod seal;
mod settings;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = process::prepare;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = report::print;
