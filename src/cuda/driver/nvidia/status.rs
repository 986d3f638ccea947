//! From the driver's status codes to errors.

use cudarc::driver::sys::CUresult;

use crate::cuda::driver::NO_ROOM;
use crate::{Error, Result};

pub fn check(call: &'static str, status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(error(call, status)),
    }
}

#[cold]
fn error(call: &'static str, status: CUresult) -> Error {
    match status {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => NO_ROOM,
        // A kernel faulted. Every later call in the process fails the same way.
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
        | CUresult::CUDA_ERROR_LAUNCH_TIMEOUT
        | CUresult::CUDA_ERROR_ASSERT
        | CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR
        | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
        | CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUresult::CUDA_ERROR_INVALID_PC
        | CUresult::CUDA_ERROR_LAUNCH_FAILED
        // The card, the driver or the context is gone.
        | CUresult::CUDA_ERROR_ECC_UNCORRECTABLE
        | CUresult::CUDA_ERROR_NVLINK_UNCORRECTABLE
        | CUresult::CUDA_ERROR_EXTERNAL_DEVICE
        | CUresult::CUDA_ERROR_MPS_RPC_FAILURE
        | CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED
        | CUresult::CUDA_ERROR_DEINITIALIZED
        | CUresult::CUDA_ERROR_UNKNOWN => {
            Error::DeviceLost { reason: format!("{status:?} in {call}") }
        }
        _ => Error::DeviceFailure { call, reason: format!("{status:?}") },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lasting_fault_loses_the_device() {
        let error = |status| check("cuCall", status).unwrap_err();
        let reason = "CUDA_ERROR_ILLEGAL_ADDRESS in cuCall".into();
        assert_eq!(error(CUresult::CUDA_ERROR_ILLEGAL_ADDRESS), Error::DeviceLost { reason });
        let refused = error(CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
        assert!(matches!(refused, Error::DeviceFailure { call: "cuCall", .. }));
        assert!(matches!(error(CUresult::CUDA_ERROR_OUT_OF_MEMORY), Error::OutOfMemory { .. }));
    }
}
