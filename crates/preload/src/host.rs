//! Finding and calling the routines that this library replaces.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::mem::transmute_copy;

use crate::process::stop;

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// A library that the program has loaded. It stays loaded from here on.
pub struct Library {
    handle: *mut c_void,
    soname: &'static CStr,
}

impl Library {
    /// Finds it by its soname, since `RTLD_NEXT` misses what Python loads with `RTLD_LOCAL`.
    pub fn find(product: &str, known_sonames: &[&'static CStr]) -> Self {
        let loaded = known_sonames.iter().find_map(|&soname| {
            // SAFETY: `RTLD_NOLOAD` runs no code of the library.
            let handle =
                unsafe { libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
            (!handle.is_null()).then_some(Self { handle, soname })
        });
        loaded.unwrap_or_else(|| {
            stop(format!(
                "the program calls a version of {product} whose layout is unknown: it has loaded \
                 none of {known_sonames:?}"
            ))
        })
    }

    /// # Safety
    /// `F` is a pointer to a function of that symbol's signature.
    pub unsafe fn function<F>(&self, symbol: &str) -> F {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        // SAFETY: the handle is open, and the name ends in a zero.
        let address = unsafe { libc::dlsym(self.handle, format!("{symbol}\0").as_ptr().cast()) };
        if address.is_null() {
            stop(format!("the layout of this {:?} is unknown: it lacks {symbol}", self.soname));
        }
        // SAFETY: the caller vouches for the type.
        unsafe { transmute_copy(&address) }
    }
}

/// Whether this thread is in a host routine. One of SEAL's calls another, which must be SEAL's too.
pub fn is_running() -> bool {
    IS_RUNNING.get()
}

pub fn run(routine: &dyn Fn()) {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_RUNNING.set(self.0);
        }
    }
    let _even_after_an_exception = Restore(IS_RUNNING.replace(true));
    routine();
}
