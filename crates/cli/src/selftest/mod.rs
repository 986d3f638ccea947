//! `cyclotome selftest`.

mod cross_check;
mod known_answers;
mod model;
mod sets;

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
    report("SEAL's known answers", known_answers::run(&device))?;
    let checked = device.checked();
    for set in sets::SETS {
        report(&set.to_string(), cross_check::run(set, &checked))?;
    }
    match failures.first() {
        Some(first) => Err(format!("{} failed the self-test: {first}", device.name()).into()),
        None => say(format_args!("{} passed the self-test", device.name())),
    }
}
