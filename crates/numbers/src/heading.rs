//! Titles and headers. A line that might be damaged data is neither.

use crate::number::{Digits, is_grouped, is_missing};
use crate::{Cell, Line, Separator};

/// Whether a line can be a heading, whatever the separator turns out to be.
pub(crate) fn starts_with_letter(text: &str) -> bool {
    text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic)
}

/// It has a name and no number. Between spaces a title may have numbers, as in `Sales in 2024`,
/// unless it looks like one of several `columns` with a label in front.
pub(crate) fn is_heading(line: Line<'_>, separator: Separator, columns: usize) -> bool {
    let cells = || line.cells(separator);
    if separator != Separator::Space {
        return cells().any(is_name) && !cells().any(is_number);
    }
    let is_labelled_row = columns > 1 && cells().nth(1).is_some() && cells().skip(1).all(is_number);
    starts_with_letter(line.text) && cells().any(is_name) && !is_labelled_row
}

fn is_name(cell: Cell<'_>) -> bool {
    let is_truth_value =
        ["true", "false"].iter().any(|word| cell.text().eq_ignore_ascii_case(word));
    starts_with_letter(cell.text()) && !is_missing(cell.text()) && !is_truth_value
}

fn is_number(cell: Cell<'_>) -> bool {
    Digits::of(cell.text()).is_some() || is_grouped(cell.text())
}
