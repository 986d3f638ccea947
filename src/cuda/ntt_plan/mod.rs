//! The standalone transforms of `ntt::Plan`.
//!
//! Each arithmetic has one pass kernel for each direction and number of points to a thread. The
//! tile and the rounds are arguments, so the algorithms differ only in the launches made here. In
//! the schemes' two arithmetics, a last pass of 8 to 12 stored layers takes the schemes' tiles
//! instead.
//!
//! On choosing the number of passes and the shape of blocks, see Özcan, Javeed and Savaş,
//! "High-Performance Number Theoretic Transform on GPU Through radix2-CT and 4-Step Algorithms",
//! 2025, section V.

mod choice;
mod family;
mod launches;
mod pass;
mod preference;
mod radix_16;
mod rows;
mod tables;

use std::sync::Arc;
use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};
use cyclotome_core::backend::{Buffer, Resident, Transforms, Wait};
use cyclotome_core::transform::{Spec, Strategy, Tables, Work};

use self::choice::Planner;
use self::launches::Launches;
use self::tables::PlanTables;
use super::memory::{Allocation, DeviceBuffer, Gpu, LentQueue};
use super::queue::{Chain, Queue};
use crate::Result;

/// A word of data that may not be aligned.
type Bytes = [u8; 8];

/// A plan on a GPU. Its work on a buffer goes to that buffer's queue, which is the queue of the
/// plan that uploaded it.
pub struct CudaTransforms {
    gpu: Arc<Gpu>,
    planner: Planner,
    tables: PlanTables,
    queue: LentQueue,
}

impl CudaTransforms {
    pub fn new(gpu: &Arc<Gpu>, spec: &Spec) -> Result<Self> {
        let (planner, queue) = (Planner::new(spec, gpu)?, LentQueue::new(gpu)?);
        let tables = PlanTables::upload(gpu, &queue, &planner)?;
        Ok(Self { gpu: gpu.clone(), planner, tables, queue })
    }

    /// Calls `submit` with the launches of `work`, whose memory is theirs until it returns.
    fn with_chain<T>(
        &self,
        work: Work<&dyn Resident>,
        data: &mut dyn Resident,
        submit: impl FnOnce(&Queue, Chain) -> Result<T>,
    ) -> Result<T> {
        let (gpu, data) = (&self.gpu, data.own_mut::<DeviceBuffer>()?);
        let work = work.try_map(|factor| factor.own::<DeviceBuffer>())?;
        data.raise_secrecy(self.planner.spec.secrecy());
        if let Work::Product(factor) | Work::Pointwise(factor) = work {
            data.raise_secrecy(factor.secrecy());
        }
        let (words, secrecy) = (data.words(), data.secrecy());
        data.rewrite(gpu, |queue, address| {
            let work = work.try_map(|factor| factor.read_on(gpu, queue))?;
            let items = 8 * words / self.planner.spec.item_bytes();
            let mut scratch = None;
            let reserve = || {
                let allocation = Allocation::new(gpu, queue, words, secrecy)?;
                Ok(scratch.insert(allocation).address())
            };
            let rows = self.tables.rows(gpu, queue, items)?;
            let launches = Launches::new(&self.planner, &self.tables, rows);
            submit(queue, launches.chain(work, address, reserve)?)
        })
    }
}

impl Transforms for CudaTransforms {
    fn strategy(&self, items: usize) -> Result<Strategy> {
        let forced = &self.planner.spec.strategy;
        let strategy = forced.clone().with_tables(forced.tables().unwrap_or(Tables::Fast));
        Ok(self.planner.shape(items)?.pin(strategy.with_reduction(self.planner.reduction)))
    }

    fn table_bytes(&self) -> usize {
        self.tables.twiddle_bytes
    }

    fn upload(&self, data: &[u8]) -> Result<Box<dyn Resident>> {
        let (words, secrecy) = (cast_slice::<u8, Bytes>(data), self.planner.spec.secrecy());
        let allocation = Allocation::new(&self.gpu, &self.queue, words.len(), secrecy)?;
        Ok(Box::new(allocation.fill(words)?))
    }

    fn run(&self, work: Work<&dyn Resident>, data: &mut dyn Resident) -> Result<()> {
        // SAFETY: the launches cover whole items of the data, of a factor that is as long, and of
        // as much scratch.
        self.with_chain(work, data, |queue, chain| unsafe {
            queue.submit_chain(&*self.gpu.driver, chain)
        })
    }

    fn time(
        &self,
        work: Work<&dyn Resident>,
        data: &mut dyn Resident,
        repeats: u32,
    ) -> Result<Duration> {
        // SAFETY: the launches cover whole items of the data, of the factor and of the scratch.
        self.with_chain(work, data, |queue, chain| unsafe {
            queue.time(&*self.gpu.driver, &chain.repeated(repeats))
        })
    }
}

impl Resident for DeviceBuffer {
    fn wait(&self) -> Result<()> {
        Buffer::wait(self)
    }

    fn pending(&self) -> Result<Option<Wait>> {
        Buffer::pending(self)
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.download(0, cast_slice_mut::<u8, Bytes>(bytes))
    }
}
