//! Microsoft SEAL's known answers, bit for bit, on every test device.
//!
//! `CYCLOTOME_SEAL_CASES=dir[:dir]` replaces the cases in `tests/data/seal`. Paths are relative to
//! the current directory, so that a copied test binary works from the root of any checkout.

#[path = "../common/mod.rs"]
mod common;

mod case;
mod evaluation;
mod files;
mod parameters;
mod real_seal;
