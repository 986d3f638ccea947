//! What a device does for an [`ntt::Plan`](crate::ntt::Plan).

use std::any::Any;
use std::time::{Duration, Instant};

use super::{Secrecy, Wait};
use crate::transform::{Spec, Strategy, Work};
use crate::{Error, Result};

impl Spec {
    /// The least secrecy of any memory that holds the plan's data.
    pub fn secrecy(&self) -> Secrecy {
        if self.is_secret { Secrecy::Secret } else { Secrecy::Public }
    }
}

/// The tables and the code of one plan. Data are the bytes of whole items, possibly none, whose
/// words are aligned and reduced.
pub trait Transforms: Send + Sync {
    /// How it transforms so many items. Only fusion may be open.
    fn strategy(&self, items: usize) -> Result<Strategy>;

    /// The memory that its twiddle factors take.
    fn table_bytes(&self) -> usize;

    /// Copies data to the device.
    fn upload(&self, data: &[u8]) -> Result<Box<dyn Resident>>;

    /// Queues work in place. The data may come from any plan of this backend.
    fn run(&self, work: Work<&dyn Resident>, data: &mut dyn Resident) -> Result<()>;

    /// Does work in place, and waits for it.
    fn run_on_host(&self, work: Work<&[u8]>, data: &mut [u8]) -> Result<()> {
        let (mut resident, work) = (self.upload(data)?, work.try_map(|it| self.upload(it))?);
        self.run(work.as_ref().map(|it| &**it), &mut *resident)?;
        resident.read(data)
    }

    /// Does work `repeats` times to warm up, then as often again, and returns how long those took.
    fn time(
        &self,
        work: Work<&dyn Resident>,
        data: &mut dyn Resident,
        repeats: u32,
    ) -> Result<Duration> {
        let mut timed = || {
            let start = Instant::now();
            (0..repeats).try_for_each(|_| self.run(work, data))?;
            data.wait().map(|()| start.elapsed())
        };
        timed().and_then(|_| timed())
    }
}

/// Words on a device, which change in place.
pub trait Resident: Any + Send + Sync {
    /// Blocks until all work on them is done.
    fn wait(&self) -> Result<()>;

    /// A function that sleeps until the work on the words is done, or `None` if it is done.
    fn pending(&self) -> Result<Option<Wait>> {
        self.wait().map(|()| None)
    }

    /// Waits, and copies all of them.
    fn read(&self, bytes: &mut [u8]) -> Result<()>;
}

impl dyn Resident {
    /// The words as one backend's own type.
    pub fn own<R: Resident>(&self) -> Result<&R> {
        (self as &dyn Any).downcast_ref().ok_or(Error::DeviceMismatch)
    }

    /// The words as one backend's own type, for writing.
    pub fn own_mut<R: Resident>(&mut self) -> Result<&mut R> {
        (self as &mut dyn Any).downcast_mut().ok_or(Error::DeviceMismatch)
    }
}
