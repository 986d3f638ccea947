//! The buffers of plans.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::Result;
use crate::backend::{Resident, Secrecy};
use crate::cpu::pool::{Block, Pool};

/// A row has at least 8 bytes, so whole rows fill a block.
pub(super) struct Words(Block);

impl Words {
    pub fn new(pool: &Arc<Pool>, bytes: &[u8], secrecy: Secrecy) -> Result<Self> {
        let mut words = Self(pool.take(bytes.len() / 8, secrecy)?);
        words.bytes_mut().copy_from_slice(bytes);
        Ok(words)
    }

    pub fn secrecy(&self) -> Secrecy {
        self.0.secrecy
    }

    pub fn raise_secrecy(&mut self, secrecy: Secrecy) {
        self.0.secrecy = self.0.secrecy.max(secrecy);
    }

    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        cast_slice_mut(&mut self.0)
    }
}

impl Resident for Words {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(self.bytes());
        Ok(())
    }
}
