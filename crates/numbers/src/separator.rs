//! What separates the cells. Commas and spaces also occur inside numbers.

use crate::cells::{Cell, Line, can_separate};
use crate::number::{Digits, is_grouped, is_grouped_in_lakhs};
use crate::{Cause, DecimalMark, Error, Result};

/// What stands between the cells of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Separator {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// `|`
    Bar,
    /// One tab.
    Tab,
    /// Any run of white space. A file with one cell to a line has this too.
    Space,
}

impl Separator {
    /// The first of semicolon, bar, tab, comma and space that `rows` have outside quotes.
    ///
    /// Unless the caller knows the `mark`, it is an error if the commas or spaces might as well be
    /// inside numbers, as in `1,5` or `1 234`. A `header` such as `x,y` settles that for commas.
    pub(crate) fn detect(
        rows: &[Line<'_>],
        header: Option<Line<'_>>,
        mark: Option<DecimalMark>,
    ) -> Result<Self> {
        let has = |c| rows.iter().any(|row| row.has_unquoted(c));
        let separator = if has(';') {
            Self::Semicolon
        } else if has('|') {
            Self::Bar
        } else if rows.iter().any(|&row| is_split_by_tabs(row)) {
            Self::Tab
        } else if has(',') && mark != Some(DecimalMark::Comma) {
            Self::Comma
        } else {
            Self::Space
        };
        if mark.is_some() || !matches!(separator, Self::Comma | Self::Space) {
            return Ok(separator);
        }
        let has_columns = separator == Self::Comma && header.and_then(comma_columns).is_some();
        let doubt = if has_columns { None } else { doubt_of_all(rows, separator) };
        let doubt = doubt
            .or_else(|| rows.iter().find_map(|&row| doubt_within(row, separator, has_columns)));
        doubt.map_or(Ok(separator), Err)
    }

    pub(crate) fn matches(self, c: char) -> bool {
        match self {
            Self::Comma => c == ',',
            Self::Semicolon => c == ';',
            Self::Bar => c == '|',
            Self::Tab => c == '\t',
            Self::Space => c.is_whitespace(),
        }
    }
}

/// The number of names in a header such as `x,y`. `Amount, EUR` may be a single one.
pub(crate) fn comma_columns(header: Line<'_>) -> Option<usize> {
    let names =
        header.cells(Separator::Comma).enumerate().filter(|(_, cell)| !cell.raw().is_empty());
    let (count, last) = names.fold((0, 0), |(count, _), (index, _)| (count + 1, index));
    let is_prose = header
        .cells(Separator::Space)
        .any(|word| word.raw().ends_with(',') && word.raw() != header.text.trim());
    (count > 1 && !is_prose).then_some(last + 1)
}

/// Tabs that indent a line, or follow a comma, are only white space.
fn is_split_by_tabs(row: Line<'_>) -> bool {
    let mut cells = row.cells(Separator::Tab).map(Cell::raw).filter(|raw| !raw.is_empty());
    cells.next().is_some_and(|first| !first.ends_with(can_separate)) && cells.next().is_some()
}

/// Every row may be a single number, and one of them would be split.
fn doubt_of_all(rows: &[Line<'_>], separator: Separator) -> Option<Error> {
    let is_one_number = |text| {
        Digits::of(text).is_some()
            || is_grouped(text)
            || rows.len() > 1 && is_grouped_in_lakhs(text)
    };
    let mut wholes = rows.iter().map(|row| row.whole());
    if !wholes.clone().all(|whole| is_one_number(whole.text())) {
        return None;
    }
    wholes
        .find(|whole| {
            !whole.raw().starts_with('"') && whole.raw().contains(|c| separator.matches(c))
        })
        .map(doubt)
}

/// One row has a separator that is unlike its others, or is followed by three digits that start
/// with a zero.
fn doubt_within(row: Line<'_>, separator: Separator, has_columns: bool) -> Option<Error> {
    let words = || row.cells(Separator::Space);
    if separator == Separator::Comma && !has_columns && words().nth(1).is_some() {
        let has_inner_comma = |word: &Cell<'_>| {
            let text = word.raw().trim_matches(',');
            text.contains(',') && (Digits::of(text).is_some() || is_grouped(text))
        };
        if let Some(word) = words().find(has_inner_comma) {
            return Some(doubt(word));
        }
    }
    let mut pairs = row.cells(separator).zip(row.cells(separator).skip(1));
    pairs.find_map(|(left, right)| {
        // The cells are slices of the row.
        let offset = |cell: Cell<'_>| cell.raw().as_ptr().addr() - row.text.as_ptr().addr();
        let both = &row.text[offset(left)..offset(right) + right.raw().len()];
        let is_suspect =
            right.raw().starts_with('0') || both.contains(['\u{A0}', '\u{2009}', '\u{202F}']);
        let (position, cause) = (left.position(), Cause::MaybeGrouped);
        (is_suspect && is_grouped(both)).then(|| Error::Cell { position, text: both.into(), cause })
    })
}

fn doubt(cell: Cell<'_>) -> Error {
    let text = cell.raw().trim_matches(',');
    let is_decimal = Digits::of(text).is_some() && !is_grouped(text);
    cell.error(if is_decimal { Cause::MaybeDecimal } else { Cause::MaybeGrouped })
}
