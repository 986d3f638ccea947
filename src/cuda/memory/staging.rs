//! Copies between host and device, through a ring of pinned slots: the bus moves one slot while the
//! host fills or empties the next.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use cyclotome_core::backend::{Fill, Secrecy, Take};
use zeroize::Zeroize;

use crate::Result;
use crate::cuda::driver::{Driver, Event, RawQueue, Waiting, lock};
use crate::cuda::queue::{Queue, Ticket};

/// A slot is 1 MiB, which the bus moves in about ten times the cost of asking for it.
const SLOT_WORDS: usize = 1 << 17;
/// Two slots for each of 16 threads.
const SLOTS: usize = 32;

pub struct Staging {
    /// The slots in no hands. Slots with no copy pending come first, then the others from the
    /// oldest.
    idle: Mutex<VecDeque<Slot>>,
    returned: Condvar,
}

#[derive(Clone)]
struct Slot {
    /// The address of its words.
    host: usize,
    event: Event,
    /// The last copy, until it is seen to be done.
    pending: Option<Ticket>,
}

/// The device's end of a copy. Its words are in use on `queue`.
pub struct Transfer<'a> {
    pub driver: &'a dyn Driver,
    pub queue: &'a Arc<Queue>,
    pub address: u64,
    pub secrecy: Secrecy,
}

impl Staging {
    pub fn new(driver: &dyn Driver) -> Result<Self> {
        let first = driver.allocate_pinned(SLOTS * SLOT_WORDS)?;
        let slot = |index: usize| {
            let host = first.wrapping_add(index * SLOT_WORDS) as usize;
            Ok(Slot { host, event: driver.create_event(Waiting::Spins)?, pending: None })
        };
        let idle = Mutex::new((0..SLOTS).map(slot).collect::<Result<_>>()?);
        Ok(Self { idle, returned: Condvar::new() })
    }

    /// Returns once the words are staged, and secret ones once they have arrived.
    ///
    /// # Safety
    /// The device's end has room for `len` words, and stays reserved until the queue's work is done.
    pub unsafe fn upload(&self, to: &Transfer, len: usize, fill: Fill) -> Result<()> {
        for (index, start) in (0..len).step_by(SLOT_WORDS).enumerate() {
            let mut lease = self.lease(to, SLOT_WORDS.min(len - start));
            fill(start, lease.words()?)?;
            // SAFETY: the caller vouches for the device's end, and the slot waits for its copy.
            lease.start(|raw, host| unsafe { to.driver.upload(raw, to.chunk(index), host) })?;
        }
        Ok(())
    }

    /// Returns once `take` has seen all words.
    ///
    /// # Safety
    /// The device's end has `len` words, and their writing is queued on the queue.
    pub unsafe fn download(&self, from: &Transfer, len: usize, take: Take) -> Result<()> {
        let mut finish =
            |(mut lease, start): (Lease, usize)| lease.words().map(|it| take(start, it));
        let mut previous = None;
        for (index, start) in (0..len).step_by(SLOT_WORDS).enumerate() {
            let words = SLOT_WORDS.min(len - start);
            let spare = self.try_lease(from, words, &mut lock(&self.idle));
            if spare.is_none() {
                // Threads that each held a slot and waited for another would wait forever.
                previous.take().map_or(Ok(()), &mut finish)?;
            }
            let mut lease = spare.unwrap_or_else(|| self.lease(from, words));
            lease.settle()?;
            // SAFETY: the caller vouches for the device's end, and the slot waits for its copy.
            let copy = |raw, host| unsafe { from.driver.download(raw, from.chunk(index), host) };
            lease.start(copy)?;
            previous.replace((lease, start)).map_or(Ok(()), &mut finish)?;
        }
        previous.map_or(Ok(()), finish)
    }

    fn lease<'a>(&'a self, transfer: &'a Transfer, len: usize) -> Lease<'a> {
        let mut idle = lock(&self.idle);
        loop {
            if let Some(lease) = self.try_lease(transfer, len, &mut idle) {
                return lease;
            }
            idle = self.returned.wait(idle).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Passes over slots whose copy is stuck behind other work, if it can.
    fn try_lease<'a>(
        &'a self,
        transfer: &'a Transfer,
        len: usize,
        idle: &mut VecDeque<Slot>,
    ) -> Option<Lease<'a>> {
        let has_passed = |event| transfer.driver.has_passed(event) == Ok(true);
        let free = idle.iter().position(|slot| slot.pending.is_none() || has_passed(slot.event));
        let slot = idle.remove(free.unwrap_or(0))?;
        Some(Lease { staging: self, transfer, slot, len })
    }
}

