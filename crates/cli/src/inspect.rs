//! `cyclotome inspect`.

use std::path::PathBuf;

use cyclotome::wire::{Header, ObjectKind};
use cyclotome::{Context, Device, Fingerprint};
use cyclotome_seal::Class;

use crate::convert::Compression;
use crate::describe::{Describe, Report, joined, yes_or_no};
use crate::failure::{About, Result};
use crate::output::say;
use crate::rotations;
use crate::scheme::in_scheme;
use crate::stored::{Format, Stored};

const UNTAGGED: &str = "a ciphertext or a public key";

#[derive(clap::Args)]
#[command(after_long_help = "\
With --params it adds the estimated noise budget, and the rotations that keys give or a program
needs. In CKKS it gives the precision for the inputs in the parameters' row `precise for`, or for
inputs up to 1. The row `reveals` marks a ciphertext that was saved without being re-randomised;
eval re-randomises what it computes from one.")]
pub struct Arguments {
    /// Files in Cyclotome's format or in SEAL's
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The files' parameters, to check all of each file. A SEAL file shows little without them
    #[arg(long, value_name = "F")]
    params: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let params = arguments.params.as_deref().map(Stored::read).transpose()?;
    for (index, path) in arguments.inputs.iter().enumerate() {
        let (file, mut report) = (Stored::read(path)?, Report::default());
        report.row("file", path.display());
        report.row("format", format_name(file.format));
        report.row("bytes", file.stored_len());
        match (file.kind(), &params) {
            (ObjectKind::Params, _) => in_scheme!(file.scheme()?, parameters(&mut report, &file)),
            (ObjectKind::Needs, _) => {
                in_scheme!(
                    Header::from_bytes(file.bytes())?.scheme(),
                    needs(&mut report, &file, params.as_ref())
                )
            }
            (_, Some(params)) => in_scheme!(params.scheme()?, content(&mut report, &file, params)),
            (_, None) => header(&mut report, &file),
        }?;
        if index > 0 {
            say("")?;
        }
        report.print()?;
    }
    Ok(())
}

fn format_name(format: Format) -> String {
    match format {
        Format::Cyclotome(header) => {
            format!(
                "Cyclotome {}{}",
                header.version(),
                if header.is_seeded() { ", seeded" } else { "" }
            )
        }
        Format::Seal(format, _) => {
            format!(
                "SEAL {}.{}, compression {}",
                format.major(),
                format.minor(),
                Compression::name_of(format.compression())
            )
        }
    }
}

fn parameters<S: Describe>(report: &mut Report, file: &Stored<'_>) -> Result<()> {
    report.row("holds", ObjectKind::Params);
    report.params(&file.params::<S>(true)?);
    Ok(())
}

fn needs<S: Describe>(
    report: &mut Report,
    file: &Stored<'_>,
    params: Option<&Stored<'_>>,
) -> Result<()> {
    let needs = file.needs::<S>()?;
    report.row("holds", ObjectKind::Needs);
    report.row("scheme", S::NAME);
    report.row("depth", needs.depth());
    report.row("slots", needs.slots());
    report.row("relinearization", yes_or_no(needs.needs_relinearization()));
    if let Some(params) = params.map(|it| it.params::<S>(true)).transpose()? {
        let elements = needs.galois_elements(&params).about(file.path.display())?;
        report.row("rotations", rotations::list(&params, elements, &needs.rotations(&params)?));
    }
    Ok(())
}

