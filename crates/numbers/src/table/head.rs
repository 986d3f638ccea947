//! The top of a table: its separator, titles and header.

use std::cmp::Reverse;
use std::io::{Read, Seek};

use super::features::Features;
use super::lines::Lines;
use super::names::{Matches, Names};
use super::note::Note;
use super::record::Record;
use super::unnamed;
use super::value::is_data;
use crate::separator::Separator;
use crate::{Cause, DecimalMark, Error, Result};

/// The header must be among this many lines that are not blank.
const TOP_LINES: usize = 200;
/// The same once they pass `TOP_BYTES`.
const LONG_TOP_LINES: usize = 3;
const TOP_BYTES: usize = 1 << 20;

/// Commas and spaces come last, since they also occur inside numbers and names.
const SEPARATORS: [Separator; 5] =
    [Separator::Semicolon, Separator::Tab, Separator::Bar, Separator::Comma, Separator::Space];

/// Where the rows and the features are.
pub(super) struct Layout {
    pub(super) separator: Separator,
    /// The line below the header and the titles.
    pub(super) first_line: usize,
    pub(super) header: Option<Record>,
    /// The feature of each column, if it has one.
    pub(super) columns: Vec<Option<usize>>,
    pub(super) notes: Vec<Note>,
}

/// The first lines that are not blank, as one separator splits them.
pub(super) struct Top {
    pub(super) separator: Separator,
    pub(super) records: Vec<Record>,
    /// What cut them short. It may be the separator's fault, and not the file's.
    unclosed: Option<Error>,
}

/// The line of a [`Top`] that is most like a header.
struct Candidate<'a> {
    top: &'a Top,
    index: usize,
    matches: Matches,
}

impl Layout {
    pub(super) fn find(
        lines: &mut Lines<impl Read + Seek>,
        features: &Features,
        mark: Option<DecimalMark>,
    ) -> Result<Self> {
        let names = Names::new(features)?;
        let declared = declared_separator(lines)?;
        let separators = SEPARATORS.into_iter().filter(|&own| declared.is_none_or(|it| it == own));
        let tops: Vec<Top> = separators.map(|own| Top::read(lines, own)).collect::<Result<_>>()?;
        let candidates = tops.iter().filter_map(|top| Candidate::of(top, &names, features));
        let best = candidates.min_by_key(|candidate| candidate.rank(features));
        let unclosed = tops.iter().find_map(|top| top.unclosed.clone());
        let is_named = features.names().is_some();
        let mut layout = match best {
            Some(best) if best.matches.len() > 0 || is_named && unclosed.is_none() => {
                best.layout(features)?
            }
            _ if is_named => return Err(unclosed.unwrap_or(Error::NoNumbers)),
            _ => unnamed::layout(&tops, features)?.ok_or(unclosed.unwrap_or(Error::NoNumbers))?,
        };
        if layout.columns.len() == 1 && declared.is_none() && layout.lacks_separators(&tops) {
            let has_commas = mark == Some(DecimalMark::Comma);
            layout.separator = if has_commas { Separator::Semicolon } else { Separator::Comma };
        }
        Ok(layout)
    }

    /// Whether the separator was chosen without being seen.
    fn lacks_separators(&self, tops: &[Top]) -> bool {
        let own = tops.iter().filter(|top| top.separator == self.separator);
        let mut rows = own.flat_map(|top| &top.records).filter(|row| row.line >= self.first_line);
        rows.all(|row| row.len() == 1)
    }
}

impl Top {
    fn read(lines: &mut Lines<impl Read + Seek>, separator: Separator) -> Result<Self> {
        lines.restart_at(1)?;
        let mut top = Self { separator, records: Vec::new(), unclosed: None };
        let (mut record, mut bytes) = (Record::default(), 0);
        while top.records.len() < if bytes < TOP_BYTES { TOP_LINES } else { LONG_TOP_LINES } {
            match record.read(lines, separator) {
                Ok(true) if record.width() == 0 => continue,
                Ok(true) => {
                    if let Some(above) = top.records.last_mut()
                        && separator == Separator::Space
                    {
                        above.drop_comment_sign(&record);
                    }
                    top.records.push(record.clone());
                }
                Ok(false) => break,
                Err(error @ (Error::UnclosedQuote { .. } | Error::RowTooLong { .. })) => {
                    top.unclosed = Some(error);
                    break;
                }
                Err(error) => return Err(error),
            }
            bytes += record.text.len();
        }
        Ok(top)
    }
}

impl<'a> Candidate<'a> {
    fn of(top: &'a Top, names: &Names<'_>, features: &Features) -> Option<Self> {
        let mut best: Option<Self> = None;
        for (index, record) in top.records.iter().enumerate() {
            let candidate = Self { top, index, matches: names.matches(record) };
            if candidate.matches.is_complete(features) && !candidate.is_prose() {
                return Some(candidate);
            } else if candidate.matches.len() > 0 && candidate.is_prose() {
                continue;
            } else if best.as_ref().is_none_or(|best| best.matches.len() < candidate.matches.len())
            {
                best = Some(candidate);
            }
        }
        best
    }

    /// A title may mention features. Between spaces, a header has numbers right below it.
    fn is_prose(&self) -> bool {
        let below = self.top.records.get(self.index + 1);
        self.top.separator == Separator::Space && !below.is_some_and(|row| row.cells().any(is_data))
    }

    /// The least is the best.
    fn rank(&self, features: &Features) -> impl Ord + use<> {
        let is_complete = self.matches.is_complete(features);
        let line = self.top.records[self.index].line;
        (!is_complete, Reverse(self.matches.len()), line)
    }

    fn layout(&self, features: &Features) -> Result<Layout> {
        let (titles, header) = (&self.top.records[..self.index], &self.top.records[self.index]);
        let columns = self.matches.columns(header, features)?;
        let is_row = |title: &&Record| {
            let places = columns.iter().zip(title.cells()).filter(|(feature, _)| feature.is_some());
            let values = places.filter(|(_, text)| is_data(text)).count();
            !title.is_comment() && title.len() == header.len() && 2 * values > self.matches.len()
        };
        if let Some(row) = titles.iter().find(is_row) {
            return Err(row.error(0, Cause::MaybeHeading));
        }
        let mut notes = Vec::from_iter(Note::titles(titles));
        notes.extend(self.matches.counts_from_one.then_some(Note::CountedFromOne));
        let (separator, first_line) = (self.top.separator, header.last_line + 1);
        Ok(Layout { separator, first_line, header: Some(header.clone()), columns, notes })
    }
}

/// That of Excel's first line, `sep=;`.
fn declared_separator(lines: &mut Lines<impl Read + Seek>) -> Result<Option<Separator>> {
    let mut first = String::new();
    lines.append(&mut first, 1)?;
    let first = first.trim_start_matches('"').to_ascii_lowercase();
    let named = first.strip_prefix("sep=").and_then(|rest| rest.chars().next());
    Ok(named.and_then(|c| SEPARATORS.into_iter().find(|separator| separator.matches(c))))
}
