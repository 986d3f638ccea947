//! Threshold keys: several parties compute together, and no one holds the secret. `docs/threshold.md` has
//! the model, and what a dishonest party can do.
//!
//! The protocols are those of Mouchet, Troncoso-Pastoriza, Bossuat and Hubaux, "Multiparty Homomorphic
//! Encryption from Ring-Learning-with-Errors", and of Mouchet, Bertrand and Hubaux, "An Efficient Threshold
//! Access-Structure for RLWE-Based Multiparty Homomorphic Encryption".
//!
//! ```
//! use cyclotome_core::multiparty::{Committee, Founder, Run};
//! use cyclotome_core::{Bfv, Context, Device, Params, Result};
//!
//! let params = Params::<Bfv>::intent().largest_value(1000).parties(3).choose()?;
//! let context = Context::new(&params, &Device::cpu())?;
//!
//! // Any two of three parties can decrypt. Each would run in a process of its own.
//! let run = Run::begin(&context, 2)?;
//! let founders = (1..=3).map(|number| Founder::in_memory(&run, number)).collect::<Result<Vec<_>>>()?;
//! let committee = Committee::found(&run, founders.iter().map(Founder::introduction).collect::<Result<Vec<_>>>()?)?;
//! let dealt = founders.iter().map(|it| it.deal(&committee)).collect::<Result<Vec<_>>>()?.concat();
//! let parties = founders.into_iter().map(|founder| {
//!     let number = founder.number();
//!     Ok(founder.finish(&committee, dealt.iter().filter(|it| it.receiver() == Some(number)))?)
//! });
//! let parties = parties.collect::<Result<Vec<_>>>()?;
//!
//! let x = committee.public_key().encrypt(&context.encode(&[1, 2, 3])?)?;
//! let request = committee.quorum([1, 3])?.decrypt(&x)?;
//! let plain = request.combine([parties[0].answer(&request)?, parties[2].answer(&request)?])?;
//! assert_eq!(plain.decode()?[..3], [1, 2, 3]);
//! # Ok::<(), cyclotome_core::Error>(())
//! ```

mod committee;
mod decryption;
mod digest;
mod founder;
mod journal;
mod keys;
mod party;
mod quorum;
mod refresh;
mod request;
mod run;
mod sealing;
mod secrets;
mod share;
#[cfg(test)]
mod tests;

pub use committee::Committee;
pub use founder::{Founder, Unfinished};
pub use party::Party;
pub use quorum::Quorum;
pub use request::Request;
pub use run::Run;
pub use share::{Round, Share};

pub(crate) use self::digest::{Digest, Hasher};
pub(crate) use self::journal::{Decision, Entry, Holding, Record, Store};
pub(crate) use self::sealing::SEALING_KEY_LEN;
pub(crate) use self::share::{Label, Participants};
