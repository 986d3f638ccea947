//! One row of a table to values. Both passes go through here.

use super::features::Features;
use super::head::Layout;
use super::record::Record;
use super::value::{Value, is_data, is_words};
use crate::number::{Digits, is_grouped};
use crate::separator::Separator;
use crate::{Cause, DecimalMark, Error, Result};

/// What a row such as `,,,` is. Spreadsheets write it for a blank row, and pandas for a row of
/// missing values. In a table of one column it is an empty line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EmptyRows {
    /// It is skipped.
    Blank,
    /// It is a row, in which every value is missing.
    Missing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Row,
    Blank,
    /// Skipped as blank, though it has as many cells as a row.
    Empty,
    Comment,
}

pub(super) struct Body {
    pub(super) layout: Layout,
    pub(super) features: Features,
    pub(super) empty_rows: Option<EmptyRows>,
    /// The columns to read, from left to right, each with its feature.
    pub(super) needed: Vec<(usize, usize)>,
    /// The line and the length of the first row, which all others must have.
    first: Option<(usize, usize)>,
    /// Whether each row starts with a label that the header has no cell for, as in R.
    pub(super) has_row_names: bool,
    mark: Option<DecimalMark>,
    /// Until the mark is known, the first cell such as `1.234`, and the first such as `1,234`.
    doubts: [Option<Error>; 2],
}

impl Body {
    pub(super) fn new(
        layout: Layout,
        features: &Features,
        mark: Option<DecimalMark>,
        empty_rows: Option<EmptyRows>,
    ) -> Self {
        let columns = layout.columns.iter().enumerate();
        let needed = columns.filter_map(|(column, feature)| Some((column, (*feature)?)));
        Self {
            needed: needed.filter(|&(_, feature)| features.is_needed(feature)).collect(),
            layout,
            features: features.clone(),
            empty_rows,
            first: None,
            has_row_names: false,
            mark,
            doubts: [None, None],
        }
    }

    pub(super) fn kind(&self, record: &Record) -> Kind {
        let columns = self.layout.columns.len();
        let is_wide_enough = record.len() >= self.least_len();
        if record.is_comment() && (!is_wide_enough || columns == 1) {
            Kind::Comment
        } else if record.width() > 0 || columns == 1 && record.is_quoted(0) {
            Kind::Row
        } else if !is_wide_enough {
            Kind::Blank
        } else if self.empty_rows == Some(EmptyRows::Missing) {
            Kind::Row
        } else {
            Kind::Empty
        }
    }

    fn least_len(&self) -> usize {
        self.layout.header.as_ref().map_or(self.layout.columns.len(), Record::width)
    }

    /// Gives each needed feature and its value to `put`.
    pub(super) fn read(&mut self, row: &Record, mut put: impl FnMut(usize, f32)) -> Result<()> {
        self.check_length(row)?;
        self.check_quotes(row)?;
        for &(column, feature) in &self.needed {
            let text = row.cell(column);
            let error = |cause| {
                let (position, feature) = (row.position(column), self.features.name(feature));
                Error::Value { position, feature, text: text.into(), cause }
            };
            let value = Value::of(text).map_err(error)?;
            match (value.mark, self.mark) {
                (Some(own), Some(mark)) if own != mark && value.may_be_grouped => {
                    return Err(error(Cause::Grouped));
                }
                (Some(own), Some(mark)) if own != mark => return Err(error(Cause::OtherMark)),
                (Some(own), None) if value.may_be_grouped => {
                    self.doubts[own as usize].get_or_insert_with(|| error(Cause::MaybeGrouped));
                }
                (Some(own), None) => {
                    if let Some(mut doubt) = self.doubts[1 - own as usize].take() {
                        if let Error::Value { cause, .. } = &mut doubt {
                            *cause = Cause::Grouped;
                        }
                        return Err(doubt);
                    }
                    (self.mark, self.doubts) = (Some(own), [None, None]);
                }
                _ => {}
            }
            put(feature, value.number);
        }
        Ok(())
    }

