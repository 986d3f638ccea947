//! Evaluates ONNX neural networks on encrypted inputs. `docs/networks.md` is the manual.
#![forbid(unsafe_code)]

mod array;
mod client;
mod envelope;
mod error;
mod json;
mod keys;
mod layer;
mod model;
mod onnx;
mod plan;
mod schema;
mod sentinel;
mod server;
mod span;

pub use array::Array;
pub use client::Client;
pub use envelope::{Message, QueryId};
pub use error::{Error, Refusal};
pub use keys::Keys;
pub use model::Model;
pub use plan::{Agreement, Compiler, Cost, Plan};
pub use schema::Schema;
pub use server::Server;
