//! Words on the card, striped over its ports.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use cyclotome_core::backend::Resident;
use cyclotome_core::transform::bit_reverse;
use cyclotome_core::{Error, Result};
use zeroize::Zeroizing;

use crate::card::{Card, Stripes};
use crate::registers::{BEAT_WORDS, Scalars};
use crate::transport::failure;

/// How the words on the card lie against those on the host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Same,
    /// In each row of this many words.
    BitReversed(usize),
}

impl Placement {
    /// The index on the host of a port's word.
    fn index(self, port: usize, word: usize) -> usize {
        let index = word / 2 * BEAT_WORDS + 2 * port + word % 2;
        match self {
            Self::Same => index,
            Self::BitReversed(n) => index & !(n - 1) | bit_reverse(index & (n - 1), n),
        }
    }
}

/// Whole beats. They may be secret, so they are wiped when they are dropped.
pub struct Rows {
    card: Arc<Card>,
    /// `None` if there are no words.
    stripes: Option<Stripes>,
    len: usize,
    is_spoiled: bool,
}

impl Rows {
    pub fn upload(card: &Arc<Card>, words: &[u64], placement: Placement) -> Result<Self> {
        let len = words.len();
        let stripes = (len > 0).then(|| card.allocate(len)).transpose()?;
        let rows = Self { card: card.clone(), stripes, len, is_spoiled: false };
        rows.write(words, placement).map(|()| rows)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Fails unless the words are on `card`, and whole.
    pub fn check(&self, card: &Arc<Card>) -> Result<()> {
        if !Arc::ptr_eq(card, &self.card) {
            return Err(Error::DeviceMismatch);
        }
        self.wait()
    }

    /// `words` change only if it succeeds.
    pub fn download(&self, words: &mut [u64], placement: Placement) -> Result<()> {
        self.wait()?;
        let Some(stripes) = self.stripes else { return Ok(()) };
        self.card.read(stripes, |port, stripe| {
            (0..).zip(stripe).for_each(|(at, &word)| words[placement.index(port, at)] = word);
        })
    }

    pub fn duplicate(&self, placement: Placement) -> Result<Self> {
        Self::upload(&self.card, &self.to_host()?, placement)
    }

    pub fn reorder(&mut self, placement: Placement) -> Result<()> {
        if placement == Placement::Same { Ok(()) } else { self.write(&self.to_host()?, placement) }
    }

    pub fn run(&mut self, scalars: &Scalars, operand: &Self) -> Result<()> {
        let stripes = self.stripes.zip(operand.stripes);
        stripes.map_or(Ok(()), |(data, operand)| self.card.run(scalars, data, operand))
    }

    /// If `steps` fail, the words may be partly changed, and can no longer be read.
    pub fn change(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        steps(self).inspect_err(|_| self.is_spoiled = true)
    }

    fn write(&self, words: &[u64], placement: Placement) -> Result<()> {
        let Some(stripes) = self.stripes else { return Ok(()) };
        self.card.write(stripes, |port, stripe| {
            (0..).zip(stripe).for_each(|(at, word)| *word = words[placement.index(port, at)]);
        })
    }

    fn to_host(&self) -> Result<Zeroizing<Vec<u64>>> {
        let mut words = Zeroizing::new(vec![0; self.len]);
        self.download(&mut words, Placement::Same).map(|()| words)
    }
}

impl Resident for Rows {
    fn wait(&self) -> Result<()> {
        match self.is_spoiled {
            true => Err(failure("an earlier operation", "it has spoiled this buffer")),
            false => Ok(()),
        }
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.download(cast_slice_mut(bytes), Placement::Same)
    }
}

impl Drop for Rows {
    fn drop(&mut self) {
        if let Some(stripes) = self.stripes {
            self.card.free(stripes);
        }
    }
}
