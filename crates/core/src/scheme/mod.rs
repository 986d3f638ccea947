//! Everything in which the three schemes differ. The layers above ask a scheme's [`rules`], and never
//! which scheme it is.

mod bfv;
mod bgv;
pub(crate) mod bootstrapping;
pub(crate) mod chain;
#[cfg(feature = "ckks")]
pub(crate) mod ckks;
mod encoder;
pub(crate) mod function;
pub(crate) mod gaussian;
pub(crate) mod integers;
pub(crate) mod linear_map;
mod phase;
mod range;
pub(crate) mod residues;
pub(crate) mod rules;
pub(crate) mod series;
mod setting;
mod steps;
mod values;

use std::fmt::Debug;

pub use bfv::Bfv;
pub(crate) use bfv::scale_plain;
pub use bgv::Bgv;
pub use bootstrapping::Bootstrap;
#[cfg(feature = "ckks")]
pub use ckks::Ckks;
pub(crate) use encoder::{Decryption, Encoder, Origin};
pub use function::Function;
pub use linear_map::LinearMap;
pub(crate) use phase::{Phase, sample_error};
pub(crate) use range::{Bounds, Range, at_least};
pub(crate) use rules::{
    BootstrapSetting, Finish, KeyAt, MapSetting, Matrices, Message, Pair, Rules, RulesOf,
};
pub(crate) use setting::Setting;
pub(crate) use steps::{Operand, Steps, whole_bits};
pub use values::{Complex, Integer, Number, TakesCoefficients, TakesEntries};
pub(crate) use values::{Constant, INTEGER_LIMIT, Values, saturated};

use crate::error::SchemeKind;
use crate::rns::Kind;

/// An encryption scheme. Objects carry theirs in their type, so schemes cannot be mixed.
pub trait Scheme:
    rules::Sealed<<Self as Scheme>::Factor> + Copy + Debug + Send + Sync + 'static
{
    /// The usual abbreviation.
    const NAME: &'static str;

    /// What a ciphertext carries beside its words, and decryption divides out: nothing in BFV, the
    /// correction factor in BGV, and the scale in CKKS.
    type Factor: Copy + Debug + PartialEq + Send + Sync + 'static;
}

/// BFV or BGV: exact arithmetic on integers mod t, with the same encoding and the same calls.
pub trait IntegerScheme: Scheme {}

impl SchemeKind {
    /// The kind of the scheme `S`.
    pub const fn of<S: Scheme>() -> Self {
        match RulesOf::<S>::KIND {
            Kind::Bfv => Self::Bfv,
            Kind::Bgv => Self::Bgv,
            Kind::Ckks => Self::Ckks,
        }
    }
}
