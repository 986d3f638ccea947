//! The real driver, through cudarc's raw bindings. Its safe layer tracks buffers that it sees in
//! a launch, and would miss ours, which travel inside structs.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::Mutex;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use self::kernels::Kernels;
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

mod kernels;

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
    queues: Mutex<Vec<Queue>>,
    kernels: Kernels,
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
            shared_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )? as _,
            double_slowdown: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
            )?,
        };
        let mut context = null_mut();
        // SAFETY: it writes one handle, which `drop` releases.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, device))? };
        let kernels = Kernels::new(driver_version, arch, card.shared_bytes);
        let gpu =
            Self { card, device, context: context as usize, queues: Mutex::default(), kernels };
        // A driver that cannot load the kernels should fail here, not in the first operation.
        gpu.entered(|| gpu.kernels.module("pointwise"))?;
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
        // SAFETY: the caller vouches for the arguments, and queues live as long as `self`.
        self.entered(|| unsafe { self.kernels.launch(queue.stream as _, kernel, grid, args) })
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
                self.kernels.unload()
            });
            sys::cuDevicePrimaryCtxRelease_v2(self.device);
        }
    }
}
