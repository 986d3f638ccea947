//! Numbers into ciphertexts and out again, in each scheme.

use cyclotome::{Ciphertext, Ckks, Context, Error, KeyHolder, Params, Plaintext};
use cyclotome_cli::calls::Calls;
use cyclotome_cli::failure::Result;
use cyclotome_numbers::{List, Number};
use cyclotome_seal::SealScheme;

use crate::output::note;
use crate::scheme::Integers;

/// How to read what was decrypted.
#[derive(Clone, Copy)]
pub struct Reading {
    pub unsigned: bool,
    pub ignore_noise: bool,
}

/// Decrypted values, and the digits to print after the point.
pub struct Decrypted<V> {
    pub values: Vec<V>,
    pub decimals: usize,
}

pub trait Values: Calls + SealScheme {
    type Value: Number + Copy;

    /// The values in an item.
    fn slots(params: &Params<Self>) -> usize;

    /// Without slots, the values are coefficients.
    fn has_slots(_: &Params<Self>) -> bool {
        true
    }

    /// As many items as the list fills. A value that would not come back as it is gets an error.
    fn encode(
        context: &Context<Self>,
        list: &List<Self::Value>,
        unsigned: bool,
    ) -> Result<Plaintext<Self>>;

    fn decrypt(
        owner: &KeyHolder<Self>,
        x: &Ciphertext<Self>,
        reading: Reading,
    ) -> Result<Decrypted<Self::Value>>;

    fn print(value: Self::Value, decimals: usize) -> String;
}

impl<S: Integers> Values for S {
    type Value = i64;

    fn slots(params: &Params<S>) -> usize {
        params.degree()
    }

    fn has_slots(params: &Params<S>) -> bool {
        params.supports_batching()
    }

    fn encode(context: &Context<S>, list: &List<i64>, unsigned: bool) -> Result<Plaintext<S>> {
        let params = context.params();
        let t = params.plain_modulus() as i64;
        let least = if unsigned { 0 } else { -(t / 2) };
        let mut places = list.values().iter().zip(list.positions());
        if let Some((value, position)) =
            places.find(|(value, _)| !(least..least + t).contains(value))
        {
            let fix = match value {
                _ if (0..t).contains(value) => "pass --unsigned",
                _ if (-(t / 2)..0).contains(value) => "leave out --unsigned",
                _ => "make parameters with a larger --largest-value",
            };
            let most = least + t - 1;
            return Err(format!(
                "{position}: {value} is outside the range {least} to {most}; {fix}"
            )
            .into());
        }
        let items: Vec<&[i64]> = list.values().chunks(params.degree()).collect();
        if params.supports_batching() {
            return Ok(context.encode_batch(&items)?);
        }
        Ok(context.encode_coefficients_batch(&items)?)
    }

    fn decrypt(
        owner: &KeyHolder<S>,
        x: &Ciphertext<S>,
        reading: Reading,
    ) -> Result<Decrypted<i64>> {
        if let Some(item) = owner.noise_budgets(x)?.iter().position(|&bits| bits == 0) {
            reading.garbage(x, item, "has no noise budget left")?;
        }
        let plain = owner.decrypt(x)?;
        let widened = |values: Vec<u64>| values.into_iter().map(u64::cast_signed).collect();
        let values = match (x.context().params().supports_batching(), reading.unsigned) {
            (true, true) => widened(plain.decode()?),
            (true, false) => plain.decode_signed()?,
            (false, true) => widened(plain.coefficients()?),
            (false, false) => plain.coefficients_signed()?,
        };
        Ok(Decrypted { values, decimals: 0 })
    }

    fn print(value: i64, _: usize) -> String {
        value.to_string()
    }
}

impl Values for Ckks {
    type Value = f64;

    fn slots(params: &Params<Self>) -> usize {
        params.slots()
    }

    fn encode(
        context: &Context<Self>,
        list: &List<f64>,
        unsigned: bool,
    ) -> Result<Plaintext<Self>> {
        refuse_unsigned(unsigned)?;
        let slots = context.params().slots();
        let items: Vec<&[f64]> = list.values().chunks(slots).collect();
        context.encode_batch(&items).map_err(|error| match error {
            Error::ValueTooLarge { item, slot, limit } => {
                let position = list.positions()[item * slots + slot];
                format!("{position}: the value is too large; these parameters hold sizes below {limit:.3e}").into()
            }
            other => other.into(),
        })
    }

    fn decrypt(
        owner: &KeyHolder<Self>,
        x: &Ciphertext<Self>,
        reading: Reading,
    ) -> Result<Decrypted<f64>> {
        refuse_unsigned(reading.unsigned)?;
        let (params, slots) = (x.context().params(), owner.decrypt(x)?.decode_complex()?);
        let degree_bits = f64::from(params.degree().ilog2());
        let modulus_bits: f64 =
            params.primes()[..=x.level()].iter().map(|&q| (q as f64).log2()).sum();
        // Garbage has uniform coefficients, whose root mean square is Q / 3.5. Values that fit keep
        // it below Q / (2 sqrt n), at most Q / 11. That of the slots is sqrt n times as large.
        let limit = (modulus_bits - 3.0 + degree_bits / 2.0 - x.scale().log2()).exp2();
        let fills_modulus = |item: &[cyclotome::Complex]| {
            item.iter().map(|slot| (slot.norm() / limit).powi(2)).sum::<f64>() > item.len() as f64
        };
        if let Some(item) = slots.chunks(params.slots()).position(fills_modulus) {
            reading.garbage(x, item, "has overflowed its modulus")?;
        }

        // Without an estimate, the noise is at least that of an encryption by a public key.
        let estimate = x.estimated_precision(1.0).filter(|bits| bits.is_finite());
        let noise_bits = estimate.unwrap_or(x.scale().log2() - degree_bits - 4.0);
        let largest = slots.iter().fold(1.0, |largest, slot| slot.norm().max(largest));
        let bits = noise_bits.min(DOUBLE_BITS - largest.log2());
        if bits < 1.0 {
            note(format_args!("the values may be off by {:.0e}", (1.0 - bits).exp2()));
        }
        let decimals = ((bits - 1.0) * std::f64::consts::LOG10_2) as usize;
        Ok(Decrypted { values: slots.iter().map(|slot| slot.re).collect(), decimals })
    }

    fn print(value: f64, decimals: usize) -> String {
        let text = format!("{value:.decimals$}");
        match if decimals == 0 { &text } else { text.trim_end_matches('0').trim_end_matches('.') } {
            "-0" => "0".into(),
            short => short.into(),
        }
    }
}

/// What encoding and decoding leave of a double, counted from the largest value.
const DOUBLE_BITS: f64 = 47.0;

impl Reading {
    fn garbage<S: Values>(self, x: &Ciphertext<S>, item: usize, state: &str) -> Result<()> {
        let subject = if x.batch_len() == 1 { "it".into() } else { format!("item {item}") };
        let other_key =
            if x.key_fingerprint().is_none() { ", or is under another key" } else { "" };
        let finding = format!("{subject} {state}{other_key}, so the values may be garbage");
        if !self.ignore_noise {
            return Err(format!("{finding}; --ignore-noise prints them anyway").into());
        }
        note(finding);
        Ok(())
    }
}

fn refuse_unsigned(unsigned: bool) -> Result<()> {
    if unsigned {
        Err("--unsigned is for BFV and BGV, and the parameters are for CKKS".into())
    } else {
        Ok(())
    }
}