/// What shows without the parameters.
fn header(report: &mut Report, file: &Stored<'_>) -> Result<()> {
    if let Format::Seal(_, class) = file.format {
        match class {
            Class::CiphertextOrPublicKey => report.row("holds", UNTAGGED),
            Class::RelinKeys => report.row("holds", "a relinearization key"),
            Class::GaloisKeys => report.row("holds", "Galois keys"),
            _ => report.row("holds", file.kind()),
        }
        report.row("checked", "the length; --params checks the content, and says more");
        return Ok(());
    }
    let (header, checked) = match file.kind() {
        ObjectKind::BootstrapKeys => (Header::from_bytes(file.bytes()), "the header"),
        _ => (Header::verify(file.bytes()), "the checksum"),
    };
    let header = header.about(file.path.display())?;
    report.row("holds", header.kind());
    report.row("scheme", header.scheme());
    report.row("degree", header.degree());
    report.row("parameters", header.params_fingerprint());
    match header.kind() {
        ObjectKind::Plaintext | ObjectKind::Ciphertext => report.row("items", header.count()),
        ObjectKind::Program => report.row("calls", header.count()),
        ObjectKind::EvaluationKeys => {
            report.row("relinearization", yes_or_no(header.has_relinearization()));
            report.row(
                "Galois keys",
                header.count().saturating_sub(header.has_relinearization().into()),
            );
        }
        _ => {}
    }
    header.level().inspect(|level| report.row("level", level));
    header.size().inspect(|size| report.row("polynomials", size));
    if !matches!(header.kind(), ObjectKind::Plaintext | ObjectKind::Program) {
        key(report, header.key_fingerprint());
    }
    report.row("checked", format_args!("{checked}; --params checks the content, and says more"));
    Ok(())
}

fn content<S: Describe>(report: &mut Report, file: &Stored<'_>, params: &Stored<'_>) -> Result<()> {
    let params = params.params::<S>(true)?;
    let context = Context::new(&params, &Device::cpu())?;
    let kind = file.kind_under(&context);
    report.row("holds", kind.map_or(UNTAGGED.into(), |kind| kind.to_string()));
    report.row("scheme", S::NAME);
    report.row("degree", params.degree());
    report.row("parameters", params.fingerprint());
    match kind {
        Some(ObjectKind::SecretKey) => {
            key(report, Some(file.secret_key(&params)?.key_fingerprint()))
        }
        Some(ObjectKind::PublicKey) => key(report, file.public_key(&context)?.key_fingerprint()),
        Some(ObjectKind::EvaluationKeys) => {
            let keys = file.evaluation_keys(&context)?;
            report.evaluation_keys(&keys);
            key(report, keys.key_fingerprint());
        }
        Some(ObjectKind::BootstrapKeys) => key(report, Some(file.verify_bootstrap_keys(&context)?)),
        Some(ObjectKind::Plaintext) => {
            let plain = file.plaintext(&context)?;
            report.row("items", plain.batch_len());
            S::describe_plaintext(report, &plain);
        }
        Some(ObjectKind::Program) => {
            let program = file.program(&context)?;
            report.row("calls", Header::from_bytes(file.bytes())?.count());
            report.row("inputs", program.input_count());
            report.row("plain inputs", program.plaintext_input_count());
            report.row("outputs", program.output_count());
            report.keys_needed(&program);
        }
        Some(ObjectKind::Run) => report.row("threshold", file.run(&context)?.threshold()),
        Some(ObjectKind::Committee) => {
            let committee = file.committee(&context)?;
            report.row("threshold", committee.run().threshold());
            key(report, Some(committee.key_fingerprint()));
        }
        Some(ObjectKind::Share) => {
            let share = file.share(&context)?;
            report.row("round", share.round());
            report.row("sender", share.sender());
            match share.receiver() {
                Some(receiver) => report.row("receiver", receiver),
                None => report.row("participants", joined(share.participants())),
            }
        }
        _ => {
            let x = file.ciphertext(&context)?;
            report.row("items", x.batch_len());
            report.row("level", x.level());
            report.row("polynomials", x.size());
            S::describe_ciphertext(report, &x);
            if x.needs_rerandomization() {
                report.row("reveals", "its plaintexts and constants, until it is re-randomised");
            }
            key(report, x.key_fingerprint());
        }
    }
    Ok(())
}

fn key(report: &mut Report, fingerprint: Option<Fingerprint>) {
    report.row("key", fingerprint.map_or("unknown".into(), |key| key.to_string()));
}
