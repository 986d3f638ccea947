//! The schemes and the CPU backend of Cyclotome, in pure Rust.
//!
//! A client that only makes keys, encrypts and decrypts can depend on this crate alone. A service
//! depends on `cyclotome`, which adds the CUDA backend and re-exports everything here.
//!
//! ```
//! use cyclotome_core::{Bfv, Context, Device, Params, SecretKey};
//!
//! let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
//! let context = Context::new(&params, &Device::cpu())?;
//! let owner = context.key_holder(&SecretKey::generate(&params)?)?;
//! let keys = owner.evaluation_keys().relinearization().generate()?;
//!
//! let x = owner.encrypt(&context.encode(&[1, -2, 3])?)?;
//! let y = context.evaluator(&keys)?.square(&x)?;
//! assert_eq!(owner.decrypt(&y)?.decode()?[..3], [1, 4, 9]);
//! # Ok::<(), cyclotome_core::Error>(())
//! ```
#![forbid(unsafe_code)]
#![cfg_attr(
    not(all(feature = "ckks", feature = "multiparty", feature = "ntt")),
    allow(unused, reason = "the lower layers serve every feature")
)]

// The modules form layers, from `error` up to `wire`: docs/architecture.md has their order. The hidden
// ones serve the CUDA backend, which pins this crate's exact version.
#[doc(hidden)]
pub mod arith;
#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub mod checked;
mod circuits;
#[doc(hidden)]
pub mod cpu;
mod device;
mod error;
mod evaluator;
#[cfg(feature = "multiparty")]
pub mod multiparty;
mod noise;
#[cfg(feature = "ntt")]
pub mod ntt;
mod params;
mod planner;
mod process;
mod program;
mod rlwe;
#[doc(hidden)]
pub mod rns;
mod scheme;
mod simd;
#[doc(hidden)]
pub mod transform;
pub mod wire;

#[doc(inline)]
pub use backend::Memory;
#[cfg(feature = "ckks")]
pub use circuits::Comparison;
pub use circuits::{EncodedMatrix, Matrix, Needs, Polynomial, SmallRange};
#[doc(inline)]
pub use cpu::on_live_pool;
pub use device::Device;
#[doc(hidden)]
pub use error::twins;
pub use error::{
    BlockError, Demand, Error, Fingerprint, FpgaError, NttError, ParamsError, PartyError, Result,
    ValueError,
};
pub use evaluator::{Call, Evaluator, Keys, Signature};
pub use params::{Params, ParamsBuilder, Security};
pub use planner::Intent;
#[cfg(feature = "ckks")]
pub use planner::{Samples, SimulatedStep, Simulation};
use process::{lock, process_id};
pub use program::Program;
pub use rlwe::{
    BootstrapKeys, Ciphertext, Context, EvaluationKeys, EvaluationKeysBuilder, KeyHolder,
    Plaintext, PublicKey, SecretKey,
};
#[cfg(feature = "ckks")]
pub use scheme::Ckks;
pub use scheme::{
    Bfv, Bgv, Bootstrap, Complex, Function, Integer, IntegerScheme, LinearMap, Number, Scheme,
    TakesCoefficients, TakesEntries,
};
/// What wipes the bytes of [`SecretKey::to_bytes`] when they are dropped, from `zeroize` 1.
pub use zeroize::Zeroizing;

/// Whatever the scheme, a task or a thread may own or borrow any of these.
#[cfg(feature = "ntt")]
#[allow(dead_code, reason = "it only has to compile")]
fn all_are_shareable<S: Scheme, W: crate::ntt::Word>() {
    use crate::ntt::{Buffer, Plan};

    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Device, Error, Params<S>, Context<S>, Plaintext<S>, Ciphertext<S>)>();
    shareable::<(SecretKey<S>, KeyHolder<S>, PublicKey<S>, EvaluationKeys<S>)>();
    shareable::<(BootstrapKeys<S>, Evaluator<S>, Program<S>, Plan<W>, Buffer<W>)>();
}
