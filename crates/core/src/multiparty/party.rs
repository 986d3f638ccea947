//! A member of a committee, which answers requests.

use std::fmt;

use super::digest::derive;
use super::{Digest, Founder, Participants, Request, Share};
use crate::backend::{Op, Polys, Secrecy, Seed};
use crate::{Error, PartyError, Result, Scheme, lock};

/// One party's share of a joint secret, with the journal of all that it has issued. Threads may share it, and
/// processes may share its file.
pub struct Party<S: Scheme> {
    pub(super) founder: Founder<S>,
    share: SecretShare,
}

/// A `Holding` on the device.
pub(super) struct SecretShare {
    committee: Digest,
    polys: Polys,
    pair_seeds: Vec<Seed>,
}

impl<S: Scheme> Founder<S> {
    pub(super) fn share(&self) -> Result<SecretShare> {
        let mut journal = lock(&self.journal);
        let holding = journal
            .read()?
            .holding
            .as_ref()
            .ok_or(PartyError::Unfinished { party: self.number })?;
        let polys = self.secrets.engine.upload(
            "a share",
            &holding.words,
            self.secrets.shape(),
            Secrecy::Secret,
        )?;
        Ok(SecretShare {
            committee: holding.committee,
            polys,
            pair_seeds: holding.pair_seeds.clone(),
        })
    }

    /// The party of a founder that has finished before.
    pub(crate) fn resumed(self) -> Result<Party<S>> {
        self.share().map(|share| Party::new(self, share))
    }
}

impl<S: Scheme> Party<S> {
    pub(super) fn new(founder: Founder<S>, share: SecretShare) -> Self {
        Self { founder, share }
    }

    /// Its number, from 1.
    pub fn number(&self) -> usize {
        self.founder.number
    }

    /// For how many more ciphertexts it will answer, of the [`decryptions`](crate::Params::decryptions).
    pub fn decryptions_left(&self) -> Result<u64> {
        Ok(u64::from(self.most_decryptions())
            .saturating_sub(lock(&self.founder.journal).read()?.decryptions))
    }

    /// Its share for a request, which is on record before this returns. **Answer only for a ciphertext that you
    /// have computed, or that comes from someone you trust**: whoever chooses it freely can read the key.
    ///
    /// The same request gets the same bytes again. Any other for the same ciphertext is refused for good: with
    /// other participants, for another purpose, at a lower CKKS level, or in another batch.
    pub fn answer<T>(&self, request: &Request<S, T>) -> Result<Share<S>> {
        let (Founder { run, number, secrets, journal }, committee) =
            (&self.founder, request.quorum.committee());
        let (label, party) = (request.label, *number);
        if committee.digest != self.share.committee {
            return Err(PartyError::OtherCommittee {
                party,
                committee: committee.key_fingerprint(),
            }
            .into());
        } else if !label.participants.has(party) {
            return Err(PartyError::NotAParticipant { party }.into());
        } else if !committee.context().device().backend().owns(&**self.share.polys.buffer()) {
            return Err(Error::DeviceMismatch);
        }
        let parts = request.task.contribute(secrets, &self.term_among(label.participants)?)?;
        let blinded = |(id, part): (Digest, Polys)| {
            Ok((id, self.blinded(part, &id, label.participants)?.declassified()))
        };
        let parts = parts.into_iter().map(blinded).collect::<Result<Vec<_>>>()?;
        lock(journal).issue(
            party,
            &request.entries(&secrets.engine, &parts)?,
            self.most_decryptions(),
        )?;
        Ok(Share {
            context: run.context().clone(),
            label,
            sender: party,
            parts: parts.into_iter().map(|it| it.1).collect(),
            bytes: Vec::new(),
        })
    }

    /// Its term of a sum over the participants that gives the secret.
    pub(super) fn term_among(&self, participants: Participants) -> Result<Polys> {
        let (Founder { run, number, secrets, .. }, share) =
            (&self.founder, self.share.polys.clone());
        if !run.is_dealt() {
            return Ok(share);
        }
        let others = participants.numbers().filter(|it| it != number);
        secrets.run(Op::affine(secrets.engine.ring(), share, |q| {
            let gaps =
                q.product(others.clone().map(|it| q.reduce_signed(it as i64 - *number as i64)));
            let lagrange = q.mul(
                q.product(others.clone().map(|it| it as u64)),
                q.inverse(gaps).expect("every prime is above 64"),
            );
            (lagrange, 0)
        }))
    }

    /// Adds uniform masks that cancel in the sum over the participants. Without them, shares under different
    /// Lagrange coefficients would reveal the party's secret even for ciphertexts that are only related, as x,
    /// y and x + y are. No journal can see that.
    fn blinded(&self, part: Polys, id: &Digest, participants: Participants) -> Result<Polys> {
        let Founder { number, secrets, .. } = &self.founder;
        let mut others = self
            .share
            .pair_seeds
            .iter()
            .zip(1..)
            .filter(|it| it.1 != *number && participants.has(it.1));
        others.try_fold(part, |part, (seed, other)| {
            let mask = secrets.uniform(derive(seed, "blind", id), part.shape())?;
            secrets.run(if other > *number {
                Op::Add(part, mask)
            } else {
                Op::Subtract(part, mask)
            })
        })
    }

    fn most_decryptions(&self) -> u32 {
        self.founder.run.context().params().decryptions().unwrap_or(0)
    }
}

impl<S: Scheme> fmt::Debug for Party<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Party({}, <redacted>)", self.number())
    }
}
