use std::sync::Arc;

use zeroize::Zeroizing;

use super::{Axis, Backend, Op, Polys, Secrecy, Shape, Stream, Task};
use crate::rns::Ring;
use crate::{Error, Result};

/// A stream behind the checks that all backends share.
pub struct Engine {
    ring: Arc<Ring>,
    stream: Box<dyn Stream>,
}

impl Engine {
    /// Opens a stream of `backend` on `ring`.
    pub fn new(backend: &dyn Backend, ring: &Arc<Ring>) -> Result<Self> {
        Ok(Self { ring: ring.clone(), stream: backend.stream(ring)? })
    }

    /// Opens an independent stream on the same tables.
    pub fn fork(&self) -> Result<Self> {
        Ok(Self { ring: self.ring.clone(), stream: self.stream.fork()? })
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
        let task = Task::new(&self.ring, op, secrecy)?;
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
        let n = self.ring.n();
        let expected = shape.rows().saturating_mul(n);
        if words.len() != expected {
            return Err(Error::WrongLength { object, expected, given: words.len() });
        }
        for (index, row) in words.chunks_exact(n).enumerate() {
            let modulus = self.ring.modulus(shape.basis, index % shape.basis.rows()).value();
            if let Some(at) = row.iter().position(|&word| word >= modulus) {
                return Err(Error::UnreducedWord { object, index: index * n + at, modulus });
            }
        }
        Ok(Polys::new(self.stream.upload(words, secrecy)?, shape, secrecy))
    }

    /// Waits for `polys`, and returns their words by item, polynomial, row and coefficient.
    pub fn download(&self, polys: &Polys) -> Result<Vec<u64>> {
        if !polys.is_dense() {
            let gather = Op::Join { parts: vec![polys.clone()], axis: Axis::Items };
            return self.download(&self.run_as(gather, polys.secrecy())?);
        }
        let n = self.ring.n();
        let mut words = Zeroizing::new(zeroed_words(polys.shape().rows() * n)?);
        if !words.is_empty() {
            polys.buffer().read(polys.layout().offset * n, &mut words)?;
        }
        Ok(std::mem::take(&mut words))
    }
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
