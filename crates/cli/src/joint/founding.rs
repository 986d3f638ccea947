//! From a run to parties that hold their shares.

use std::path::PathBuf;

use cyclotome::multiparty::{Committee, Founder, Run};

use super::{Files, Step};
use crate::decrypt::Decrypt;
use crate::describe::count;
use crate::failure::{About, Result};
use crate::output::{Content, note, say, write_all};
use crate::stored::Stored;

#[derive(clap::Args)]
pub struct Begin {
    /// The fewest parties that can decrypt [default: all]
    #[arg(long, value_name = "T")]
    threshold: Option<usize>,
    /// The run, for every party
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

impl Step for Begin {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let (output, all) =
            (files.output(&self.output, Content::Public, [])?, files.context.params().parties());
        output.write(&Run::begin(&files.context, self.threshold.unwrap_or(all))?.to_bytes()?)
    }
}

#[derive(clap::Args)]
pub struct Join {
    /// The run, from begin
    #[arg(long, value_name = "F")]
    run: PathBuf,
    /// The party's number, from 1
    #[arg(long, value_name = "I")]
    number: usize,
    /// Its secret and its journal, with mode 0600. If the file exists, its introduction is written again
    #[arg(long, value_name = "F")]
    party: PathBuf,
    /// Its introduction, for everyone
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

impl Step for Join {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let output = files.output(&self.output, Content::Public, [&self.run, &self.party])?;
        let run = Stored::read(&self.run)?.run(&files.context)?;
        let founder = match self.party.exists() {
            true => Founder::open(&files.context, &self.party).about(self.party.display())?,
            false => Founder::create(&run, self.number, &self.party)?,
        };
        if founder.number() != self.number || founder.run().to_bytes()? != run.to_bytes()? {
            return Err(format!(
                "{}: it exists, and has another run or another number",
                self.party.display()
            )
            .into());
        }
        output.write(&founder.introduction()?.to_bytes()?)?;
        say_terms(&run)
    }
}

/// Anyone may begin a run, so each party sees what it agrees to.
fn say_terms<S: Decrypt>(run: &Run<S>) -> Result<()> {
    let params = run.context().params();
    say(format_args!(
        "any {} of {} parties can decrypt; smudging of {} bits, for {}",
        run.threshold(),
        params.parties(),
        params.statistical_security().unwrap_or(0),
        count(params.decryptions().unwrap_or(0) as usize, "decryption"),
    ))
}

#[derive(clap::Args)]
pub struct Found {
    /// The introduction of every party
    #[arg(value_name = "INTRODUCTION", required = true)]
    introductions: Vec<PathBuf>,
    /// The run, from begin
    #[arg(long, value_name = "F")]
    run: PathBuf,
    /// Where the committee goes
    #[arg(long, value_name = "F")]
    committee: PathBuf,
    /// Where its public key goes, with which anyone can encrypt
    #[arg(long, value_name = "F")]
    public_key: PathBuf,
}

impl Step for Found {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let inputs = || self.introductions.iter().chain([&self.run]);
        let committee_output = files.output(&self.committee, Content::Public, inputs())?;
        let key_output =
            files.output(&self.public_key, Content::Public, inputs().chain([&self.committee]))?;
        let committee = Committee::found(
            &Stored::read(&self.run)?.run(&files.context)?,
            files.shares(&self.introductions)?,
        )?;
        let (stored, key) = (committee.to_bytes()?, committee.public_key().to_bytes()?);
        write_all(vec![committee_output.holding(&stored), key_output.holding(&key)])?;
        say_terms(committee.run())?;
        say(format_args!("key {}; all parties must see the same", committee.key_fingerprint()))
    }
}

#[derive(clap::Args)]
pub struct Member {
    /// The party's file, from join
    #[arg(long, value_name = "F")]
    party: PathBuf,
    /// The committee, from this party's own run of found
    #[arg(long, value_name = "F")]
    committee: PathBuf,
}

impl Member {
    fn open<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<(Founder<S>, Committee<S>)> {
        let founder = Founder::open(&files.context, &self.party).about(self.party.display())?;
        Ok((founder, Stored::read(&self.committee)?.committee(&files.context)?))
    }
}

#[derive(clap::Args)]
pub struct Deal {
    #[command(flatten)]
    member: Member,
    /// The folder for the shares. Party I's for party J is named I-to-J
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
}

impl Step for Deal {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let (founder, committee) = self.member.open(files)?;
        let shares = founder.deal(&committee)?;
        if shares.is_empty() {
            note("the threshold is all parties, so there is nothing to deal");
        }
        std::fs::create_dir_all(&self.output_dir)
            .about(format_args!("cannot make {}", self.output_dir.display()))?;
        shares.iter().try_for_each(|share| {
            let path = self.output_dir.join(format!(
                "{}-to-{}",
                share.sender(),
                share.receiver().unwrap_or(0)
            ));
            files
                .output(&path, Content::Public, [&self.member.party, &self.member.committee])?
                .write(&share.to_bytes()?)
        })
    }
}

#[derive(clap::Args)]
pub struct Finish {
    /// The share that each other party has dealt to this one; none if the threshold is all
    #[arg(value_name = "SHARE")]
    dealt: Vec<PathBuf>,
    #[command(flatten)]
    member: Member,
}

impl Step for Finish {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()> {
        let (founder, committee) = self.member.open(files)?;
        Ok(founder
            .finish(&committee, files.shares(&self.dealt)?)
            .map(drop)
            .map_err(cyclotome::Error::from)?)
    }
}
