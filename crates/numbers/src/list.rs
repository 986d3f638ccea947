//! A whole file as one list.

use crate::cells::{Cell, Line, lines};
use crate::separator::{Separator, comma_columns};
use crate::text::decode;
use crate::{Cause, DecimalMark, Error, MAX_NUMBERS, Number, Position, Result, heading};

/// The numbers of a file, row after row.
#[derive(Debug, Clone, PartialEq)]
pub struct List<T> {
    values: Vec<T>,
    positions: Vec<Position>,
    headings: Vec<usize>,
}

impl<T: Number> List<T> {
    /// Reads every cell below the titles and headers. Without a `mark`, the file must show its own.
    pub fn read(bytes: &[u8], mark: Option<DecimalMark>) -> Result<Self> {
        let text = decode(bytes)?;
        let lines = lines(&text)?;
        let last = lines.len().checked_sub(1).ok_or(Error::NoNumbers)?;
        let first = heading::candidates(&lines).min(last);
        let separator = Separator::detect(&lines[first..], lines[..first].last().copied(), mark)?;
        let (headings, rows) = lines.split_at(heading::count(&lines, separator)?);
        let grid = Grid::new(headings.last().copied(), rows, separator)?;
        let mark = mark.map_or_else(|| DecimalMark::detect::<T>(grid.cells(), separator), Ok)?;
        Ok(Self {
            values: grid.cells().map(|cell| cell.parse(mark)).collect::<Result<_>>()?,
            positions: grid.cells().map(Cell::position).collect(),
            headings: headings.iter().map(|line| line.number).collect(),
        })
    }

    /// The numbers. There is at least one.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Where each of the [`values`](Self::values) stands.
    pub fn positions(&self) -> &[Position] {
        &self.positions
    }

    /// The lines that were skipped as titles or headers, for the caller to report.
    pub fn headings(&self) -> &[usize] {
        &self.headings
    }
}

/// The cells that must hold numbers.
struct Grid<'a> {
    rows: &'a [Line<'a>],
    separator: Separator,
    /// The columns on the left that are empty from top to bottom.
    margin: usize,
}

impl<'a> Grid<'a> {
    fn new(header: Option<Line<'a>>, rows: &'a [Line<'a>], separator: Separator) -> Result<Self> {
        let indent =
            |row: &Line<'_>| row.cells(separator).take_while(|cell| cell.raw().is_empty()).count();
        let margin = rows.iter().chain(&header).map(indent).min().unwrap_or(0);
        let has_margin = rows.len() + usize::from(header.is_some()) > 1;
        let grid = Self { rows, separator, margin: if has_margin { margin } else { 0 } };
        match grid.cells().take(MAX_NUMBERS + 1).count() {
            0 => Err(Error::NoNumbers),
            1..=MAX_NUMBERS => grid.check_widths(header).map(|()| grid),
            _ => Err(Error::TooLong),
        }
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'a>> {
        self.rows
            .iter()
            .flat_map(|&row| row.cells(self.separator).take(self.width(row)).skip(self.margin))
    }

    /// The cells of a row, less the empty ones at its end.
    fn width(&self, row: Line<'_>) -> usize {
        let filled = row.cells(self.separator).filter(|cell| !cell.text().is_empty());
        // A row of `""` is how programs write a missing value in a single column.
        filled.last().map_or(self.margin + 1, |cell| cell.position().column)
    }

    /// In a table, a short row would shift all later numbers. A wrapped list may have any shape.
    fn check_widths(&self, header: Option<Line<'_>>) -> Result<()> {
        let named = header.and_then(|header| match self.separator {
            Separator::Comma => comma_columns(header),
            Separator::Space => None,
            _ => Some(self.width(header)),
        });
        if let (Some(named), Separator::Comma) = (named, self.separator)
            && let Some(cell) = self.cells().find(|cell| cell.position().column > named)
        {
            return Err(cell.error(Cause::PastHeader));
        }
        let mut lengths = self.rows.iter().map(|row| row.cells(self.separator).count());
        let length = lengths.next().filter(|&first| lengths.all(|length| length == first));
        let filled = self.rows.iter().map(|&row| self.width(row)).max().unwrap_or(0);
        let widest = filled.max(named.min(length).unwrap_or(0));
        let is_table =
            length.is_some() || header.is_some_and(|header| self.width(header) == widest);
        let short = self.rows[..self.rows.len() - 1].iter().find(|&&row| self.width(row) < widest);
        short.filter(|_| is_table).map_or(Ok(()), |&row| {
            let position = Position { line: row.number, column: self.width(row) + 1 };
            Err(Error::Cell { position, text: String::new(), cause: Cause::Empty })
        })
    }
}
