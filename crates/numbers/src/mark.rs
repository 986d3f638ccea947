//! Which of point and comma is the decimal mark.

use crate::cells::Cell;
use crate::number::{Digits, is_grouped};
use crate::separator::Separator;
use crate::{Cause, Number, Result};

/// What parts a number from its fraction. A caller who names it also says that the file has no
/// thousands separators.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DecimalMark {
    /// 1.5
    Point,
    /// 1,5
    Comma,
}

impl DecimalMark {
    /// That of the first cell in which it cannot be a thousands separator.
    ///
    /// Without such a cell, `1,234` is an error. So is `1.234` between semicolons, which go with
    /// decimal commas, and `1.000` as an integer, except between commas. Elsewhere a point is the
    /// decimal mark.
    pub(crate) fn detect<'a, T: Number>(
        cells: impl IntoIterator<Item = Cell<'a>>,
        separator: Separator,
    ) -> Result<Self> {
        let doubts_points = match separator {
            Separator::Semicolon => true,
            Separator::Comma => false,
            _ => T::IS_INTEGER,
        };
        let mut doubtful = None;
        for cell in cells {
            match Digits::of(cell.text()).and_then(|digits| digits.mark) {
                Some(mark) if !is_grouped(cell.text()) => return Ok(mark),
                Some(mark) if mark == Self::Comma || doubts_points => {
                    doubtful = doubtful.or(Some(cell))
                }
                _ => {}
            }
        }
        doubtful.map_or(Ok(Self::Point), |cell| Err(cell.error(Cause::MaybeGrouped)))
    }
}
