//! The `cyclotome` command.

mod bench;
mod devices;
mod eval;
mod method;
mod output;
mod selftest;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

/// Homomorphic encryption on CUDA GPUs and CPUs, bit-identical to Microsoft SEAL
#[derive(Parser)]
#[command(name = "cyclotome", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, and say which one `auto` picks
    Devices,
    /// Check a device against SEAL's known answers, the CPU and plain arithmetic
    Selftest(selftest::Arguments),
    /// Apply a method of SEAL's Evaluator to SEAL files
    Eval(eval::Arguments),
    /// Time the operations on a device
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return usage_error(&error),
    };
    let outcome = match command {
        Command::Devices => devices::run(),
        Command::Selftest(arguments) => selftest::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
    };
    outcome.map_or_else(|error| fail(&format!("error: {error}"), 1), |()| ExitCode::SUCCESS)
}

fn usage_error(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let is_footer = |line: &str| line.starts_with("Usage:") || line.starts_with("For more");
    let lines = text.lines().map(str::trim).take_while(|line| !is_footer(line));
    let cause: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    fail(&format!("{} (see --help)", cause.join(" ")), 2)
}

fn fail(message: &str, status: u8) -> ExitCode {
    // If stderr is closed too, only the status is left to tell.
    let _ = writeln!(io::stderr(), "{message}");
    ExitCode::from(status)
}
