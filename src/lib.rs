//! Homomorphic encryption on CUDA GPUs and CPUs, bit-identical to Microsoft SEAL.
//!
//! ```
//! use cyclotome::{Bfv, Context, Params, SecretKey};
//!
//! let device = cyclotome::open("auto")?;
//! let params = Params::<Bfv>::builder().degree(8192).plain_bits(20).build()?;
//! let context = Context::new(&params, &device)?;
//!
//! let owner = context.key_holder(&SecretKey::generate(&params)?)?;
//! let keys = owner.evaluation_keys().relinearization().rotations([1]).generate()?;
//! let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
//!
//! let evaluator = context.evaluator(&keys)?;
//! let y = evaluator.rotate_rows(&evaluator.multiply(&x, &x)?, 1)?;
//! assert_eq!(owner.decrypt(&y)?.decode()?[..3], [4, 9, 0]);
//! # Ok::<(), cyclotome::Error>(())
//! ```

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "emulator")]
#[doc(hidden)]
pub mod faults;
#[cfg_attr(not(feature = "cuda"), path = "no_gpus.rs")]
mod gpus;
#[cfg(feature = "ntt")]
pub mod ntt;
mod open;

#[doc(hidden)]
pub use cyclotome_core::literal;
#[cfg(feature = "multiparty")]
pub use cyclotome_core::multiparty;
pub use cyclotome_core::{
    Bfv, Bgv, BlockError, Bootstrap, BootstrapKeys, Call, Ciphertext, Complex, Context, Demand,
    Device, EncodedMatrix, Error, EvaluationKeys, EvaluationKeysBuilder, Evaluator, Fingerprint,
    FpgaError, Function, Integer, IntegerScheme, Intent, KeyHolder, Keys, LinearMap, Matrix,
    Memory, Needs, NttError, Number, Params, ParamsBuilder, ParamsError, PartyError, Plaintext,
    Polynomial, Program, PublicKey, Result, Scheme, SecretKey, Security, Signature, SmallRange,
    TakesCoefficients, TakesEntries, ValueError, Zeroizing, on_live_pool, wire,
};
#[cfg(feature = "ckks")]
pub use cyclotome_core::{Ckks, Comparison, Samples, SimulatedStep, Simulation};
pub use open::{cuda_device_count, open};
