//! SEAL's evaluation keys on a device.

use cyclotome::{Context, EvaluationKeys, Evaluator, Scheme};
use cyclotome_seal::{self as seal, SealScheme};

use crate::context::ContextHandle;
use crate::failure::{Failure, Result};
use crate::handles::{Object, create, get};
use crate::memory::slice;
use crate::schemes::{any, map};
use crate::status::Status;

/// Evaluation keys with a stream of work. On a GPU, the calls on one evaluator run in turn.
pub struct EvaluatorHandle {
    pub(crate) evaluator: any!(Evaluator),
    keys: any!(EvaluationKeys),
}

impl Object for EvaluatorHandle {
    const KIND: &str = "an evaluator";
}

impl EvaluatorHandle {
    fn new(keys: any!(EvaluationKeys)) -> Result<Self> {
        Ok(Self { evaluator: map!(&keys, keys => strict(keys)?), keys })
    }
}

fn strict<S: Scheme>(keys: &EvaluationKeys<S>) -> Result<Evaluator<S>> {
    Ok(keys.context().evaluator(keys)?.strict())
}

/// Loads what RelinKeys::save and GaloisKeys::save wrote. Either may be absent, with a length of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_evaluator_create(
    context: *const ContextHandle,
    relin_keys: *const u8,
    relin_keys_len: usize,
    galois_keys: *const u8,
    galois_keys_len: usize,
    result: *mut *mut EvaluatorHandle,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    unsafe {
        create(result, || {
            let context = get("context", context)?;
            let relin = slice("relin_keys", relin_keys, relin_keys_len)?;
            let galois = slice("galois_keys", galois_keys, galois_keys_len)?;
            EvaluatorHandle::new(map!(&context.context, context => load(context, relin, galois)?))
        })
    }
}

fn load<S: SealScheme>(
    context: &Context<S>,
    relin: &[u8],
    galois: &[u8],
) -> Result<EvaluationKeys<S>> {
    let named = |name: &str, error| {
        let Failure { status, message } = Failure::in_data(error);
        Failure::new(status, format!("`{name}`: {message}"))
    };
    let mut keys = EvaluationKeys::empty(context);
    if !relin.is_empty() {
        keys = seal::read_relin_keys(context, relin).map_err(|it| named("relin_keys", it))?;
    }
    if !galois.is_empty() {
        keys.extend(
            &seal::read_galois_keys(context, galois).map_err(|it| named("galois_keys", it))?,
        )?;
    }
    Ok(keys)
}

/// An evaluator with the same keys and a stream of its own, for another thread. It copies no key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_evaluator_clone(
    evaluator: *const EvaluatorHandle,
    result: *mut *mut EvaluatorHandle,
) -> Status {
    let make = || EvaluatorHandle::new(map!(&get("evaluator", evaluator)?.keys, it => it.clone()));
    // SAFETY: the caller vouches for its pointers.
    unsafe { create(result, make) }
}
