//! A handle is a number in a table, never an address. So one that is freed, forged or of another
//! type is an error, and freeing one cannot harm a call that is using it.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, PoisonError, RwLock};

use crate::failure::{Failure, Result};
use crate::memory::Output;
use crate::status::{Status, check_rounding, guarded};

struct Table {
    latest: usize,
    objects: BTreeMap<usize, Arc<dyn Any + Send + Sync>>,
}

static TABLE: RwLock<Table> = RwLock::new(Table { latest: 0, objects: BTreeMap::new() });

/// What a handle stands for.
pub(crate) trait Object: Any + Send + Sync + Sized {
    /// With its article.
    const KIND: &str;
}

pub(crate) fn get<T: Object>(name: &str, handle: *const T) -> Result<Arc<T>> {
    let table = TABLE.read().unwrap_or_else(PoisonError::into_inner);
    let fault = match table.objects.get(&handle.addr()).cloned().map(Arc::downcast) {
        Some(Ok(object)) => return Ok(object),
        Some(Err(_)) => format!("is not {}", T::KIND),
        None if handle.is_null() => "is null".into(),
        None => "was freed, or is no handle".into(),
    };
    Err(Failure::argument(format!("`{name}` {fault}")))
}

/// A whole call that makes one object.
pub(crate) unsafe fn create<T: Object>(
    result: *mut *mut T,
    make: impl FnOnce() -> Result<T>,
) -> Status {
    guarded(|| {
        // SAFETY: the caller vouches for it.
        let result = unsafe { Output::new("result", result) }?;
        // `result` may lie in an array that `make` reads, so it is written last.
        let mut handle = Pending { result, handle: std::ptr::null_mut() };
        check_rounding()?;
        let object = Arc::new(make()?);
        let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
        // Numbers keep the alignment that a binding may expect of a pointer.
        table.latest += 16;
        let number = table.latest;
        table.objects.insert(number, object);
        handle.handle = std::ptr::without_provenance_mut(number);
        Ok(())
    })
}

/// Writes the handle however the call ends.
struct Pending<T> {
    result: Output<*mut T>,
    handle: *mut T,
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        self.result.set(self.handle);
    }
}

/// Frees a handle of any type. NULL is allowed. A second free is CYCLOTOME_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub extern "C" fn cyclotome_free(handle: *const c_void) -> Status {
    guarded(|| {
        let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
        let object = table.objects.remove(&handle.addr());
        // Dropping an object may wait for a GPU.
        drop(table);
        match object.is_some() || handle.is_null() {
            true => Ok(()),
            false => Err(Failure::argument("`handle` was freed, or is no handle")),
        }
    })
}
