//! One round of a protocol: what each participant adds, and what the sum gives.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use super::secrets::Secrets;
use super::{Digest, Entry, Hasher, Label, Quorum, Round, Share};
use crate::backend::{Engine, Polys, Shape};
use crate::{Result, Scheme};

pub(super) trait Task<T>: Send + Sync {
    /// Those of the parts of a share.
    fn shapes(&self) -> Vec<Shape>;

    /// The parts of a share, from a participant's term of the secret. Each has an id, which covers all that its
    /// words depend on.
    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>>;

    /// From the sum of each part.
    fn conclude(&self, sums: Vec<Polys>) -> Result<T>;
}

/// What a party issues only one share for.
#[derive(Clone)]
pub(super) enum Slots {
    /// The mask of each part.
    Keys(Vec<Digest>),
    /// The second polynomial of each item.
    Items(Vec<Digest>),
}

/// One round among a [`Quorum`], which gives a `T`. Where a protocol has two rounds, the first gives the request
/// of the second. Clones are cheap.
///
/// A request is never sent. Each participant makes its own from the same ciphertext or the same list of keys, and
/// [answers](super::Party::answer) it. So does whoever combines their shares, who needs no secret.
pub struct Request<S: Scheme, T> {
    pub(super) quorum: Quorum<S>,
    pub(super) label: Label,
    pub(super) slots: Slots,
    pub(super) task: Arc<dyn Task<T>>,
}

impl<S: Scheme, T> Request<S, T> {
    /// The step that it is.
    pub fn round(&self) -> Round {
        self.label.round
    }

    /// Those who must answer it.
    pub fn quorum(&self) -> &Quorum<S> {
        &self.quorum
    }

    /// From one share of each participant, in any order. A share that is missing, repeated, or made for anything
    /// else is an error that names its party.
    pub fn combine(&self, shares: impl IntoIterator<Item = impl Borrow<Share<S>>>) -> Result<T> {
        self.task.conclude(self.label.collect(
            self.quorum.context(),
            &self.task.shapes(),
            shares,
            |_| Ok(()),
        )?)
    }

    /// What a party records of its share.
    pub(super) fn entries(&self, engine: &Engine, parts: &[(Digest, Polys)]) -> Result<Vec<Entry>> {
        let (participants, start) = (self.label.participants, Hasher::new("share"));
        let with =
            |hasher: Hasher, (id, part): &(Digest, Polys)| hasher.bytes(id).polys(engine, part);
        match &self.slots {
            Slots::Keys(slots) => {
                let entry = |(&slot, part)| {
                    Ok(Entry {
                        slot,
                        participants,
                        share: with(start.clone(), part)?.finish(),
                        is_decryption: false,
                    })
                };
                slots.iter().zip(parts).map(entry).collect()
            }
            Slots::Items(slots) => {
                let share = parts.iter().try_fold(start, with)?.finish();
                Ok(slots
                    .iter()
                    .map(|&slot| Entry { slot, participants, share, is_decryption: true })
                    .collect())
            }
        }
    }
}

impl<S: Scheme, T> Clone for Request<S, T> {
    fn clone(&self) -> Self {
        Self {
            quorum: self.quorum.clone(),
            label: self.label,
            slots: self.slots.clone(),
            task: self.task.clone(),
        }
    }
}

impl<S: Scheme, T> fmt::Debug for Request<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let participants = Vec::from_iter(self.quorum.participants());
        f.debug_struct("Request")
            .field("round", &self.round())
            .field("participants", &participants)
            .finish_non_exhaustive()
    }
}
