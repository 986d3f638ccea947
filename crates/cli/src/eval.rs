//! `cyclotome eval`.

use std::path::{Path, PathBuf};

use cyclotome::{Context, EvaluationKeys};
use cyclotome_cli::calls::Calls;
use cyclotome_cli::failure::{About, Result, usage, with_options};
use cyclotome_seal::{self as seal, SealScheme};

use crate::devices::DeviceOption;
use crate::method::{Keys, Method, Operand};
use crate::output::{Content, Output};
use crate::scheme::{ParamsOption, in_scheme};
use crate::stored::Stored;

#[derive(clap::Args)]
pub struct Arguments {
    /// The method of SEAL's Evaluator
    #[arg(value_name = "OP")]
    method: Method,
    /// The operands: ciphertexts, and for a method that ends in _plain a plaintext last
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    params: ParamsOption,
    /// The relinearization key, read only by relinearize
    #[arg(long, value_name = "F")]
    relin_keys: Option<PathBuf>,
    /// The Galois keys, read only by the rotations, complex_conjugate and apply_galois
    #[arg(long, value_name = "F")]
    galois_keys: Option<PathBuf>,
    /// The steps of a rotation, the element of apply_galois, or the level to switch or rescale to
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    arg: Option<i64>,
    /// Go on where the estimate of the noise budget runs out
    #[arg(long)]
    ignore_noise: bool,
    #[command(flatten)]
    device: DeviceOption,
    /// The result, in the format of the first input. It may replace a ciphertext among the inputs
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.method.check_call(arguments.inputs.len(), arguments.arg)?;
    let params = Stored::read(arguments.params.path())?;
    in_scheme!(params.scheme()?, evaluate(arguments, &params))
}

fn evaluate<S: Calls + SealScheme>(arguments: &Arguments, params: &Stored<'_>) -> Result<()> {
    let Arguments { method, inputs, arg, .. } = arguments;
    method.check_scheme::<S>()?;
    let key_path = key_path(arguments)?;
    let output = Output::new(&arguments.output, Content::Public, &irreplaceable(arguments))?;
    let context = arguments.params.context::<S>(params, &arguments.device)?;

    let (mut operands, mut formats) = (Vec::new(), Vec::new());
    for (position, path) in inputs.iter().enumerate() {
        let file = Stored::read(path)?;
        operands.push(match method.takes_plaintext_at(position) {
            true => Operand::Plain(file.plaintext(&context)?),
            false => Operand::Cipher(file.ciphertext(&context)?),
        });
        formats.push(file.seal_format());
    }
    let keys = key_path.map(|(keys, path)| read_keys(&context, keys, path)).transpose()?;
    let evaluator =
        context.evaluator(&keys.unwrap_or_else(|| EvaluationKeys::empty(&context)))?.strict();
    let evaluator = if arguments.ignore_noise { evaluator.ignore_noise() } else { evaluator };
    let bytes = method.apply(&evaluator, &operands, *arg).and_then(|result| match formats[0] {
        Some(format) => Ok(seal::write_ciphertext(&result, format)?),
        None => Ok(result.to_bytes()?),
    });
    let names: Vec<String> = inputs.iter().map(|path| path.display().to_string()).collect();
    let with_keys =
        key_path.map(|(_, path)| format!(" with {}", path.display())).unwrap_or_default();
    let call = format_args!("{method} of {}{with_keys}", names.join(", "));
    output.write(&bytes.map_err(with_options).about(call)?)
}

/// The files that a ciphertext cannot stand in for.
fn irreplaceable(arguments: &Arguments) -> Vec<&Path> {
    let plaintext = arguments.inputs.get(1).filter(|_| arguments.method.takes_plaintext_at(1));
    let files = arguments.relin_keys.iter().chain(&arguments.galois_keys).chain(plaintext);
    files.map(PathBuf::as_path).chain([arguments.params.path()]).collect()
}

fn key_path(arguments: &Arguments) -> Result<Option<(Keys, &Path)>> {
    let Some(keys) = arguments.method.keys() else { return Ok(None) };
    let (path, option) = match keys {
        Keys::Relinearization => (&arguments.relin_keys, "--relin-keys"),
        Keys::Galois => (&arguments.galois_keys, "--galois-keys"),
    };
    match path {
        Some(path) => Ok(Some((keys, path))),
        None => usage(format_args!("{} needs {option} F", arguments.method)),
    }
}

fn read_keys<S: SealScheme>(
    context: &Context<S>,
    wanted: Keys,
    path: &Path,
) -> Result<EvaluationKeys<S>> {
    let keys = Stored::read(path)?.evaluation_keys(context)?;
    let (has_relinearization, has_galois) =
        (keys.has_relinearization(), keys.galois_elements().next().is_some());
    let mix_up = match wanted {
        Keys::Relinearization if !has_relinearization => "it has no relinearization key",
        Keys::Galois if has_relinearization && !has_galois => {
            "it has a relinearization key, and no Galois keys"
        }
        _ => return Ok(keys),
    };
    Err(mix_up).about(path.display())
}
