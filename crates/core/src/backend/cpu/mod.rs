//! The reference backend.

mod buffer;
mod convert;
mod digits;
mod noise;
mod pointwise;
mod rows;
mod sample;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::ThreadPool;

use self::buffer::HostBuffer;
use self::rows::{Output, View};
use super::{Backend, Buffer, Memory, Op, Polys, Secrecy, Stream, Task, lower};
use crate::rns::Ring;
use crate::{Error, Result};

/// A fused operation runs on about this many output words at a time, which bounds its scratch.
const CHUNK_WORDS: usize = 1 << 18;

/// The pure-Rust backend. Operations finish before they return.
#[derive(Debug, Clone, Default)]
pub struct Cpu {
    pool: Option<Arc<ThreadPool>>,
    bytes_in_use: Arc<AtomicUsize>,
}

impl Cpu {
    /// Computes on the caller's rayon pool.
    pub fn new() -> Self {
        Self::default()
    }

    /// Computes on a pool of its own, with one thread per core if `threads` is 0.
    pub fn with_threads(threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|e| {
            Error::DeviceFailure { call: "starting threads", reason: e.to_string() }
        })?;
        Ok(Self { pool: Some(Arc::new(pool)), ..Self::default() })
    }

    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

impl Backend for Cpu {
    fn name(&self) -> String {
        "cpu".into()
    }

    fn description(&self) -> String {
        match self.install(rayon::current_num_threads) {
            1 => "CPU, 1 thread".into(),
            threads => format!("CPU, {threads} threads"),
        }
    }

    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CpuStream { cpu: self.clone(), ring: ring.clone() }))
    }

    fn owns(&self, buffer: &dyn Buffer) -> bool {
        buffer.downcast::<HostBuffer>().is_some()
    }

    fn memory(&self) -> Memory {
        Memory { in_use: self.bytes_in_use.load(Ordering::Relaxed), cached: 0 }
    }
}

#[derive(Clone)]
struct CpuStream {
    cpu: Cpu,
    ring: Arc<Ring>,
}

impl Stream for CpuStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(self.clone()))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        let mut buffer = HostBuffer::zeroed(words.len(), secrecy, &self.cpu.bytes_in_use)?;
        buffer.words.copy_from_slice(words);
        Ok(Arc::new(buffer))
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        self.cpu.install(|| self.compute(task))
    }
}

impl CpuStream {
    fn compute(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        let (ring, shape) = (&*self.ring, task.output());
        let op = task.op().try_map(|operand, _| View::new(operand, ring.n()))?;
        let len = shape.rows() * ring.n();
        let mut buffer = HostBuffer::zeroed(len, task.secrecy(), &self.cpu.bytes_in_use)?;
        let out = Output { ring, shape, words: &mut buffer.words, secrecy: task.scratch_secrecy() };
        match op {
            Op::Forward(x) => pointwise::transform(out, x, crate::ntt::NttTable::forward),
            Op::Inverse(x) => pointwise::transform(out, x, crate::ntt::NttTable::inverse),
            Op::Negate(x) => pointwise::combine(out, x, x, |q, a, _| q.neg(a)),
            Op::Add(x, y) => pointwise::combine(out, x, y, |q, a, b| q.add(a, b)),
            Op::Subtract(x, y) => pointwise::combine(out, x, y, |q, a, b| q.sub(a, b)),
            Op::Tensor(x, y) => pointwise::tensor(out, x, y),
            Op::Automorphism { input, element } => pointwise::automorphism(out, input, element),
            Op::Permute { input, element } => pointwise::permute(out, input, element),
            Op::Affine { input, maps } => pointwise::affine(out, input, &maps),
            Op::Convert { input, conversion, primes } => {
                convert::convert(out, input, conversion, primes);
            }
            Op::Decompose(x) => digits::decompose(out, x),
            Op::KeyProduct { digits, key } => pointwise::key_product(out, digits, key),
            Op::DigitProduct { input, key } => digits::digit_product(out, input, key),
            Op::Gadget(x) => digits::gadget(out, x),
            Op::NoiseBits(x) => noise::noise_bits(out, x),
            Op::Sample { distribution, seed, .. } => sample::sample(out, distribution, &seed),
            Op::Join { parts, axis } => pointwise::join(out, &parts, axis),
            Op::Divide { .. }
            | Op::Digits(_)
            | Op::SwitchDigits { .. }
            | Op::TensorRelin { .. }
            | Op::SwitchKey { .. }
            | Op::KeyedSum { .. }
            | Op::BfvMultiply { .. }
            | Op::MultiplyPlain { .. } => self.compute_lowered(task, out.words)?,
        }
        Ok(Arc::new(buffer))
    }

    fn compute_lowered(&self, task: &Task, words: &mut [u64]) -> Result<()> {
        let secrecy = task.scratch_secrecy();
        let run = |op| {
            let step = Task::new(&self.ring, op, secrecy)?;
            Ok(Polys::new(self.compute(&step)?, step.output(), secrecy))
        };
        let item_words = words.len() / task.output().batch;
        let items = CHUNK_WORDS.div_ceil(item_words);
        for (index, chunk) in words.chunks_mut(items * item_words).enumerate() {
            let part = task.items(index * items..index * items + chunk.len() / item_words);
            lower(&self.ring, part.op(), &run)?.buffer().read(0, chunk)?;
        }
        Ok(())
    }
}
