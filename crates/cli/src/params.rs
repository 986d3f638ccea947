//! `cyclotome params`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use cyclotome::wire::SchemeKind;
use cyclotome::{Ckks, Context, Device, Intent, Params, ParamsBuilder, Program, Security};

use crate::describe::{Describe, Report};
use crate::failure::{Result, usage, with_options};
use crate::output::{Content, Output};
use crate::scheme::{Integers, in_scheme};
use crate::stored::Stored;

/// No prime of a modulus has more bits, and none is as small.
const MAX_PRIME_BITS: u64 = 64;
/// The default of `Intent::precision` for a set that bootstraps.
const BOOTSTRAP_PRECISION: u32 = 14;

#[derive(clap::Args)]
#[command(after_long_help = "\
In CKKS with --depth N and no --largest-input, the precision holds for inputs that stay within
--largest-value when squared N times. The row `precise for` gives their size.

With --bootstrapping the precision is that of a bootstrap, for values within the declared range.
Secure sets start at degree 65536. For a test, add --degree N --allow-insecure.

For a program it prints the keys that are needed, as `keygen --rotations` takes them. A program
keeps its parameters, so record it again under the new ones.")]
pub struct Arguments {
    /// bfv or bgv for exact integers, ckks for approximate reals
    #[arg(
        long,
        value_name = "S",
        ignore_case = true,
        required_unless_present = "program",
        conflicts_with = "program"
    )]
    scheme: Option<SchemeName>,
    /// The least security, in bits
    #[arg(long, value_name = "BITS", default_value = "128")]
    security: Level,
    /// Accept given parameters, or those of --params, below 128-bit security
    #[arg(long, conflicts_with = "security")]
    allow_insecure: bool,
    /// Where the parameters go [default: they are only printed]
    #[arg(long, value_name = "F")]
    output: Option<PathBuf>,
    /// CKKS: a set that bootstraps. --depth is then the products left after a bootstrap
    #[arg(long, conflicts_with = "primes")]
    bootstrapping: bool,
    #[command(
        flatten,
        next_help_heading = "The range of values, past which encrypt and decrypt refuse"
    )]
    range: Range,
    #[command(flatten, next_help_heading = "What the computation needs")]
    needs: Needs,
    #[command(flatten, next_help_heading = "A secret that several parties share")]
    sharing: Sharing,
    #[command(flatten, next_help_heading = "Or given parameters")]
    given: Given,
}

#[derive(clap::Args)]
struct Range {
    /// No input and no result is larger in size. BFV and BGV need it, a program or --degree
    #[arg(long, value_name = "X", value_parser = size)]
    largest_value: Option<f64>,
    /// CKKS: no input is larger in size [default: --largest-value; else 1, or with --degree none]
    #[arg(long, value_name = "X", value_parser = size)]
    largest_input: Option<f64>,
}

impl Range {
    fn largest_integer(&self) -> Option<u64> {
        // Parsing may have rounded a large number down. For a small one the cast undoes the step.
        self.largest_value.map(|size| size.ceil().next_up() as u64)
    }
}

#[derive(clap::Args)]
struct Sharing {
    /// Their number, from 2 to 64, for the command `joint`
    #[arg(long, value_name = "N")]
    parties: Option<usize>,
    /// How many ciphertexts each will help to decrypt, switch or refresh under one key [default: 64]
    #[arg(long, value_name = "N")]
    decryptions: Option<u32>,
    /// How well their smudging hides the noise [default: 40; 30 in CKKS]
    #[arg(long, value_name = "BITS")]
    statistical_security: Option<u32>,
}

#[derive(clap::Args)]
struct Needs {
    /// The most products in a row, those with plaintexts included [default: 0]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Leave room for rotations
    #[arg(long)]
    with_rotations: bool,
    /// A recorded program, in place of the scheme, the depth and the rotations
    #[arg(long, value_name = "F", requires = "params", conflicts_with_all = ["depth", "with_rotations"])]
    program: Option<PathBuf>,
    /// The parameters that the program was recorded under
    #[arg(long, value_name = "F", requires = "program", conflicts_with = "scheme")]
    params: Option<PathBuf>,
    /// The fewest values that a ciphertext must hold
    #[arg(long, value_name = "N")]
    slots: Option<usize>,
    /// BFV, BGV: the noise budget to leave in the results [default: 0]
    #[arg(long, value_name = "BITS")]
    headroom: Option<u32>,
    /// CKKS: the bits after the binary point that must be right [default: 16; 14 with --bootstrapping; 6 with --parties]
    #[arg(long, value_name = "BITS")]
    precision: Option<u32>,
}

