//! The options that settle how a file of numbers is read.

use clap::ValueEnum;
use cyclotome_numbers::{DecimalMark, EmptyRows, Error};

#[derive(clap::Args)]
pub struct ReadingOptions {
    /// The file's decimal mark [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,
    /// What a row such as ,,, is [default: detected]
    #[arg(long, value_name = "KIND")]
    empty_rows: Option<Empty>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Empty {
    /// It is skipped
    Blank,
    /// It is a row whose values are all missing, which only trees can take
    Missing,
}

impl ReadingOptions {
    pub fn mark(&self) -> Option<DecimalMark> {
        self.decimal_mark.map(|mark| match mark {
            Mark::Point => DecimalMark::Point,
            Mark::Comma => DecimalMark::Comma,
        })
    }

    pub fn empty_rows(&self) -> Option<EmptyRows> {
        self.empty_rows.map(|empty| match empty {
            Empty::Blank => EmptyRows::Blank,
            Empty::Missing => EmptyRows::Missing,
        })
    }
}

/// The error, with the `fix` that the command offers for it.
pub fn with_fix(error: Error, fix: impl FnOnce(&Error) -> Option<&'static str>) -> String {
    fix(&error).map_or_else(|| error.to_string(), |fix| format!("{error} ({fix})"))
}
