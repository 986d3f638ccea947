//! The entry to a backend: it validates each operation, opens its tracing span, and queues it.

use std::ops::Range;
use std::sync::Arc;

use tracing::debug_span;
use zeroize::Zeroizing;

use super::tape::Tracer;
use super::{Backend, Graph, Op, Polys, Room, Scope, Secrecy, Shape, Stream, Tape, Task};
use crate::rns::Ring;
use crate::{Error, Result};

/// A stream behind the checks that all backends share. Its spans hold only names and sizes.
pub struct Engine {
    ring: Arc<Ring>,
    stream: Arc<dyn Stream>,
    scratch_budget: Option<usize>,
}

/// A tape that is ready to run on the engine that compiled it.
pub struct Compiled {
    tape: Tape,
    graph: Option<Box<dyn Graph>>,
}

impl Compiled {
    /// The device memory that it holds.
    pub fn bytes(&self) -> usize {
        self.graph.as_ref().map_or(0, |graph| graph.bytes())
    }
}

impl Engine {
    /// Opens a stream of `backend` on `ring`.
    pub fn new(backend: &dyn Backend, ring: &Arc<Ring>) -> Result<Self> {
        let _span = debug_span!(target: "cyclotome", "load_tables", n = ring.n()).entered();
        Ok(Self { ring: ring.clone(), stream: backend.stream(ring)?.into(), scratch_budget: None })
    }

    /// Limits the scratch memory of each operation to a budget, in bytes.
    pub fn within(self, scratch_budget: Option<usize>) -> Self {
        Self { scratch_budget, ..self }
    }

    /// Opens an independent stream on the same tables.
    pub fn fork(&self) -> Result<Self> {
        Ok(self.on(self.stream.fork()?.into()))
    }

    fn on(&self, stream: Arc<dyn Stream>) -> Self {
        Self { ring: self.ring.clone(), stream, scratch_budget: self.scratch_budget }
    }

    pub(crate) fn scratch_budget(&self) -> Option<usize> {
        self.scratch_budget
    }

    /// The ring that the stream computes in.
    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// Queues an operation whose result may be seen.
    pub fn run(&self, op: Op) -> Result<Polys> {
        self.run_as(op, Secrecy::Public)
    }

    /// Queues an operation whose result is wiped after use.
    pub fn run_secret(&self, op: Op) -> Result<Polys> {
        self.run_as(op, Secrecy::Secret)
    }

    /// Queues an operation whose result has this secrecy.
    pub fn run_as(&self, op: Op, secrecy: Secrecy) -> Result<Polys> {
        let task = Task::new(&self.ring, op, secrecy)?.within(self.scratch_budget);
        let _span = debug_span!(
            target: "cyclotome",
            "operation",
            name = task.op().name(),
            items = task.output().batch,
            primes = task.output().basis.rows(),
        )
        .entered();
        let buffer = match task.output().batch {
            0 => self.stream.upload(&[], secrecy)?,
            _ => self.stream.run(&task)?,
        };
        Ok(Polys::new(buffer, task.output(), secrecy))
    }

    /// Checks the number and range of `words`, and copies them to the device. Errors call them
    /// `object`.
    pub fn upload(
        &self,
        object: &'static str,
        words: &[u64],
        shape: Shape,
        secrecy: Secrecy,
    ) -> Result<Polys> {
        let expected = shape.rows().saturating_mul(self.ring.n());
        if words.len() != expected {
            return Err(Error::WrongLength { object, expected, given: words.len() });
        }
        self.upload_with(object, shape, secrecy, |start, piece| {
            piece.copy_from_slice(&words[start..][..piece.len()]);
        })
    }

    /// [`Self::upload`] of what `fill` writes from each index on. No piece spans two rows, and each
    /// is checked while it is in the cache.
    pub fn upload_with(
        &self,
        object: &'static str,
        shape: Shape,
        secrecy: Secrecy,
        mut fill: impl FnMut(usize, &mut [u64]),
    ) -> Result<Polys> {
        let (n, len) = (self.ring.n(), shape.rows().saturating_mul(self.ring.n()));
        let _span =
            debug_span!(target: "cyclotome", "upload", object, bytes = len.saturating_mul(8))
                .entered();
        let mut fill_checked = |first: usize, words: &mut [u64]| {
            pieces(first..first + words.len(), n).try_for_each(|Range { start, end }| {
                let piece = &mut words[start - first..end - first];
                let modulus =
                    self.ring.modulus(shape.basis, start / n % shape.basis.rows()).value();
                fill(start, piece);
                first_unreduced(piece, modulus).map_or(Ok(()), |at| {
                    Err(Error::UnreducedWord { object, index: start + at, modulus })
                })
            })
        };
        Ok(Polys::new(self.stream.upload_with(len, secrecy, &mut fill_checked)?, shape, secrecy))
    }

    /// Waits for `polys`, and returns their words by item, polynomial, row and coefficient.
    pub fn download(&self, polys: &Polys) -> Result<Vec<u64>> {
        let mut words = Zeroizing::new(zeroed_words(polys.shape().rows() * self.ring.n())?);
        self.download_into("a download", polys, &mut words)?;
        Ok(std::mem::take(&mut words))
    }

