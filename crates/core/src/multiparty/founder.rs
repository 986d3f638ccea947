//! A party on its way into a committee.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Mutex;

use zeroize::Zeroizing;

use super::journal::Journal;
use super::keys::Mask;
use super::secrets::Secrets;
use super::{
    Committee, Entry, Hasher, Holding, Participants, Party, Record, Run, Share, Store, sealing,
};
use crate::arith::Wiped;
use crate::backend::{Op, Polys, Secrecy, Seed, Shape};
use crate::{Error, PartyError, Result, Scheme, lock};

/// A party that introduces itself, deals, and then [finishes](Self::finish) as a [`Party`]. Each step gives the
/// same bytes whenever it is repeated.
pub struct Founder<S: Scheme> {
    pub(super) run: Run<S>,
    pub(super) number: usize,
    pub(super) secrets: Secrets,
    pub(super) journal: Mutex<Journal>,
}

impl<S: Scheme> Founder<S> {
    /// Joins as the party with this number, from 1. Nothing can save its secret, which is lost with the process.
    /// [`create`](Self::create) makes one that lasts.
    pub fn in_memory(run: &Run<S>, number: usize) -> Result<Self> {
        Self::new(run, number, Seed::fresh()?, || Ok(Box::new(Vec::new())))
    }

    pub(crate) fn new(
        run: &Run<S>,
        number: usize,
        seed: Seed,
        store: impl FnOnce() -> Result<Box<dyn Store>>,
    ) -> Result<Self> {
        run.check_party(number)?;
        let secrets = Secrets { engine: run.context().engine().fork()?, seed };
        Ok(Self { run: run.clone(), number, secrets, journal: Mutex::new(Journal::new(store()?)) })
    }

    /// Its number, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The run that it has joined.
    pub fn run(&self) -> &Run<S> {
        &self.run
    }

    /// Its share of the public key, and a key for others to seal with. Everyone [founds](Committee::found) the
    /// committee from those of all parties.
    pub fn introduction(&self) -> Result<Share<S>> {
        let body = Mask::of_public_key(&self.run).encrypt::<S>(
            &self.secrets,
            &self.secrets.term()?,
            None,
        )?;
        let (context, bytes) =
            (self.run.context().clone(), sealing::public_key(&self.sealing_secret()));
        Ok(Share {
            context,
            label: self.run.introductions(),
            sender: self.number,
            parts: vec![body.declassified()],
            bytes,
        })
    }

    /// A sealed share of its secret for each other party, which names its [`receiver`](Share::receiver). There
    /// are none if the threshold is all parties. It deals for only one committee.
    pub fn deal(&self, committee: &Committee<S>) -> Result<Vec<Share<S>>> {
        self.commit_to(committee)?;
        if !self.run.is_dealt() {
            return Ok(Vec::new());
        }
        let coefficients = self.coefficients(committee)?;
        let deal = |receiver: usize| {
            let (label, words) =
                (committee.dealings(receiver), self.evaluated(&coefficients, receiver)?);
            let mut message = Zeroizing::new(Vec::with_capacity(
                32 + 8 * words.shape().rows() * self.secrets.engine.ring().n(),
            ));
            message.extend(self.secrets.seed("pair", &label.subject).expose_bytes());
            self.secrets.engine.download_with(&words, |_, words| {
                message.extend(words.iter().flat_map(|it| it.to_le_bytes()))
            })?;
            let (seed, binding) =
                (self.secrets.seed("seal", &label.subject), binding(&label.subject, self.number));
            let bytes = sealing::seal(committee.sealing_key(receiver), &seed, &binding, &message);
            let bytes = bytes.ok_or(PartyError::ForeignShare {
                party: receiver,
                reason: "has no key to seal with",
            })?;
            Ok(Share {
                context: self.run.context().clone(),
                label,
                sender: self.number,
                parts: Vec::new(),
                bytes,
            })
        };
        committee.dealings(self.number).participants.numbers().map(deal).collect()
    }

    /// Takes the share that each other party has [dealt](Self::deal) to this one, or none if the threshold is all
    /// parties. If it fails, the error gives the founder back.
    pub fn finish(
        self,
        committee: &Committee<S>,
        dealt: impl IntoIterator<Item = impl Borrow<Share<S>>>,
    ) -> Result<Party<S>, Unfinished<S>> {
        let founded = self.holding(committee, dealt).and_then(|holding| {
            let mut holding = Some(holding);
            lock(&self.journal).update(|known| match (&known.holding, holding.take()) {
                (Some(earlier), Some(holding)) if earlier.differs_from(&holding) => {
                    Err(PartyError::OtherDealing { party: self.number }.into())
                }
                (Some(_), _) => Ok(Vec::new()),
                (None, holding) => Ok(Vec::from_iter(holding.map(Record::Founded))),
            })?;
            self.share()
        });
        match founded {
            Ok(share) => Ok(Party::new(self, share)),
            Err(error) => Err(Unfinished { founder: Box::new(self), error }),
        }
    }

