//! The programs that one evaluator has prepared.

use std::sync::{Arc, Mutex};

use super::Program;
use super::replay::{Form, Prepared};
use crate::backend::Scope;
use crate::{Result, Scheme, lock};

const CAPACITY: usize = 16;

/// The last used comes last. An entry goes when its program does.
pub(crate) struct Cache<S: Scheme>(Mutex<Vec<Entry<S>>>);

struct Entry<S: Scheme> {
    program: Scope,
    forms: Vec<Form>,
    prepared: Arc<Prepared<S>>,
    /// The bytes that the other entries held then.
    taken: usize,
}

impl<S: Scheme> Cache<S> {
    /// `prepare` is told the bytes that the other entries hold.
    pub(super) fn get(
        self: &Arc<Self>,
        Program(program): &Program<S>,
        forms: &[Form],
        prepare: impl FnOnce(usize) -> Result<Prepared<S>>,
    ) -> Result<Arc<Prepared<S>>> {
        let mut entries = lock(&self.0);
        let fits = |entry: &Entry<S>| entry.program.is(&program.identity) && entry.forms == forms;
        let known = entries.iter().position(fits).map(|index| entries.remove(index));
        let held =
            |entries: &[Entry<S>]| entries.iter().map(|it| it.prepared.compiled.bytes()).sum();
        let entry = match known {
            // One that got no graph tries again once there is more room.
            Some(entry) if entry.prepared.compiled.bytes() > 0 || held(&entries) >= entry.taken => {
                entry
            }
            _ => {
                if entries.len() == CAPACITY {
                    entries.remove(0);
                }
                let taken = held(&entries);
                let prepared = Arc::new(prepare(taken)?);
                let (mut caches, own) = (lock(&program.caches), Arc::downgrade(self));
                caches.retain(|cache| cache.strong_count() > 0 && !cache.ptr_eq(&own));
                caches.push(own);
                Entry { program: program.identity.clone(), forms: forms.to_vec(), prepared, taken }
            }
        };
        let prepared = entry.prepared.clone();
        entries.push(entry);
        Ok(prepared)
    }

    pub(super) fn forget(&self, program: &Scope) {
        lock(&self.0).retain(|entry| !entry.program.is(program));
    }
}

impl<S: Scheme> Default for Cache<S> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
