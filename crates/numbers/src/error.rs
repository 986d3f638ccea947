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
pub enum Error {
    /// The file has NUL characters, as a workbook or another binary file does.
    #[error("this is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as CSV UTF-8")]
    NotText,
    /// The file is empty, or has only comments and headings.
    #[error("there are no numbers")]
    NoNumbers,
    /// The file passes [`MAX_NUMBERS`].
    #[error("there are more than {MAX_NUMBERS} numbers or lines; split the file")]
    TooLong,
    /// A quote runs to the end of the file, or over a line end and into a later cell.
    #[error("line {line}: a quote is not closed")]
    UnclosedQuote {
        /// The line on which its row starts, from 1.
        line: usize,
    },
    /// One cell is at fault. The file may have more such cells.
    #[error("{position}: {} {cause}", quoted(text))]
    Cell {
        /// Where it is.
        position: Position,
        /// All its content, without the quotes around it. The message shows only the start.
        text: String,
        /// What to put right.
        cause: Cause,
    },
}

/// What is wrong with a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// As in `1,,3`, or in a short row of a table: skipping it would shift later numbers.
    #[error("is empty; fill it in, or remove it")]
    Empty,
    /// Such as `NaN`.
    #[error("stands for a missing or infinite value; put a number there")]
    Missing,
    /// Such as a word or a date below the headings.
    #[error("is not a number")]
    NotANumber,
    /// The file is in a legacy encoding, which only headings may use.
    #[error("has bytes that are not UTF-8; save the file as CSV UTF-8")]
    Undecodable,
    /// Such as `3.5`, read as `i64`. `3.0` and `1e3` pass.
    #[error("is not an integer")]
    NotAnInteger,
    /// It is outside the range of `i64`, or of a finite `f64`.
    #[error("is too large")]
    TooLarge,
    /// Such as `1,234.5` or `1'234`.
    #[error("has a thousands separator; remove it")]
    Grouped,
    /// Such as `1,234`, if no other cell shows the [`DecimalMark`](crate::DecimalMark).
    #[error(
        "may have a thousands separator; remove those, or if there are none name the decimal mark"
    )]
    MaybeGrouped,
    /// Such as a line `1,5`, if nothing shows that commas separate cells.
    #[error("may be one number with a decimal comma, or two; name the decimal mark")]
    MaybeDecimal,
    /// A line at the top has both words and numbers, so skipping it might lose data.
    #[error("may be a heading, or data with a word in it; start a heading with `# `")]
    MaybeHeading,
    /// Such as `1,5` after `2.5`, or against the mark that the caller named.
    #[error("has another decimal mark than the rest of the file")]
    OtherMark,
    /// A row with commas is wider than its header, as when `1,5` is meant as one number.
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
