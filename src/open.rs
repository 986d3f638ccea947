//! Devices by name.

use crate::{Device, Error, Result};

/// Opens a device by name.
pub fn open(name: &str) -> Result<Device> {
    match name.split_once(':').unwrap_or((name, "")) {
        ("checked", inner) => Ok(open(inner)?.checked()),
        ("cpu", "") => Ok(Device::cpu()),
        ("auto", "") => Ok(Device::cpu().chosen_because(Error::KernelsMissing.to_string())),
        ("cuda", _) => Err(Error::KernelsMissing),
        _ => Err(Error::UnknownDevice { name: name.into() }),
    }
}

/// The number of CUDA devices, or why there can be none.
pub fn cuda_device_count() -> Result<usize> {
    Err(Error::KernelsMissing)
}
