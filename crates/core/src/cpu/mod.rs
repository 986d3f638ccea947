//! The CPU backend. It fuses operations row by row, on the kernels of `simd`.

mod conversion_plan;
mod convert;
mod diagonal_sums;
mod digits;
mod galois;
mod job;
mod key_product;
mod key_switch;
mod multiply;
mod noise;
#[cfg(feature = "ntt")]
mod ntt_plan;
mod pointwise;
mod pool;
mod run;
mod sample;
mod threads;
mod view;
mod weighted_sum;

use std::fmt;
use std::sync::Arc;

use self::conversion_plan::Plans;
use self::job::Job;
use self::pool::{Block, Pool, Tenancy};
use self::threads::Threads;
pub use self::threads::on_live_pool;
use self::view::View;
use crate::backend::{Backend, Buffer, Fill, Memory, Secrecy, Stream, Task, Transforms};
use crate::rns::Ring;
use crate::simd::Path;
use crate::transform::Spec;
use crate::{Error, Result};

/// The pure-Rust backend. Operations finish before they return.
#[derive(Clone)]
pub struct Cpu {
    /// A bad setting is reported when a stream opens.
    path: Result<Path>,
    threads: Threads,
    pool: Arc<Pool>,
}

impl Cpu {
    /// Computes on the caller's rayon pool.
    pub fn new() -> Self {
        Self { path: Path::chosen(), threads: Threads::CallersPool, pool: Arc::default() }
    }

    /// Computes on a pool of its own, with one thread per core if `threads` is 0. A single thread
    /// is the caller's.
    pub fn with_threads(threads: usize) -> Result<Self> {
        Ok(Self { threads: Threads::own(threads)?, ..Self::new() })
    }

    /// A backend on the same threads for each vector path of this processor, and last the portable
    /// one.
    pub fn on_each_path(&self) -> Vec<Self> {
        let on =
            |path| Self { path: Ok(path), threads: self.threads.clone(), pool: Arc::default() };
        Path::available().map(on).collect()
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cpu").field("path", &self.path).finish_non_exhaustive()
    }
}

impl Backend for Cpu {
    fn name(&self) -> String {
        "cpu".into()
    }

    fn host_threads(&self) -> usize {
        self.threads.count()
    }

    fn description(&self) -> String {
        let path = self.path.as_ref().map_or_else(Error::to_string, |path| path.name().into());
        match self.threads.count() {
            1 => format!("CPU, 1 thread, {path}"),
            threads => format!("CPU, {threads} threads, {path}"),
        }
    }

    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CpuStream {
            ring: ring.clone(),
            path: self.path.clone()?,
            threads: self.threads.clone(),
            tenancy: Arc::new(Tenancy::new(&self.pool)),
            plans: Arc::default(),
        }))
    }

    #[cfg(feature = "ntt")]
    fn transforms(&self, spec: &Spec) -> Result<Box<dyn Transforms>> {
        ntt_plan::plan(self, spec)
    }

    fn owns(&self, buffer: &dyn Buffer) -> bool {
        buffer.downcast::<Block>().is_some()
    }

    fn memory(&self) -> Memory {
        self.pool.memory()
    }

    fn set_memory_cap(&self, cap: Option<usize>) {
        self.pool.set_cap(cap);
    }
}

#[derive(Clone)]
struct CpuStream {
    ring: Arc<Ring>,
    path: Path,
    threads: Threads,
    tenancy: Arc<Tenancy>,
    plans: Arc<Plans>,
}

impl Stream for CpuStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(self.clone()))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        let mut block = self.tenancy.pool().take(words.len(), secrecy)?;
        block.copy_from_slice(words);
        Ok(Arc::new(block))
    }

    fn upload_with(&self, len: usize, secrecy: Secrecy, fill: Fill) -> Result<Arc<dyn Buffer>> {
        let mut block = self.tenancy.pool().take(len, secrecy)?;
        fill(0, &mut block)?;
        Ok(Arc::new(block))
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        let (ring, pool, shape) = (&*self.ring, self.tenancy.pool(), task.output());
        let op = task.op().try_map(|operand, _| View::new(operand, ring.n()))?;
        let secrecy = task.scratch_secrecy();
        // Until it is finished, the output holds intermediate values.
        let mut out = pool.take(shape.rows().saturating_mul(ring.n()), secrecy)?.poisoned();
        let is_parallel = run::is_worth_threads(&op, shape, ring.n()) && self.threads.count() > 1;
        let job = Job { ring, path: self.path, pool, plans: &self.plans, secrecy, is_parallel };
        let mut run = || run::run(&job, &op, shape, &mut out);
        if is_parallel { self.threads.install(run)? } else { run() }?;
        out.secrecy = task.secrecy();
        Ok(Arc::new(out))
    }
}
