//! The terms on which parties found a committee.

use std::fmt;

use super::{Digest, Hasher, Label, Participants, Round};
use crate::backend::Seed;
use crate::{Context, PartyError, Result, Scheme};

/// The parameters, the threshold and a random name of one joint key. Anyone begins it, and sends it to all.
#[derive(Clone)]
pub struct Run<S: Scheme> {
    context: Context<S>,
    threshold: usize,
    pub(crate) name: [u8; 32],
}

impl<S: Scheme> Run<S> {
    /// Any `threshold` of the [parties](crate::Params::parties) will be able to decrypt, from 2 to all of them.
    pub fn begin(context: &Context<S>, threshold: usize) -> Result<Self> {
        Self::named(context, threshold, *Seed::fresh()?.expose_bytes())
    }

    pub(crate) fn named(context: &Context<S>, threshold: usize, name: [u8; 32]) -> Result<Self> {
        match context.params().parties() {
            1 => Err(PartyError::NotShared.into()),
            parties if (2..=parties).contains(&threshold) => {
                Ok(Self { context: context.clone(), threshold, name })
            }
            parties => Err(PartyError::InvalidThreshold { threshold, parties }.into()),
        }
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// The fewest parties that can decrypt.
    pub fn threshold(&self) -> usize {
        self.threshold
    }

    pub(super) fn parties(&self) -> usize {
        self.context.params().parties()
    }

    /// Whether the parties hold Shamir's shares, and not the terms of a sum.
    pub(crate) fn is_dealt(&self) -> bool {
        self.threshold < self.parties()
    }

    pub(super) fn digest(&self) -> Digest {
        let params = self.context.params().fingerprint();
        Hasher::new("run")
            .bytes(params.as_bytes())
            .number(self.threshold as u64)
            .bytes(&self.name)
            .finish()
    }

    pub(super) fn check_party(&self, party: usize) -> Result<()> {
        let parties = self.parties();
        (1..=parties)
            .contains(&party)
            .then_some(())
            .ok_or(PartyError::NoSuchParty { party, parties }.into())
    }

    pub(super) fn introductions(&self) -> Label {
        let (run, participants) = (self.digest(), Participants::all(self.parties()));
        Label {
            run,
            key: None,
            round: Round::Introduction,
            participants,
            receiver: None,
            subject: run,
        }
    }
}

impl<S: Scheme> fmt::Debug for Run<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("threshold", &self.threshold)
            .field("parties", &self.parties())
            .finish_non_exhaustive()
    }
}