#[derive(clap::Args)]
#[group(conflicts_with_all = ["with_rotations", "program", "params", "slots", "headroom"], requires = "degree")]
struct Given {
    /// The degree n, a power of two. The set is checked against --security
    #[arg(long, value_name = "N")]
    degree: Option<usize>,
    /// The primes, or their sizes in bits (60,40,60), the special one last [default: the most that are secure]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    primes: Vec<u64>,
    /// BFV, BGV: the plain modulus t
    #[arg(long, value_name = "T", conflicts_with = "plain_bits")]
    plain_modulus: Option<u64>,
    /// BFV, BGV: the size of a plain modulus that has slots
    #[arg(long, value_name = "BITS")]
    plain_bits: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemeName {
    Bfv,
    Bgv,
    Ckks,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(name = "128")]
    Bits128,
    #[value(name = "192")]
    Bits192,
    #[value(name = "256")]
    Bits256,
}

fn size(text: &str) -> std::result::Result<f64, &'static str> {
    let size = text.parse().ok().filter(|size: &f64| size.is_finite() && *size >= 0.0);
    size.ok_or("use a number that is not negative, such as 1000 or 1e6")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let recorded_under = arguments.needs.params.as_deref().map(Stored::read).transpose()?;
    let scheme = match (&recorded_under, arguments.scheme) {
        (Some(params), _) => params.scheme()?,
        (None, Some(SchemeName::Bgv)) => SchemeKind::Bgv,
        (None, Some(SchemeName::Ckks)) => SchemeKind::Ckks,
        (None, _) => SchemeKind::Bfv,
    };
    in_scheme!(scheme, choose(arguments, recorded_under.as_ref()))
}

fn choose<S: Choose>(arguments: &Arguments, recorded_under: Option<&Stored<'_>>) -> Result<()> {
    let Arguments { needs, given, .. } = arguments;
    if given.degree.is_some()
        && needs.depth.or(needs.precision).is_some()
        && !arguments.bootstrapping
    {
        return usage(
            "--degree cannot be used with --depth or --precision, except under --bootstrapping",
        );
    }
    S::check(arguments)?;
    let inputs: Vec<&Path> =
        needs.program.iter().chain(&needs.params).map(PathBuf::as_path).collect();
    let output =
        arguments.output.as_deref().map(|path| Output::new(path, Content::Public, &inputs));
    let output = output.transpose()?;
    let program = needs.program.as_deref().zip(recorded_under).map(|(path, params)| {
        let context = Context::new(&params.params::<S>(arguments.allow_insecure)?, &Device::cpu())?;
        Stored::read(path)?.program(&context)
    });
    let program = program.transpose()?;

    let params = match given.degree {
        Some(degree) => builder(arguments, degree)?.build(),
        None => intent(arguments, program.as_ref()).choose(),
    };
    let subject =
        needs.program.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default();
    let params = params.map_err(|error| subject + &with_options(error))?;
    let mut report = Report::default();
    report.params(&params);
    if let Some(program) = &program {
        report.keys_needed(program);
        if *program.params() != params {
            report.row("program", "record it again under these parameters");
        }
    }
    report.print()?;
    output.map_or(Ok(()), |output| output.write(&params.to_bytes()?))
}

fn security(arguments: &Arguments) -> Security {
    match arguments.security {
        Level::Bits128 => Security::Bits128,
        Level::Bits192 => Security::Bits192,
        Level::Bits256 => Security::Bits256,
    }
}

fn intent<S: Choose>(arguments: &Arguments, program: Option<&Program<S>>) -> Intent<S> {
    let needs = &arguments.needs;
    let mut intent = Params::intent().security(security(arguments));
    intent = set(intent, needs.depth, Intent::depth);
    intent = set(intent, program, Intent::program);
    intent = set(intent, needs.slots, Intent::slots);
    intent = set(intent, arguments.sharing.parties, Intent::parties);
    intent = set(intent, arguments.sharing.decryptions, Intent::decryptions);
    intent = set(intent, arguments.sharing.statistical_security, Intent::statistical_security);
    S::bounds(if needs.with_rotations { intent.with_rotations() } else { intent }, arguments)
}

