//! One suite for every device. `CYCLOTOME_TEST_DEVICE` names the devices to run it on.

#[path = "../common/mod.rs"]
mod common;
mod model;
mod support;

mod operations;
mod sampling;
mod transforms;
