//! The layout of a table whose columns are the features in order.

use super::features::Features;
use super::head::{Layout, Top};
use super::note::Note;
use super::record::Record;
use super::value::{Value, is_data, is_words};
use crate::{Cause, Error, Result};

/// What pandas, R and people call a first column that only labels the rows.
const INDEX_NAMES: [&str; 5] = ["", "unnamed: 0", "id", "# id", "index"];

/// From this many columns on, a row that counts them is no accident.
const LONG_COUNT: usize = 8;

/// The layout under the separator that works, or else the error under the likeliest. There is
/// neither if no line has numbers.
pub(super) fn layout(tops: &[Top], features: &Features) -> Result<Option<Layout>> {
    let starts = tops.iter().filter_map(|top| Some((top, top.records.iter().position(is_row)?)));
    let best = starts.min_by_key(|&(top, start)| {
        let row = &top.records[start];
        let fits = (row.width().saturating_sub(1)..=row.len()).contains(&features.count());
        (!fits, row.line, row.len() != features.count(), row.len() == 1)
    });
    best.map(|(top, start)| layout_from(top, start, features.count())).transpose()
}

fn layout_from(top: &Top, start: usize, count: usize) -> Result<Layout> {
    let (above, row) = (&top.records[..start], &top.records[start]);
    let is_header = |line: &Record| {
        2 * line.filled().count() > count
            && !line.text.starts_with("```")
            && (count > 1 || line.len() == row.len() || line.len() == 1)
            && !line.cells().any(is_data)
    };
    let (titles, header) = match above.split_last() {
        Some((last, titles)) if is_header(last) => (titles, Some(last)),
        _ if counts_columns(row, top.records.get(start + 1), count)? => (above, Some(row)),
        _ => (above, None),
    };
    // Without a header between them, nothing else tells a title from a damaged row.
    let nearest =
        header.filter(|header| header.line < row.line).map_or(titles, std::slice::from_ref);
    if let Some(line) = nearest.iter().find(|line| may_be_row(line, row)) {
        return Err(line.error(0, Cause::MaybeHeading));
    }
    let (index, columns) = match header {
        Some(header) => {
            let index = header.cells().take_while(|text| is_index(text)).count();
            (index, header.width().saturating_sub(index))
        }
        None => (0, count.clamp(row.width(), row.len())),
    };
    if columns != count {
        return Err(Error::Width { line: header.unwrap_or(row).line, columns, features: count });
    }
    let mut notes = Vec::from_iter(Note::titles(titles));
    notes.extend(header.map(|header| Note::ByPosition { line: header.line }));
    Ok(Layout {
        separator: top.separator,
        first_line: header.or(titles.last()).map_or(1, |line| line.last_line + 1),
        header: header.cloned(),
        columns: (0..index).map(|_| None).chain((0..count).map(Some)).collect(),
        notes,
    })
}

/// Whether most of it is data. `Rows,83` is a title.
fn is_row(record: &Record) -> bool {
    let values = record.cells().filter(|text| is_data(text)).count();
    !record.is_comment() && 2 * values > record.filled().count()
}

fn may_be_row(line: &Record, row: &Record) -> bool {
    let starts_with_words = line.filled().next().is_some_and(|(_, text)| is_words(text));
    let has_values = line.len() >= row.len() && line.cells().any(is_data);
    !line.is_comment() && (has_values || !starts_with_words)
}

fn is_index(name: &str) -> bool {
    INDEX_NAMES.iter().any(|index| name.eq_ignore_ascii_case(index))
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
