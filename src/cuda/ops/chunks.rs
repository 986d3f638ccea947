//! Cuts a batch into runs whose scratch fits the budget.
//!
//! A batch of several runs gives each half of the budget, and every other run to a second queue.
//! The blocks of one run then fill the card while a kernel of the other runs dry.

use std::ops::Range;

use cyclotome_core::backend::{Secrecy, Shape};

use super::{Launcher, View};
use crate::{Error, Result};

/// Secret scratch is wiped after its last chunk, so more of it costs more than fewer launches save.
const SECRET_SCRATCH_WORDS: usize = 24 << 20;

impl Launcher<'_> {
    /// Cuts `batch` items into runs that fit the scratch budget and the free memory. `work` gets
    /// the items of a run, and scratch in `shapes`. A shape with a batch of 1 keeps it, and any
    /// other gets the length of the run. A run writes nothing that another reads or writes.
    pub fn in_chunks<const N: usize>(
        &self,
        batch: usize,
        shapes: [Shape; N],
        work: impl Fn(Range<usize>, [View; N]) -> Result<()>,
    ) -> Result<()> {
        let n = self.ring.n();
        let sized =
            |items: usize| shapes.map(|shape| Shape { batch: shape.batch.min(items), ..shape });
        let words = |items| sized(items).iter().map(Shape::rows).sum::<usize>() * n;
        let mut fitting = self.budget.items(words(1))?;
        if self.secrecy == Secrecy::Secret {
            fitting = fitting.min((SECRET_SCRATCH_WORDS / words(1)).max(1));
        }
        let may_split = (2..batch).contains(&fitting) && self.secrecy == Secrecy::Public;
        let mut side = if may_split { self.target.side_queue()? } else { None };
        let lanes = if side.is_some() { 2 } else { 1 };
        let mut step = batch.div_ceil(batch.div_ceil(fitting / lanes).next_multiple_of(lanes));
        let scratch = loop {
            let words = words(step) << usize::from(side.is_some());
            self.left.set(self.budget.beside(words)?);
            match self.target.allocate(words, self.secrecy) {
                Err(Error::OutOfMemory { .. }) if side.is_some() => side = None,
                Err(Error::OutOfMemory { .. }) if step > 1 => step = step.div_ceil(2),
                scratch => break scratch?,
            }
        };
        let run = |first: usize, lane: usize| {
            let items = first..batch.min(first + step);
            let mut next = scratch.address() + (lane * words(step) * 8) as u64;
            let views = sized(items.len()).map(|shape| {
                let view = View::dense(next, n, shape);
                next += (shape.rows() * n * 8) as u64;
                view
            });
            work(items, views)
        };
        let mut firsts = (0..batch).step_by(step);
        let Some(side) = side else {
            return firsts.try_for_each(|first| self.chained(|| run(first, 0)));
        };
        let (driver, main) = (&*self.stream.gpu.driver, &self.stream.queue);
        main.beside(driver, side, || {
            firsts.zip([0, 1].into_iter().cycle()).try_for_each(|(first, lane)| {
                let chain = self.collect(|| run(first, lane))?;
                // SAFETY: `launch` made each node. Each queue has its own scratch, and all later
                // uses of the nodes' memory are ordered behind the main queue, which joins both.
                unsafe { [&**main, side][lane].submit_each(driver, &chain) }
            })
        })
    }
}