    /// [`Self::download`] into exactly as many words. Errors call them `object`.
    pub fn download_into(
        &self,
        object: &'static str,
        polys: &Polys,
        words: &mut [u64],
    ) -> Result<()> {
        let expected = polys.shape().rows() * self.ring.n();
        if words.len() != expected {
            return Err(Error::WrongLength { object, expected, given: words.len() });
        }
        self.download_with(polys, |start, piece| {
            words[start..][..piece.len()].copy_from_slice(piece)
        })
    }

    /// Waits for `polys`, and shows `take` their words from each index on. No piece spans two rows.
    pub fn download_with(&self, polys: &Polys, mut take: impl FnMut(usize, &[u64])) -> Result<()> {
        let (n, len) = (self.ring.n(), polys.shape().rows() * self.ring.n());
        let _span = debug_span!(target: "cyclotome", "download", bytes = 8 * len).entered();
        let take_pieces = &mut |first: usize, words: &[u64]| {
            for Range { start, end } in pieces(first..first + words.len(), n) {
                take(start, &words[start - first..end - first]);
            }
        };
        if len == 0 {
            Ok(())
        } else if polys.is_dense() {
            polys.buffer().read_with(polys.layout().offset * n, len, take_pieces)
        } else {
            let dense = self.run_as(Op::copy(polys.clone()), polys.secrecy())?;
            dense.buffer().read_with(0, len, take_pieces)
        }
    }

    /// Records the operations that `work` runs on placeholders of the shapes `inputs`.
    pub fn trace(
        &self,
        inputs: &[Shape],
        work: impl FnOnce(Self, Vec<Polys>) -> Result<Vec<Polys>>,
    ) -> Result<Tape> {
        let (stream, scope) = (self.stream.clone(), Scope::default());
        let placeholders = inputs.iter().zip(0..).map(|(&shape, at)| scope.placeholder(at, shape));
        let placeholders = placeholders.collect();
        let tracer =
            Arc::new(Tracer { stream, scope, inputs: inputs.to_vec(), tasks: Default::default() });
        let engine = self.on(tracer.clone());
        let as_result = |x: Polys| {
            let is_result = tracer.scope.number_of(&x).is_some_and(|value| value >= inputs.len());
            if is_result && x.is_whole() { Ok(x) } else { engine.run(Op::copy(x)) }
        };
        let outputs = work(self.on(tracer.clone()), placeholders)?.into_iter().map(as_result);
        Ok(Tape::new(&self.ring, &tracer, outputs.collect::<Result<_>>()?))
    }

    /// Prepares a tape, beside graphs that hold `taken` bytes of the scratch budget.
    pub fn compile(&self, tape: Tape, taken: usize) -> Result<Compiled> {
        let _span = debug_span!(target: "cyclotome", "compile").entered();
        let is_empty = tape.outputs().chain(tape.inputs().iter().copied()).any(|x| x.batch == 0);
        let room = Room { budget: self.scratch_budget, taken };
        let graph = if is_empty { None } else { self.stream.clone().compile(&tape, room)? };
        Ok(Compiled { tape, graph })
    }

    /// Queues a tape that this engine has compiled.
    pub fn replay(
        &self,
        Compiled { tape, graph }: &Compiled,
        inputs: &[Polys],
    ) -> Result<Vec<Polys>> {
        let _span = debug_span!(target: "cyclotome", "replay", graph = graph.is_some()).entered();
        let buffers = match graph {
            Some(graph) => tape.check_inputs(inputs).and_then(|()| graph.run(inputs))?,
            None => tape.play(inputs, |task| self.stream.run(task))?,
        };
        let view = |(buffer, shape)| Polys::new(buffer, shape, Secrecy::Public);
        Ok(buffers.into_iter().zip(tape.outputs()).map(view).collect())
    }
}

/// Cuts a range of words into pieces that each lie in one row of `n`, and fit the first-level cache.
fn pieces(Range { start, end }: Range<usize>, n: usize) -> impl Iterator<Item = Range<usize>> {
    let len = n.min(1 << 11);
    (start / len..end.div_ceil(len)).map(move |it| start.max(it * len)..end.min((it + 1) * len))
}

/// The index of the first word that is not below `modulus`, which is below 2^63. The first pass has
/// no branch, so that it vectorises.
fn first_unreduced(words: &[u64], modulus: u64) -> Option<usize> {
    let signs =
        words.iter().fold(0, |signs, &word| signs | word | (modulus - 1).wrapping_sub(word));
    (signs >> 63 == 1).then(|| words.iter().position(|&word| word >= modulus))?
}

/// Host memory whose size comes from the caller, so that too much is an error and not an abort.
pub(crate) fn zeroed_words(len: usize) -> Result<Vec<u64>> {
    let mut words = Vec::new();
    words
        .try_reserve_exact(len)
        .map_err(|_| Error::OutOfMemory { bytes: len.saturating_mul(8) })?;
    words.resize(len, 0);
    Ok(words)
}
