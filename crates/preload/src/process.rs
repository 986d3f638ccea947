//! Living in another program's process: its forks, its exit, and stopping it.

use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::time::{Duration, Instant};
use std::{panic, ptr, thread};

/// `exit` may have interrupted a transform on its own thread, which then never ends.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

/// The forks between the process that loaded the library and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static DEVICE_USERS: PerProcess<AtomicUsize> = PerProcess::new();

pub extern "C" fn prepare() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
    }
    // The hook is this library's own. No panic may reach a `catch (...)` of the program.
    if cfg!(not(test)) {
        panic::set_hook(Box::new(|panic| stop(panic)));
    }
    // SAFETY: the handler takes no lock.
    if unsafe { libc::pthread_atfork(None, None, Some(in_child)) } != 0 {
        stop("there is no memory for a handler of fork");
    }
}

/// Writes a line in one piece, and without a lock that a fork could leave taken.
pub fn say(message: impl Display) {
    let line = format!("cyclotome-preload: {message}\n");
    // SAFETY: `line` has as many bytes.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// The replaced functions cannot return an error. An abort would dump keys into a core file, and
/// `exit` would run destructors under the other threads.
pub fn stop(cause: impl Display) -> ! {
    say(cause);
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(1) }
}

/// A value that starts afresh in a child of `fork`, since its locks may be held by threads that
/// are gone. It is never dropped, since threads may outlive `main`.
pub struct PerProcess<T>(AtomicPtr<(usize, T)>, PhantomData<T>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    pub fn get(&self) -> &T {
        loop {
            let (known, generation) = (self.0.load(Acquire), GENERATION.load(Relaxed));
            // SAFETY: it is null or a leaked box.
            if let Some((_, value)) = unsafe { known.as_ref() }.filter(|it| it.0 == generation) {
                return value;
            }
            let fresh = Box::leak(Box::new((generation, T::default())));
            _ = self.0.compare_exchange(known, fresh, AcqRel, Acquire);
        }
    }
}

/// The right to use the device, which ends when the process starts to exit.
pub struct DeviceUse(());

impl DeviceUse {
    pub fn begin() -> Option<Self> {
        DEVICE_USERS.get().fetch_add(1, SeqCst);
        Some(Self(())).filter(|_| !IS_EXITING.load(SeqCst))
    }

    /// Handlers run in reverse order, so call this after a driver has registered its teardown.
    pub fn end_all_at_exit() {
        extern "C" fn at_exit() {
            IS_EXITING.store(true, SeqCst);
            let start = Instant::now();
            while DEVICE_USERS.get().load(SeqCst) > 0 && start.elapsed() < PATIENCE_AT_EXIT {
                thread::sleep(Duration::from_millis(1));
            }
        }
        // SAFETY: a preloaded library stays loaded.
        if unsafe { libc::atexit(at_exit) } != 0 {
            stop("there is no memory for a handler of exit");
        }
    }
}

impl Drop for DeviceUse {
    fn drop(&mut self) {
        DEVICE_USERS.get().fetch_sub(1, SeqCst);
    }
}
