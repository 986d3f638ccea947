//! OpenFHE's two in-place transforms of 64-bit vectors, in `intnat::NumberTheoreticTransformNat`.
//!
//! Builds differ in how they lay out a vector, so only OpenFHE's own accessors read one.

use std::ffi::c_void;
use std::sync::OnceLock;

use crate::call::{Call, Direction, Transform};
use crate::host::Library;
use crate::offload;
use crate::process::{PerProcess, stop};

const NAME: &str = "OpenFHE";

macro_rules! symbol {
    (forward) => {
        symbol!(transform "35ForwardTransformToBitReverseInPlaceERKS4_S7_PS4_")
    };
    (inverse) => {
        symbol!(transform "37InverseTransformFromBitReverseInPlaceERKS4_S7_RKS3_S9_PS4_")
    };
    (transform $method:literal) => {
        concat!(
            "_ZN6intnat27NumberTheoreticTransformNatINS_13NativeVectorTINS_14NativeIntegerTImEEEEE",
            $method
        )
    };
    (vector $method:literal) => {
        concat!("_ZNK6intnat13NativeVectorTINS_14NativeIntegerTImEEE", $method)
    };
}

type This = *mut c_void;
/// A `NativeVector`.
type Vector = *const c_void;
/// A `NativeInteger`, which is one word.
type Integer = *const u64;

struct OpenFhe {
    forward: unsafe extern "C-unwind" fn(This, Vector, Vector, Vector),
    inverse: unsafe extern "C-unwind" fn(This, Vector, Vector, Integer, Integer, Vector),
    modulus: unsafe extern "C-unwind" fn(Vector) -> Integer,
    len: unsafe extern "C-unwind" fn(Vector) -> usize,
    entry: unsafe extern "C-unwind" fn(Vector, usize) -> *mut u64,
}

impl OpenFhe {
    fn get() -> &'static Self {
        static FOUND: PerProcess<OnceLock<OpenFhe>> = PerProcess::new();
        FOUND.get().get_or_init(|| {
            let library = Library::find(NAME, &[c"libOPENFHEcore.so.1"]);
            // SAFETY: the symbols spell out the parameters, and the results are those of OpenFHE 1.
            unsafe {
                Self {
                    forward: library.function(symbol!(forward)),
                    inverse: library.function(symbol!(inverse)),
                    modulus: library.function(symbol!(vector "10GetModulusEv")),
                    len: library.function(symbol!(vector "9GetLengthEv")),
                    entry: library.function(symbol!(vector "ixEm")),
                }
            }
        })
    }

    /// `powers` has those of the root in bit-reversed order, which puts the root itself at n/2.
    ///
    /// # Safety
    /// Both are vectors, and nothing but `host_routine` uses `data` while the call lives.
    unsafe fn call<'a>(
        &self,
        direction: Direction,
        powers: Vector,
        data: Vector,
        host_routine: &'a dyn Fn(),
    ) -> Option<Call<'a>> {
        // SAFETY: the caller vouches for the vectors, and every index is below their length.
        unsafe {
            let n = (self.len)(data);
            if n == 0 || (self.len)(powers) < n {
                return None;
            }
            let words = (self.entry)(data, 0);
            if (self.entry)(data, n - 1) != words.wrapping_add(n - 1) {
                stop("the layout of this OpenFHE is unknown: a vector is no array of 64-bit words");
            }
            let (prime, root) = (*(self.modulus)(data), *(self.entry)(powers, n / 2));
            let transform = Transform { library: NAME, direction, n, prime, root };
            Some(Call::new(transform, words, host_routine))
        }
    }
}

#[unsafe(export_name = symbol!(forward))]
unsafe extern "C-unwind" fn forward(this: This, powers: Vector, quotients: Vector, data: Vector) {
    let openfhe = OpenFhe::get();
    // SAFETY: these are the arguments that OpenFHE's routine was meant to get.
    let host_routine = || unsafe { (openfhe.forward)(this, powers, quotients, data) };
    // SAFETY: the same.
    match unsafe { openfhe.call(Direction::Forward, powers, data, &host_routine) } {
        Some(call) => offload::run(call, |_| ()),
        None => offload::leave_to_host(host_routine),
    }
}

#[unsafe(export_name = symbol!(inverse))]
unsafe extern "C-unwind" fn inverse(
    this: This,
    powers: Vector,
    quotients: Vector,
    scale: Integer,
    scale_quotient: Integer,
    data: Vector,
) {
    let openfhe = OpenFhe::get();
    // SAFETY: these are the arguments that OpenFHE's routine was meant to get.
    let host_routine =
        || unsafe { (openfhe.inverse)(this, powers, quotients, scale, scale_quotient, data) };
    // SAFETY: the same.
    let (call, scale) =
        unsafe { (openfhe.call(Direction::Inverse, powers, data, &host_routine), *scale) };
    // The caller chooses the scale, and a plan always divides by n.
    match call.filter(|Call { transform, .. }| transform.product(scale, transform.n as u64) == 1) {
        Some(call) => offload::run(call, |_| ()),
        None => offload::leave_to_host(host_routine),
    }
}
