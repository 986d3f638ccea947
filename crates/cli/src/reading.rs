//! The values of `--decimal-mark`.

use clap::ValueEnum;
use cyclotome_numbers::DecimalMark;

#[derive(Clone, Copy, ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

impl From<Mark> for DecimalMark {
    fn from(mark: Mark) -> Self {
        match mark {
            Mark::Point => Self::Point,
            Mark::Comma => Self::Comma,
        }
    }
}
