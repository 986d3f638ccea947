//! The CUDA backend.

mod abi;
mod alarm;
mod budget;
mod buffer;
mod chain;
pub mod driver;
mod graph;
mod lane;
mod ntt;
mod ops;
mod plan;
mod pool;
mod staging;
mod stream;
mod tables;
mod target;
#[cfg(all(test, feature = "emulator"))]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cyclotome_core::backend::{Backend, Buffer, Memory, Stream, Transforms};
use cyclotome_core::rns::Ring;
use cyclotome_core::transform::Spec;

use self::buffer::DeviceBuffer;
use self::driver::{Driver, Event};
use self::lane::Lane;
use self::ntt::CudaTransforms;
use self::pool::Pool;
use self::staging::Staging;
use self::stream::CudaStream;
use crate::{Error, Result};

/// Cards whose doubles are slower than floats by more than this do better with integers.
const FAST_DOUBLES: u32 = 4;

pub struct Cuda(Arc<Gpu>);

/// What all the streams and buffers of one opened device share.
struct Gpu {
    driver: Box<dyn Driver>,
    pool: Pool,
    staging: Staging,
    idle_lanes: Mutex<Vec<Arc<Lane>>>,
    idle_alarms: Mutex<Vec<Event>>,
    /// Whether primes below 2^50 use doubles.
    uses_doubles: bool,
}

impl Gpu {
    /// For a call that may be repeated: the cache gives way if the driver needs its memory.
    fn retrying<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        self.pool.retrying(&*self.driver, call)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.pool.release_cache(&*self.driver);
    }
}

impl Cuda {
    pub fn new(driver: Box<dyn Driver>) -> Result<Self> {
        let uses_doubles =
            forced_doubles()?.unwrap_or(driver.card().double_slowdown <= FAST_DOUBLES);
        let (staging, (pool, idle_lanes, idle_alarms)) =
            (Staging::new(&*driver)?, Default::default());
        Ok(Self(Arc::new(Gpu { driver, pool, staging, idle_lanes, idle_alarms, uses_doubles })))
    }

    #[cfg(feature = "emulator")]
    pub fn bypass_cache(&self) {
        self.0.pool.bypass_cache();
    }
}

fn forced_doubles() -> Result<Option<bool>> {
    let variable = "CYCLOTOME_ARITHMETIC";
    match &*std::env::var_os(variable).unwrap_or_default().to_string_lossy() {
        "" | "auto" => Ok(None),
        "double" => Ok(Some(true)),
        "integer" => Ok(Some(false)),
        value => {
            let expected = "auto, double or integer";
            Err(Error::InvalidSetting { variable, value: value.into(), expected })
        }
    }
}

impl Backend for Cuda {
    fn name(&self) -> String {
        self.0.driver.card().device_name.clone()
    }

    fn description(&self) -> String {
        let card = self.0.driver.card();
        let gibibytes = card.memory_bytes as f64 / f64::from(1 << 30);
        let arithmetic = if self.0.uses_doubles { "double" } else { "integer" };
        format!("{}, {gibibytes:.0} GiB, {arithmetic} arithmetic", card.model)
    }

    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CudaStream::new(&self.0, ring)?))
    }

    fn transforms(&self, spec: &Spec) -> Result<Box<dyn Transforms>> {
        Ok(Box::new(CudaTransforms::new(&self.0, spec)?))
    }

    fn owns(&self, buffer: &dyn Buffer) -> bool {
        buffer.downcast::<DeviceBuffer>().is_some_and(|buffer| buffer.is_on(&self.0))
    }

    fn memory(&self) -> Memory {
        self.0.pool.memory()
    }

    fn set_memory_cap(&self, cap: Option<usize>) {
        self.0.pool.set_cap(&*self.0.driver, cap);
    }

    fn driver_allocations(&self) -> usize {
        self.0.driver.allocations()
    }
}

/// No critical section here leaves its data half changed, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