impl Transfer<'_> {
    fn chunk(&self, index: usize) -> u64 {
        self.address + (8 * index * SLOT_WORDS) as u64
    }
}

/// The sole right to the first `len` words of a slot.
struct Lease<'a> {
    staging: &'a Staging,
    transfer: &'a Transfer<'a>,
    slot: Slot,
    len: usize,
}

impl Lease<'_> {
    fn host(&self) -> *mut [u64] {
        std::ptr::slice_from_raw_parts_mut(self.slot.host as *mut u64, self.len)
    }

    /// Waits for the pending copy.
    fn settle(&mut self) -> Result<()> {
        if let Some(ticket) = &self.slot.pending {
            self.transfer.driver.wait_until(self.slot.event)?;
            ticket.note_finished();
            self.slot.pending = None;
        }
        Ok(())
    }

    fn words(&mut self) -> Result<&mut [u64]> {
        self.settle()?;
        // SAFETY: pinned memory lives as long as the driver, and no copy or thread uses this slot.
        Ok(unsafe { &mut *self.host() })
    }

    /// Queues a copy from or to a settled slot.
    fn start(&mut self, copy: impl FnOnce(RawQueue, *mut [u64]) -> Result<()>) -> Result<()> {
        let Transfer { driver, queue, .. } = *self.transfer;
        queue.submit(|raw| copy(raw, self.host()))?;
        let ticket = queue.mark(driver, self.slot.event);
        // Without the event, only an empty queue shows that the slot is free.
        self.slot.pending = Some(ticket.inspect_err(|_| _ = queue.ticket().wait(driver))?);
        Ok(())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.transfer.secrecy == Secrecy::Secret {
            // Only a failed device refuses to wait, and it copies no more.
            let _ = self.settle();
            // SAFETY: pinned memory lives as long as the driver, and no copy uses this slot now.
            unsafe { &mut *self.host() }.zeroize();
        }
        let mut idle = lock(&self.staging.idle);
        match self.slot.pending {
            None => idle.push_front(self.slot.clone()),
            Some(_) => idle.push_back(self.slot.clone()),
        }
        self.staging.returned.notify_one();
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use super::*;
    use crate::cuda::driver::emulator::Emulator;

    /// The words other than zero that the slots hold after an upload, and after a download.
    fn leftovers(secrecy: Secrecy) -> [usize; 2] {
        let (driver, sent) = (&Emulator::new(false), vec![7u64; SLOT_WORDS + 5]);
        let queue = &Queue::new(driver.create_queue().unwrap());
        let address = driver.allocate(8 * sent.len()).unwrap();
        let transfer = Transfer { driver, queue, address, secrecy };
        let count = |staging: Staging| {
            let held = |slot: &Slot| {
                // SAFETY: the driver is alive, and copies nothing.
                let words =
                    unsafe { std::slice::from_raw_parts(slot.host as *const u64, SLOT_WORDS) };
                words.iter().filter(|&&word| word != 0).count()
            };
            lock(&staging.idle).iter().map(held).sum()
        };
        let (stagings, mut received) =
            ([(); 2].map(|()| Staging::new(driver).unwrap()), Vec::<u64>::new());
        let fill = &mut |start: usize, words: &mut [u64]| {
            words.copy_from_slice(&sent[start..][..words.len()]);
            Ok(())
        };
        // SAFETY: the allocation has as many words, and is never freed.
        unsafe {
            stagings[0].upload(&transfer, sent.len(), fill).unwrap();
            stagings[1].download(&transfer, sent.len(), &mut |_, it| received.extend(it)).unwrap();
        }
        assert!(received == sent);
        stagings.map(count)
    }

    #[test]
    fn slots_that_held_secrets_are_wiped() {
        assert_eq!(leftovers(Secrecy::Public), [SLOT_WORDS + 5; 2]);
        assert_eq!(leftovers(Secrecy::Secret), [0; 2]);
    }
}