    /// Ends the first pass. If no cell showed the mark, `1,234` is in doubt, and so is `1.234`
    /// between the separators that go with decimal commas.
    pub(super) fn settle_mark(&mut self) -> Result<()> {
        let [point, comma] = std::mem::take(&mut self.doubts);
        self.mark.get_or_insert(DecimalMark::Point);
        let point = point
            .filter(|_| matches!(self.layout.separator, Separator::Semicolon | Separator::Tab));
        comma.or(point).map_or(Ok(()), Err)
    }

    /// Rows may have trailing separators that the header lacks, but then all must: in one row alone,
    /// an extra cell is the only sign that a stray separator has shifted the others.
    fn check_length(&mut self, row: &Record) -> Result<()> {
        if self.first.is_none() && self.starts_with_row_name(row) {
            self.has_row_names = true;
            self.layout.columns.insert(0, None);
            self.needed.iter_mut().for_each(|(column, _)| *column += 1);
        }
        let header = self.layout.header.as_ref();
        let most = self.layout.columns.len();
        let mismatch = |model_line, expected| {
            let whole = row.text.trim();
            if most == 1 && row.len() == 2 && self.mark.is_none() && Digits::of(whole).is_some() {
                let (position, cause) = (row.position(0), Cause::MaybeDecimal);
                return Error::Cell { position, text: whole.into(), cause };
            }
            Error::RowLength { line: row.line, cells: row.len(), model_line, expected }
        };
        match self.first {
            Some((line, len)) if row.len() != len => Err(mismatch(line, len)),
            Some(_) if row.width() > most => Err(row.error(row.width() - 1, Cause::PastHeader)),
            Some(_) => Ok(()),
            None if row.len() < self.least_len() || row.width() > most => {
                Err(mismatch(header.map_or(row.line, |header| header.line), most))
            }
            None => {
                if row.len() > most.max(header.map_or(0, Record::len)) && self.mark.is_none() {
                    self.check_groups(row)?;
                }
                self.first = Some((row.line, row.len()));
                Ok(())
            }
        }
    }

    fn starts_with_row_name(&self, row: &Record) -> bool {
        let Some(header) = &self.layout.header else { return false };
        let is_row_number = row.is_quoted(0) && row.cell(0).parse::<usize>().is_ok();
        let is_label = is_words(row.cell(0)) || is_row_number && !row.is_quoted(row.len() - 1);
        let is_under_feature = self.layout.columns.first().is_some_and(Option::is_some);
        is_label && is_under_feature && row.len() == header.len() + 1 && row.width() == row.len()
    }

    /// `1,234,` may be two values and a trailing separator, or 1234 and a missing value.
    fn check_groups(&self, row: &Record) -> Result<()> {
        let pair = |column| format!("{},{}", row.cell(column), row.cell(column + 1));
        let columns = if self.layout.separator == Separator::Comma { row.len() } else { 0 };
        (0..columns).find(|&column| is_grouped(&pair(column))).map_or(Ok(()), |column| {
            let (position, cause) = (row.position(column), Cause::MaybeGrouped);
            Err(Error::Cell { position, text: pair(column), cause })
        })
    }

    /// Two stray quotes in one column, such as ditto marks, would hide the rows between them.
    fn check_quotes(&self, row: &Record) -> Result<()> {
        let hides_row = |text: &str| {
            let separates = |c| self.layout.separator.matches(c);
            let pieces = text.split(|c| c == '\n' || separates(c)).map(str::trim);
            let values = pieces.filter(|piece| piece.is_empty() || is_data(piece));
            text.contains('\n')
                && text.split(separates).count() >= row.len()
                && values.count() >= self.needed.len()
        };
        if row.last_line > row.line
            && (0..row.len()).any(|column| hides_row(row.raw(column).trim_matches('"')))
        {
            return Err(Error::UnclosedQuote { line: row.line });
        }
        Ok(())
    }
}
