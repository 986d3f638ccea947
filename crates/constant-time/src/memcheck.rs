//! Secrets as memory that valgrind's memcheck takes for undefined. It follows such bits through
//! all arithmetic, and reports each branch and each address that depends on one.

use std::fs::File;
use std::io::Read;

/// The numbers of the requests in `valgrind/memcheck.h`.
const MAKE_UNDEFINED: usize = 0x4d43_0001;
const MAKE_DEFINED: usize = 0x4d43_0002;
const GET_UNDEFINED_BITS: usize = 0x4d43_0008;

/// Marks the bytes of `value` itself, and not what it points to.
pub fn classify<T: ?Sized>(value: &mut T) {
    request(MAKE_UNDEFINED, [(&raw mut *value).cast::<u8>() as usize, size_of_val(value), 0]);
}

/// Undoes [`classify`].
pub fn declassify<T: ?Sized>(value: &mut T) {
    request(MAKE_DEFINED, [(&raw mut *value).cast::<u8>() as usize, size_of_val(value), 0]);
}

/// Panics unless memcheck has followed a secret into each of `values`. Had it lost track on the
/// way, its silence would mean nothing.
#[track_caller]
pub fn assert_secret<T>(values: &[T]) {
    let mut undefined = vec![0u8; size_of_val(values)];
    let arguments = [values.as_ptr() as usize, undefined.as_mut_ptr() as usize, undefined.len()];
    assert_eq!(request(GET_UNDEFINED_BITS, arguments), 1, "this runs under memcheck only");
    let is_secret = |bits: &[u8]| bits.iter().any(|&byte| byte != 0);
    assert!(undefined.chunks(size_of::<T>()).all(is_secret), "a secret is not tracked");
}

/// A public copy of values that have to be secret.
#[track_caller]
pub fn reveal<T: Clone>(values: &[T]) -> Vec<T> {
    assert_secret(values);
    let mut copy = values.to_vec();
    declassify(&mut copy[..]);
    copy
}

/// Under `--cfg getrandom_backend="custom"`, every seed comes from here, and so is secret.
///
/// # Safety
/// `len` bytes at `destination` are writable.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    destination: *mut u8,
    len: usize,
) -> Result<(), getrandom::Error> {
    let mut seed = vec![0; len];
    let filled = File::open("/dev/urandom").and_then(|mut file| file.read_exact(&mut seed));
    filled.map_err(|_| getrandom::Error::UNEXPECTED)?;
    classify(&mut seed[..]);
    // SAFETY: by this function's contract.
    unsafe { destination.copy_from(seed.as_ptr(), len) };
    Ok(())
}

/// Valgrind's answer, or 0 without valgrind. The crates for this need its headers to build.
#[cfg(target_arch = "x86_64")]
fn request(number: usize, [first, second, third]: [usize; 3]) -> usize {
    let (block, mut answer) = ([number, first, second, third, 0, 0], 0);
    // SAFETY: the rotations add up to two full turns, so a processor changes only its flags.
    // Valgrind takes them for a call, and writes only to the buffer that the caller names.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") block.as_ptr(),
            inout("rdx") answer,
            options(nostack),
        );
    }
    answer
}

#[cfg(not(target_arch = "x86_64"))]
fn request(_: usize, _: [usize; 3]) -> usize {
    panic!("this runs on x86-64 only")
}
