//! One suite for every device. `CYCLOTOME_TEST_DEVICE` names the devices to run it on.

#[path = "../common/mod.rs"]
mod common;
mod model;
mod support;

mod alignment;
mod arithmetic;
mod blocks;
mod bootstrap;
mod checked;
mod circuits;
mod ckks;
mod distributions;
mod encryption;
mod errors;
mod hoisting;
mod large_batches;
mod largest_sets;
mod layouts;
mod memory;
mod monomials;
mod ntt;
mod operations;
mod params;
mod programs;
mod real_circuits;
mod rotations;
mod sampling;
mod scratch;
mod threads;
mod threshold;
mod transfers;
mod transforms;