fn builder<S: Choose>(arguments: &Arguments, degree: usize) -> Result<ParamsBuilder<S>> {
    let primes = &arguments.given.primes;
    let builder = Params::builder().degree(degree).security(security(arguments));
    let builder = set(builder, arguments.sharing.parties, ParamsBuilder::parties);
    let builder = set(builder, arguments.sharing.decryptions, ParamsBuilder::decryptions);
    let builder =
        set(builder, arguments.sharing.statistical_security, ParamsBuilder::statistical_security);
    let builder = match primes.iter().filter(|&&value| value <= MAX_PRIME_BITS).count() {
        _ if primes.is_empty() => builder,
        0 => builder.primes(primes.iter().copied()),
        sizes if sizes == primes.len() => {
            builder.prime_bits(primes.iter().map(|&bits| bits as u32))
        }
        _ => {
            return usage("--primes takes primes, or sizes of up to 60 bits, but not some of each");
        }
    };
    Ok(S::given(
        if arguments.allow_insecure { builder.allow_insecure() } else { builder },
        arguments,
    ))
}

fn set<B, T>(builder: B, value: Option<T>, setter: fn(B, T) -> B) -> B {
    value.into_iter().fold(builder, setter)
}

/// The options that differ between schemes.
trait Choose: Describe {
    fn check(arguments: &Arguments) -> Result<()>;

    fn bounds(intent: Intent<Self>, arguments: &Arguments) -> Intent<Self>;

    fn given(builder: ParamsBuilder<Self>, arguments: &Arguments) -> ParamsBuilder<Self>;
}

impl<S: Integers> Choose for S {
    fn check(Arguments { range, needs, given, bootstrapping, .. }: &Arguments) -> Result<()> {
        if *bootstrapping {
            return usage(format_args!("{} takes no --bootstrapping; only CKKS does", S::NAME));
        } else if range.largest_input.is_some() || needs.precision.is_some() {
            return usage(format_args!(
                "{} is exact, and takes no --largest-input or --precision",
                S::NAME
            ));
        }
        match given.degree {
            Some(_) if given.plain_modulus.is_none() && given.plain_bits.is_none() => {
                usage(format_args!("{} needs --plain-bits or --plain-modulus", S::NAME))
            }
            None if range.largest_value.is_none() && needs.program.is_none() => {
                usage(format_args!("{} needs --largest-value", S::NAME))
            }
            _ => Ok(()),
        }
    }

    fn bounds(intent: Intent<S>, Arguments { range, needs, .. }: &Arguments) -> Intent<S> {
        let intent = set(intent, range.largest_integer(), Intent::<S>::largest_value);
        set(intent, needs.headroom, Intent::headroom)
    }

    fn given(
        builder: ParamsBuilder<S>,
        Arguments { range, given, .. }: &Arguments,
    ) -> ParamsBuilder<S> {
        let builder = set(builder, range.largest_integer(), ParamsBuilder::<S>::largest_value);
        let builder = set(builder, given.plain_modulus, ParamsBuilder::plain_modulus);
        set(builder, given.plain_bits, ParamsBuilder::plain_bits)
    }
}

impl Choose for Ckks {
    fn check(Arguments { needs, given, bootstrapping, .. }: &Arguments) -> Result<()> {
        if needs.headroom.is_some() || given.plain_modulus.is_some() || given.plain_bits.is_some() {
            return usage("CKKS takes no --headroom, --plain-modulus or --plain-bits");
        } else if *bootstrapping && needs.depth.is_none() && needs.program.is_none() {
            return usage("--bootstrapping needs --depth N, the products left after a bootstrap");
        }
        Ok(())
    }

    fn bounds(
        intent: Intent<Self>,
        Arguments { range, needs, bootstrapping, .. }: &Arguments,
    ) -> Intent<Self> {
        let intent = if *bootstrapping { intent.bootstrapping() } else { intent };
        let intent = set(intent, range.largest_value, Intent::<Self>::largest_value);
        let intent = set(intent, range.largest_input, Intent::largest_input);
        set(intent, needs.precision, Intent::precision)
    }

    fn given(
        builder: ParamsBuilder<Self>,
        Arguments { range, needs, bootstrapping, .. }: &Arguments,
    ) -> ParamsBuilder<Self> {
        let precision = needs.precision.unwrap_or(BOOTSTRAP_PRECISION);
        let builder = match needs.depth.filter(|_| *bootstrapping) {
            Some(depth) => builder.bootstrapping(depth, precision),
            None => builder,
        };
        let builder = set(builder, range.largest_value, ParamsBuilder::<Self>::largest_value);
        set(builder, range.largest_input, ParamsBuilder::largest_input)
    }
}
