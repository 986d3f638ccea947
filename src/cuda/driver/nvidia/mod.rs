//! NVIDIA's driver, which is loaded at run time into a table of the functions that `sys` declares.

use cyclotome_core::literal;
use std::collections::HashSet;
use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use self::graph::Graph;
use self::kernels::Kernels;
use self::status::check;
use super::{Card, Driver, Event, GraphHandle, Grid, Kernel, Node, RawQueue, Waiting, images};
use crate::cuda::driver::lock;
use crate::{Error, Result};

const OLDEST_ARCH: u32 = 75;

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        check(stringify!($function), sys::$function($($argument),*))
    };
}

mod graph;
mod kernels;
mod status;
mod sys;
#[cfg(all(test, target_os = "linux"))]
mod tests;

/// Starts the driver, and returns its version.
fn initialize() -> Result<u32> {
    sys::load()?;
    let mut version = 0;
    // SAFETY: it writes one integer.
    unsafe { call!(cuDriverGetVersion(&mut version))? };
    // SAFETY: it takes no pointer.
    match unsafe { sys::cuInit(0) } {
        sys::CUDA_SUCCESS => Ok(version as u32),
        sys::CUDA_ERROR_NO_DEVICE => Err(literal!(Error::NoSuchDevice { index: 0, count: 0 })),
        status => {
            let reason = format!("it failed to start with {}", status::name(status));
            Err(literal!(Error::DriverMissing { reason }))
        }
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
    kernels: Kernels,
    has_typed_edges: bool,
    owned: Mutex<Owned>,
    allocations: AtomicUsize,
}

/// The handles that are given back when the driver is dropped.
#[derive(Default)]
struct Owned {
    streams: Vec<usize>,
    events: Vec<usize>,
    pinned: Vec<usize>,
    /// The address of each boxed [`Graph`].
    graphs: HashSet<usize>,
}

impl Nvidia {
    pub fn open(index: usize) -> Result<Self> {
        let (driver_version, count) = (initialize()?, device_count()?);
        if index >= count {
            return Err(literal!(Error::NoSuchDevice { index, count }));
        }
        images::toolkit_version().ok_or(Error::KernelsMissing)?;
        let gpu = Self::retain(index, driver_version)?;
        // A driver that cannot load the kernels should fail here, not in the first operation.
        gpu.entered(|| gpu.kernels.module("ops/pointwise"))?;
        Ok(gpu)
    }

    fn retain(index: usize, driver_version: u32) -> Result<Self> {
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
        let major = attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let arch = 10 * major + minor;
        if arch < OLDEST_ARCH {
            return Err(literal!(Error::DeviceTooOld { name: model, major, minor }));
        }
        let card = Card {
            device_name: format!("cuda:{index}"),
            model,
            memory_bytes,
            multiprocessors: attribute(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as _,
            shared_bytes: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                as _,
            double_slowdown: attribute(
                sys::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
            )?,
        };
        let mut context = null_mut();
        // SAFETY: it writes one handle, which `drop` releases.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, device))? };
        let kernels = Kernels::new(driver_version, arch, card.shared_bytes);
        let (context, (owned, allocations)) = (context as usize, Default::default());
        let has_typed_edges = driver_version >= sys::TYPED_EDGES;
        Ok(Self { card, device, context, kernels, has_typed_edges, owned, allocations })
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

    fn runs_cluster(&self, kernel: Kernel, grid: Grid) -> Result<bool> {
        match self.entered(|| self.kernels.resident_clusters(kernel, grid)) {
            // The build has no such function for this card, or the card refuses the cluster's size.
            Err(Error::DeviceFailure { .. }) => Ok(false),
            count => count.map(|count| count > 0),
        }
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.allocations.fetch_add(1, Relaxed);
        let mut address = 0;
        // SAFETY: it writes one address.
        self.entered(|| unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) })?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64) -> Result<()> {
        // SAFETY: the caller vouches for the address.
        self.entered(|| unsafe { call!(cuMemFree_v2(address)) })
    }

    fn allocate_pinned(&self, words: usize) -> Result<*mut u64> {
        self.allocations.fetch_add(1, Relaxed);
        let mut host = null_mut();
        // SAFETY: it writes one pointer, which `drop` frees. Without flags the memory is cached,
        // and so quick to read back.
        self.entered(|| unsafe { call!(cuMemHostAlloc(&mut host, 8 * words, 0)) })?;
        lock(&self.owned).pinned.push(host as usize);
        Ok(host.cast())
    }

    fn allocations(&self) -> usize {
        self.allocations.load(Relaxed)
    }

    fn create_queue(&self) -> Result<RawQueue> {
        let (Event(event), mut stream) = (self.create_event(Waiting::Spins)?, null_mut());
        let flags = sys::CU_STREAM_NON_BLOCKING;
        // SAFETY: it writes one handle, which `drop` destroys.
        self.entered(|| unsafe { call!(cuStreamCreate(&mut stream, flags)) })?;
        lock(&self.owned).streams.push(stream as usize);
        Ok(RawQueue { stream: stream as usize, event })
    }

    fn wait_for(&self, queue: RawQueue, other: RawQueue) -> Result<()> {
        // SAFETY: queues live as long as `self`.
        self.entered(|| unsafe {
            call!(cuEventRecord(queue.event as _, other.stream as _))?;
            call!(cuStreamWaitEvent(queue.stream as _, queue.event as _, 0))
        })
    }

    fn synchronize(&self, queue: RawQueue) -> Result<()> {
        // SAFETY: queues live as long as `self`.
        self.entered(|| unsafe { call!(cuStreamSynchronize(queue.stream as _)) })
    }

    fn create_event(&self, waiting: Waiting) -> Result<Event> {
        let manner = match waiting {
            Waiting::Spins => sys::CU_EVENT_DEFAULT,
            Waiting::Sleeps => sys::CU_EVENT_BLOCKING_SYNC,
        };
        let flags = sys::CU_EVENT_DISABLE_TIMING | manner;
        let mut event = null_mut();
        // SAFETY: it writes one handle, which `drop` destroys.
        self.entered(|| unsafe { call!(cuEventCreate(&mut event, flags)) })?;
        lock(&self.owned).events.push(event as usize);
        Ok(Event(event as usize))
    }

    fn record(&self, Event(event): Event, queue: RawQueue) -> Result<()> {
        // SAFETY: events and queues live as long as `self`.
        self.entered(|| unsafe { call!(cuEventRecord(event as _, queue.stream as _)) })
    }

    fn has_passed(&self, Event(event): Event) -> Result<bool> {
        // SAFETY: events live as long as `self`.
        self.entered(|| match unsafe { sys::cuEventQuery(event as _) } {
            sys::CUDA_ERROR_NOT_READY => Ok(false),
            status => check("cuEventQuery", status).map(|()| true),
        })
    }

    fn wait_until(&self, Event(event): Event) -> Result<()> {
        // SAFETY: events live as long as `self`.
        self.entered(|| unsafe { call!(cuEventSynchronize(event as _)) })
    }

    fn time(&self, queue: RawQueue, submit: &dyn Fn() -> Result<()>) -> Result<Duration> {
        let (mut events, mut milliseconds) = ([null_mut(); 2], 0.0);
        // SAFETY: each call writes at most one value, and queues live as long as `self`. The driver
        // refuses to destroy a null event.
        self.entered(|| unsafe {
            let mut timed = || {
                events.iter_mut().try_for_each(|event| call!(cuEventCreate(event, 0)))?;
                call!(cuEventRecord(events[0], queue.stream as _))?;
                submit()?;
                call!(cuEventRecord(events[1], queue.stream as _))?;
                call!(cuEventSynchronize(events[1]))?;
                call!(cuEventElapsedTime(&mut milliseconds, events[0], events[1]))
            };
            let result = timed();
            events.into_iter().for_each(|event| _ = sys::cuEventDestroy_v2(event));
            result
        })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn upload(&self, queue: RawQueue, address: u64, words: *const [u64]) -> Result<()> {
        let (host, bytes, stream) = (words.cast(), 8 * words.len(), queue.stream as _);
        // SAFETY: the caller vouches for both ends.
        self.entered(|| unsafe { call!(cuMemcpyHtoDAsync_v2(address, host, bytes, stream)) })
    }

    unsafe fn download(&self, queue: RawQueue, address: u64, words: *mut [u64]) -> Result<()> {
        let (host, bytes, stream) = (words.cast(), 8 * words.len(), queue.stream as _);
        // SAFETY: the caller vouches for both ends.
        self.entered(|| unsafe { call!(cuMemcpyDtoHAsync_v2(host, address, bytes, stream)) })
    }

    unsafe fn zero(&self, queue: RawQueue, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        self.entered(|| unsafe { call!(cuMemsetD8Async(address, 0, bytes, queue.stream as _)) })
    }

    unsafe fn launch(
        &self,
        queue: RawQueue,
        kernel: Kernel,
        grid: Grid,
        args: &[u8],
    ) -> Result<()> {
        // SAFETY: the caller vouches for the arguments, and queues live as long as `self`.
        self.entered(|| unsafe { self.kernels.launch(queue.stream as _, kernel, grid, args) })
    }

    unsafe fn create_graph(&self, nodes: &[Node]) -> Result<GraphHandle> {
        self.allocations.fetch_add(1, Relaxed);
        // SAFETY: the caller vouches for the nodes.
        let graph =
            self.entered(|| unsafe { Graph::new(&self.kernels, self.has_typed_edges, nodes) })?;
        let address = Box::into_raw(Box::new(graph)) as usize;
        lock(&self.owned).graphs.insert(address);
        Ok(GraphHandle(address))
    }

    unsafe fn update_graph(&self, graph: GraphHandle, index: usize, node: &Node) -> Result<()> {
        // SAFETY: the caller vouches for the graph and the node.
        self.entered(|| unsafe { (*(graph.0 as *const Graph)).update(&self.kernels, index, node) })
    }

    unsafe fn launch_graph(&self, queue: RawQueue, graph: GraphHandle) -> Result<()> {
        // SAFETY: the caller vouches for the graph, and queues live as long as `self`.
        self.entered(|| unsafe { (*(graph.0 as *const Graph)).launch(queue.stream as _) })
    }

    unsafe fn destroy_graph(&self, GraphHandle(address): GraphHandle) -> Result<()> {
        lock(&self.owned).graphs.remove(&address);
        self.entered(|| {
            // SAFETY: the caller vouches that the box is alive, and not used again.
            drop(unsafe { Box::from_raw(address as *mut Graph) });
            Ok(())
        })
    }
}

impl Drop for Nvidia {
    fn drop(&mut self) {
        let Owned { streams, events, pinned, graphs } = std::mem::take(&mut *lock(&self.owned));
        // SAFETY: the handles are ours and no longer used, and no copy is left that reads pinned
        // memory. A failure here leaves nothing to do.
        unsafe {
            let _ = self.entered(|| {
                for stream in streams {
                    sys::cuStreamSynchronize(stream as _);
                    sys::cuStreamDestroy_v2(stream as _);
                }
                graphs.into_iter().for_each(|graph| drop(Box::from_raw(graph as *mut Graph)));
                events.into_iter().for_each(|event| _ = sys::cuEventDestroy_v2(event as _));
                pinned.into_iter().for_each(|host| _ = sys::cuMemFreeHost(host as _));
                self.kernels.unload()
            });
            sys::cuDevicePrimaryCtxRelease_v2(self.device);
        }
    }
}
