//! The caller's memory, checked as far as a pointer and a length allow.

use std::ptr::NonNull;

use crate::failure::{Failure, Result};

fn checked<T>(name: &str, pointer: *mut T, len: usize) -> Result<NonNull<[T]>> {
    let start = match NonNull::new(pointer) {
        Some(start) => start,
        None if len == 0 => NonNull::dangling(),
        None => return Err(Failure::argument(format!("`{name}` is null"))),
    };
    if !start.is_aligned() {
        let alignment = align_of::<T>();
        return Err(Failure::argument(format!("`{name}` is not aligned to {alignment} bytes")));
    }
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok());
    match bytes.and_then(|bytes| start.addr().checked_add(bytes)) {
        Some(_) => Ok(NonNull::slice_from_raw_parts(start, len)),
        None => Err(Failure::argument(format!("`{name}` cannot have a length of {len}"))),
    }
}

pub(crate) unsafe fn slice<'a, T>(name: &str, pointer: *const T, len: usize) -> Result<&'a [T]> {
    // SAFETY: the caller vouches for what `checked` cannot see.
    Ok(unsafe { checked(name, pointer.cast_mut(), len)?.as_ref() })
}

pub(crate) unsafe fn slice_mut<'a, T>(
    name: &str,
    pointer: *mut T,
    len: usize,
) -> Result<&'a mut [T]> {
    // SAFETY: as in `slice`.
    Ok(unsafe { checked(name, pointer, len)?.as_mut() })
}

/// Where a call puts a result. It may be uninitialized, or hold one of the call's operands.
pub(crate) struct Output<T>(NonNull<T>);

impl<T> Output<T> {
    pub unsafe fn new(name: &str, pointer: *mut T) -> Result<Self> {
        checked(name, pointer, 1).map(|place| Self(place.cast()))
    }

    pub fn set(&self, value: T) {
        // SAFETY: the caller of `new` vouched for the place.
        unsafe { self.0.write(value) }
    }
}
