//! Real workers and clients, around a `nats-server` that each test starts on loopback.
#![cfg(unix)]

mod access;
mod batches;
mod by_hand;
mod concealment;
mod faults;
mod limits;
mod processes;
mod ranges;
mod refusals;
mod tenant;
mod versions;
