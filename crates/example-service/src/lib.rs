//! A service that evaluates 3x² + 5x + 7 on values that it cannot read, and its client.
//!
//! `docs/service.md` describes the protocol.

pub mod client;
mod refusal;
pub mod server;
mod tenants;
