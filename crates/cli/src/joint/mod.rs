//! `cyclotome joint`.

mod founding;
mod requests;

use std::path::{Path, PathBuf};

use cyclotome::Context;
use cyclotome::multiparty::Share;
use cyclotome_seal::SealScheme;

use crate::decrypt::Decrypt;
use crate::devices::DeviceOption;
use crate::failure::{Result, with_options};
use crate::output::{Content, Output};
use crate::scheme::{ParamsOption, in_scheme};
use crate::stored::Stored;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Anyone: name a new joint key, and set its threshold
    Begin(With<founding::Begin>),
    /// Each party: make its secret file, and its introduction
    Join(With<founding::Join>),
    /// Each party: make the committee and its public key from all introductions
    Found(With<founding::Found>),
    /// Each party: seal a share of its secret for each other, unless the threshold is all
    Deal(With<founding::Deal>),
    /// Each party: take the shares that were dealt to it
    Finish(With<founding::Finish>),
    /// Each participant: issue its share of keys, a decryption, a switch or a refresh
    Answer(With<requests::Answer>),
    /// Anyone: combine the participants' shares
    Combine(With<requests::Combine>),
}

#[derive(clap::Args)]
pub struct With<T: clap::Args> {
    #[command(flatten)]
    params: ParamsOption,
    #[command(flatten)]
    step: T,
    #[command(flatten)]
    device: DeviceOption,
}

trait Step: clap::Args {
    fn take<S: Decrypt>(&self, files: &Files<'_, S>) -> Result<()>;
}

/// Loads files under the parameters.
struct Files<'a, S: SealScheme> {
    context: Context<S>,
    params: &'a Path,
}

impl<S: SealScheme> Files<'_, S> {
    fn output<'a, 'b>(
        &self,
        path: &'a Path,
        content: Content,
        inputs: impl IntoIterator<Item = &'b PathBuf>,
    ) -> Result<Output<'a>> {
        let mut inputs = Vec::from_iter(inputs.into_iter().map(PathBuf::as_path));
        inputs.push(self.params);
        Output::new(path, content, &inputs)
    }

    fn shares(&self, paths: &[PathBuf]) -> Result<Vec<Share<S>>> {
        paths.iter().map(|path| Stored::read(path)?.share(&self.context)).collect()
    }
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Begin(it) => start(it),
        Command::Join(it) => start(it),
        Command::Found(it) => start(it),
        Command::Deal(it) => start(it),
        Command::Finish(it) => start(it),
        Command::Answer(it) => start(it),
        Command::Combine(it) => start(it),
    }
}

fn start(arguments: &With<impl Step>) -> Result<()> {
    fn under<S: Decrypt>(
        arguments: &ParamsOption,
        device: &DeviceOption,
        params: &Stored<'_>,
        step: &impl Step,
    ) -> Result<()> {
        let context = arguments.context::<S>(params, &device.open_for_secrets()?)?;
        step.take(&Files { context, params: params.path }).map_err(|error| {
            match error.downcast::<cyclotome::Error>() {
                Ok(own) => with_options(own).into(),
                Err(other) => other,
            }
        })
    }
    let params = Stored::read(arguments.params.path())?;
    in_scheme!(
        params.scheme()?,
        under(&arguments.params, &arguments.device, &params, &arguments.step)
    )
}
