//! The methods of SEAL's Evaluator, under their own names and with their bits.

use cyclotome::{Ciphertext, Ckks, Evaluator};

use crate::ciphertext::CiphertextHandle;
use crate::context::PlaintextHandle;
use crate::evaluator::EvaluatorHandle;
use crate::failure::{Failure, Result};
use crate::handles::{create, get};
use crate::schemes::{AnyScheme, Offloaded, any, map};
use crate::status::Status;

/// A whole call on `x`.
unsafe fn operate(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
    operation: impl FnOnce(&any!(Evaluator), &any!(Ciphertext)) -> Result<any!(Ciphertext)>,
) -> Status {
    let make = || {
        let (evaluator, x) = (get("evaluator", evaluator)?, get("x", x)?);
        Ok(CiphertextHandle { value: operation(&evaluator.evaluator, &x.value)?, ..*x })
    };
    // SAFETY: the caller vouches for its pointers.
    unsafe { create(result, make) }
}

/// The body of an operation that every scheme has. `$call` sees the objects under their names.
macro_rules! in_any_scheme {
    ($evaluator:ident, $x:ident, $result:ident => $call:expr) => {{
        let operation = |evaluator: &any!(Evaluator), x: &any!(Ciphertext)| {
            Ok(map!(evaluator, $evaluator => {
                let $x = x.of_scheme()?;
                $call?
            }))
        };
        // SAFETY: the caller vouches for its pointers.
        unsafe { operate($evaluator, $x, $result, operation) }
    }};
}

/// That of an operation of BFV and BGV.
macro_rules! in_integers {
    ($evaluator:ident, $x:ident, $result:ident => $call:expr) => {{
        let operation = |evaluator: &any!(Evaluator), x: &any!(Ciphertext)| match (evaluator, x) {
            (AnyScheme::Bfv($evaluator), AnyScheme::Bfv($x)) => Ok(AnyScheme::Bfv($call?)),
            (AnyScheme::Bgv($evaluator), AnyScheme::Bgv($x)) => Ok(AnyScheme::Bgv($call?)),
            _ => Err(Failure::operation("this operation needs operands all of BFV, or all of BGV")),
        };
        // SAFETY: the caller vouches for its pointers.
        unsafe { operate($evaluator, $x, $result, operation) }
    }};
}

unsafe fn in_ckks(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
    call: impl FnOnce(&Evaluator<Ckks>, &Ciphertext<Ckks>) -> cyclotome::Result<Ciphertext<Ckks>>,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    unsafe {
        operate(evaluator, x, result, |evaluator, x| match (evaluator, x) {
            (AnyScheme::Ckks(evaluator), AnyScheme::Ckks(x)) => {
                Ok(AnyScheme::Ckks(call(evaluator, x)?))
            }
            _ => Err(Failure::operation("this operation needs operands of CKKS")),
        })
    }
}

/// x + y. Like each operation below, it is the method of SEAL's Evaluator with that name, and makes a
/// new handle. On a GPU it returns before the work is done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_add(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    y: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.add(x, get("y", y)?.value.of_scheme()?))
}

/// x - y.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_sub(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    y: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.sub(x, get("y", y)?.value.of_scheme()?))
}

/// -x.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_negate(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.negate(x))
}

/// x * y, neither relinearized nor rescaled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_multiply(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    y: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => {
        evaluator.multiply_no_relin(x, get("y", y)?.value.of_scheme()?)
    })
}

/// x * x, neither relinearized nor rescaled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_square(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.square_no_relin(x))
}

/// Takes three polynomials to two. It needs RelinKeys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_relinearize(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.relinearize(x))
}

/// cyclotome_multiply and cyclotome_relinearize in one step, which is faster and has the same bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_multiply_relinearize(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    y: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => {
        evaluator.multiply_no_rescale(x, get("y", y)?.value.of_scheme()?)
    })
}

/// x + plain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_add_plain(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    plain: *const PlaintextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => {
        evaluator.add_plain(x, get("plain", plain)?.0.of_scheme()?)
    })
}

/// x - plain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_sub_plain(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    plain: *const PlaintextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => {
        evaluator.sub_plain(x, get("plain", plain)?.0.of_scheme()?)
    })
}

/// x * plain, not rescaled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_multiply_plain(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    plain: *const PlaintextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => {
        Offloaded::multiply_plain(evaluator, x, get("plain", plain)?.0.of_scheme()?)
    })
}

/// Drops the last prime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_mod_switch_to_next(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.mod_switch_to_next(x))
}

/// X -> X^element, for an odd element below 2n. It needs GaloisKeys, as do the four below.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_apply_galois(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    element: u32,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_any_scheme!(evaluator, x, result => evaluator.apply_galois(x, element))
}

/// BFV and BGV: rotates both rows to the left, or to the right if `steps` is negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_rotate_rows(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    steps: i64,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_integers!(evaluator, x, result => evaluator.rotate_rows(x, steps))
}

/// BFV and BGV: swaps the two rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_rotate_columns(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    in_integers!(evaluator, x, result => evaluator.rotate_columns(x))
}

/// CKKS: rotates to the left, or to the right if `steps` is negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_rotate_vector(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    steps: i64,
    result: *mut *mut CiphertextHandle,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    unsafe { in_ckks(evaluator, x, result, |evaluator, x| evaluator.rotate(x, steps)) }
}

/// CKKS: conjugates every slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_complex_conjugate(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    unsafe { in_ckks(evaluator, x, result, Evaluator::conjugate) }
}

/// CKKS: divides by the last prime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_rescale_to_next(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    result: *mut *mut CiphertextHandle,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    unsafe { in_ckks(evaluator, x, result, Evaluator::rescale) }
}

/// CKKS: the same words under another scale, as after assigning to Ciphertext::scale().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_set_scale(
    evaluator: *const EvaluatorHandle,
    x: *const CiphertextHandle,
    scale: f64,
    result: *mut *mut CiphertextHandle,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    unsafe { in_ckks(evaluator, x, result, |_, x| x.with_scale(scale)) }
}
