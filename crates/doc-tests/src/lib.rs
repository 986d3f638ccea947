//! Turns the Rust blocks of the Markdown pages into doctests: `cargo test -p doc-tests`.
//!
//! The blocks run in this package's folder. `include_bytes!` takes a path relative to the page.
#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../CHANGELOG.md")]
mod changelog {}

#[doc = include_str!("../../../docs/architecture.md")]
mod architecture {}

#[doc = include_str!("../../../docs/benchmarks.md")]
mod benchmarks {}

#[doc = include_str!("../../../docs/blocks.md")]
mod blocks {}

#[doc = include_str!("../../../docs/bootstrapping.md")]
mod bootstrapping {}

#[doc = include_str!("../../../docs/c.md")]
mod c {}

#[doc = include_str!("../../../docs/ckks.md")]
mod ckks {}

#[doc = include_str!("../../../docs/cli.md")]
mod cli {}

#[doc = include_str!("../../../docs/cpu.md")]
mod cpu {}

#[doc = include_str!("../../../docs/devices.md")]
mod devices {}

#[doc = include_str!("../../../docs/format.md")]
mod format {}

#[doc = include_str!("../../../docs/fpga.md")]
mod fpga {}

#[doc = include_str!("../../../docs/functions.md")]
mod functions {}

#[doc = include_str!("../../../docs/guide.md")]
mod guide {}

#[doc = include_str!("../../../docs/networks.md")]
mod networks {}

#[doc = include_str!("../../../docs/noise.md")]
mod noise {}

#[doc = include_str!("../../../docs/ntt.md")]
mod ntt {}

#[doc = include_str!("../../../docs/preload.md")]
mod preload {}

#[doc = include_str!("../../../docs/programs.md")]
mod programs {}

#[doc = include_str!("../../../docs/ranges.md")]
mod ranges {}

#[doc = include_str!("../../../docs/schemes.md")]
mod schemes {}

#[doc = include_str!("../../../docs/seal.md")]
mod seal {}

#[doc = include_str!("../../../docs/security.md")]
mod security {}

#[doc = include_str!("../../../docs/service.md")]
mod service {}

#[doc = include_str!("../../../docs/tables.md")]
mod tables {}

#[doc = include_str!("../../../docs/testing.md")]
mod testing {}

#[doc = include_str!("../../../docs/threshold.md")]
mod threshold {}

#[doc = include_str!("../../../docs/trees.md")]
mod trees {}

#[doc = include_str!("../../../docs/tutorial.md")]
mod tutorial {}

#[doc = include_str!("../../../docs/workers.md")]
mod workers {}
