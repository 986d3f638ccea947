//! `cyclotome decrypt`.

mod checked;
mod digits;

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use cyclotome::Ciphertext;

use self::checked::Reading;
pub use self::checked::{Decrypt, Opener};
use crate::devices::DeviceOption;
use crate::failure::{About, Result};
use crate::output::{Content, Output, note, say};
use crate::scheme::{ParamsOption, in_scheme};
use crate::stored::Stored;

#[derive(clap::Args)]
#[command(after_long_help = "\
It refuses a result past the declared range; BFV and BGV check only the printed slots. It also
refuses a result that noise has covered, a CKKS modulus that has overflowed, and a SEAL file under
another key. --ignore-noise prints all of these, but never a file with another key's fingerprint.

An integer far past the range wraps mod t, and lands back inside with a chance of 2 * largest / t
for each slot. That is at most about 1 in 16, unless the parameters were given with --degree.

In CKKS it prints the real parts, and a note with a bound on their error. The bound is:
  guaranteed  if the noise estimate leaves a digit, for inputs up to the size that the note names.
              Two more digits are printed. A SEAL file has no estimate, and a deep circuit needs
              a --largest-input close to the real inputs
  measured    otherwise, if no imaginary part is above a quarter of the largest value, or of 1.
              It is 16 times the largest imaginary part, and at least the noise of an encryption
  unknown     otherwise. The data are complex, or noise has covered them")]
pub struct Arguments {
    /// The ciphertext
    #[arg(value_name = "INPUT")]
    input: PathBuf,
    #[command(flatten)]
    params: ParamsOption,
    /// The secret key
    #[arg(long, value_name = "F")]
    secret_key: PathBuf,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    device: DeviceOption,
    /// The numbers, with mode 0600 [default: standard output]
    #[arg(long, value_name = "F")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Printing {
    /// Print only the first N values [default: every slot of every item]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
    /// Refuse a negative integer; without a declared range, print integers from 0 to t - 1
    #[arg(long)]
    unsigned: bool,
    /// Print the values even if the noise has covered them, or they are past the declared range
    #[arg(long)]
    ignore_noise: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let params = Stored::read(arguments.params.path())?;
    in_scheme!(params.scheme()?, decrypt(arguments, &params))
}

fn decrypt<S: Decrypt>(arguments: &Arguments, params: &Stored<'_>) -> Result<()> {
    let Arguments { input, secret_key, .. } = arguments;
    let inputs = [input, secret_key, params.path];
    let output =
        arguments.output.as_deref().map(|path| Output::new(path, Content::Private, &inputs));
    let output = output.transpose()?;
    let context = arguments.params.context::<S>(params, &arguments.device.open_for_secrets()?)?;
    let owner = context.key_holder(&Stored::read(secret_key)?.secret_key(context.params())?)?;
    let x = Stored::read(input)?.ciphertext(&context)?;
    let (input, own) = (input.display(), owner.key_fingerprint());
    if let Some(other) = x.key_fingerprint().filter(|&key| key != own) {
        let secret_key = secret_key.display();
        return Err(
            format!("{input}: it is under another key, {other}; {secret_key} is {own}").into()
        );
    }
    arguments.printing.print(Opener::Owner(&owner), &x, input, output)
}

impl Printing {
    /// `input` names x. Without an output, the values go to standard output.
    pub fn print<S: Decrypt>(
        &self,
        opener: Opener<'_, S>,
        x: &Ciphertext<S>,
        input: impl Display,
        output: Option<Output<'_>>,
    ) -> Result<()> {
        let &Self { count, unsigned, ignore_noise } = self;
        let all = x.batch_len() * S::slots(x.context().params());
        let count = count.map_or(all, NonZeroUsize::get);
        if count > all {
            return Err(format!("{input}: it has {all} values, and --count is {count}").into());
        }
        let mut reading = Reading { count, unsigned, ignore_noise, notes: Vec::new() };
        let text = S::lines(opener, x, &mut reading).about(&input)?;
        match output {
            Some(output) => output.write(text.as_bytes()),
            None => text.strip_suffix('\n').map_or(Ok(()), say),
        }?;
        reading.notes.iter().for_each(note);
        Ok(())
    }
}