    fn holding(
        &self,
        committee: &Committee<S>,
        dealt: impl IntoIterator<Item = impl Borrow<Share<S>>>,
    ) -> Result<Holding> {
        self.commit_to(committee)?;
        let (secrets, mut label, mut pair_seeds) =
            (&self.secrets, committee.dealings(self.number), Vec::new());
        let mut sum = secrets.term()?;
        if self.run.is_dealt() {
            sum = self.evaluated(&self.coefficients(committee)?, self.number)?;
            pair_seeds.extend(
                (1..=self.run.parties())
                    .map(|other| secrets.seed("pair", &committee.dealings(other).subject)),
            );
        } else {
            label.participants = Participants(0);
        }
        label.collect(self.run.context(), &[], dealt, |share| {
            let message = sealing::open(
                &self.sealing_secret(),
                &binding(&label.subject, share.sender),
                &share.bytes,
            );
            let message = message.ok_or_else(|| share.refusal("does not open"))?;
            let (seed, words) =
                message.split_first_chunk().ok_or_else(|| share.refusal("holds no share"))?;
            let words =
                Wiped(Vec::from_iter(words.as_chunks().0.iter().copied().map(u64::from_le_bytes)));
            let term = secrets
                .engine
                .upload("a share", &words, secrets.shape(), Secrecy::Secret)
                .map_err(|error| match error {
                Error::WrongLength { .. } | Error::UnreducedWord { .. } => {
                    share.refusal("holds no share")
                }
                error => error,
            })?;
            // Of each pair, the party with the lower number chooses the seed.
            if share.sender < self.number {
                pair_seeds[share.sender - 1] = Seed::from_bytes(*seed);
            }
            secrets.run(Op::Add(sum.clone(), term)).map(|total| sum = total)
        })?;
        Ok(Holding {
            committee: committee.digest,
            words: Wiped(secrets.engine.download(&sum)?),
            pair_seeds,
        })
    }

    /// Dealing for a second committee would hand shares to whoever put other keys into it.
    fn commit_to(&self, committee: &Committee<S>) -> Result<()> {
        let refusal = || {
            PartyError::OtherCommittee {
                party: self.number,
                committee: committee.key_fingerprint(),
            }
            .into()
        };
        if committee.run().digest() != self.run.digest()
            || committee.sealing_key(self.number) != sealing::public_key(&self.sealing_secret())
        {
            return Err(refusal());
        }
        let (slot, participants) =
            (Hasher::new("founding").finish(), Participants::all(self.run.parties()));
        let entry = Entry { slot, participants, share: committee.digest, is_decryption: false };
        lock(&self.journal).issue(self.number, &[entry], u32::MAX).map_err(|error| match error {
            Error::Party(PartyError::AlreadyAnswered { .. }) => refusal(),
            error => error,
        })
    }

    /// Those of Shamir's polynomial, from the constant up.
    fn coefficients(&self, committee: &Committee<S>) -> Result<Vec<Polys>> {
        let count = self.run.threshold() - 1;
        let random = self.secrets.uniform(
            self.secrets.seed("shamir", &committee.digest),
            Shape { batch: count, ..self.secrets.shape() },
        )?;
        Ok([self.secrets.term()?]
            .into_iter()
            .chain((0..count).map(|at| random.items(at..at + 1)))
            .collect())
    }

    fn evaluated(&self, coefficients: &[Polys], point: usize) -> Result<Polys> {
        let (secrets, (highest, lower)) =
            (&self.secrets, coefficients.split_last().expect("there is a constant"));
        lower.iter().rev().try_fold(highest.clone(), |sum, coefficient| {
            secrets.run(Op::Add(
                secrets.run(Op::times(secrets.engine.ring(), sum, point as i64))?,
                coefficient.clone(),
            ))
        })
    }

    fn sealing_secret(&self) -> Seed {
        self.secrets.seed("sealing", &[])
    }
}

pub(super) fn binding(subject: &[u8], sender: usize) -> [u8; 32] {
    Hasher::new("sealed").bytes(subject).number(sender as u64).finish()
}

/// A [`Founder`] that could not finish. It can try again with other shares, and `?` turns this into its error.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct Unfinished<S: Scheme> {
    /// As it was.
    pub founder: Box<Founder<S>>,
    /// The cause.
    pub error: Error,
}

impl<S: Scheme> From<Unfinished<S>> for Error {
    fn from(unfinished: Unfinished<S>) -> Self {
        unfinished.error
    }
}

impl<S: Scheme> fmt::Debug for Founder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Founder({}, <redacted>)", self.number)
    }
}
