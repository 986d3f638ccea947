//! How many digits of a CKKS result to print, and how far off they may be.

use std::fmt::{self, Display, Write};

use cyclotome::{Ciphertext, Ckks, Complex};

use crate::describe::size;

/// Printed past the guaranteed ones, since the estimate errs on the safe side.
const SPARE_DIGITS: i32 = 2;
/// An error of more than this share of the largest value, or of 1, leaves no digit sure.
const USEFUL_SHARE: f64 = 0.05;
/// Imaginary parts above this share of the largest value, or of 1, are taken for data.
const NOISE_SHARE: f64 = 0.25;
/// One slot may have most of the noise, and its imaginary part is then a single sample of it.
const MEASURED_MARGIN: f64 = 16.0;
/// What encoding and decoding lose of a double, as a share of the largest value.
const DOUBLE_ERROR: f64 = 32.0 * f64::EPSILON;

/// The largest parts among all slots.
#[derive(Clone, Copy)]
pub struct Sizes {
    real: f64,
    imaginary: f64,
}

impl Sizes {
    pub fn of(slots: &[Complex]) -> Self {
        let largest = |part: fn(&Complex) -> f64| slots.iter().map(part).fold(0.0, f64::max);
        Self { real: largest(|slot| slot.re.abs()), imaginary: largest(|slot| slot.im.abs()) }
    }

    fn unit(self) -> f64 {
        self.real.max(1.0)
    }
}

/// It displays as the note that goes with the values.
pub struct Digits {
    error: f64,
    basis: Basis,
}

enum Basis {
    Estimate { largest_input: f64 },
    ImaginaryParts,
    Scale,
}

impl Digits {
    /// For values that decoding has accepted. The estimate is tried for the parameters' precise
    /// input, or 1, and then for the largest declared input.
    pub fn of(x: &Ciphertext<Ckks>, sizes: Sizes) -> Self {
        let (params, looks_real) =
            (x.context().params(), sizes.imaginary <= NOISE_SHARE * sizes.unit());
        let estimated = |largest_input: f64| {
            let error = (-x.estimated_precision(largest_input)?).exp2();
            // Encoding has held the inputs to the declared size. Any other is a guess.
            let is_plausible = params.largest_input() == Some(largest_input)
                || sizes.real <= largest_input.powf(degree(x)) + error;
            let covers_noise = !looks_real || sizes.imaginary <= error;
            (is_plausible && covers_noise && error <= USEFUL_SHARE * sizes.unit())
                .then_some(Self { error, basis: Basis::Estimate { largest_input } })
        };
        let guaranteed = estimated(params.precise_input().unwrap_or(1.0))
            .or_else(|| estimated(params.largest_input()?));
        guaranteed.unwrap_or_else(|| match looks_real {
            true => Self::measured(x, sizes),
            // A product that is not yet rescaled is no finer than its factors.
            false => {
                let error = least_error(x, x.scale().min(params.scale()), sizes);
                Self { error, basis: Basis::Scale }
            }
        })
    }

    /// For a joint decryption with so many correct bits.
    pub fn smudged(x: &Ciphertext<Ckks>, bits: f64) -> Self {
        let largest_input = x.context().params().largest_input().unwrap_or(1.0);
        Self { error: (-bits).exp2(), basis: Basis::Estimate { largest_input } }
    }

    /// Noise has no preferred direction, so the imaginary parts of real data show its size.
    pub fn measured(x: &Ciphertext<Ckks>, sizes: Sizes) -> Self {
        let error = least_error(x, x.scale(), sizes).max(MEASURED_MARGIN * sizes.imaginary);
        Self { error: error.min(f64::MAX / 256.0), basis: Basis::ImaginaryParts }
    }

    /// The digits after the point. If negative, so many before it are zeros.
    fn decimals(&self) -> i32 {
        let sure = (-(2.0 * self.error).log10()).floor() as i32;
        if matches!(self.basis, Basis::Estimate { .. }) { sure + SPARE_DIGITS } else { sure }
    }

    pub fn print(&self, text: &mut String, value: f64) -> fmt::Result {
        let (start, decimals) = (text.len(), self.decimals());
        if decimals > 0 {
            write!(text, "{value:.*}", decimals as usize)?;
            text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
        } else {
            write!(text, "{:.0}", value / 10f64.powi(-decimals))?;
        }
        if matches!(&text[start..], "0" | "-0") {
            text.replace_range(start.., "0");
        } else {
            text.extend((decimals..0).map(|_| '0'));
        }
        Ok(())
    }
}

impl Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It covers the rounding of the values, and the factor its own.
        let bound = 1.05 * (self.error + 0.5 * 10f64.powi(-self.decimals()));
        match self.basis {
            Basis::Estimate { largest_input } => write!(
                f,
                "each value is off by at most {bound:.1e}, for inputs up to {}",
                size(largest_input)
            ),
            Basis::ImaginaryParts => write!(
                f,
                "each value is off by up to {bound:.1e}; that is measured from the imaginary \
                 parts, and not guaranteed"
            ),
            Basis::Scale => write!(
                f,
                "the error is unknown, and may be far above the {bound:.1e} that the scale \
                 allows; the imaginary parts are large, so if the data were real, the values are \
                 noise"
            ),
        }
    }
}

/// The error of an encryption by a public key, or the rounding of a double if that is larger.
fn least_error(x: &Ciphertext<Ckks>, scale: f64, sizes: Sizes) -> f64 {
    (16.0 * x.context().params().degree() as f64 / scale).max(DOUBLE_ERROR * sizes.unit())
}

/// The degree of the circuit as a polynomial: the bits that its estimate loses for each bit of
/// huge inputs. It is 1 where there is no telling.
fn degree(x: &Ciphertext<Ckks>) -> f64 {
    let [near, far] = [1e300, 2e300].map(|input| x.estimated_precision(input).unwrap_or(0.0));
    (near - far).round().max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(error: f64, basis: Basis, values: &[f64]) -> String {
        let (digits, mut text) = (Digits { error, basis }, String::new());
        for &value in values {
            digits.print(&mut text, value).unwrap();
            text.push(' ');
        }
        text + &digits.to_string()
    }

    #[test]
    fn only_a_guaranteed_bound_gets_spare_digits() {
        let (values, estimate) =
            ([1.23456789, -1e-9, 100.0], Basis::Estimate { largest_input: 8.0 });
        assert_eq!(
            printed(3e-4, estimate, &values),
            "1.23457 0 100 each value is off by at most 3.2e-4, for inputs up to 8"
        );
        let measured = printed(3e-4, Basis::ImaginaryParts, &values);
        assert!(
            measured.starts_with("1.235 0 100 each value is off by up to 8.4e-4;"),
            "{measured}"
        );
    }

    #[test]
    fn noise_before_the_point_is_printed_as_zeros() {
        let text = printed(30.0, Basis::ImaginaryParts, &[123_456.0, -12.0, -987.0]);
        assert!(text.starts_with("123500 0 -1000 each"), "{text}");
    }
}
