//! The rows of the reports of `params` and `inspect`.

use std::fmt::Display;

use cyclotome::{
    BootstrapKeys, Ciphertext, Ckks, EvaluationKeys, Params, Plaintext, Program, Scheme,
};
use cyclotome_seal::SealScheme;

use crate::failure::Result;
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
        self.bootstrapping(params);
        if let Some((decryptions, bits)) = params.decryptions().zip(params.statistical_security()) {
            self.row("parties", params.parties());
            self.row(
                "smudging",
                format_args!("{bits} bits, for {}", count(decryptions as usize, "decryption")),
            );
        }
        let security = params.security().map(|level| format!("{} bits", level.bits()));
        self.row("security", security.as_deref().unwrap_or("below 128 bits"));
        self.row("parameters", params.fingerprint());
    }

    fn bootstrapping<S: Scheme>(&mut self, params: &Params<S>) {
        let (Some(bits), Ok(stored), Ok(memory)) = (
            params.bootstrap_precision(),
            BootstrapKeys::stored_len(params),
            BootstrapKeys::memory(params),
        ) else {
            return;
        };
        let products = params.top_level() - params.lowest_level();
        self.row("lowest level", params.lowest_level());
        self.row("products left", format_args!("{products} after a bootstrap"));
        self.row("precision", format_args!("at least {} bits after a bootstrap", bits.floor()));
        self.row("bootstrap keys", format_args!("{} stored", bytes(stored)));
        self.row("memory", format_args!("{} to bootstrap", bytes(memory as u64)));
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
        if program.params().supports_bootstrapping() {
            self.row("bootstraps", program.bootstrap_count());
        }
    }
}

/// The rows that differ between schemes.
pub trait Describe: SealScheme {
    fn has_range(params: &Params<Self>) -> bool;

    fn has_estimate(x: &Ciphertext<Self>) -> bool;

    fn describe_params(report: &mut Report, params: &Params<Self>);

    fn describe_plaintext(_: &mut Report, _: &Plaintext<Self>) {}

    fn describe_ciphertext(report: &mut Report, x: &Ciphertext<Self>);
}

impl<S: Integers> Describe for S {
    fn has_range(params: &Params<S>) -> bool {
        params.largest_value().is_some()
    }

    fn has_estimate(x: &Ciphertext<S>) -> bool {
        x.estimated_noise_budget().is_some()
    }

    fn describe_params(report: &mut Report, params: &Params<S>) {
        let t = params.plain_modulus();
        report.row("plain modulus", t);
        match params.largest_value() {
            Some(largest) => report.row("declared range", format_args!("-{largest} to {largest}")),
            None => {
                report.row("declared range", "none: arithmetic is mod t");
                report.row("values", format_args!("-{} to {}", t / 2, (t - 1) / 2));
            }
        }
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
    fn has_range(params: &Params<Self>) -> bool {
        params.largest_input().is_some()
    }

    fn has_estimate(x: &Ciphertext<Self>) -> bool {
        x.estimated_precision(1.0).is_some()
    }

    fn describe_params(report: &mut Report, params: &Params<Self>) {
        report.row("scale", power_of_two(params.scale()));
        let range = match (params.largest_input().map(size), params.largest_value().map(size)) {
            (Some(input), Some(result)) => format!("inputs up to {input}, results up to {result}"),
            (Some(input), None) => format!("inputs up to {input}"),
            (None, _) => "none: any value that the modulus holds".into(),
        };
        report.row("declared range", range);
        if let Some(input) = params.precise_input().filter(|&it| Some(it) != params.largest_input())
        {
            report.row("precise for", format_args!("inputs up to {}", size(input)));
        }
        report.row("slots", params.slots());
    }

    fn describe_plaintext(report: &mut Report, plain: &Plaintext<Self>) {
        report.row("level", plain.level());
        report.row("scale", power_of_two(plain.scale()));
    }

    fn describe_ciphertext(report: &mut Report, x: &Ciphertext<Self>) {
        if x.context().params().supports_bootstrapping() {
            report.row("products left", x.levels_left());
        }
        report.row("scale", power_of_two(x.scale()));
        let input = x.context().params().precise_input().unwrap_or(1.0);
        let precision = x.estimated_precision(input).map(|bits| match bits.is_finite() {
            true => format!("at least {} bits, for inputs up to {}", bits.floor(), size(input)),
            false => format!("inputs up to {} may have overflowed it", size(input)),
        });
        report.row("precision", precision.as_deref().unwrap_or("unknown"));
    }
}

/// `1 item`, `2 items`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A bound on real values, to seven digits.
pub fn size(value: f64) -> String {
    let short = format!("{value:.6e}").parse().unwrap_or(value);
    if short == 0.0 || (1e-4..1e9).contains(&short) {
        short.to_string()
    } else {
        format!("{short:e}")
    }
}

pub fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}

pub fn bytes(count: u64) -> String {
    let (unit, name) = if count < 1_000_000_000 { (1e6, "MB") } else { (1e9, "GB") };
    format!("{:.1} {name}", count as f64 / unit)
}

fn power_of_two(value: f64) -> String {
    format!("2^{:.2}", value.log2())
}

pub fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}
