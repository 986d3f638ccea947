//! The real driver, through cudarc's raw bindings. Its safe layer tracks buffers that it sees in
//! a launch, and would miss ours, which travel inside structs.

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError, RwLock};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use super::{Card, Driver, Grid, Kernel, Queue, images};
use crate::cuda::lock;
use crate::{Error, Result};

/// cudarc panics on a function that the library lacks. This version has all that we call.
const OLDEST_DRIVER: u32 = 12_000;
const OLDEST_ARCH: u32 = 75;

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        check(stringify!($function), sys::$function($($argument),*))
    };
}

fn check(call: &'static str, status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Error::DeviceFailure { call, reason: format!("{status:?}") }),
    }
}

/// Starts the driver, and returns its version.
fn initialize() -> Result<u32> {
    let missing = |reason: String| Error::DriverMissing { reason };
    // SAFETY: this loads the system's CUDA library, whose initializers we have to trust.
    if !unsafe { sys::is_culib_present() } {
        return Err(missing("its library, libcuda, was not found".into()));
    }
    let mut version = 0;
    // SAFETY: the library is there, every version has this function, and it writes one integer.
    let status = unsafe { sys::cuDriverGetVersion(&mut version) };
    if status == CUresult::CUDA_SUCCESS && (version as u32) < OLDEST_DRIVER {
        return Err(missing(format!("it supports only CUDA {}", dotted(version as u32))));
    }
    // SAFETY: it takes no pointer.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_SUCCESS => Ok(version as u32),
        CUresult::CUDA_ERROR_NO_DEVICE => Err(Error::NoSuchDevice { index: 0, count: 0 }),
        status => Err(missing(format!("it failed to start with {status:?}"))),
    }
}

fn dotted(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

pub fn device_count() -> Result<usize> {
    initialize()?;
    let mut count = 0;
    // SAFETY: the driver is started, and writes one integer.
    unsafe { call!(cuDeviceGetCount(&mut count))? };
    Ok(count as usize)
}

/// A GPU's primary context, which it shares with any other CUDA code in the process. Handles are
/// kept as integers: the driver lets any thread use them.
pub struct Nvidia {
    card: Card,
    device: sys::CUdevice,
    context: usize,
    driver_version: u32,
    arch: u32,
    queues: Mutex<Vec<Queue>>,
    modules: Mutex<HashMap<&'static str, usize>>,
    functions: RwLock<HashMap<Kernel, usize>>,
}

impl Nvidia {
    pub fn open(index: usize) -> Result<Self> {
        let (driver_version, count) = (initialize()?, device_count()?);
        if index >= count {
            return Err(Error::NoSuchDevice { index, count });
        }
        images::toolkit_version().ok_or(Error::KernelsMissing)?;
        let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        // SAFETY: each call writes one value, or at most the given number of bytes.
        unsafe {
            call!(cuDeviceGet(&mut device, index as c_int))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device))?;
            call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        }
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }
                .map(|()| value as u32)
        };
        let model = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let arch = 10 * major + minor;
        if arch < OLDEST_ARCH {
            return Err(Error::DeviceTooOld { name: model, major, minor });
        }
        let card = Card {
            device_name: format!("cuda:{index}"),
            model,
            memory_bytes,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as _,
            double_slowdown: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
            )?,
        };
        let mut context = null_mut();
        // SAFETY: it writes one handle, which `drop` releases.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, device))? };
        let (queues, modules, functions) = Default::default();
        let context = context as usize;
        let gpu = Self { card, device, context, driver_version, arch, queues, modules, functions };
        // A driver that cannot load the kernels should fail here, not in the first operation.
        gpu.entered(|| gpu.module("pointwise"))?;
        Ok(gpu)
    }

    /// Runs `work` in our context, and gives the thread its own back.
    fn entered<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { call!(cuCtxPushCurrent_v2(self.context as _))? };
        let result = work();
        // SAFETY: it pops what was pushed, and writes one handle.
        let popped = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) };
        result.and_then(|value| popped.map(|()| value))
    }

    fn module(&self, family: &'static str) -> Result<usize> {
        let mut modules = lock(&self.modules);
        if let Some(&module) = modules.get(family) {
            return Ok(module);
        }
        let (image, mut module) = (images::image(family).ok_or(Error::KernelsMissing)?, null_mut());
        // SAFETY: the image is a whole, aligned fat binary that lives forever.
        let status = unsafe { sys::cuModuleLoadData(&mut module, image.as_ptr().cast()) };
        let toolkit = images::toolkit_version().unwrap_or_default();
        check_load(status, toolkit, self.driver_version, self.arch)?;
        modules.insert(family, module as usize);
        Ok(module as usize)
    }

    fn function(&self, kernel: Kernel) -> Result<usize> {
        let known = self.functions.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(&function) = known.get(&kernel) {
            return Ok(function);
        }
        drop(known);
        let (module, mut function) = (self.module(kernel.family)?, null_mut());
        // SAFETY: the module is loaded, and the name ends in a zero byte.
        unsafe {
            call!(cuModuleGetFunction(&mut function, module as _, kernel.symbol().as_ptr()))?
        };
        let mut known = self.functions.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(kernel, function as usize);
        Ok(function as usize)
    }
}

