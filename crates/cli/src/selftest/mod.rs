//! `cyclotome selftest`.

mod cross_check;
mod known_answers;
mod sets;
mod transforms;

use std::cell::Cell;
use std::fmt::Display;

use cyclotome::{Bfv, Bgv, Ckks};
use cyclotome_cli::failure::{About, Result};

use crate::devices::DeviceOption;
use crate::output::say;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    device: DeviceOption,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = arguments.device.open()?;
    say(format_args!("device: {device}"))?;
    let mut failures = Vec::new();
    let mut report = |subject: &str, outcome: Result<usize>| match outcome.about(subject) {
        Ok(checks) => say(format_args!("ok      {subject}: {checks} checks")),
        Err(error) => say(format_args!("FAILED  {error}")).map(|()| failures.push(error)),
    };
    report("BFV, SEAL's known answers", known_answers::bfv(&device))?;
    report("BGV, SEAL's known answers", known_answers::bgv(&device))?;
    report("CKKS, SEAL's known answers", known_answers::ckks(&device))?;
    let checked = device.checked();
    for set in sets::BFV {
        report(&set.describe::<Bfv>(), cross_check::run::<Bfv>(set, &checked))?;
    }
    for set in sets::BGV {
        report(&set.describe::<Bgv>(), cross_check::run::<Bgv>(set, &checked))?;
    }
    for set in sets::CKKS {
        report(&set.describe::<Ckks>(), cross_check::run::<Ckks>(set, &checked))?;
    }
    report("NTT, 32-bit words", transforms::narrow(&checked))?;
    report("NTT, 64-bit words", transforms::words(&checked))?;
    report("NTT, 256-bit words", transforms::wide(&checked))?;
    match failures.first() {
        Some(first) => Err(format!("{} failed the self-test: {first}", device.name()).into()),
        None => say(format_args!("{} passed the self-test", device.name())),
    }
}

/// Counts checks, and names the one that fails.
#[derive(Default)]
struct Tally(Cell<usize>);

impl Tally {
    fn check<T>(&self, name: impl Display, check: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.set(self.count() + 1);
        check().about(name)
    }

    fn count(&self) -> usize {
        self.0.get()
    }
}
