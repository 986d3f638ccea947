//! The negacyclic transform of SEAL and OpenFHE, on the caller's arrays.

use cyclotome::ntt::{Field, Operation, Order, Plan};
use cyclotome::{Error, NttError};

use crate::device::DeviceHandle;
use crate::failure::{Failure, Result};
use crate::handles::{Object, create, get};
use crate::memory::{slice, slice_mut};
use crate::status::{Status, check_rounding, guarded};

/// A plan for the transforms of one length under one prime.
pub struct PlanHandle(Plan<u64>);

impl Object for PlanHandle {
    const KIND: &str = "a plan";
}

/// Plans transforms mod X^n + 1. `n` is a power of two from 2 to 2^28, `prime` is below 2^62, and
/// `root` is a primitive 2n-th root of unity: SEAL's NTTTables::get_root(), or OpenFHE's
/// GetRootOfUnity().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_ntt_create(
    device: *const DeviceHandle,
    n: usize,
    prime: u64,
    root: u64,
    result: *mut *mut PlanHandle,
) -> Status {
    let make = || {
        let plan = Plan::builder(Field::prime(prime), n).negacyclic().root(root);
        Ok(PlanHandle(plan.value_order(Order::BitReversed).build(&get("device", device)?.device)?))
    };
    // SAFETY: the caller vouches for its pointers.
    unsafe { create(result, make) }
}

/// Turns coefficients in natural order into values in bit-reversed order, in place. `len` counts
/// words, and is a multiple of n: each n of them are one polynomial. As in SEAL's lazy transforms,
/// a word may be up to 4 * prime - 1. Results are below the prime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_ntt_forward(
    plan: *const PlanHandle,
    words: *mut u64,
    len: usize,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    guarded(|| get("plan", plan)?.run(Plan::forward, unsafe { slice_mut("words", words, len) }?))
}

/// Undoes cyclotome_ntt_forward, the division by n included, and takes the same words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_ntt_inverse(
    plan: *const PlanHandle,
    words: *mut u64,
    len: usize,
) -> Status {
    // SAFETY: the caller vouches for its pointers.
    guarded(|| get("plan", plan)?.run(Plan::inverse, unsafe { slice_mut("words", words, len) }?))
}

/// cyclotome_ntt_forward on `count` arrays of `len` words each, which must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_ntt_forward_batch(
    plan: *const PlanHandle,
    arrays: *const *mut u64,
    count: usize,
    len: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the caller vouches for its pointers.
        get("plan", plan)?.run_all(Operation::Forward, unsafe { apart(arrays, count, len) }?)
    })
}

/// cyclotome_ntt_inverse on `count` arrays of `len` words each, which must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_ntt_inverse_batch(
    plan: *const PlanHandle,
    arrays: *const *mut u64,
    count: usize,
    len: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the caller vouches for its pointers.
        get("plan", plan)?.run_all(Operation::Inverse, unsafe { apart(arrays, count, len) }?)
    })
}

unsafe fn apart<'a>(
    arrays: *const *mut u64,
    count: usize,
    len: usize,
) -> Result<Vec<&'a mut [u64]>> {
    // SAFETY: the caller vouches for its pointers.
    let arrays = unsafe { slice("arrays", arrays, count) }?;
    let mut starts: Vec<_> = arrays.iter().filter(|it| !it.is_null()).map(|it| it.addr()).collect();
    starts.sort_unstable();
    if starts.windows(2).any(|pair| (pair[1] - pair[0]) / size_of::<u64>() < len) {
        return Err(Failure::argument("two of the `arrays` overlap"));
    }
    // SAFETY: the same, and no two overlap.
    let each = |(index, &array)| unsafe { slice_mut(&format!("arrays[{index}]"), array, len) };
    arrays.iter().enumerate().map(each).collect()
}

type Transform = fn(&Plan<u64>, &mut [u64]) -> cyclotome::Result<()>;

impl PlanHandle {
    fn run(&self, transform: Transform, words: &mut [u64]) -> Result<()> {
        check_rounding()?;
        match transform(&self.0, words) {
            Err(Error::Ntt(NttError::Unreduced { .. })) => {
                let mut reduced = self.reduced("words", words)?;
                transform(&self.0, &mut reduced)?;
                words.copy_from_slice(&reduced);
                Ok(())
            }
            outcome => Ok(outcome?),
        }
    }

    /// No array changes until all are accepted. Meanwhile the device works on the earlier ones.
    fn run_all(&self, operation: Operation<u64>, arrays: Vec<&mut [u64]>) -> Result<()> {
        check_rounding()?;
        let mut buffers = Vec::new();
        for (index, words) in arrays.iter().enumerate() {
            let mut buffer = match self.0.upload(words) {
                Err(Error::Ntt(NttError::Unreduced { .. })) => {
                    self.0.upload(&self.reduced(&format!("arrays[{index}]"), words)?)?
                }
                buffer => buffer?,
            };
            self.0.apply(operation, &mut buffer)?;
            buffers.push(buffer);
        }
        Ok(buffers.iter().zip(arrays).try_for_each(|(buffer, words)| buffer.download(words))?)
    }

    fn reduced(&self, name: &str, words: &[u64]) -> Result<Vec<u64>> {
        let prime = self.0.field().moduli()[0];
        if let Some(index) = words.iter().position(|&word| word >= 4 * prime) {
            let message =
                format!("word {index} of `{name}` is not below 4 times the prime {prime}");
            return Err(Failure::data(message));
        }
        let below = |word: u64, bound| word.min(word.wrapping_sub(bound));
        Ok(words.iter().map(|&word| below(below(word, 2 * prime), prime)).collect())
    }
}
