//! Deciding where a call runs, and running it.

#[cfg(test)]
mod tests;

use std::hint::black_box;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cyclotome::{Device, Error, NttError};

use crate::call::{Call, Direction};
use crate::plans::Plans;
use crate::process::{DeviceUse, PerProcess, stop};
use crate::report::REPORT;
use crate::{host, settings};

/// It is `None` in a child of a process that opened anything but the CPU: no driver survives `fork`.
static OFFLOAD: PerProcess<OnceLock<Option<Offload>>> = PerProcess::new();
static HAS_LOADED_A_DRIVER: AtomicBool = AtomicBool::new(false);

/// Transforms the words, one way or the other. `prepare` runs first if the device is to do it.
pub fn run(mut call: Call, prepare: fn(&mut Call)) {
    if host::is_running() {
        return call.run_on_host();
    }
    let open = || Offload::open().unwrap_or_else(|cause| stop(cause));
    let is_done = DeviceUse::begin().is_some_and(|_until_done| {
        let Some(offload) = OFFLOAD.get().get_or_init(open) else { return false };
        offload.run(&mut call, prepare).unwrap_or_else(|cause| stop(cause))
    });
    if !is_done {
        return leave_to_host(|| call.run_on_host());
    }
    match call.transform.direction {
        Direction::Forward => REPORT.get().forward.fetch_add(1, Relaxed),
        Direction::Inverse => REPORT.get().inverse.fetch_add(1, Relaxed),
    };
}

pub fn leave_to_host(routine: impl FnOnce()) {
    REPORT.get().left_to_host.fetch_add(1, Relaxed);
    routine();
}

struct Offload {
    plans: Plans,
    min_n: usize,
}

impl Offload {
    fn open() -> Result<Option<Self>, String> {
        let name = settings::device();
        if name != "cpu" && HAS_LOADED_A_DRIVER.swap(true, Relaxed) {
            note_refusal("the device does not survive fork");
            return Ok(None);
        }
        let failure = |error| format!("{} is `{name}`: {error}", settings::DEVICE);
        let mut device = cyclotome::open(&name).map_err(failure)?;
        let is_cpu = device.name() == "cpu";
        if is_cpu {
            HAS_LOADED_A_DRIVER.store(false, Relaxed);
            // The program has threads of its own.
            device = Device::cpu_with_threads(1).map_err(failure)?;
        }
        DeviceUse::end_all_at_exit();
        _ = REPORT.get().device.set(device.name());
        Ok(Some(Self { plans: Plans::new(device), min_n: settings::min_n(is_cpu)? }))
    }

    /// Whether it did the transform. If not, the words are fit for the host routine.
    fn run(&self, call: &mut Call, prepare: fn(&mut Call)) -> Result<bool, String> {
        let transform = call.transform;
        if transform.n < self.min_n {
            return Ok(false);
        }
        if !rounds_to_nearest() {
            note_refusal("a thread's rounding mode is not FE_TONEAREST");
            return Ok(false);
        }
        let Some(plan) = self.plans.for_call(call)? else { return Ok(false) };
        prepare(call);
        match transform.run(&plan, call.words()) {
            Ok(()) => Ok(true),
            Err(Error::Ntt(NttError::Unreduced { .. })) => {
                note_refusal("a word is out of range");
                Ok(false)
            }
            Err(error) => Err(self.plans.failure(&error)),
        }
    }
}

fn note_refusal(reason: &str) {
    REPORT.get().first_refusal.get_or_init(|| reason.into());
}

/// The exact arithmetic in doubles needs the default rounding, which the program can change.
fn rounds_to_nearest() -> bool {
    let (one, tiny) = black_box((1.0, f64::EPSILON / 8.0));
    one + tiny == one - tiny
}
