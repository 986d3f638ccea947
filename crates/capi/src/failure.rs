//! The status code of each of the library's errors.

use cyclotome::wire::FormatError;
use cyclotome::{BlockError, Error, FpgaError, NttError};
use cyclotome_seal as seal;

use crate::status::*;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Self::new(CYCLOTOME_INVALID_ARGUMENT, message)
    }

    pub fn data(message: impl Into<String>) -> Self {
        Self::new(CYCLOTOME_INVALID_DATA, message)
    }

    pub fn operation(message: impl Into<String>) -> Self {
        Self::new(CYCLOTOME_INVALID_OPERATION, message)
    }

    /// For a failure to save: what the format refuses there is a fault of the operands.
    pub fn in_result(self) -> Self {
        if self.status == CYCLOTOME_INVALID_DATA { Self::operation(self.message) } else { self }
    }

    /// For a failure to load: a level or a scale that is refused there is a fault of the data.
    pub fn in_data(error: impl Into<Self>) -> Self {
        match error.into() {
            Self { status: CYCLOTOME_INVALID_OPERATION, message } => Self::data(message),
            failure => failure,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        // These name their remedy in the terms of the Rust interface.
        match error {
            Error::MissingRelinearizationKey => {
                return Self::new(CYCLOTOME_MISSING_KEY, "the evaluator has no RelinKeys");
            }
            Error::MissingBootstrapKeys => {
                let message = "the evaluator has no bootstrapping keys; see cyclotome_evaluator_with_bootstrap_keys";
                return Self::new(CYCLOTOME_MISSING_KEY, message);
            }
            Error::BootstrappingUnsupported => {
                let message = "these parameters cannot bootstrap; load those of `cyclotome params --scheme ckks --bootstrapping`";
                return Self::new(CYCLOTOME_INVALID_PARAMETERS, message);
            }
            Error::DeviceMismatch => {
                return Self::operation("an operand lives on another device; load it on this one");
            }
            Error::NoRoomToFlood { needed, left, .. } => {
                return Self::operation(format!(
                    "flooding needs a noise budget of {needed} bits, and {left} are sure to be \
                     left; flood before cyclotome_mod_switch_to_next, or use a larger modulus"
                ));
            }
            Error::NoiseExhausted { operation, .. } => {
                return Self::operation(format!(
                    "{operation} would exhaust the noise budget that encryption or flooding has left"
                ));
            }
            _ => {}
        }
        let status = match error {
            Error::UnknownDevice { .. }
            | Error::InvalidSetting { .. }
            | Error::WrongLength { .. }
            | Error::ItemOutOfRange { .. }
            | Error::TooManyItems { .. }
            | Error::Block(BlockError::InvalidArgument { .. })
            | Error::InvalidDeviation { .. }
            | Error::Ntt(NttError::Length { .. }) => CYCLOTOME_INVALID_ARGUMENT,
            Error::Format(FormatError::Io { .. }) => CYCLOTOME_READ_FAILURE,
            Error::Format(_)
            | Error::UnreducedWord { .. }
            | Error::DegenerateKey
            | Error::Ntt(NttError::Unreduced { .. }) => CYCLOTOME_INVALID_DATA,
            Error::Params(_)
            | Error::Ntt(_)
            | Error::Fpga(FpgaError::UnsupportedPlan { .. } | FpgaError::TransformsOnly { .. }) => {
                CYCLOTOME_INVALID_PARAMETERS
            }
            Error::MissingRotationKey { .. }
            | Error::MissingGaloisKey { .. }
            | Error::KeyLevel { .. } => CYCLOTOME_MISSING_KEY,
            Error::OutOfMemory { .. }
            | Error::BootstrapMemory { .. }
            | Error::ScratchBudget { .. } => CYCLOTOME_OUT_OF_MEMORY,
            Error::DriverMissing { .. }
            | Error::Fpga(_)
            | Error::KernelsMissing
            | Error::DriverTooOld { .. }
            | Error::NoSuchDevice { .. }
            | Error::DeviceTooOld { .. } => CYCLOTOME_NO_DEVICE,
            Error::DeviceFailure { .. } | Error::NoThread { .. } | Error::Randomness { .. } => {
                CYCLOTOME_DEVICE_FAILURE
            }
            Error::DeviceLost { .. } => CYCLOTOME_DEVICE_LOST,
            Error::BackendsDisagree { .. } | Error::InvalidOperation { .. } => {
                CYCLOTOME_INTERNAL_ERROR
            }
            _ => CYCLOTOME_INVALID_OPERATION,
        };
        Self::new(status, error.to_string())
    }
}

impl From<seal::Error> for Failure {
    fn from(error: seal::Error) -> Self {
        match error {
            seal::Error::Core(error) => error.into(),
            seal::Error::NotOneItem { len, .. } => Self::operation(format!(
                "SEAL's bytes hold one ciphertext, and this batch has {len}; save each \
                 cyclotome_ciphertext_item"
            )),
            seal::Error::ReadableCiphertext => Self::operation(
                "the ciphertext is transparent: anyone can read it without the key, as after x - x",
            ),
            seal::Error::Compression { .. } => {
                Self::new(CYCLOTOME_INTERNAL_ERROR, error.to_string())
            }
            _ => Self::data(error.to_string()),
        }
    }
}
