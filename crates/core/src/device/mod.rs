//! Opening a backend, and running blocking work beside an executor.

mod outcome;
mod spawn;
mod workers;

use std::fmt;
use std::sync::Arc;

use self::workers::Workers;
use crate::Result;
use crate::backend::{Backend, Memory};
use crate::checked::Checked;
use crate::cpu::Cpu;

/// Where a [`Context`](crate::Context) computes. Clones share the device and its memory.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Params};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// let device = Device::cpu_with_threads(2)?;
/// assert_eq!(device.name(), "cpu");
///
/// // It counts the memory of the objects on it: here n words of 8 bytes.
/// let plain = Context::new(&params, &device)?.encode(&[7])?;
/// assert!(device.memory().in_use >= 8 * params.degree());
/// assert_eq!(plain.decode()?[0], 7);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    backend: Arc<dyn Backend>,
    reason: Option<String>,
    scratch_budget: Option<usize>,
    work_threads: Workers,
    wait_threads: Workers,
}

impl Device {
    /// The CPU, on the caller's rayon pool. In a child of `fork`, where that pool has no threads,
    /// it starts another.
    ///
    /// A large batch gives each thread whole ciphertexts, a small one is shared out by prime, and a
    /// short operation stays on the calling thread. Freed memory is kept for reuse, up to 1 GiB
    /// more than is in use. That cache makes way for new sizes, and is released with the last
    /// context.
    ///
    /// If `CYCLOTOME_SIMD` names a path that this processor lacks, `Context::new` and
    /// `SecretKey::generate` fail with `Error::InvalidSetting`.
    pub fn cpu() -> Self {
        Self::from_backend(Arc::new(Cpu::new()))
    }

    /// The CPU, on a pool of its own. 0 asks for a thread per core, and 1 for the calling thread.
    /// More than 1024 are refused.
    pub fn cpu_with_threads(threads: usize) -> Result<Self> {
        Ok(Self::from_backend(Arc::new(Cpu::with_threads(threads)?)))
    }

    /// This device with every operation repeated on the CPU and compared.
    pub fn checked(&self) -> Self {
        let backend = Arc::new(Checked::new(self.backend.clone(), Arc::new(Cpu::new())));
        Self { backend, ..self.clone() }
    }

    /// This device with a limit on the GPU memory that one call takes for its own use, beside its
    /// operands and results. It holds for the contexts made from the returned device.
    ///
    /// A batch is cut into runs that fit. A call in which one item needs more fails with
    /// [`Error::ScratchBudget`](crate::Error::ScratchBudget). Without a budget, runs fit 2 GiB, or
    /// 1/32 of a smaller card, and a single item takes what it needs.
    ///
    /// Evaluators that work at once each take the budget, and an evaluator's graphs share as much
    /// again. It does not count a value that one step of a call hands to the next, such as an
    /// operand that was switched down, or the digits of a hoisted item. The CPU ignores the budget,
    /// and takes the scratch memory of one ciphertext for each thread.
    #[must_use]
    pub fn with_scratch_budget(&self, bytes: usize) -> Self {
        Self { scratch_budget: Some(bytes), ..self.clone() }
    }

    pub(crate) fn scratch_budget(&self) -> Option<usize> {
        self.scratch_budget
    }

    /// The name that opens this device, such as `cpu`, `cuda:0` or `checked:cuda:0`.
    pub fn name(&self) -> String {
        self.backend.name()
    }

    /// The hardware, in words.
    pub fn description(&self) -> String {
        self.backend.description()
    }

    /// Why `auto` chose this device; `None` if it was asked for by name.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The memory that the device holds now, its peak and its cap.
    pub fn memory(&self) -> Memory {
        self.backend.memory()
    }

    /// Limits the memory of this device and of all its clones to `cap` bytes, or lifts the limit.
    ///
    /// Cached blocks give way first. A call that still does not fit fails with
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory), holds nothing, and may be made again.
    /// A cap below what is in use frees no object.
    ///
    /// The cap counts polynomials, scratch memory and a GPU's tables. It leaves out the driver's
    /// own memory, pinned host memory, the tables that `Params` keep on the host, and the vectors
    /// that calls take and return. A cap equal to the memory in use empties the pool.
    ///
    /// A GPU also empties its pool when the driver runs out, when the pool holds over a quarter of
    /// the card and a new size is asked for, and when the device's last object is dropped.
    ///
    /// ```
    /// use cyclotome_core::{Bfv, Context, Device, Error, Params};
    ///
    /// let device = Device::cpu();
    /// device.set_memory_cap(Some(1 << 20));
    /// let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
    /// let context = Context::new(&params, &device)?;
    ///
    /// assert!(matches!(context.encode_batch(&[[7]; 100]), Err(Error::OutOfMemory { .. })));
    /// assert_eq!(context.encode(&[7])?.decode()?[0], 7);
    /// assert!(device.memory().peak <= 1 << 20);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_memory_cap(&self, cap: Option<usize>) {
        self.backend.set_memory_cap(cap);
    }

    /// Refuses what could never fit the cap, before the host makes a copy of it.
    pub(crate) fn check_cap(&self, bytes: usize) -> Result<()> {
        let fits = self.memory().cap.is_none_or(|cap| bytes <= cap);
        fits.then_some(()).ok_or(crate::Error::OutOfMemory { bytes })
    }

    #[doc(hidden)]
    pub fn from_backend(backend: Arc<dyn Backend>) -> Self {
        let (work_threads, wait_threads) = (Workers::for_work(), Workers::for_waits());
        Self { backend, reason: None, scratch_budget: None, work_threads, wait_threads }
    }

    #[doc(hidden)]
    pub fn chosen_because(self, reason: String) -> Self {
        Self { reason: Some(reason), ..self }
    }

    #[doc(hidden)]
    pub fn backend(&self) -> &Arc<dyn Backend> {
        &self.backend
    }
}

/// The name, the hardware and, after `auto`, the reason.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.description())?;
        self.reason().map_or(Ok(()), |reason| write!(f, ", because {reason}"))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
