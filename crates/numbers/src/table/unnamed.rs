//! The layout of a table whose columns are the features in order.

use std::ops::Range;

use super::features::Features;
use super::head::{Layout, Top};
use super::note::Note;
use super::record::Record;
use super::value::{Value, is_data, is_words};
use crate::separator::Separator;
use crate::{Cause, Error, Result};

/// What pandas, R and people call a column that only labels the rows, less case and punctuation. A
/// name such as `store_id` may well be a feature.
const INDEX_NAMES: [&str; 6] = ["unnamed0", "id", "index", "rowid", "sampleid", "patientid"];

/// From this many columns on, a row that counts them is no accident.
const LONG_COUNT: usize = 8;

/// The layout under the likeliest separator, or `None` if there are only words.
pub(super) fn layout(tops: &[Top], features: &Features) -> Result<Option<Layout>> {
    let best = |is_start: fn(&Record) -> bool| {
        let starts =
            tops.iter().filter_map(|top| Some((top, top.records.iter().position(is_start)?)));
        starts.min_by_key(|&(top, start)| rank(top, start, features.count()))
    };
    // Rows with more text than numbers, or with damaged numbers, come second.
    let best = best(is_row).or_else(|| best(|line| line.filled().any(|(_, text)| !is_words(text))));
    best.map(|(top, start)| layout_from(top, start, features.count())).transpose()
}

/// How well a separator splits the first row. The least is the best.
fn rank(top: &Top, start: usize, count: usize) -> impl Ord + use<> {
    let (row, separator) = (&top.records[start], top.separator);
    // Even at the wrong width, the commas of `1,5;2,5` are not its separators.
    let is_sure = row.width() > 1 && !matches!(separator, Separator::Comma | Separator::Space);
    let fits = (row.width().saturating_sub(1)..=row.len()).contains(&count);
    // This is the header of an index and one column, and not a number.
    let is_unsplit = row.cell(0) == ",0";
    // Such as `Report 3 2024` above rows without spaces.
    let is_title = separator == Separator::Space
        && is_words(row.cell(0))
        && top.records.get(start + 1).is_some_and(|next| next.len() != row.len());
    (
        !is_sure && !fits || is_unsplit || is_title,
        row.line,
        !is_sure,
        row.len() != count,
        row.len() == 1,
    )
}

fn layout_from(top: &Top, start: usize, count: usize) -> Result<Layout> {
    let (above, row) = (&top.records[..start], &top.records[start]);
    let (titles, header) = match find_header(above, row, count) {
        Some(at) => (&above[..at], Some(&above[at])),
        None if counts_columns(row, top.records.get(start + 1), count)? => (above, Some(row)),
        None => (above, None),
    };
    // Without a header between them, nothing else tells a title from a damaged row.
    let nearest =
        header.filter(|header| header.line < row.line).map_or(titles, std::slice::from_ref);
    if let Some(line) = nearest.iter().find(|line| may_be_row(line, row)) {
        return Err(line.error(0, Cause::MaybeHeading));
    }
    let span = match header {
        Some(header) => feature_columns(header, &top.records[start..], count),
        None => 0..count.clamp(row.width(), row.len()),
    };
    if span.len() != count {
        let line = header.unwrap_or(row).line;
        return Err(Error::Width { line, columns: span.len(), features: count });
    }
    if let Some(header) = header {
        check_order(header, span.clone())?;
    }
    let columns = 0..span.end.max(header.map_or(0, Record::width));
    let mut notes = Vec::from_iter(Note::titles(titles));
    notes.extend(header.map(|header| Note::ByPosition { line: header.line }));
    Ok(Layout {
        separator: top.separator,
        first_line: header.or(titles.last()).map_or(1, |line| line.last_line + 1),
        header: header.cloned(),
        columns: columns.map(|at| span.contains(&at).then(|| at - span.start)).collect(),
        notes,
    })
}

