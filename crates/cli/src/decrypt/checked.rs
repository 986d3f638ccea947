//! The values of a ciphertext in each scheme, as far as the library's checks let them through.

use std::fmt::Write;

use cyclotome::multiparty::Quorum;
use cyclotome::{Ciphertext, Ckks, Error, KeyHolder, Plaintext, Scheme, ValueError};
use cyclotome_workloads::centred;
use zeroize::{Zeroize, Zeroizing};

use super::digits::{Digits, Sizes};
use crate::failure::{Result, with_options};
use crate::scheme::Integers;
use crate::values::{Values, refuse_unsigned};

/// A line seldom has more bytes. A text that grew would leave copies behind.
const LINE_BYTES: usize = 24;

/// How to read what was decrypted, and what there is to say about it.
pub struct Reading {
    /// At most the number of values.
    pub count: usize,
    pub unsigned: bool,
    pub ignore_noise: bool,
    pub notes: Vec<String>,
}

/// Who opens a ciphertext.
pub enum Opener<'a, S: Scheme> {
    Owner(&'a KeyHolder<S>),
    /// They have done it already.
    Parties(&'a Quorum<S>, &'a Plaintext<S>),
}

impl<S: Scheme> Opener<'_, S> {
    fn decrypt(&self, x: &Ciphertext<S>) -> cyclotome::Result<Plaintext<S>> {
        match *self {
            Self::Owner(owner) => owner.decrypt(x),
            Self::Parties(_, plain) => Ok(plain.clone()),
        }
    }
}

pub trait Decrypt: Values {
    /// A value to a line.
    fn lines(
        opener: Opener<'_, Self>,
        x: &Ciphertext<Self>,
        reading: &mut Reading,
    ) -> Result<Zeroizing<String>>;
}

impl<S: Integers> Decrypt for S {
    fn lines(
        opener: Opener<'_, S>,
        x: &Ciphertext<S>,
        reading: &mut Reading,
    ) -> Result<Zeroizing<String>> {
        let (params, count) = (x.context().params(), reading.count);
        let (n, has_slots) = (params.degree(), params.supports_batching());
        let plain = match (reading.excuse(opener.decrypt(x), x.batch_len())?, opener) {
            (Some(plain), _) => plain,
            (None, Opener::Owner(owner)) => owner.decrypt_unchecked(x)?,
            (None, Opener::Parties(_, plain)) => plain.clone(),
        };
        let has_range = params.largest_value().is_some();
        if has_range && reading.notes.is_empty() {
            match if has_slots { plain.decode_signed() } else { plain.coefficients_signed() } {
                // It names the first such slot.
                Err(Error::Value(ValueError::ResultPastRange { item, slot, .. }))
                    if item * n + slot >= count => {}
                verdict => drop(reading.excuse(verdict.map(Zeroizing::new), x.batch_len())?),
            }
        }

        let residues =
            if has_slots { plain.decode_unchecked() } else { plain.coefficients_unchecked() };
        let residues = Zeroizing::new(residues?);
        if reading.unsigned && !has_range {
            return reading.text(&residues, |text, value| write!(text, "{value}"));
        }
        let values = Zeroizing::new(centred(params, &residues[..count]));
        if reading.unsigned
            && reading.notes.is_empty()
            && let Some(at) = values.iter().position(|&value| value < 0)
        {
            let (item, slot) = (at / n, at % n);
            return Err(
                format!("slot {slot} of item {item} is negative; leave out --unsigned").into()
            );
        }
        reading.text(&values, |text, value| write!(text, "{value}"))
    }
}

impl Decrypt for Ckks {
    fn lines(
        opener: Opener<'_, Self>,
        x: &Ciphertext<Self>,
        reading: &mut Reading,
    ) -> Result<Zeroizing<String>> {
        refuse_unsigned(reading.unsigned)?;
        let plain = opener.decrypt(x)?;
        let (mut slots, is_trusted) = match reading.excuse(plain.decode_complex(), x.batch_len())? {
            Some(slots) => (slots, true),
            None => (plain.decode_unchecked()?, false),
        };
        let sizes = Sizes::of(&slots);
        let digits = match opener {
            _ if !is_trusted => Digits::measured(x, sizes),
            Opener::Owner(_) => Digits::of(x, sizes),
            Opener::Parties(quorum, _) => Digits::smudged(x, quorum.estimated_precision(x)?),
        };
        reading.notes.push(digits.to_string());
        let text = reading.text(&slots, |text, slot| digits.print(text, slot.re));
        slots.iter_mut().flat_map(|slot| [&mut slot.re, &mut slot.im]).for_each(Zeroize::zeroize);
        text
    }
}

impl Reading {
    /// `None`, and a note, where `--ignore-noise` overrules the library's refusal.
    fn excuse<T>(&mut self, verdict: cyclotome::Result<T>, items: usize) -> Result<Option<T>> {
        let finding = match verdict {
            Err(Error::Value(ValueError::Undecryptable { .. })) if items == 1 => {
                "it has no noise budget left, or is under another key".into()
            }
            Err(Error::Value(refusal)) => with_options(refusal),
            other => return Ok(Some(other?)),
        };
        if !self.ignore_noise {
            return Err(format!("{finding}; --ignore-noise prints the values anyway").into());
        }
        self.notes.push(format!("{finding}; the values may be garbage"));
        Ok(None)
    }

    fn text<V>(
        &self,
        values: &[V],
        print: impl Fn(&mut String, &V) -> std::fmt::Result,
    ) -> Result<Zeroizing<String>> {
        let mut text = Zeroizing::new(String::with_capacity(self.count * LINE_BYTES));
        for value in &values[..self.count] {
            print(&mut text, value)?;
            text.push('\n');
        }
        Ok(text)
    }
}
