//! The rows of the reports of `params` and `inspect`.

use std::fmt::Display;

use cyclotome::{Ciphertext, Ckks, EvaluationKeys, Params, Plaintext, Program, Scheme};
use cyclotome_cli::failure::Result;
use cyclotome_seal::SealScheme;

use crate::output::{one_line, say};
use crate::rotations;
use crate::scheme::Integers;

#[derive(Default)]
pub struct Report(Vec<String>);

impl Report {
    pub fn row(&mut self, name: &str, value: impl Display) {
        self.0.push(format!("{name:17}{}", one_line(value)));
    }

    pub fn print(&self) -> Result<()> {
        say(self.0.join("\n"))
    }

    pub fn params<S: Describe>(&mut self, params: &Params<S>) {
        let sizes = joined(params.primes().iter().map(|prime| prime.ilog2() + 1));
        self.row("scheme", S::NAME);
        self.row("degree", params.degree());
        self.row("primes", joined(params.primes()));
        self.row("modulus", format_args!("{} bits: {sizes}", params.modulus_bits()));
        if params.is_hybrid() {
            let special = count(params.special_primes(), "special prime");
            self.row("keys", format_args!("hybrid: {special}, digits of {}", params.digit_size()));
        } else if !params.supports_key_switching() {
            self.row("keys", "one prime allows no relinearization and no rotation");
        }
        S::describe_params(self, params);
        self.row("top level", params.top_level());
        let security = params.security().map(|level| format!("{} bits", level.bits()));
        self.row("security", security.as_deref().unwrap_or("below 128 bits"));
        self.row("parameters", params.fingerprint());
    }

    pub fn evaluation_keys<S: Scheme>(&mut self, keys: &EvaluationKeys<S>) {
        self.row("relinearization", yes_or_no(keys.has_relinearization()));
        self.row(
            "rotations",
            rotations::list(keys.context().params(), keys.galois_elements(), &[]),
        );
    }

    pub fn keys_needed<S: Scheme>(&mut self, program: &Program<S>) {
        self.row("relinearization", yes_or_no(program.needs_relinearization()));
        self.row(
            "rotations",
            rotations::list(program.params(), program.galois_elements(), &program.rotations()),
        );
    }
}

/// The rows that differ between schemes.
pub trait Describe: SealScheme {
    fn describe_params(report: &mut Report, params: &Params<Self>);

    fn describe_plaintext(_: &mut Report, _: &Plaintext<Self>) {}

    fn describe_ciphertext(report: &mut Report, x: &Ciphertext<Self>);
}

impl<S: Integers> Describe for S {
    fn describe_params(report: &mut Report, params: &Params<S>) {
        let t = params.plain_modulus();
        report.row("plain modulus", t);
        report.row("values", format_args!("-{} to {}", t / 2, (t - 1) / 2));
        match params.supports_batching() {
            true => report.row("slots", format_args!("{}, in two rows", params.degree())),
            false => report.row("slots", "none: values are the coefficients of a polynomial"),
        }
    }

    fn describe_ciphertext(report: &mut Report, x: &Ciphertext<S>) {
        let budget = x.estimated_noise_budget().map(|bits| format!("at least {bits} bits"));
        report.row("noise budget", budget.as_deref().unwrap_or("unknown"));
    }
}

impl Describe for Ckks {
    fn describe_params(report: &mut Report, params: &Params<Self>) {
        report.row("scale", power_of_two(params.scale()));
        report.row("slots", params.slots());
    }

    fn describe_plaintext(report: &mut Report, plain: &Plaintext<Self>) {
        report.row("level", plain.level());
        report.row("scale", power_of_two(plain.scale()));
    }

    fn describe_ciphertext(report: &mut Report, x: &Ciphertext<Self>) {
        report.row("scale", power_of_two(x.scale()));
        let precision = x.estimated_precision(1.0).map(|bits| match bits.is_finite() {
            true => format!("at least {} bits, for inputs up to 1", bits.floor()),
            false => "inputs up to 1 may have overflowed it".into(),
        });
        report.row("precision", precision.as_deref().unwrap_or("unknown"));
    }
}

/// `1 item`, `2 items`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}

fn power_of_two(value: f64) -> String {
    format!("2^{:.2}", value.log2())
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}
