//! The `cyclotome` command.

mod bench;
mod bootstrap;
mod convert;
mod decrypt;
mod describe;
mod devices;
mod encrypt;
mod eval;
mod failure;
mod inspect;
mod joint;
mod keygen;
mod network;
mod output;
mod params;
mod parties;
mod progress;
mod reading;
mod reply;
mod rotations;
mod run;
mod scheme;
mod selftest;
mod stored;
mod trees;
mod values;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::failure::Usage;

/// Homomorphic encryption on CUDA GPUs and CPUs, bit-identical to Microsoft SEAL
#[derive(Parser)]
#[command(name = "cyclotome", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Choose parameters for a computation, or build given ones
    Params(params::Arguments),
    /// Make a secret key, and its public, evaluation and bootstrapping keys
    Keygen(keygen::Arguments),
    /// Encrypt a file of numbers
    Encrypt(encrypt::Arguments),
    /// Apply a method of SEAL's Evaluator to ciphertexts, or bootstrap one
    Eval(eval::Arguments),
    /// Replay a recorded program on ciphertexts
    Run(run::Arguments),
    /// Decrypt a ciphertext to numbers, one to a line
    Decrypt(decrypt::Arguments),
    /// Say what files hold, without showing any secret
    Inspect(inspect::Arguments),
    /// Turn a file in Cyclotome's format into SEAL's, or back
    Convert(convert::Arguments),
    /// Make keys and decrypt among several parties, none of whom holds the secret
    #[command(subcommand)]
    Joint(joint::Command),
    /// Evaluate an XGBoost model on encrypted rows
    #[command(subcommand)]
    Trees(trees::Command),
    /// Evaluate an ONNX neural network on encrypted inputs
    #[command(subcommand)]
    Network(network::Command),
    /// List the devices, and say which one `auto` picks
    Devices,
    /// Check a device against SEAL's known answers, the CPU and plain arithmetic
    Selftest(selftest::Arguments),
    /// Time the operations on a device
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return usage_error(&error),
    };
    if let Err(error) = output::interruption::watch() {
        return fail(&error);
    }
    let outcome = match command {
        Command::Params(arguments) => params::run(&arguments),
        Command::Keygen(arguments) => keygen::run(&arguments),
        Command::Encrypt(arguments) => encrypt::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Decrypt(arguments) => decrypt::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Joint(command) => joint::run(&command),
        Command::Trees(command) => trees::run(&command),
        Command::Network(command) => network::run(&command),
        Command::Devices => devices::run(),
        Command::Selftest(arguments) => selftest::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
    };
    outcome.map_or_else(|error| fail(&*error), |()| ExitCode::SUCCESS)
}

fn usage_error(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let is_footer = |line: &str| line.starts_with("Usage:") || line.starts_with("For more");
    let lines = text.lines().map(str::trim).take_while(|line| !is_footer(line));
    let cause: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    fail(&Usage(cause.join(" ").trim_start_matches("error: ").into()))
}

fn fail(error: &(dyn std::error::Error + 'static)) -> ExitCode {
    // If stderr is closed too, only the status is left to tell.
    let _ = writeln!(io::stderr(), "error: {}", output::one_line(error));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
