//! A cell to a number.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::cells::Cell;
use crate::{Cause, DecimalMark, Result};

/// What a cell can be read as: `i64`, exactly, or `f64`, to the nearest.
///
/// It is sealed. The items of its hidden supertrait are not part of the stable API.
pub trait Number: sealed::FromDigits {}

impl Number for i64 {}
impl Number for f64 {}

pub(crate) mod sealed {
    pub trait FromDigits: Sized {
        #[doc(hidden)]
        const IS_INTEGER: bool;

        #[doc(hidden)]
        fn from_digits(digits: &super::Digits<'_>) -> Result<Self, crate::Cause>;
    }
}

impl Cell<'_> {
    /// Reads a decimal number, with or without a sign, a fraction and an exponent. As an integer,
    /// `3.0` and `1e3` pass and `3.5` does not.
    pub(crate) fn parse<T: Number>(self, mark: DecimalMark) -> Result<T> {
        let text = self.text();
        let number = match Digits::of(text) {
            Some(digits) if digits.mark.is_none_or(|own| own == mark) => T::from_digits(&digits),
            _ if is_grouped(text) => Err(Cause::Grouped),
            Some(_) => Err(Cause::OtherMark),
            None if text.is_empty() => Err(Cause::Empty),
            None if is_missing(text) => Err(Cause::Missing),
            None if text.contains(char::REPLACEMENT_CHARACTER) => Err(Cause::Undecodable),
            None => Err(Cause::NotANumber),
        };
        number.map_err(|cause| self.error(cause))
    }
}

/// The parts of a number with either decimal mark.
pub struct Digits<'a> {
    is_negative: bool,
    whole: &'a str,
    pub(crate) mark: Option<DecimalMark>,
    fraction: &'a str,
    exponent: i64,
}

impl<'a> Digits<'a> {
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        let (is_negative, rest) = split_sign(text);
        let (mantissa, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "0"));
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let (is_small, exponent) = split_sign(exponent);
        let are_digits =
            [whole, fraction, exponent].iter().all(|part| part.bytes().all(|c| c.is_ascii_digit()));
        if !are_digits || exponent.is_empty() || whole.len() + fraction.len() == 0 {
            return None;
        }
        let mark = mantissa[whole.len()..].chars().next();
        let mark = mark.map(|c| if c == ',' { DecimalMark::Comma } else { DecimalMark::Point });
        let size = i64::from(exponent.parse().unwrap_or(u32::MAX));
        Some(Self {
            is_negative,
            whole,
            mark,
            fraction,
            exponent: if is_small { -size } else { size },
        })
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

impl sealed::FromDigits for i64 {
    const IS_INTEGER: bool = true;

    fn from_digits(number: &Digits<'_>) -> Result<Self, Cause> {
        let all = [number.whole, number.fraction].concat();
        let digits = all.trim_end_matches('0');
        if digits.is_empty() {
            return Ok(0);
        }
        let zeros = number.exponent + number.whole.len() as i64 - digits.len() as i64;
        if zeros < 0 {
            return Err(Cause::NotAnInteger);
        }
        let value = || {
            let size = digits
                .parse::<i128>()
                .ok()?
                .checked_mul(10i128.checked_pow(zeros.try_into().ok()?)?)?;
            Self::try_from(if number.is_negative { -size } else { size }).ok()
        };
        value().ok_or(Cause::TooLarge)
    }
}

impl sealed::FromDigits for f64 {
    const IS_INTEGER: bool = false;

    fn from_digits(number: &Digits<'_>) -> Result<Self, Cause> {
        let Digits { is_negative, whole, fraction, exponent, .. } = *number;
        let size = format!("{whole}.{fraction}e{exponent}").parse::<Self>().ok();
        let size = size.filter(|size| size.is_finite()).ok_or(Cause::TooLarge)?;
        Ok(if is_negative { -size } else { size })
    }
}

/// Whether the text could be one number with thousands separators.
pub(crate) fn is_grouped(text: &str) -> bool {
    static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
        let others = r"([ '_\u{2019}\u{A0}\u{2009}\u{202F}]\d{3})+([.,]\d+)?";
        pattern(&format!(
            r"^[-+]?[1-9]\d{{0,2}}((,\d{{3}})+(\.\d+)?|(\.\d{{3}})+(,\d+)?|{others})$"
        ))
    });
    GROUPED.is_match(text)
}

/// The same in the Indian manner: 12,34,567.
pub(crate) fn is_grouped_in_lakhs(text: &str) -> bool {
    static GROUPED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[-+]?[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?$"));
    GROUPED.is_match(text)
}

/// What programs write for want of a number, spreadsheets' `#N/A` and `#DIV/0!` included.
pub(crate) fn is_missing(text: &str) -> bool {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^([-+]?(nan|inf|infinity|∞)|<?na>?|n/a|n\.a\.|null|none|nil|missing|-+|\?|#n/?[av]|#\S+[!?])$",
        )
    });
    MISSING.is_match(text)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}
