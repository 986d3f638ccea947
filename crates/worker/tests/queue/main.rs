//! Real workers and clients, around a `nats-server` that each test starts on loopback.
#![cfg(unix)]

mod access;
mod batches;
mod faults;
mod limits;
mod processes;
mod refusals;
mod tenant;
