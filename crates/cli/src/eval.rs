//! `cyclotome eval`.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use cyclotome::{Bfv, Bgv, Ckks, Context, EvaluationKeys, Params};
use cyclotome_cli::calls::Calls;
use cyclotome_cli::failure::{About, Result};
use cyclotome_seal::{self as seal, Format, SchemeKind, SealScheme};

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
    /// The EncryptionParameters, which give the scheme
    #[arg(long, value_name = "F")]
    params: PathBuf,
    /// The RelinKeys, read only by relinearize
    #[arg(long, value_name = "F")]
    relin_keys: Option<PathBuf>,
    /// The GaloisKeys, read only by the rotations, complex_conjugate and apply_galois
    #[arg(long, value_name = "F")]
    galois_keys: Option<PathBuf>,
    /// The steps of a rotation, the element of apply_galois, or the level to switch or rescale to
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
    arguments.method.check_call(arguments.inputs.len(), arguments.arg)?;
    let path = &arguments.params;
    // Read once: the file may be a pipe.
    let params = read_bytes(path)?;
    match seal::read_scheme(&params).about(path.display())? {
        SchemeKind::Bfv => evaluate::<Bfv>(arguments, &params),
        SchemeKind::Bgv => evaluate::<Bgv>(arguments, &params),
        SchemeKind::Ckks => evaluate::<Ckks>(arguments, &params),
        other => Err(format!("{}: {other} is not supported", path.display()).into()),
    }
}

fn evaluate<S: Calls + SealScheme>(arguments: &Arguments, params: &[u8]) -> Result<()> {
    let Arguments { method, inputs, arg, .. } = arguments;
    method.check_scheme::<S>()?;
    let params = build_params::<S>(params, arguments.allow_insecure);
    let params = params.about(arguments.params.display())?;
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
    parse(&read_bytes(path)?).about(path.display())
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).about(format_args!("cannot read {}", path.display()))
}

fn build_params<S: SealScheme>(bytes: &[u8], allow_insecure: bool) -> Result<Params<S>> {
    let mut builder = seal::read_params::<S>(bytes)?;
    if allow_insecure {
        builder = builder.allow_insecure();
    }
    let with_flag =
        |error: cyclotome::Error| error.to_string().replace("`allow_insecure`", "--allow-insecure");
    Ok(builder.build().map_err(with_flag)?)
}

fn read_keys<S: SealScheme>(
    arguments: &Arguments,
    context: &Context<S>,
) -> Result<EvaluationKeys<S>> {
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
