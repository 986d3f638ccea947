//! `cyclotome eval`.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use cyclotome::{Bfv, Context, EvaluationKeys, Params};
use cyclotome_cli::failure::{About, Result};
use cyclotome_seal::{self as seal, Format};

use crate::devices::DeviceOption;
use crate::method::{Keys, Method};
use crate::output::write_file;

#[derive(clap::Args)]
pub struct Arguments {
    /// The method of SEAL's Evaluator
    #[arg(value_name = "OP")]
    method: Method,
    /// The operands: ciphertexts, and for a method that ends in _plain a plaintext last
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The EncryptionParameters
    #[arg(long, value_name = "F")]
    params: PathBuf,
    /// The RelinKeys, read only by relinearize
    #[arg(long, value_name = "F")]
    relin_keys: Option<PathBuf>,
    /// The GaloisKeys, read only by rotate_rows, rotate_columns and apply_galois
    #[arg(long, value_name = "F")]
    galois_keys: Option<PathBuf>,
    /// The steps of rotate_rows, the element of apply_galois or the level of mod_switch_to
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    arg: Option<i64>,
    /// Accept parameters below 128-bit security
    #[arg(long)]
    allow_insecure: bool,
    #[command(flatten)]
    device: DeviceOption,
    /// The result, in the SEAL version and compression of the first input
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { method, inputs, arg, .. } = arguments;
    method.check_call(inputs.len(), *arg)?;
    let params = read_params(arguments)?;
    let context = Context::new(&params, &arguments.device.open()?)?;

    let (mut operands, mut formats) = (Vec::new(), Vec::new());
    for (position, path) in inputs.iter().enumerate() {
        read(path, |bytes| {
            operands.push(method.read_input(&context, position, bytes)?);
            Format::of(bytes).map(|format| formats.push(format))
        })?;
    }
    let evaluator = context.evaluator(&read_keys(arguments, &context)?)?.strict();
    let result = method.apply(&evaluator, &operands, *arg);
    let bytes = result.and_then(|result| Ok(seal::write_ciphertext(&result, formats[0])?));
    let names: Vec<String> = inputs.iter().map(|path| path.display().to_string()).collect();
    write_file(&arguments.output, &bytes.about(format_args!("{method} of {}", names.join(", ")))?)
}

fn read<T, E: Display>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> std::result::Result<T, E>,
) -> Result<T> {
    let bytes = fs::read(path).about(format_args!("cannot read {}", path.display()))?;
    parse(&bytes).about(path.display())
}

fn read_params(arguments: &Arguments) -> Result<Params<Bfv>> {
    let mut builder = read(&arguments.params, seal::read_params::<Bfv>)?;
    if arguments.allow_insecure {
        builder = builder.allow_insecure();
    }
    let with_flag =
        |error: cyclotome::Error| error.to_string().replace("`allow_insecure`", "--allow-insecure");
    builder.build().map_err(with_flag).about(arguments.params.display())
}

fn read_keys(arguments: &Arguments, context: &Context<Bfv>) -> Result<EvaluationKeys<Bfv>> {
    let needs = |flag| format!("{} needs {flag} F", arguments.method);
    match arguments.method.keys() {
        None => Ok(EvaluationKeys::empty(context)),
        Some(Keys::Relinearization) => {
            let path = arguments.relin_keys.as_ref().ok_or_else(|| needs("--relin-keys"))?;
            read(path, |bytes| seal::read_relin_keys(context, bytes))
        }
        Some(Keys::Galois) => {
            let path = arguments.galois_keys.as_ref().ok_or_else(|| needs("--galois-keys"))?;
            read(path, |bytes| seal::read_galois_keys(context, bytes))
        }
    }
}
