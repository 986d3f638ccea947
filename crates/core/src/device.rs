use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::backend::{Backend, Checked, Cpu, Memory};

/// Where a [`Context`](crate::Context) computes. Clones share the device and its memory.
#[derive(Clone)]
pub struct Device {
    backend: Arc<dyn Backend>,
    reason: Option<String>,
}

impl Device {
    /// The CPU, on the caller's rayon pool. That pool does not survive `fork`: a child process
    /// needs [`cpu_with_threads`](Self::cpu_with_threads).
    pub fn cpu() -> Self {
        Self::from_backend(Arc::new(Cpu::new()))
    }

    /// The CPU, on a pool of its own. 0 asks for a thread per core.
    pub fn cpu_with_threads(threads: usize) -> Result<Self> {
        Ok(Self::from_backend(Arc::new(Cpu::with_threads(threads)?)))
    }

    /// This device with every operation repeated on the CPU and compared.
    pub fn checked(&self) -> Self {
        let backend = Arc::new(Checked::new(self.backend.clone(), Arc::new(Cpu::new())));
        Self { backend, reason: self.reason.clone() }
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

    /// The memory that the device holds now.
    pub fn memory(&self) -> Memory {
        self.backend.memory()
    }

    #[doc(hidden)]
    pub fn from_backend(backend: Arc<dyn Backend>) -> Self {
        Self { backend, reason: None }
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
