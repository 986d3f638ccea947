//! Ctrl-C and its like remove temporary names, and wait while files take their places.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static TEMPORARY_NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The names that an interruption removes. It waits until the guard is dropped.
pub fn hold() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY_NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The process still ends by the signal. One that it was told to ignore, as under `nohup`, stays so.
#[cfg(unix)]
pub fn watch() -> io::Result<()> {
    use signal_hook::consts::TERM_SIGNALS;

    let is_heeded = |&signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and without a new action the call only writes it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    let heeded = TERM_SIGNALS.iter().copied().chain([libc::SIGHUP]).filter(is_heeded);
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    let wait = move || {
        for signal in &mut signals {
            let names = hold();
            names.iter().for_each(|name| drop(std::fs::remove_file(name)));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

#[cfg(not(unix))]
pub fn watch() -> io::Result<()> {
    Ok(())
}
