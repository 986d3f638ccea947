use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zeroize::Zeroize;

use crate::backend::{Buffer, Secrecy, zeroed_words};
use crate::{Error, Result};

pub(super) struct HostBuffer {
    pub words: Vec<u64>,
    secrecy: Secrecy,
    bytes_in_use: Arc<AtomicUsize>,
}

impl HostBuffer {
    pub fn zeroed(len: usize, secrecy: Secrecy, bytes_in_use: &Arc<AtomicUsize>) -> Result<Self> {
        let words = zeroed_words(len)?;
        bytes_in_use.fetch_add(8 * len, Ordering::Relaxed);
        Ok(Self { words, secrecy, bytes_in_use: bytes_in_use.clone() })
    }
}

impl Buffer for HostBuffer {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn read(&self, offset: usize, words: &mut [u64]) -> Result<()> {
        let source = self.words.get(offset..).and_then(|rest| rest.get(..words.len()));
        let past_end = Error::InvalidOperation { operation: "read", reason: "it passes the end" };
        words.copy_from_slice(source.ok_or(past_end)?);
        Ok(())
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        self.bytes_in_use.fetch_sub(self.words.len() * 8, Ordering::Relaxed);
        if self.secrecy == Secrecy::Secret {
            self.words.zeroize();
        }
    }
}
