//! A table of features, row by row.

mod body;
mod features;
mod head;
mod lines;
mod names;
mod note;
mod record;
mod survey;
mod unnamed;
mod value;

use std::fmt;
use std::io::{Read, Seek};

use self::body::{Body, Kind};
use self::head::Layout;
use self::lines::Lines;
use self::record::Record;
use self::survey::Survey;
use crate::{DecimalMark, Error, Result};

pub use self::body::EmptyRows;
pub use self::features::Features;
pub use self::note::Note;

/// The rows of a table, each with one `f32` for every feature, in the features' order. A missing
/// value is NaN, and so is a feature that is not needed.
///
/// It holds one row at a time. A row is an error only if the source fails or has changed.
///
/// ```
/// use std::io::Cursor;
/// use cyclotome_numbers::{Features, Table};
///
/// let file = Cursor::new("Ward 3\n\nid;Weight;AGE\nann;61,5;40\nbob;NA;52\n");
/// let mut table = Table::open(file, &Features::named(["age", "weight"]), None, None)?;
/// assert_eq!(table.rows(), 2);
/// assert_eq!(table.notes()[0].to_string(), "skipped line 1 as a title");
/// assert_eq!(table.next().transpose()?, Some(vec![40.0, 61.5]));
/// # Ok::<(), cyclotome_numbers::Error>(())
/// ```
pub struct Table<R> {
    lines: Lines<R>,
    record: Record,
    body: Body,
    rows: usize,
    left: usize,
    notes: Vec<Note>,
}

impl<R: Read + Seek> Table<R> {
    /// Checks all of `source` from where it stands, and goes back to the first row. It needs no
    /// buffering. Without a `mark` or `empty_rows`, the file must show what it means.
    pub fn open(
        source: R,
        features: &Features,
        mark: Option<DecimalMark>,
        empty_rows: Option<EmptyRows>,
    ) -> Result<Self> {
        let mut lines = Lines::new(source)?;
        let layout = Layout::find(&mut lines, features, mark)?;
        let mut body = Body::new(layout, features, mark, empty_rows);
        let (rows, notes) = Survey::run(&mut lines, &mut body)?;
        lines.restart_at(body.layout.first_line)?;
        Ok(Self { lines, record: Record::default(), body, rows, left: rows, notes })
    }

    /// How many rows there are in all. There is at least one.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// What was skipped, ignored or assumed, for the caller to report.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    fn read_row(&mut self) -> Result<Vec<f32>> {
        while self.record.read(&mut self.lines, self.body.layout.separator)? {
            if self.body.kind(&self.record) == Kind::Row {
                let mut row = vec![f32::NAN; self.body.features.count()];
                let read = self.body.read(&self.record, |feature, value| row[feature] = value);
                return read.map(|()| row).map_err(|_| Error::Changed);
            }
        }
        Err(Error::Changed)
    }
}

impl<R: Read + Seek> Iterator for Table<R> {
    type Item = Result<Vec<f32>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.read_row().inspect_err(|_| self.left = 0))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left.min(1), Some(self.left))
    }
}

impl<R> fmt::Debug for Table<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("rows", &self.rows).finish_non_exhaustive()
    }
}
