//! `cyclotome keygen`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ArgGroup;
use cyclotome::wire::FormatError;
use cyclotome::{BootstrapKeys, Context, Error, KeyHolder, SecretKey};
use cyclotome_seal::SealScheme;

use crate::bootstrap;
use crate::devices::DeviceOption;
use crate::failure::{About, Result};
use crate::output::{Content, Output, write_all};
use crate::progress::Metered;
use crate::rotations::Rotation;
use crate::scheme::{ParamsOption, in_scheme};
use crate::stored::Stored;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("choice").multiple(true)), group(ArgGroup::new("public").multiple(true)))]
#[command(after_long_help = "\
Evaluation and bootstrapping keys are written one at a time, so a set may exceed the memory.
If one file cannot be written, none is changed. Only SIGKILL or a crash between the final renames
can leave a mixed set, which the keys' fingerprints then expose.")]
pub struct Arguments {
    #[command(flatten)]
    params: ParamsOption,
    /// Where the secret key goes, with mode 0600
    #[arg(long, value_name = "F")]
    secret_key: PathBuf,
    /// Read the secret key from its file, and make only the other keys
    #[arg(long, conflicts_with = "force", requires = "public")]
    reuse: bool,
    /// Let the secret key replace a file. What an earlier key encrypted is then lost
    #[arg(long)]
    force: bool,
    /// Where a public key goes, with which anyone can encrypt
    #[arg(long, value_name = "F", group = "public")]
    public_key: Option<PathBuf>,
    /// Where a relinearization key goes, which products need
    #[arg(long, value_name = "F", group = "public")]
    relin_keys: Option<PathBuf>,
    /// Where the keys for rotations go. It may be the file of --relin-keys
    #[arg(long, value_name = "F", group = "public", requires = "choice")]
    galois_keys: Option<PathBuf>,
    /// Steps to the left (1,2,-4), swap or conjugate, element:G, or all for SEAL's default set
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(group = "choice", requires = "galois_keys")]
    rotations: Vec<Rotation>,
    /// Where the keys for bootstrapping go. `params` and `inspect` tell their size
    #[arg(long, value_name = "F", group = "public")]
    bootstrap_keys: Option<PathBuf>,
    /// Make the keys that this recorded program needs
    #[arg(long, value_name = "F", group = "choice")]
    program: Option<PathBuf>,
    /// Make the keys for these stored needs, which a server sends in place of its model
    #[arg(long, value_name = "F", group = "choice")]
    needs: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceOption,
}

/// What goes into one file.
#[derive(Clone, Copy)]
enum Part {
    PublicKey,
    EvaluationKeys { relinearization: bool, galois: bool },
    BootstrapKeys,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let params = Stored::read(arguments.params.path())?;
    in_scheme!(params.scheme()?, generate(arguments, &params))
}

fn generate<S: SealScheme>(arguments: &Arguments, params: &Stored<'_>) -> Result<()> {
    let Arguments { secret_key, reuse, force, .. } = arguments;
    let mut taken: Vec<&Path> = [params.path]
        .into_iter()
        .chain(arguments.program.as_deref())
        .chain(arguments.needs.as_deref())
        .collect();
    let secret_output =
        (!reuse).then(|| Output::new(secret_key, Content::SecretKey { force: *force }, &taken));
    let secret_output = secret_output.transpose()?;
    taken.push(secret_key);
    let outputs = public_outputs(arguments, taken)?;

    let context = arguments.params.context::<S>(params, &arguments.device.open_for_secrets()?)?;
    if arguments.bootstrap_keys.is_some() {
        bootstrap::check_params(context.params()).about(params.path.display())?;
    }
    let elements = needed_elements(arguments, &context)?;
    let secret = match reuse {
        true => Stored::read(secret_key)?.secret_key(context.params())?,
        false => SecretKey::generate(context.params())?,
    };
    let (owner, secret_bytes) = (context.key_holder(&secret)?, secret.to_bytes()?);
    // The secret goes first. Of two runs that race for its name, the loser then changes nothing.
    let mut jobs = Vec::from_iter(secret_output.iter().map(|output| output.holding(&secret_bytes)));
    for (output, part) in &outputs {
        jobs.push(output.filled_by(|writer| {
            match write(&owner, *part, &arguments.rotations, &elements, writer) {
                Err(named @ Error::Format(FormatError::Io { .. })) => Err(named.into()),
                outcome => outcome.about(format_args!("cannot make {}", output.path().display())),
            }
        }));
    }
    write_all(jobs)
}

