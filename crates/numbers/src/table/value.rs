//! A cell to the value of a feature.

use crate::heading::initial;
use crate::number::{is_grouped, is_missing};
use crate::text::plain;
use crate::{Cause, DecimalMark};

/// Words that mean a missing value and nothing else.
const MISSING: [&str; 14] = [
    "", "na", "nan", "n/a", "null", "none", "<na>", "#n/a", "#na", "#nv", "n.a.", "-nan", "?",
    "\\n",
];

/// A cell, read with whichever decimal mark it has.
#[derive(Clone, Copy)]
pub(super) struct Value {
    /// NaN if it is missing.
    pub(super) number: f32,
    pub(super) mark: Option<DecimalMark>,
    /// Whether that mark could be a thousands separator, as in `1,234`.
    pub(super) may_be_grouped: bool,
}

impl Value {
    pub(super) fn of(text: &str) -> Result<Self, Cause> {
        let word = |number| Ok(Self { number, mark: None, may_be_grouped: false });
        if let Some(value) = Self::of_digits(text) {
            value
        } else if MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
            word(f32::NAN)
        } else if text.eq_ignore_ascii_case("true") {
            word(1.0)
        } else if text.eq_ignore_ascii_case("false") {
            word(0.0)
        } else if text.chars().any(|c| plain(c) != Some(c)) {
            Self::of(&text.chars().filter_map(plain).collect::<String>())
        } else if is_grouped(text) {
            Self::of_groups(text)
        } else if is_missing(text) {
            Err(Cause::NotFinite)
        } else if text.contains(char::REPLACEMENT_CHARACTER) {
            Err(Cause::Undecodable)
        } else {
            Err(Cause::NotANumber)
        }
    }

    /// Rounds to `f64` and then to `f32`, as a value does on its way through NumPy to a model.
    fn of_digits(text: &str) -> Option<Result<Self, Cause>> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
        let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (mark, number) = match digits.get(whole) {
            Some(b',') => (Some(DecimalMark::Comma), text.replace(',', ".").parse::<f64>()),
            Some(b'.') => (Some(DecimalMark::Point), text.parse()),
            _ if whole > 0 => (None, text.parse()),
            _ => return None,
        };
        let number = number.ok()? as f32;
        let may_be_grouped = mark.is_some()
            && (1..=3).contains(&whole)
            && digits.len() == whole + 4
            && digits[0] != b'0'
            && digits[whole + 1..].iter().all(u8::is_ascii_digit);
        let value = Self { number, mark, may_be_grouped };
        Some(if number.is_finite() { Ok(value) } else { Err(Cause::TooLarge) })
    }

    /// Such as `1,234.5`, `1.234.567` or `1 234`, which have only one reading.
    fn of_groups(text: &str) -> Result<Self, Cause> {
        let separator = text.chars().skip(1).find(|c| !c.is_ascii_digit()).ok_or(Cause::Grouped)?;
        let value = Self::of_digits(&text.replace(separator, "")).ok_or(Cause::Grouped)??;
        let mark = match separator {
            ',' => Some(DecimalMark::Point),
            '.' => Some(DecimalMark::Comma),
            _ => value.mark,
        };
        Ok(Self { mark, may_be_grouped: false, ..value })
    }
}

/// Whether it is a number, or a word for a missing or infinite one.
pub(super) fn is_data(text: &str) -> bool {
    match Value::of(text) {
        Ok(_) => !text.is_empty(),
        Err(cause) => cause == Cause::TooLarge || cause == Cause::NotFinite && !is_rule(text),
    }
}

/// Whether it could be a name or a sentence. `12x` is a damaged number.
pub(super) fn is_words(text: &str) -> bool {
    (initial(text).is_some_and(char::is_alphabetic) || is_rule(text)) && !is_data(text)
}

fn is_rule(text: &str) -> bool {
    text.len() > 2 && text.bytes().all(|byte| b"-=`".contains(&byte))
}