/// A driver older than the toolkit refuses its PTX, or its way of packing it, in several words.
fn check_load(status: CUresult, toolkit: u32, driver: u32, arch: u32) -> Result<()> {
    let too_old = match status {
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => true,
        CUresult::CUDA_ERROR_INVALID_PTX
        | CUresult::CUDA_ERROR_INVALID_IMAGE
        | CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU => driver < toolkit,
        _ => false,
    };
    if too_old {
        return Err(Error::DriverTooOld { toolkit: dotted(toolkit), driver: dotted(driver), arch });
    }
    check("cuModuleLoadData", status)
}

impl Driver for Nvidia {
    fn card(&self) -> &Card {
        &self.card
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: it writes one address.
        self.entered(|| match unsafe { sys::cuMemAlloc_v2(&mut address, bytes) } {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes }),
            status => check("cuMemAlloc", status),
        })?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for the address.
        self.entered(|| unsafe { call!(cuMemFree_v2(address)) })
    }

    fn create_queue(&self) -> Result<Queue> {
        let (mut stream, mut event) = (null_mut(), null_mut());
        // SAFETY: each writes one handle, which `drop` destroys.
        self.entered(|| unsafe {
            call!(cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as _))?;
            call!(cuEventCreate(&mut event, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as _))
        })?;
        let queue = Queue { stream: stream as usize, event: event as usize };
        lock(&self.queues).push(queue);
        Ok(queue)
    }

    fn wait_for(&self, queue: Queue, other: Queue) -> Result<()> {
        // SAFETY: queues live as long as `self`.
        self.entered(|| unsafe {
            call!(cuEventRecord(queue.event as _, other.stream as _))?;
            call!(cuStreamWaitEvent(queue.stream as _, queue.event as _, 0))
        })
    }

    fn synchronize(&self, queue: Queue) -> Result<()> {
        // SAFETY: queues live as long as `self`.
        self.entered(|| unsafe { call!(cuStreamSynchronize(queue.stream as _)) })
    }

    unsafe fn upload(&self, queue: Queue, address: u64, words: &[u64]) -> Result<()> {
        let (host, bytes) = (words.as_ptr().cast(), size_of_val(words));
        // SAFETY: the caller vouches for the address, and `words` outlives the copy.
        self.entered(|| unsafe {
            call!(cuMemcpyHtoDAsync_v2(address, host, bytes, queue.stream as _))?;
            call!(cuStreamSynchronize(queue.stream as _))
        })
    }

    unsafe fn download(&self, queue: Queue, address: u64, words: &mut [u64]) -> Result<()> {
        let (host, bytes) = (words.as_mut_ptr().cast(), size_of_val(words));
        // SAFETY: the caller vouches for the address, and `words` outlives the copy.
        self.entered(|| unsafe {
            call!(cuMemcpyDtoHAsync_v2(host, address, bytes, queue.stream as _))?;
            call!(cuStreamSynchronize(queue.stream as _))
        })
    }

    unsafe fn zero(&self, queue: Queue, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        self.entered(|| unsafe { call!(cuMemsetD8Async(address, 0, bytes, queue.stream as _)) })
    }

    unsafe fn launch(&self, queue: Queue, kernel: Kernel, grid: Grid, args: &[u8]) -> Result<()> {
        self.entered(|| {
            let (function, stream) = (self.function(kernel)? as _, queue.stream as _);
            let Grid { blocks, threads, shared_bytes: shared } = grid;
            let mut params = [args.as_ptr().cast_mut().cast()];
            let (params, extra) = (params.as_mut_ptr(), null_mut());
            // SAFETY: the caller vouches for the arguments, which the driver copies at once.
            let status = unsafe {
                sys::cuLaunchKernel(
                    function, blocks, 1, 1, threads, 1, 1, shared, stream, params, extra,
                )
            };
            check(kernel.name, status)
        })
    }
}

impl Drop for Nvidia {
    fn drop(&mut self) {
        // SAFETY: the handles are ours and no longer used; the driver lets queued work finish.
        // A failure here leaves nothing to do.
        unsafe {
            let _ = self.entered(|| {
                for queue in lock(&self.queues).iter() {
                    sys::cuStreamDestroy_v2(queue.stream as _);
                    sys::cuEventDestroy_v2(queue.event as _);
                }
                let modules = lock(&self.modules);
                modules.values().try_for_each(|&module| call!(cuModuleUnload(module as _)))
            });
            sys::cuDevicePrimaryCtxRelease_v2(self.device);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_from_a_newer_toolkit_names_both_versions_and_the_fix() {
        let status = CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
        let message = check_load(status, 13_000, 12_040, 90).unwrap_err().to_string();
        for part in ["CUDA 13.0", "up to 12.4", "update the driver", "CYCLOTOME_CUDA_ARCHS=90"] {
            assert!(message.contains(part), "{message}");
        }
    }

    #[test]
    fn a_bad_image_is_not_blamed_on_a_current_driver() {
        let result = check_load(CUresult::CUDA_ERROR_INVALID_IMAGE, 13_000, 13_000, 90);
        assert!(matches!(result, Err(Error::DeviceFailure { .. })));
    }
}