fn public_outputs<'a>(
    arguments: &'a Arguments,
    mut taken: Vec<&'a Path>,
) -> Result<Vec<(Output<'a>, Part)>> {
    let mut outputs: Vec<(Output<'_>, Part)> = Vec::new();
    for (path, part) in [
        (&arguments.public_key, Part::PublicKey),
        (&arguments.relin_keys, Part::EvaluationKeys { relinearization: true, galois: false }),
        (&arguments.galois_keys, Part::EvaluationKeys { relinearization: false, galois: true }),
        (&arguments.bootstrap_keys, Part::BootstrapKeys),
    ] {
        match (path, outputs.last_mut()) {
            (None, _) => {}
            (Some(path), Some((earlier, Part::EvaluationKeys { galois, .. })))
                if matches!(part, Part::EvaluationKeys { .. })
                    && (earlier.path() == path || earlier.is_at(path)) =>
            {
                *galois = true
            }
            (Some(path), _) => {
                outputs.push((Output::new(path, Content::Public, &taken)?, part));
                taken.push(path);
            }
        }
    }
    Ok(outputs)
}

/// The Galois elements of the program and of the needs, once there is a file for each of their keys.
fn needed_elements<S: SealScheme>(arguments: &Arguments, context: &Context<S>) -> Result<Vec<u32>> {
    let check = |path: &Path, what: &str, relinearizes: bool, elements: Vec<u32>| {
        if relinearizes && arguments.relin_keys.is_none() {
            Err(format!("the {what} relinearizes, so give --relin-keys F")).about(path.display())
        } else if !elements.is_empty() && arguments.galois_keys.is_none() {
            Err(format!("the {what} rotates, so give --galois-keys F")).about(path.display())
        } else {
            Ok(elements)
        }
    };
    let mut all = Vec::new();
    if let Some(path) = &arguments.program {
        let program = Stored::read(path)?.program(context)?;
        // One set serves every program, so a secret that is reused may have its set already.
        if program.bootstrap_count() > 0 && arguments.bootstrap_keys.is_none() && !arguments.reuse {
            return Err("the program bootstraps, so give --bootstrap-keys F").about(path.display());
        }
        all.extend(check(
            path,
            "program",
            program.needs_relinearization(),
            program.galois_elements(),
        )?);
    }
    if let Some(path) = &arguments.needs {
        let needs = Stored::read(path)?.needs::<S>()?;
        let elements = needs.galois_elements(context.params()).about(path.display())?;
        all.extend(check(path, "circuit", needs.needs_relinearization(), elements)?);
    }
    Ok(all)
}

fn write<S: SealScheme>(
    owner: &KeyHolder<S>,
    part: Part,
    rotations: &[Rotation],
    elements: &[u32],
    writer: &mut dyn Write,
) -> cyclotome::Result<()> {
    let (relinearization, galois) = match part {
        Part::EvaluationKeys { relinearization, galois } => (relinearization, galois),
        Part::PublicKey => return owner.public_key()?.write_to(writer),
        Part::BootstrapKeys => {
            let len = BootstrapKeys::stored_len(owner.context().params())?;
            return owner.write_bootstrap_keys(Metered::new(writer, len, "making the keys"));
        }
    };
    let mut keys = owner.evaluation_keys();
    if relinearization {
        keys = keys.relinearization();
    }
    if galois {
        keys = keys.galois_elements(elements.iter().copied());
        for rotation in rotations {
            keys = keys.galois_elements(rotation.elements(owner.context().params())?);
        }
    }
    keys.write_to(writer)
}
