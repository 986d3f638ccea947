//! Lines to the cells of one row.

use std::io::{Read, Seek};
use std::ops::Range;

use super::lines::Lines;
use crate::separator::Separator;
use crate::text::plain;
use crate::{Cause, Error, Position, Result};

/// A line, and the further lines that its quotes take in.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub(super) line: usize,
    pub(super) last_line: usize,
    pub(super) has_line_end: bool,
    pub(super) text: String,
    cells: Vec<Range<usize>>,
}

impl Record {
    /// Becomes the next record, if there is one.
    pub(super) fn read(
        &mut self,
        lines: &mut Lines<impl Read + Seek>,
        separator: Separator,
    ) -> Result<bool> {
        self.text.clear();
        self.cells.clear();
        (self.line, self.last_line) = (lines.number, lines.number);
        self.has_line_end = lines.append(&mut self.text, self.line)?;
        if !self.has_line_end && self.text.is_empty() {
            return Ok(false);
        }
        let separates = |byte: u8| byte.is_ascii() && separator.matches(byte.into());
        let mut start = 0;
        loop {
            let line = self.last_line;
            let mut at = self.find(start, |byte| separates(byte) || !matches!(byte, b' ' | b'\t'));
            if self.text.as_bytes().get(at) == Some(&b'"') {
                at = self.close_quote(lines, at + 1)?;
            }
            let end = self.find(at, separates);
            if self.last_line > line && !self.text[at..end].trim().is_empty() {
                return Err(Error::UnclosedQuote { line: self.line });
            }
            if end > start || separator != Separator::Space {
                self.cells.push(start..end);
            }
            if end == self.text.len() {
                return Ok(true);
            }
            start = end + 1;
        }
    }

    fn find(&self, from: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
        let found = self.text.as_bytes()[from..].iter().position(|&byte| is_wanted(byte));
        found.map_or(self.text.len(), |offset| from + offset)
    }

    /// The place after the quote that closes an open one.
    fn close_quote(&mut self, lines: &mut Lines<impl Read + Seek>, mut at: usize) -> Result<usize> {
        loop {
            at = self.find(at, |byte| byte == b'"');
            match self.text.as_bytes()[at..] {
                [_, b'"', ..] => at += 2,
                [_, ..] => return Ok(at + 1),
                [] if self.has_line_end => {
                    self.text.push('\n');
                    self.last_line += 1;
                    self.has_line_end = lines.append(&mut self.text, self.line)?;
                }
                [] => return Err(Error::UnclosedQuote { line: self.line }),
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cell's content, without the spaces and quotes around it. A quote inside stays doubled.
    /// Past the last cell it is empty.
    pub(super) fn cell(&self, column: usize) -> &str {
        let raw = self.raw(column);
        raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(raw, trim)
    }

    pub(super) fn is_quoted(&self, column: usize) -> bool {
        self.raw(column).starts_with('"')
    }

    pub(super) fn raw(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |range| trim(&self.text[range.clone()]))
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The cells that are not empty, with their columns.
    pub(super) fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells().enumerate().filter(|(_, text)| !text.is_empty())
    }

    /// The number of cells, less the empty ones at the end.
    pub(super) fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn is_comment(&self) -> bool {
        self.text.starts_with("# ") || self.text.starts_with("```")
    }

    /// Between spaces, the `#` in front of NumPy's header is no column if the `next` line is shorter.
    pub(super) fn drop_comment_sign(&mut self, next: &Self) {
        if self.is_comment() && self.cell(0) == "#" && self.len() == next.len() + 1 {
            self.cells.remove(0);
        }
    }

    pub(super) fn position(&self, column: usize) -> Position {
        Position { line: self.line, column: column + 1 }
    }

    pub(super) fn error(&self, column: usize, cause: Cause) -> Error {
        Error::Cell { position: self.position(column), text: self.cell(column).into(), cause }
    }
}

/// Without white space and invisible marks at its ends.
fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim_matches(|c| plain(c).is_none_or(char::is_whitespace)),
    }
}
