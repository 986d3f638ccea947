//! The parties that take one step together.

use super::{Committee, Hasher, Label, Participants, Round};
use crate::{Context, PartyError, Result, Scheme};

/// Enough parties of a [`Committee`] to make keys or decrypt. Each of them must answer its requests.
///
/// Name only parties that you know to be there. Once one has answered for a ciphertext, it answers for that
/// ciphertext in no other quorum.
#[derive(Debug, Clone)]
pub struct Quorum<S: Scheme> {
    committee: Committee<S>,
    pub(super) participants: Participants,
}

impl<S: Scheme> Committee<S> {
    /// The parties with these numbers, in any order. They are at least as many as the threshold.
    pub fn quorum(&self, numbers: impl IntoIterator<Item = usize>) -> Result<Quorum<S>> {
        let mut participants = Participants(0);
        for party in numbers {
            self.run().check_party(party)?;
            if participants.has(party) {
                return Err(PartyError::Duplicate { party }.into());
            }
            participants.0 |= Participants::only(party).0;
        }
        match (participants.len(), self.run().threshold()) {
            (given, threshold) if given < threshold => {
                Err(PartyError::TooFewParticipants { given, threshold }.into())
            }
            _ => Ok(Quorum { committee: self.clone(), participants }),
        }
    }

    /// All parties.
    pub fn everyone(&self) -> Quorum<S> {
        Quorum { committee: self.clone(), participants: Participants::all(self.run().parties()) }
    }
}

impl<S: Scheme> Quorum<S> {
    /// The committee that it belongs to.
    pub fn committee(&self) -> &Committee<S> {
        &self.committee
    }

    /// Their numbers, in ascending order.
    pub fn participants(&self) -> impl Iterator<Item = usize> + use<S> {
        self.participants.numbers()
    }

    pub(super) fn context(&self) -> &Context<S> {
        self.committee.context()
    }

    /// The start of every mask and subject, so that no two committees, quorums or rounds have one in common.
    pub(super) fn hasher(&self, round: Round) -> Hasher {
        Hasher::new("quorum")
            .bytes(&self.committee.digest)
            .number(self.participants.0)
            .number(round as u64)
    }

    pub(super) fn label(&self, round: Round, subject: Hasher) -> Label {
        let (run, key) = (self.committee.run().digest(), Some(self.committee.key_fingerprint()));
        Label {
            run,
            key,
            round,
            participants: self.participants,
            receiver: None,
            subject: subject.finish(),
        }
    }
}
