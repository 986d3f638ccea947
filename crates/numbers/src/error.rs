use std::fmt;

use crate::MAX_NUMBERS;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where a cell is. Both count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Position {
    /// The line of the file, as an editor counts it.
    pub line: usize,
    /// The cell of that line, as a spreadsheet counts it.
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Why a file was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("this is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as CSV UTF-8")]
    NotText,
    #[error("there are no numbers")]
    NoNumbers,
    #[error("there are more than {MAX_NUMBERS} numbers or lines; split the file")]
    TooLong,
    #[error("line {line}: a quote is not closed")]
    UnclosedQuote { line: usize },
    #[error("{position}: {} {cause}", quoted(text))]
    Cell { position: Position, text: String, cause: Cause },
}

/// What is wrong with a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Cause {
    #[error("is empty; fill it in, or remove it")]
    Empty,
    #[error("stands for a missing or infinite value; put a number there")]
    Missing,
    #[error("is not a number")]
    NotANumber,
    #[error("has bytes that are not UTF-8; save the file as CSV UTF-8")]
    Undecodable,
    #[error("is not an integer")]
    NotAnInteger,
    #[error("is too large")]
    TooLarge,
    #[error("has a thousands separator; remove it")]
    Grouped,
    #[error(
        "may have a thousands separator; remove those, or if there are none name the decimal mark"
    )]
    MaybeGrouped,
    #[error("may be one number with a decimal comma, or two; name the decimal mark")]
    MaybeDecimal,
    #[error("may be a heading, or data with a word in it; start a heading with `# `")]
    MaybeHeading,
    #[error("has another decimal mark than the rest of the file")]
    OtherMark,
    #[error("is past the last column of the header; look for a comma inside a number")]
    PastHeader,
}

impl Error {
    /// Whether the file would have one reading if the caller gave its
    /// [`DecimalMark`](crate::DecimalMark).
    pub fn needs_decimal_mark(&self) -> bool {
        matches!(self, Self::Cell { cause: Cause::MaybeGrouped | Cause::MaybeDecimal, .. })
    }
}

/// Short, on one line, and with nothing that a terminal would obey.
fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    if text.is_empty() {
        return "the cell".into();
    }
    let shown = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c });
    let rest = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
    format!("`{}{rest}`", shown.collect::<String>())
}
