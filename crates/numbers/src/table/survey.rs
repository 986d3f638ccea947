//! The first pass: it checks every row, and settles what only the whole file can show.

use std::io::{Read, Seek};

use super::body::{Body, Kind};
use super::lines::Lines;
use super::note::Note;
use super::record::Record;
use super::value::{is_data, is_words};
use crate::{Cause, Error, Result};

const SUM_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

#[derive(Default)]
pub(super) struct Survey {
    rows: usize,
    blank: Tally,
    remarks: Tally,
    all_missing: Tally,
    /// The first of [`Kind::Empty`], and whether a row follows it.
    empty: Option<(usize, bool)>,
    /// Whether a blank row has come since the last row.
    is_apart: bool,
    /// The fault of a line that passes as a footer, unless a row follows it.
    footer: Option<Error>,
    /// What is wrong if the latest row is the last.
    doubtful_end: Option<Error>,
    unended: Option<usize>,
    /// For each column that is not a feature, the rows that fill it.
    filled: Vec<usize>,
    /// The most empty features in one row.
    most_empty: usize,
}

/// The first line of a sort, and their number.
#[derive(Default)]
struct Tally(Option<(usize, usize)>);

impl Tally {
    fn add(&mut self, line: usize) {
        self.0.get_or_insert((line, 0)).1 += 1;
    }
}

impl Survey {
    /// The number of rows, and the notes.
    pub(super) fn run(
        lines: &mut Lines<impl Read + Seek>,
        body: &mut Body,
    ) -> Result<(usize, Vec<Note>)> {
        let (mut survey, mut record) = (Self::default(), Record::default());
        lines.restart_at(body.layout.first_line)?;
        while record.read(lines, body.layout.separator)? {
            match body.kind(&record) {
                Kind::Row => survey.add_row(&record, body)?,
                Kind::Comment => survey.remarks.add(record.line),
                kind => {
                    if kind == Kind::Empty {
                        survey.empty.get_or_insert((record.line, false));
                    }
                    survey.blank.add(record.line);
                    survey.is_apart = true;
                }
            }
        }
        survey.check_end(body)?;
        body.settle_mark()?;
        Ok((survey.rows, survey.notes(body)))
    }

    fn add_row(&mut self, row: &Record, body: &mut Body) -> Result<()> {
        let mut has_value = false;
        match body.read(row, |_, value| has_value |= !value.is_nan()) {
            Err(error) if self.may_be_footer(row, body) => {
                self.footer.get_or_insert(error);
                self.remarks.add(row.line);
                return Ok(());
            }
            read => self.footer.take().map_or(read, Err)?,
        }
        let columns = &body.layout.columns;
        let is_all_missing = !has_value && !body.needed.is_empty();
        if is_all_missing {
            self.all_missing.add(row.line);
        }
        let label = row.filled().next().filter(|&(column, _)| columns.get(column) == Some(&None));
        let label = label.filter(|(_, text)| {
            let is_sum = |sum: &&str| text.trim_end_matches(':').eq_ignore_ascii_case(sum);
            let is_remark = self.is_apart || self.doubtful_end.is_some() || text.contains(' ');
            SUM_LABELS.iter().any(is_sum) || is_remark && row.filled().count() == 1
        });
        self.doubtful_end = label.map(|(column, _)| row.error(column, Cause::MaybeFooter));
        let ends_in_value = body.needed.last().is_some_and(|&(last, _)| last + 1 == row.len());
        self.unended = (ends_in_value && !row.has_line_end).then_some(row.line);
        self.count_cells(row, columns);
        self.empty = self.empty.map(|(line, _)| (line, true));
        self.is_apart = false;
        self.rows += 1;
        Ok(())
    }

    fn count_cells(&mut self, row: &Record, columns: &[Option<usize>]) {
        self.filled.resize(columns.len(), 0);
        let mut empty = 0;
        for ((text, feature), filled) in row.cells().zip(columns).zip(&mut self.filled) {
            *filled += usize::from(feature.is_none() && !text.is_empty());
            empty += usize::from(feature.is_some() && text.is_empty());
        }
        self.most_empty = self.most_empty.max(empty);
    }

    /// A footer is a few words with no values. Right below the rows it must be one cell on a whole
    /// line, or it might be a row that is damaged or cut off after its id.
    fn may_be_footer(&self, line: &Record, body: &Body) -> bool {
        let (filled, columns) = (line.filled().count(), body.layout.columns.len());
        // Databases end a result with `(2 rows)`.
        let is_prose = |text: &str| is_words(text) || text.ends_with(" rows)") || text == "(1 row)";
        let is_remark = line.filled().next().is_some_and(|(_, text)| is_prose(text))
            && !body.needed.iter().any(|&(column, _)| is_data(line.cell(column)));
        let is_placed = if self.is_apart {
            filled == 1 || 2 * filled <= columns
        } else {
            let is_no_id = line.len() < columns && matches!(body.layout.columns[..], [Some(_), ..]);
            filled == 1 && line.has_line_end && (is_no_id || line.cell(0).contains(' '))
        };
        self.rows > 0 && is_remark && is_placed && (columns > 1 || self.is_apart)
    }

    fn check_end(&mut self, body: &Body) -> Result<()> {
        if let Some(error) = self.doubtful_end.take() {
            return Err(error);
        }
        if let Some((line, is_above_row)) = self.empty.filter(|_| body.empty_rows.is_none()) {
            let features = body.layout.columns.iter().flatten().count();
            let has_id = self.rows > 0 && self.filled.contains(&self.rows);
            // One more gap would leave some other row half empty.
            let is_sparse = 2 * (self.most_empty + 1) >= features;
            // In one column, a missing value that was kept is written `""`, unlike a blank line.
            let is_narrow = body.layout.columns.len() == 1;
            let is_leftover = !is_above_row && (self.most_empty == 0 || is_narrow);
            if is_sparse && !has_id && !is_leftover {
                return Err(Error::MaybeBlank { line });
            }
        }
        match &body.layout.header {
            _ if self.rows > 0 => Ok(()),
            Some(header) => Err(Error::NoRows { line: header.line }),
            None => Err(Error::NoNumbers),
        }
    }

    fn notes(&self, body: &Body) -> Vec<Note> {
        let name = |column: usize| {
            let place = column.checked_sub(body.has_row_names.into());
            let name = body.layout.header.as_ref().zip(place).map(|(header, at)| header.cell(at));
            let name = name.filter(|name| !name.is_empty()).map(String::from);
            name.or_else(|| (self.filled[column] > 0).then(|| format!("column {}", column + 1)))
        };
        let extra = body.layout.columns.iter().enumerate().filter(|(_, feature)| feature.is_none());
        let ignored: Vec<String> = extra.filter_map(|(column, _)| name(column)).collect();
        let own = [
            (!ignored.is_empty()).then_some(Note::IgnoredColumns(ignored)),
            self.blank.0.map(|(line, count)| Note::BlankRows { line, count }),
            self.remarks.0.map(|(line, count)| Note::Remarks { line, count }),
            self.all_missing.0.map(|(line, count)| Note::AllMissing { line, count }),
            self.unended.map(|line| Note::NoLineEnd { line }),
        ];
        body.layout.notes.iter().cloned().chain(own.into_iter().flatten()).collect()
    }
}
