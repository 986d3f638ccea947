//! Text to lines and cells. The `csv` crate forgives too much for numbers: it reads `"1"2` as 12.

use crate::separator::Separator;
use crate::{Cause, Error, MAX_NUMBERS, Position, Result};

/// A line that is not blank. Line ends inside quotes belong to it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Its place in the file, from 1.
    pub(crate) number: usize,
    pub(crate) text: &'a str,
}

/// What stands between two separators.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<'a> {
    position: Position,
    raw: &'a str,
}

/// The lines of text from [`decode`](crate::text::decode), less those that hold only separators,
/// comments that start with `# `, and Markdown's fences.
pub(crate) fn lines(text: &str) -> Result<Vec<Line<'_>>> {
    let (mut lines, mut number, mut rest) = (Vec::new(), 1, text);
    while !rest.is_empty() {
        let is_comment = ["# ", "```"]
            .iter()
            .any(|start| rest.trim_start_matches([' ', '\t']).starts_with(start));
        let end = if is_comment {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            line_len(rest, number)?
        };
        let text = &rest[..end];
        if !is_comment && !text.chars().all(can_separate) {
            if lines.len() == MAX_NUMBERS {
                return Err(Error::TooLong);
            }
            lines.push(Line { number, text });
        }
        number += 1 + text.matches('\n').count();
        rest = rest.get(end + 1..).unwrap_or("");
    }
    Ok(lines)
}

/// A quote that runs over a line end must close at the end of a cell, or it might swallow numbers.
fn line_len(text: &str, line: usize) -> Result<usize> {
    let (mut quotes, mut is_long) = (Quotes::CellStart, false);
    for (at, c) in text.char_indices() {
        match quotes {
            Quotes::Open => is_long |= c == '\n',
            _ if c == '\n' => return Ok(at),
            Quotes::Closed if is_long && c != '"' && !can_separate(c) => {
                return Err(Error::UnclosedQuote { line });
            }
            _ => {}
        }
        quotes.pass(c);
    }
    (quotes != Quotes::Open).then_some(text.len()).ok_or(Error::UnclosedQuote { line })
}

impl<'a> Line<'a> {
    /// Its cells. Runs of spaces count as one separator; other separators can enclose empty cells.
    pub(crate) fn cells(self, separator: Separator) -> impl Iterator<Item = Cell<'a>> {
        let (mut quotes, mut start) = (Quotes::CellStart, 0);
        let ends =
            self.text.char_indices().filter(move |&(_, c)| quotes.pass(c) && separator.matches(c));
        let pieces = ends.chain([(self.text.len(), '\n')]).map(move |(end, c)| {
            self.text[std::mem::replace(&mut start, end + c.len_utf8())..end].trim()
        });
        let pieces = pieces.filter(move |raw| separator != Separator::Space || !raw.is_empty());
        pieces.zip(1..).map(move |(raw, column)| Cell {
            position: Position { line: self.number, column },
            raw,
        })
    }

    /// All of it as one cell, without separators at its end.
    pub(crate) fn whole(self) -> Cell<'a> {
        let raw = self.text.trim_start().trim_end_matches(can_separate);
        Cell { position: Position { line: self.number, column: 1 }, raw }
    }

    pub(crate) fn has_unquoted(self, wanted: char) -> bool {
        let mut quotes = Quotes::CellStart;
        self.text.chars().any(|c| quotes.pass(c) && c == wanted)
    }
}

impl<'a> Cell<'a> {
    /// Where it is.
    pub(crate) fn position(self) -> Position {
        self.position
    }

    /// Its content, without the spaces and quotes around it. A quote inside stays doubled.
    pub(crate) fn text(self) -> &'a str {
        let inner = self.raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inner.map_or(self.raw, str::trim)
    }

    /// With its quotes.
    pub(crate) fn raw(self) -> &'a str {
        self.raw
    }

    pub(crate) fn error(self, cause: Cause) -> Error {
        Error::Cell { position: self.position, text: self.text().into(), cause }
    }
}

pub(crate) fn can_separate(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '|')
}

/// A quote opens only where a cell may start, so that `5" disks` is plain text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quotes {
    CellStart,
    Plain,
    Open,
    Closed,
}

impl Quotes {
    /// Moves past `c`, and says whether it is outside quotes.
    fn pass(&mut self, c: char) -> bool {
        *self = match (*self, c) {
            (Self::Open, '"') => Self::Closed,
            (Self::Open, _) | (Self::CellStart | Self::Closed, '"') => Self::Open,
            _ if can_separate(c) => Self::CellStart,
            _ => Self::Plain,
        };
        matches!(self, Self::CellStart | Self::Plain)
    }
}
