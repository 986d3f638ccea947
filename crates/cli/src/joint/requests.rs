//! Answering a request, and combining the answers. Both make it from the same options.

use std::path::PathBuf;

use clap::ArgGroup;
use cyclotome::multiparty::{Party, Quorum, Request};
use cyclotome::{Ciphertext, EvaluationKeys, Plaintext, Scheme};

use super::{Files, Step};
use crate::decrypt::{Decrypt, Opener, Printing};
use crate::failure::{About, Result, usage, with_options};
use crate::output::Content;
use crate::rotations::Rotation;
use crate::stored::Stored;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("request").required(true)))]
struct Terms {
    /// The committee, from found
    #[arg(long, value_name = "F")]
    committee: PathBuf,
    /// The numbers of the parties that take part [default: all]. None answers for a ciphertext again with others
    #[arg(long, value_name = "I,J,...", value_delimiter = ',')]
    participants: Vec<usize>,
    /// Galois keys, as for keygen
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true,
        group = "request"
    )]
    rotations: Vec<Rotation>,
    /// The relinearization key. Answer once without --first-round, and once with it
    #[arg(long, group = "request")]
    relinearization: bool,
    /// Every participant's share of its first round
    #[arg(long, value_name = "F,F,...", value_delimiter = ',', conflicts_with_all = ["rotations", "decrypt", "switch", "refresh"])]
    first_round: Vec<PathBuf>,
    /// Decrypt a ciphertext for anyone who sees all shares. Answer only for one that you trust
    #[arg(long, value_name = "X", group = "request")]
    decrypt: Option<PathBuf>,
    /// Switch a ciphertext to the key of --receiver
    #[arg(long, value_name = "X", group = "request", requires = "receiver")]
    switch: Option<PathBuf>,
    /// The receiver's public key, from keygen under the same parameters
    #[arg(long, value_name = "F", conflicts_with_all = ["rotations", "relinearization", "decrypt", "refresh"])]
    receiver: Option<PathBuf>,
    /// Give a ciphertext its levels back
    #[arg(long, value_name = "X", group = "request")]
    refresh: Option<PathBuf>,
}

enum Asked<S: Scheme> {
    FirstRound(Request<S, Request<S, EvaluationKeys<S>>>),
    Keys(Request<S, EvaluationKeys<S>>),
    Values(Request<S, Plaintext<S>>, Box<Ciphertext<S>>),
    Ciphertext(Request<S, Ciphertext<S>>),
}

impl Terms {
    fn ciphertext(&self) -> Option<&PathBuf> {
        [&self.decrypt, &self.switch, &self.refresh].into_iter().flatten().next()
    }

    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.first_round
            .iter()
            .chain(self.ciphertext())
            .chain(&self.receiver)
            .chain([&self.committee])
    }

    fn request<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<Asked<S>> {
        let (context, committee) =
            (&files.context, Stored::read(&self.committee)?.committee(&files.context)?);
        let quorum: Quorum<S> = if self.participants.is_empty() {
            committee.everyone()
        } else {
            committee.quorum(self.participants.clone())?
        };
        let Some(path) = self.ciphertext() else {
            let elements = self
                .rotations
                .iter()
                .map(|it| it.elements(context.params()))
                .collect::<cyclotome::Result<Vec<_>>>()?;
            return Ok(match (self.relinearization, &self.first_round[..]) {
                (false, _) => Asked::Keys(quorum.galois_keys(elements.concat())?),
                (true, []) => Asked::FirstRound(quorum.relinearization_key()?),
                (true, first) => Asked::Keys(
                    quorum
                        .relinearization_key()?
                        .combine(files.shares(first)?)
                        .about("--first-round")?,
                ),
            });
        };
        let x = Stored::read(path)?.ciphertext(context)?;
        let asked = match &self.receiver {
            Some(receiver) => quorum
                .switch(&x, &Stored::read(receiver)?.public_key(context)?)
                .map(Asked::Ciphertext),
            None if self.refresh.is_some() => quorum.refresh(&x).map(Asked::Ciphertext),
            None => quorum.decrypt(&x).map(|it| Asked::Values(it, Box::new(x))),
        };
        asked.map_err(with_options).about(path.display())
    }
}

#[derive(clap::Args)]
pub struct Answer {
    /// The party's file, which records the share. The same request gives the same bytes again
    #[arg(long, value_name = "F")]
    party: PathBuf,
    #[command(flatten)]
    terms: Terms,
    /// The share
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

impl Step for Answer {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let output = files.output(
            &self.output,
            Content::Public,
            self.terms.inputs().chain([&self.party]),
        )?;
        let party = Party::open(&files.context, &self.party).about(self.party.display())?;
        let share = match self.terms.request(files)? {
            Asked::FirstRound(request) => party.answer(&request),
            Asked::Keys(request) => party.answer(&request),
            Asked::Values(request, _) => party.answer(&request),
            Asked::Ciphertext(request) => party.answer(&request),
        };
        output.write(&share?.to_bytes()?)
    }
}

#[derive(clap::Args)]
pub struct Combine {
    /// The share of every participant
    #[arg(value_name = "SHARE", required = true)]
    shares: Vec<PathBuf>,
    #[command(flatten)]
    terms: Terms,
    /// The keys or the ciphertext. Decrypted numbers get mode 0600, or go to standard output without this
    #[arg(long, value_name = "F", required_unless_present = "decrypt")]
    output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "With --decrypt")]
    printing: Printing,
}

impl Step for Combine {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let content = if self.terms.decrypt.is_some() { Content::Private } else { Content::Public };
        let output = self
            .output
            .as_ref()
            .map(|path| files.output(path, content, self.terms.inputs().chain(&self.shares)))
            .transpose()?;
        let bytes = match (self.terms.request(files)?, files.shares(&self.shares)?) {
            (Asked::FirstRound(_), _) => {
                return usage(
                    "combine takes the shares of the second round, and those of the first in --first-round",
                );
            }
            (Asked::Keys(request), shares) => request.combine(shares)?.to_bytes()?,
            (Asked::Ciphertext(request), shares) => request.combine(shares)?.to_bytes()?,
            (Asked::Values(request, x), shares) => {
                return self.printing.print(
                    Opener::Parties(request.quorum(), &request.combine(shares)?),
                    &x,
                    "the result",
                    output,
                );
            }
        };
        output.map_or(Ok(()), |output| output.write(&bytes))
    }
}
