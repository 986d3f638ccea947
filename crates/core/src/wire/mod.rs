//! Cyclotome's own format for parameters, keys, plaintexts, ciphertexts, programs and needs.
//!
//! Each of those types has `to_bytes` and `write_to`, and `from_bytes` and `read_from`. The `_with`
//! forms of the last two take [`Limits`]. Objects are bit-packed, seeded where possible and
//! checksummed, and their [`Header`] names their parameters and their secret key. Every later
//! release opens what this one writes.
//!
//! ```
//! use cyclotome_core::wire::{Header, Limits};
//! use cyclotome_core::{Bfv, Ciphertext, Context, Device, Params, SecretKey};
//!
//! // The client sends its parameters and a ciphertext on one stream.
//! let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
//! let client = Context::new(&params, &Device::cpu())?;
//! let owner = client.key_holder(&SecretKey::generate(&params)?)?;
//! let mut request = Vec::new();
//! params.write_to(&mut request)?;
//! owner.encrypt(&client.encode(&[1, 2, 3])?)?.write_to(&mut request)?;
//!
//! // The server trusts neither.
//! let (mut stream, limits) = (&request[..], Limits::new().max_bytes(1 << 20).max_memory(8 << 20));
//! let server = Context::new(&Params::<Bfv>::read_from_with(&mut stream, limits)?, &Device::cpu())?;
//! let x = Ciphertext::read_from_with(&server, &mut stream, limits)?;
//! let reply = server.evaluator_without_keys()?.add(&x, &x)?.to_bytes()?;
//!
//! assert_eq!(Header::from_bytes(&reply)?.key_fingerprint(), Some(owner.key_fingerprint()));
//! let y = Ciphertext::from_bytes(&client, &reply)?;
//! assert_eq!(owner.decrypt(&y)?.decode()?[..3], [2, 4, 6]);
//! # Ok::<(), cyclotome_core::Error>(())
//! ```
//!
//! With serde, an object is one byte string, or Base64 in text formats. [`Params`](crate::Params)
//! deserialize as they are, and what needs a context as a [`Packed`]. A secret key has no serde
//! support, so that no derived `Serialize` can leak it.
//!
#![doc = include_str!("layout.md")]

mod batch;
mod bits;
mod bootstrap;
mod bootstrap_keys;
mod calls;
mod evaluation_keys;
mod frame;
mod function;
mod header;
mod limits;
mod linear_map;
mod methods;
#[cfg(feature = "multiparty")]
mod multiparty;
mod needs;
mod notes;
mod objects;
#[cfg(feature = "serde")]
mod packed;
mod params;
#[cfg(feature = "multiparty")]
mod party_file;
mod program;
mod reader;
mod secret_key;
mod writer;

pub use header::Header;
pub use limits::Limits;
pub use methods::Object;
#[cfg(feature = "serde")]
pub use packed::Packed;

pub use crate::error::{FormatError, ObjectKind, SchemeKind};
