//! Submits jobs to the `cyclotome-worker` processes behind a NATS server, and awaits their results.
//! It runs on Tokio. `docs/workers.md` tells how to set up the server and the workers.
//!
//! ```no_run
//! use cyclotome::{Bfv, Context, Device, Params, SecretKey};
//! use cyclotome_worker::{Client, Settings};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let params = Params::<Bfv>::builder().degree(8192).plain_bits(20).build()?;
//! let context = Context::new(&params, &Device::cpu())?;
//! let owner = context.key_holder(&SecretKey::generate(&params)?)?;
//! let square = context.record(1, |evaluator, x| Ok(vec![evaluator.square(&x[0])?]))?;
//! let keys = owner.evaluation_keys().for_program(&square).generate()?;
//!
//! let client = Client::connect(&Settings::new("nats://127.0.0.1:4222"), "acme").await?;
//! let (program, keys) = (client.store_program(&square).await?, client.store_keys(&keys).await?);
//!
//! let x = owner.encrypt(&context.encode(&[3])?)?;
//! let job = client.submit(&program, &keys, [&x]).await?;
//! let outputs = client.wait(&job, &context).await?;
//! client.remove(&job).await?;
//! assert_eq!(owner.decrypt(&outputs[0])?.decode()?[0], 9);
//! # Ok(())
//! # }
//! ```
#![forbid(unsafe_code)]

mod client;
#[doc(hidden)]
pub mod command;
mod concealment;
mod connection;
mod error;
mod messages;
mod names;
mod settings;
mod setup;
mod store;
mod units;
mod worker;

pub use client::{Client, StoredKeys, StoredProgram};
pub use concealment::{Concealment, StoredPublicKey};
pub use error::{Error, Failure, FailureKind, Result};
pub use names::JobId;
pub use settings::Settings;
