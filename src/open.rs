//! Devices by name.

use crate::{Device, Result, gpus};

/// Opens a device by name.
///
/// | Name | Device |
/// | --- | --- |
/// | `auto` | The first GPU that works, or else the CPU; [`Device::reason`] says why |
/// | `cpu` | The CPU, on the caller's rayon pool |
/// | `cuda`, `cuda:N` | GPU 0, or GPU N |
/// | `fpga:N`, `fpga:sim` | FPGA card N, or its kernel in a simulator; only for [`ntt`](crate::ntt) |
/// | `checked:NAME` | That device, with every operation repeated on the CPU and compared |
///
/// Each call gives a GPU its own memory pool, and objects do not mix between the two: open a
/// device once, and clone it.
///
/// `CYCLOTOME_ARITHMETIC=double` or `integer` overrides how a GPU computes under primes below
/// 2^50. The results are the same.
///
/// A GPU is reached through `libcuda.so.1`, or `nvcuda.dll` on Windows. The library works in the
/// card's primary context, on streams of its own. It changes none of the context's flags, and each
/// call leaves the thread's current context as it was.
///
/// An operation of three launches or more is queued as a small CUDA graph, unless it works on
/// secrets, or its stream has made single launches since the host last waited for it. A stream
/// builds one graph for each sequence of kernels, and after that only updates its arguments.
///
/// ```
/// let device = cyclotome::open("auto")?;
/// assert!(device.reason().is_some());
///
/// assert_eq!(cyclotome::open("checked:cpu")?.name(), "checked:cpu");
/// assert!(matches!(cyclotome::open("gpu"), Err(cyclotome::Error::UnknownDevice { .. })));
/// # Ok::<(), cyclotome::Error>(())
/// ```
pub fn open(name: &str) -> Result<Device> {
    match (name, name.strip_prefix("checked:")) {
        ("auto", _) => Ok(match gpus::first_usable()? {
            Ok(device) => device.chosen_because("it is the first usable GPU".into()),
            Err(error) => Device::cpu().chosen_because(format!("no GPU opens: {error}")),
        }),
        ("cpu", _) => Ok(Device::cpu()),
        (_, Some(inner)) if !inner.starts_with("checked") => Ok(open(inner)?.checked()),
        _ if name.split(':').next() == Some("fpga") => open_fpga(name),
        _ => gpus::open(name),
    }
}

#[cfg(feature = "fpga")]
use cyclotome_fpga::open as open_fpga;

#[cfg(not(feature = "fpga"))]
fn open_fpga(name: &str) -> Result<Device> {
    let feature = if name == "fpga:sim" { "fpga-sim" } else { "fpga" };
    Err(crate::literal!(FpgaError::FeatureMissing { name: name.into(), feature: feature }).into())
}

/// The number of CUDA devices that the driver sees, or why it cannot say.
pub fn cuda_device_count() -> Result<usize> {
    gpus::count()
}
