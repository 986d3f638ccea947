//! Titles and headers. A line that might be damaged data is neither.

use crate::cells::{Cell, Line};
use crate::number::{Digits, is_grouped, is_missing};
use crate::separator::Separator;
use crate::{Cause, Result};

/// The lines that may be headings, whatever the separator turns out to be: those at the top that
/// start with a letter, and any without letters and digits among them.
pub(crate) fn candidates(lines: &[Line<'_>]) -> usize {
    let top = lines.iter().take_while(|line| initial(line.text).is_none_or(char::is_alphabetic));
    let named = top.zip(1..).filter(|(line, _)| initial(line.text).is_some());
    named.last().map_or(0, |(_, count)| count)
}

/// The lines at the top that are headings. Between spaces they may have numbers, as
/// `Sales in 2024` does, unless that makes them look like data with a word in front.
pub(crate) fn count(lines: &[Line<'_>], separator: Separator) -> Result<usize> {
    let cells = |index: usize| lines[index].cells(separator);
    let mut count = 0;
    for (index, line) in lines[..candidates(lines)].iter().enumerate() {
        if initial(line.text).is_none() {
            continue;
        } else if !cells(index).any(is_name)
            || separator != Separator::Space && cells(index).any(is_number)
        {
            break;
        }
        count = index + 1;
    }
    if let Some(last) = count.checked_sub(1).filter(|&last| cells(last).any(is_number)) {
        let is_set_apart = lines.get(count).is_some_and(|row| row.number > lines[last].number + 1);
        let is_labelled_row = cells(last).skip(1).all(is_number);
        if is_labelled_row || last > 0 && !is_set_apart {
            return Err(lines[last].whole().error(Cause::MaybeHeading));
        }
    }
    Ok(count)
}

pub(crate) fn initial(text: &str) -> Option<char> {
    text.chars().find(|c| c.is_alphanumeric())
}

fn is_name(cell: Cell<'_>) -> bool {
    let is_truth_value =
        ["true", "false"].iter().any(|word| cell.text().eq_ignore_ascii_case(word));
    initial(cell.text()).is_some_and(char::is_alphabetic)
        && !is_missing(cell.text())
        && !is_truth_value
}

fn is_number(cell: Cell<'_>) -> bool {
    Digits::of(cell.text()).is_some() || is_grouped(cell.text())
}
