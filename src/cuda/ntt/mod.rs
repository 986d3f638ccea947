//! Standalone transforms.

mod choice;
mod family;
mod launches;
mod pass;
mod preference;
mod tables;

use std::sync::Arc;
use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};
use cyclotome_core::backend::{Buffer, Resident, Secrecy, Transforms, Wait};
use cyclotome_core::transform::{Spec, Strategy, Tables, Work};

use self::choice::Planner;
use self::launches::Launches;
use self::tables::PlanTables;
use super::Gpu;
use super::buffer::{Allocation, DeviceBuffer};
use super::chain::Chain;
use super::lane::{Lane, LentLane};
use crate::Result;

/// A word of data that may not be aligned.
type Bytes = [u8; 8];

/// Its work on a buffer goes to that buffer's lane, which is the lane of the plan that uploaded it.
pub struct CudaTransforms {
    gpu: Arc<Gpu>,
    planner: Planner,
    tables: PlanTables,
    lane: LentLane,
}

impl CudaTransforms {
    pub(super) fn new(gpu: &Arc<Gpu>, spec: &Spec) -> Result<Self> {
        let (planner, lane) = (Planner::new(spec, gpu)?, LentLane::new(gpu)?);
        let tables = PlanTables::upload(gpu, &lane, &planner.spec, planner.reduction)?;
        Ok(Self { gpu: gpu.clone(), planner, tables, lane })
    }

    /// Calls `submit` with the launches of `work`, whose memory is theirs until it returns.
    fn with_chain<T>(
        &self,
        work: Work<&dyn Resident>,
        data: &mut dyn Resident,
        submit: impl FnOnce(&Lane, Chain) -> Result<T>,
    ) -> Result<T> {
        let (gpu, data) = (&self.gpu, data.own_mut::<DeviceBuffer>()?);
        let words = data.words();
        data.rewrite(gpu, |lane, address| {
            let work = work.try_map(|factor| factor.own::<DeviceBuffer>()?.read_on(gpu, lane))?;
            let items = 8 * words / self.planner.spec.item_bytes();
            let mut scratch = None;
            let reserve = || {
                let allocation = Allocation::new(gpu, lane, words, Secrecy::Public)?;
                Ok(scratch.insert(allocation).address())
            };
            let rows = self.tables.rows(gpu, lane, items)?;
            let launches = Launches::new(&self.planner, &self.tables.layout, rows);
            submit(lane, launches.chain(work, address, reserve)?)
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
        let words = cast_slice::<u8, Bytes>(data);
        let allocation = Allocation::new(&self.gpu, &self.lane, words.len(), Secrecy::Public)?;
        Ok(Box::new(allocation.fill_checked(words, &|_| Ok(()))?))
    }

    fn run(&self, work: Work<&dyn Resident>, data: &mut dyn Resident) -> Result<()> {
        // SAFETY: the launches cover whole items of the data, of a factor that is as long, and of
        // as much scratch.
        self.with_chain(work, data, |lane, chain| unsafe {
            lane.submit_chain(&*self.gpu.driver, chain)
        })
    }

    fn time(
        &self,
        work: Work<&dyn Resident>,
        data: &mut dyn Resident,
        repeats: u32,
    ) -> Result<Duration> {
        // SAFETY: as in `run`.
        self.with_chain(work, data, |lane, chain| unsafe {
            lane.time(&*self.gpu.driver, &chain.repeated(repeats))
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
