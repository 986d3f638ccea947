//! A tape as one CUDA graph. Its addresses are fixed, so it works in an arena of its own: each
//! replay copies the inputs in and the outputs out.

mod capture;
mod schedule;

use std::sync::{Arc, Mutex};

use cyclotome_core::backend::{Buffer, Graph, Polys, Room, Secrecy, Shape, Tape};

use self::capture::{Captured, capture};
use super::driver::{GraphHandle, if_room, lock};
use super::memory::{Allocation, Budget, largest_block};
use super::ops::{self, CudaStream};
use crate::Result;

/// How many independent branches get memory of their own, in the order in which they are tried.
const WIDTHS: [usize; 3] = [16, 4, 1];

pub struct CudaGraph {
    stream: Arc<CudaStream>,
    /// Locked while a replay is queued, so that replays from several threads do not interleave.
    handle: Mutex<GraphHandle>,
    arena: Allocation,
    inputs: Vec<(u64, Shape)>,
    outputs: Vec<(u64, Shape)>,
    /// The keys, plaintexts and lists that its nodes read.
    _constants: Vec<Arc<dyn Buffer>>,
}

impl CudaGraph {
    /// `None` if it would take over half of the room that is left. Work of that size fills the card
    /// without a graph.
    pub fn new(stream: Arc<CudaStream>, tape: &Tape, room: Room) -> Result<Option<Self>> {
        let CudaStream { gpu, queue, .. } = &*stream;
        let left = Budget::new(gpu.driver.card(), room.budget).left().saturating_sub(room.taken);
        for width in WIDTHS {
            // The nodes hold addresses: a dry run finds the size to allocate.
            let Captured { words, nodes, .. } = capture(&stream, tape, width, 0)?;
            if nodes.is_empty() || 8 * words > largest_block(left / 2) {
                continue;
            }
            let Some(arena) = if_room(Allocation::new(gpu, queue, words, Secrecy::Public))? else {
                continue;
            };
            let captured = capture(&stream, tape, width, arena.address())?;
            assert_eq!(captured.words, words, "a plan depends on its addresses");
            let Captured { nodes, inputs, outputs, constants: _constants, .. } = captured;
            // SAFETY: the nodes are launches that `ops` made.
            let handle = Mutex::new(unsafe { gpu.driver.create_graph(&nodes)? });
            return Ok(Some(Self { stream, handle, arena, inputs, outputs, _constants }));
        }
        Ok(None)
    }
}

impl Graph for CudaGraph {
    fn bytes(&self) -> usize {
        self.arena.bytes()
    }

    fn run(&self, inputs: &[Polys]) -> Result<Vec<Arc<dyn Buffer>>> {
        assert!(inputs.iter().map(Polys::shape).eq(self.inputs.iter().map(|&(_, shape)| shape)));
        let (stream, handle) = (&*self.stream, lock(&self.handle));
        // SAFETY: the places lie in the arena, which only this queue uses. It and all else that the
        // nodes read live as long as `self`, and are then reused only behind this queue's work.
        unsafe {
            for (input, &(address, _)) in inputs.iter().zip(&self.inputs) {
                ops::copy_to(stream, input, address)?;
            }
            stream.queue.submit(|raw| stream.gpu.driver.launch_graph(raw, *handle))?;
            let copy = |&(address, shape)| ops::copy_from(stream, address, shape);
            self.outputs.iter().map(copy).collect()
        }
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. Only a failed device refuses, and its next operation says so.
        let _ = unsafe { self.stream.gpu.driver.destroy_graph(*lock(&self.handle)) };
    }
}
