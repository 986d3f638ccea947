//! What a party has issued. An entry is on record before its share leaves.

use std::collections::{HashMap, HashSet};

use super::{Digest, Participants};
use crate::arith::{Wiped, any_differs};
use crate::backend::Seed;
use crate::{PartyError, Result, process_id};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Entry {
    /// What has at most one share: the mask of a key, or one item of a ciphertext.
    pub slot: Digest,
    pub participants: Participants,
    pub share: Digest,
    pub is_decryption: bool,
}

/// What a party has once its committee is founded.
pub(crate) struct Holding {
    pub committee: Digest,
    /// Its share of the joint secret, in NTT form under every prime.
    pub words: Wiped<u64>,
    /// The seed that it has in common with each party, by number. None if all must take part.
    pub pair_seeds: Vec<Seed>,
}

impl Holding {
    /// For two of one party and committee.
    pub fn differs_from(&self, other: &Self) -> bool {
        let seeds = self.pair_seeds.iter().zip(&other.pair_seeds);
        let bytes = seeds.flat_map(|(a, b)| a.expose_bytes().iter().zip(b.expose_bytes()));
        any_differs(self.words.iter().zip(other.words.iter())) | any_differs(bytes)
    }
}

pub(crate) enum Record {
    Issued(Entry),
    Founded(Holding),
}

pub(crate) type Decision<'a> = &'a mut dyn FnMut(Vec<Record>) -> Result<Vec<Record>>;

/// Where records outlast a process.
pub(crate) trait Store: Send {
    /// Gives `decide` the records that it has not seen, its own among them, and adds those that it returns. No
    /// other process comes between the two, and all records are durable once it succeeds.
    fn transact(&mut self, decide: Decision) -> Result<()>;
}

/// The unseen records of a party that ends with its process.
impl Store for Vec<Record> {
    fn transact(&mut self, decide: Decision) -> Result<()> {
        decide(std::mem::take(self)).map(|records| *self = records)
    }
}

pub(super) struct Journal {
    store: Box<dyn Store>,
    known: Known,
    /// A child of `fork` would have a copy of the records in memory, or would share the lock of a file.
    process: u32,
}

#[derive(Default)]
pub(super) struct Known {
    entries: HashMap<Digest, Entry>,
    pub decryptions: u64,
    pub holding: Option<Holding>,
}

impl Journal {
    pub fn new(store: Box<dyn Store>) -> Self {
        Self { store, known: Known::default(), process: process_id() }
    }

    /// Adds what `decide` makes of all records so far.
    pub fn update(&mut self, mut decide: impl FnMut(&Known) -> Result<Vec<Record>>) -> Result<()> {
        let Self { store, known, process } = self;
        if *process != process_id() {
            return Err(PartyError::Forked.into());
        }
        store.transact(&mut |records| {
            for record in records {
                match record {
                    Record::Founded(holding) => known.holding = Some(holding),
                    Record::Issued(entry) => {
                        known.decryptions += u64::from(entry.is_decryption);
                        known.entries.insert(entry.slot, entry);
                    }
                }
            }
            decide(known)
        })
    }

    pub fn read(&mut self) -> Result<&Known> {
        self.update(|_| Ok(Vec::new())).map(|()| &self.known)
    }

    /// Records all of the entries or none. One that is on record already costs nothing.
    pub fn issue(&mut self, party: usize, entries: &[Entry], most: u32) -> Result<()> {
        self.update(|known| {
            let (mut fresh, mut slots) = (Vec::new(), HashSet::new());
            for entry in entries {
                match known.entries.get(&entry.slot) {
                    None if slots.insert(entry.slot) => fresh.push(*entry),
                    Some(earlier) if earlier == entry => {}
                    Some(earlier) if earlier.participants != entry.participants => {
                        let earlier = earlier.participants.numbers().collect();
                        return Err(PartyError::OtherParticipants { party, earlier }.into());
                    }
                    _ => return Err(PartyError::AlreadyAnswered { party }.into()),
                }
            }
            match (known.decryptions, fresh.iter().filter(|it| it.is_decryption).count() as u64) {
                (answered, more) if answered + more > most.into() => {
                    Err(PartyError::DecryptionsSpent { party, answered, more, most }.into())
                }
                _ => Ok(fresh.into_iter().map(Record::Issued).collect()),
            }
        })
    }
}
