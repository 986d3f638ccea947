//! What a call returns, and the guard that every call runs under.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::failure::{Failure, Result};

/// The outcome of a call. A later release may add codes, and never renumbers one.
pub type Status = i32;

/// The call did its work.
pub const CYCLOTOME_OK: Status = 0;
/// A null or misaligned pointer, a wrong length, a freed handle, an unknown name or constant, a
/// number that a flood cannot take, or a rounding mode other than FE_TONEAREST.
pub const CYCLOTOME_INVALID_ARGUMENT: Status = 1;
/// Parameters that are insecure or unsupported, or cannot bootstrap; or a length, prime or root
/// without a transform.
pub const CYCLOTOME_INVALID_PARAMETERS: Status = 2;
/// Bytes or words that are damaged, out of range or of other parameters, or a degenerate key.
pub const CYCLOTOME_INVALID_DATA: Status = 3;
/// Operands that do not suit the operation or each other, in level, scale, size, noise or scheme.
pub const CYCLOTOME_INVALID_OPERATION: Status = 4;
/// The evaluator lacks a relinearization key, a Galois key or bootstrapping keys.
pub const CYCLOTOME_MISSING_KEY: Status = 5;
/// The device or its memory cap has no room. Free something, and call again.
pub const CYCLOTOME_OUT_OF_MEMORY: Status = 6;
/// There is no such GPU or FPGA, or no driver, kernels or bitstream for it.
pub const CYCLOTOME_NO_DEVICE: Status = 7;
/// The driver or the system refused this call. The device stays usable.
pub const CYCLOTOME_DEVICE_FAILURE: Status = 8;
/// The GPU had a fault, and all that it held is gone. Only a new process recovers.
pub const CYCLOTOME_DEVICE_LOST: Status = 9;
/// A bug in the library, or faulty hardware. Please report it.
pub const CYCLOTOME_INTERNAL_ERROR: Status = 10;
/// The caller's cyclotome_reader has failed.
pub const CYCLOTOME_READ_FAILURE: Status = 11;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The cause of this thread's latest failure, in UTF-8, or "" if there was none. It is valid until
/// the thread's next failure, or its end.
#[unsafe(no_mangle)]
pub extern "C" fn cyclotome_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The exact arithmetic in doubles needs the default rounding, which a C program can change.
pub(crate) fn check_rounding() -> Result<()> {
    let (one, tiny) = black_box((1.0, f64::EPSILON / 8.0));
    match one + tiny == one - tiny {
        true => Ok(()),
        false => Err(Failure::argument("this thread's rounding mode is not FE_TONEAREST")),
    }
}

/// Runs a call, and lets neither its error nor its panic out.
pub(crate) fn guarded(call: impl FnOnce() -> Result<()>) -> Status {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure::new(CYCLOTOME_INTERNAL_ERROR, format!("the library panicked: {text}")))
    });
    let Err(Failure { status, message }) = outcome else { return CYCLOTOME_OK };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A C++ destructor may call after the thread's storage is gone.
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(guarded(|| panic!("a bug at \0 {}", 7)), CYCLOTOME_INTERNAL_ERROR);
        let message = LAST_ERROR.with_borrow(Clone::clone);
        assert_eq!(message.as_c_str(), c"the library panicked: a bug at \\0 7");
    }
}
