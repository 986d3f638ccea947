use std::sync::Arc;

use zeroize::Zeroizing;

use super::{Backend, Buffer, Memory, Polys, Secrecy, Stream, Task};
use crate::rns::Ring;
use crate::{Error, Result};

/// A backend that runs every operation on two others, and fails with
/// [`Error::BackendsDisagree`] at the first word in which they differ.
pub struct Checked {
    tested: Arc<dyn Backend>,
    reference: Arc<dyn Backend>,
}

impl Checked {
    /// Holds `tested` against `reference`.
    pub fn new(tested: Arc<dyn Backend>, reference: Arc<dyn Backend>) -> Self {
        Self { tested, reference }
    }
}

impl Backend for Checked {
    fn name(&self) -> String {
        format!("checked:{}", self.tested.name())
    }

    fn description(&self) -> String {
        format!("{}, checked against {}", self.tested.description(), self.reference.name())
    }

    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CheckedStream {
            ring: ring.clone(),
            names: [self.tested.name(), self.reference.name()],
            streams: [self.tested.stream(ring)?, self.reference.stream(ring)?],
        }))
    }

    fn owns(&self, buffer: &dyn Buffer) -> bool {
        buffer.downcast().is_some_and(|BufferPair([tested, reference])| {
            self.tested.owns(&**tested) && self.reference.owns(&**reference)
        })
    }

    fn memory(&self) -> Memory {
        self.tested.memory()
    }
}

struct CheckedStream {
    ring: Arc<Ring>,
    names: [String; 2],
    streams: [Box<dyn Stream>; 2],
}

impl CheckedStream {
    fn run_side(&self, side: usize, task: &Task) -> Result<Arc<dyn Buffer>> {
        let own = |x: &Polys| Ok(x.with_buffer(x.buffer_as::<BufferPair>()?.0[side].clone()));
        self.streams[side].run(&task.with_operands(own)?)
    }
}

impl Stream for CheckedStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        let streams = [self.streams[0].fork()?, self.streams[1].fork()?];
        Ok(Box::new(Self { ring: self.ring.clone(), names: self.names.clone(), streams }))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        let [tested, reference] = &self.streams;
        Ok(Arc::new(BufferPair([
            tested.upload(words, secrecy)?,
            reference.upload(words, secrecy)?,
        ])))
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        let (n, shape) = (self.ring.n(), task.output());
        let (tested, reference) = (self.run_side(0, task)?, self.run_side(1, task)?);
        let read = |buffer: &dyn Buffer| {
            let mut words = Zeroizing::new(vec![0; shape.rows() * n]);
            buffer.read(0, &mut words).map(|()| words)
        };
        let (found, expected) = (read(&*tested)?, read(&*reference)?);
        let Some(index) = found.iter().zip(expected.iter()).position(|(a, b)| a != b) else {
            return Ok(Arc::new(BufferPair([tested, reference])));
        };
        let (item, polynomial, row) = shape.locate(index / n);
        let [tested, reference] = self.names.clone();
        Err(Error::BackendsDisagree {
            tested,
            reference,
            operation: task.op().name(),
            item,
            polynomial,
            prime: self.ring.modulus(shape.basis, row).value(),
            coefficient: index % n,
        })
    }
}

/// The tested backend's buffer, then the reference's.
struct BufferPair([Arc<dyn Buffer>; 2]);

impl Buffer for BufferPair {
    fn wait(&self) -> Result<()> {
        self.0.iter().try_for_each(|buffer| buffer.wait())
    }

    fn read(&self, offset: usize, words: &mut [u64]) -> Result<()> {
        self.0[0].read(offset, words)
    }
}