/// Its place among the lines `above` the first `row` that is mostly numbers. Rows with an id and
/// few values may lie between the two.
fn find_header(above: &[Record], row: &Record, count: usize) -> Option<usize> {
    let is_header = |line: &Record| {
        2 * line.filled().count() > count
            && !line.text.starts_with("```")
            && (!line.is_comment() || line.len() == row.len())
            && (count > 1 || line.len() == row.len() || line.len() == 1)
            && !line.cells().any(is_data)
    };
    let is_whole = |line: &Record| is_header(line) && line.len() == row.len();
    let names_index = |line: &Record| is_words(line.cell(0)) && is_index(line.cell(0));
    let indexed = above.iter().position(|line| is_whole(line) && names_index(line));
    let nearest = || above.len().checked_sub(1).filter(|&last| is_header(&above[last]));
    indexed.or_else(nearest).or_else(|| above.iter().rposition(is_whole))
}

/// All but an index at either end, and words at either end if there are too many columns. Words
/// among the numbers are more likely a feature that was not encoded.
fn feature_columns(header: &Record, rows: &[Record], count: usize) -> Range<usize> {
    let is_extra = |column, left: usize| {
        let cells = rows.iter().map(|row| row.cell(column));
        let mut filled = cells.filter(|text| !text.is_empty()).peekable();
        left > count && filled.peek().is_some() && filled.all(is_words)
    };
    let mut span = 0..header.width();
    while !span.is_empty() {
        let (first, last) = (span.start, span.end - 1);
        if is_index(header.cell(first)) {
            span.start += 1;
        } else if is_index(header.cell(last)) || is_extra(last, span.len()) {
            span.end -= 1;
        } else if is_extra(first, span.len()) {
            span.start += 1;
        } else {
            break;
        }
    }
    span
}

/// Names such as `x2,x1,x3` may have been moved since the model was trained, or before.
fn check_order(header: &Record, span: Range<usize>) -> Result<()> {
    let stem = |column| header.cell(column).trim_end_matches(|c: char| c.is_ascii_digit());
    let number = |column| {
        let digits = &header.cell(column)[stem(column).len()..];
        digits.parse::<u64>().ok().filter(|_| stem(column).eq_ignore_ascii_case(stem(span.start)))
    };
    let numbers: Vec<u64> = span.clone().map(number).collect::<Option<_>>().unwrap_or_default();
    match numbers.windows(2).position(|pair| pair[0] > pair[1]) {
        Some(at) => Err(header.error(span.start + at + 1, Cause::MaybeReordered)),
        None => Ok(()),
    }
}

/// Whether most of it is data. `Rows,83` is a title.
fn is_row(record: &Record) -> bool {
    let values = record.cells().filter(|text| is_data(text)).count();
    !record.is_comment() && 2 * values > record.filled().count()
}

fn may_be_row(line: &Record, row: &Record) -> bool {
    let has_words = line.cells().any(is_words);
    let has_values = line.len() >= row.len() && line.cells().any(is_data);
    !line.is_comment() && (has_values || !has_words)
}

fn is_index(name: &str) -> bool {
    let bare = name.replace([' ', '_', '.', ':', '#'], "");
    bare.is_empty() || INDEX_NAMES.iter().any(|index| bare.eq_ignore_ascii_case(index))
}

/// Whether the first `row` is the header `0,1,2` that pandas writes for an array.
fn counts_columns(row: &Record, next: Option<&Record>, count: usize) -> Result<bool> {
    let index = usize::from(row.width() > count && is_index(row.cell(0)));
    let cells = row.cells().take(row.width()).skip(index);
    let Ok(mut numbers) = cells.map(str::parse).collect::<Result<Vec<usize>, _>>() else {
        return Ok(false);
    };
    let is_in_order = numbers.iter().copied().eq(0..count);
    let has_mark = |text| Value::of(text).is_ok_and(|value| value.mark.is_some());
    let is_unlike_next = next.is_some_and(|next| next.filled().all(|(_, text)| has_mark(text)));
    if is_in_order && (index > 0 || count >= LONG_COUNT || count > 2 && is_unlike_next) {
        return Ok(true);
    }
    numbers.sort_unstable();
    let is_count = |from: usize| numbers.iter().copied().eq((from..).take(count));
    if is_in_order || count >= LONG_COUNT && (is_count(0) || is_count(1)) {
        return Err(row.error(0, Cause::MaybeHeader));
    }
    Ok(false)
}
