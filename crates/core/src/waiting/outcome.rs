//! One value, or one panic, on its way from a thread to a future.

use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll, Waker};
use std::thread;

use crate::lock;

pub(super) fn channel<T>() -> (Sender<T>, Outcome<T>) {
    let slot = Arc::new(Mutex::new(Slot { value: None, waker: None }));
    (Sender(Arc::downgrade(&slot)), Outcome(slot))
}

struct Slot<T> {
    value: Option<thread::Result<T>>,
    waker: Option<Waker>,
}

pub(super) struct Sender<T>(Weak<Mutex<Slot<T>>>);

impl<T> Sender<T> {
    pub fn is_awaited(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub fn send(self, value: thread::Result<T>) {
        let Some(slot) = self.0.upgrade() else { return };
        let mut slot = lock(&slot);
        slot.value = Some(value);
        let waker = slot.waker.take();
        // A waker may poll at once.
        drop(slot);
        waker.into_iter().for_each(Waker::wake);
    }
}

/// Resolves to the value that was sent, or resumes the panic.
pub(crate) struct Outcome<T>(Arc<Mutex<Slot<T>>>);

impl<T> Future for Outcome<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut slot = lock(&self.0);
        let Some(value) = slot.value.take() else {
            slot.waker = Some(context.waker().clone());
            return Poll::Pending;
        };
        drop(slot);
        Poll::Ready(value.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
