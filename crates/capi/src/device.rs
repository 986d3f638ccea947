//! Opening a device.

use std::ffi::{CStr, CString, c_char};

use cyclotome::Device;

use crate::failure::Failure;
use crate::handles::{Object, create, get};
use crate::memory::Output;
use crate::status::{Status, guarded};

/// A GPU or the CPU. Open a GPU once: objects from two handles of it do not mix.
pub struct DeviceHandle {
    pub(crate) device: Device,
    name: CString,
}

impl Object for DeviceHandle {
    const KIND: &str = "a device";
}

/// Opens "auto" (the first GPU, or else the CPU), "cpu", "cuda", "cuda:N", or "checked:NAME", which
/// repeats every operation on the CPU and compares.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_device_open(
    name: *const c_char,
    result: *mut *mut DeviceHandle,
) -> Status {
    // SAFETY: the caller vouches for its pointers, and `name` ends in a zero.
    unsafe {
        create(result, || {
            if name.is_null() {
                return Err(Failure::argument("`name` is null"));
            }
            let device = cyclotome::open(&CStr::from_ptr(name).to_string_lossy())?;
            Ok(DeviceHandle { name: CString::new(device.name()).unwrap_or_default(), device })
        })
    }
}

/// Tells which device was opened, such as "cuda:0". The text is valid until `device` is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyclotome_device_name(
    device: *const DeviceHandle,
    result: *mut *const c_char,
) -> Status {
    guarded(|| {
        // SAFETY: the caller vouches for its pointers.
        unsafe { Output::new("result", result) }?.set(get("device", device)?.name.as_ptr());
        Ok(())
    })
}

/// Limits the memory that the library holds on a device. SIZE_MAX lifts the limit.
#[unsafe(no_mangle)]
pub extern "C" fn cyclotome_device_set_memory_cap(
    device: *const DeviceHandle,
    bytes: usize,
) -> Status {
    let cap = (bytes != usize::MAX).then_some(bytes);
    guarded(|| get("device", device).map(|it| it.device.set_memory_cap(cap)))
}
