//! What a party sends, and the checks that it belongs where it is used.

use std::borrow::Borrow;
use std::fmt;

use super::Digest;
use crate::backend::{Op, Polys, Shape};
use crate::{Context, Error, Fingerprint, PartyError, Result, Scheme};

/// The step that a [`Share`] belongs to. It prints as a phrase. The discriminants are the stored codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Round {
    /// From [`Founder::introduction`](super::Founder::introduction).
    Introduction = 1,
    /// From [`Founder::deal`](super::Founder::deal).
    Dealing = 2,
    /// For [`Quorum::galois_keys`](super::Quorum::galois_keys).
    GaloisKeys = 3,
    /// The first of [`Quorum::relinearization_key`](super::Quorum::relinearization_key).
    RelinearizationFirst = 4,
    /// Its second.
    RelinearizationSecond = 5,
    /// For [`Quorum::decrypt`](super::Quorum::decrypt).
    Decryption = 6,
    /// For [`Quorum::switch`](super::Quorum::switch).
    Switch = 7,
    /// For [`Quorum::refresh`](super::Quorum::refresh).
    Refresh = 8,
}

impl Round {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        use Round::*;
        let all = [
            Introduction,
            Dealing,
            GaloisKeys,
            RelinearizationFirst,
            RelinearizationSecond,
            Decryption,
            Switch,
            Refresh,
        ];
        all.into_iter().find(|&it| it as u8 == code)
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Introduction => "introduction",
            Self::Dealing => "dealing",
            Self::GaloisKeys => "Galois keys",
            Self::RelinearizationFirst => "relinearization key, first round",
            Self::RelinearizationSecond => "relinearization key, second round",
            Self::Decryption => "decryption",
            Self::Switch => "switch to a receiver",
            Self::Refresh => "refresh",
        })
    }
}

/// Bit k stands for party k + 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Participants(pub u64);

impl Participants {
    pub fn all(parties: usize) -> Self {
        Self(u64::MAX >> (64 - parties))
    }

    pub fn only(party: usize) -> Self {
        Self(1 << (party - 1))
    }

    pub fn has(self, party: usize) -> bool {
        (1..=64).contains(&party) && self.0 & Self::only(party).0 != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn numbers(self) -> impl Iterator<Item = usize> + Clone {
        (1..=64).filter(move |&party| self.has(party))
    }
}

/// What all the shares of one step have in common.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    pub run: Digest,
    /// The committee's. An introduction has none.
    pub key: Option<Fingerprint>,
    pub round: Round,
    pub participants: Participants,
    /// Only a dealt share has one.
    pub receiver: Option<usize>,
    /// Of all the above, and of the ciphertext or the keys.
    pub subject: Digest,
}

/// One party's message in one [`Round`]. It names its run, its sender, the participants, and the ciphertext or
/// the keys that it is for. It tells nothing of the sender's secret, and is not signed.
#[derive(Clone)]
pub struct Share<S: Scheme> {
    pub(crate) context: Context<S>,
    pub(crate) label: Label,
    pub(crate) sender: usize,
    /// In NTT form.
    pub(crate) parts: Vec<Polys>,
    /// An introduction's key to seal with, or what a dealt share seals.
    pub(crate) bytes: Vec<u8>,
}

impl<S: Scheme> Share<S> {
    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// The step that it belongs to.
    pub fn round(&self) -> Round {
        self.label.round
    }

    /// The number of the party that made it.
    pub fn sender(&self) -> usize {
        self.sender
    }

    /// The only party that can open a dealt share. Any other share has none.
    pub fn receiver(&self) -> Option<usize> {
        self.label.receiver
    }

    /// The parties whose shares belong with it, in ascending order.
    pub fn participants(&self) -> impl Iterator<Item = usize> + use<S> {
        self.label.participants.numbers()
    }

    pub(super) fn refusal(&self, reason: &'static str) -> Error {
        PartyError::ForeignShare { party: self.sender, reason }.into()
    }
}

impl Label {
    /// The sum of each part, over exactly one share from each participant. `take` sees each share too.
    pub fn collect<S: Scheme>(
        &self,
        context: &Context<S>,
        shapes: &[Shape],
        shares: impl IntoIterator<Item = impl Borrow<Share<S>>>,
        mut take: impl FnMut(&Share<S>) -> Result<()>,
    ) -> Result<Vec<Polys>> {
        let (mut sums, mut missing) = (Vec::<Polys>::new(), self.participants);
        for share in shares {
            let share = share.borrow();
            self.admit(context, shapes, share)?;
            if !missing.has(share.sender) {
                return Err(PartyError::Duplicate { party: share.sender }.into());
            }
            missing.0 ^= Participants::only(share.sender).0;
            take(share)?;
            let add =
                |(sum, part): (Polys, &Polys)| context.engine().run(Op::Add(sum, part.clone()));
            sums = if sums.is_empty() {
                share.parts.clone()
            } else {
                sums.into_iter().zip(&share.parts).map(add).collect::<Result<_>>()?
            };
        }
        missing
            .numbers()
            .next()
            .map_or(Ok(sums), |party| Err(PartyError::MissingShare { party }.into()))
    }

    fn admit<S: Scheme>(
        &self,
        context: &Context<S>,
        shapes: &[Shape],
        share: &Share<S>,
    ) -> Result<()> {
        let (found, is_here) =
            (&share.label, |it: &Polys| context.device().backend().owns(&**it.buffer()));
        let other_subject = match self.round {
            Round::GaloisKeys => "is for other keys",
            Round::RelinearizationSecond => "follows another first round",
            Round::Switch => "is for another ciphertext or another receiver",
            _ => "is for another ciphertext",
        };
        let faults = [
            (found.run != self.run, "belongs to another run"),
            (found.round != self.round, "belongs to another round"),
            (found.key != self.key, "belongs to another committee"),
            (found.receiver != self.receiver, "was dealt to another party"),
            (
                found.participants != self.participants || !self.participants.has(share.sender),
                "is for other participants",
            ),
            (found.subject != self.subject, other_subject),
            (
                share.context.params() != context.params()
                    || !share.parts.iter().map(Polys::shape).eq(shapes.iter().copied()),
                "has another shape than its round's",
            ),
            (
                !share.parts.iter().all(is_here),
                "is on another device; load its bytes under this context",
            ),
        ];
        faults.into_iter().find(|it| it.0).map_or(Ok(()), |it| Err(share.refusal(it.1)))
    }
}

impl<S: Scheme> fmt::Debug for Share<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Share")
            .field("round", &self.round())
            .field("sender", &self.sender)
            .finish_non_exhaustive()
    }
}
