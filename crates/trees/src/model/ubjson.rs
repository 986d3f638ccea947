//! Universal Binary JSON, Draft 12, to JSON, so that one parser reads a model in either form.
//!
//! XGBoost writes its arrays with one type and a count, in big-endian order.

use std::io::Write;

use super::ModelError;

/// A model nests 8 deep.
const MAX_NESTING: usize = 32;

/// Whether an object starts with the type of a key's length, where JSON has a quote.
pub(super) fn is_ubjson(bytes: &[u8]) -> bool {
    matches!(bytes, [b'{', b'L' | b'l' | b'I' | b'i' | b'U' | b'#', ..])
}

/// Infinity and NaN become the bare words that XGBoost's own JSON has.
pub(super) fn to_json(bytes: &[u8]) -> Result<Vec<u8>, ModelError> {
    let mut reader = Reader { rest: bytes, json: Vec::new() };
    match (reader.marker().and_then(|marker| reader.value(marker, 0)), reader.rest.len()) {
        (Some(()), 0) => Ok(reader.json),
        (_, left) => {
            let at = bytes.len() - left;
            Err(ModelError::malformed(format!("its UBJSON is damaged or cut off near byte {at}")))
        }
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    json: Vec<u8>,
}

impl Reader<'_> {
    fn value(&mut self, marker: u8, nesting: usize) -> Option<()> {
        match marker {
            b'Z' => self.write("null"),
            b'T' => self.write("true"),
            b'F' => self.write("false"),
            b'd' => self.take().map(f32::from_be_bytes).and_then(|it| self.float(it.into(), it)),
            b'D' => self.take().map(f64::from_be_bytes).and_then(|it| self.float(it, it)),
            b'S' => self.string(),
            b'[' | b'{' if nesting < MAX_NESTING => self.container(marker, nesting + 1),
            _ => self.integer(marker).and_then(|it| self.write(it)),
        }
    }

    fn container(&mut self, opening: u8, nesting: usize) -> Option<()> {
        let closing = if opening == b'[' { b']' } else { b'}' };
        let shared_marker = if self.skip(b'$') { Some(self.marker()?) } else { None };
        let count = if self.skip(b'#') { Some(self.length()?) } else { None };
        // Entries of these types take no bytes, so a few could state any number of them.
        if shared_marker.is_some_and(|marker| b"ZTF".contains(&marker) || count.is_none()) {
            return None;
        }
        self.json.push(opening);
        let mut done = 0;
        while !count.map_or_else(|| self.skip(closing), |count| done == count) {
            self.json.extend((done > 0).then_some(b','));
            if opening == b'{' {
                self.string().and_then(|()| self.write(':'))?;
            }
            let marker = shared_marker.or_else(|| self.marker())?;
            self.value(marker, nesting)?;
            done += 1;
        }
        self.write(char::from(closing))
    }

    /// `digits` prints as the shortest text that gives the same float again.
    fn float(&mut self, value: f64, digits: impl std::fmt::LowerExp) -> Option<()> {
        match value.is_infinite() {
            true => self.write(if value < 0.0 { "-Infinity" } else { "Infinity" }),
            false => self.write(format_args!("{digits:e}")),
        }
    }

    fn string(&mut self) -> Option<()> {
        let len = self.length()?;
        let text = str::from_utf8(self.rest.split_off(..len)?).ok()?;
        serde_json::to_writer(&mut self.json, text).ok()
    }

    fn length(&mut self) -> Option<usize> {
        self.marker().and_then(|marker| self.integer(marker))?.try_into().ok()
    }

    fn integer(&mut self, marker: u8) -> Option<i64> {
        Some(match marker {
            b'i' => i8::from_be_bytes(self.take()?).into(),
            b'U' => u8::from_be_bytes(self.take()?).into(),
            b'I' => i16::from_be_bytes(self.take()?).into(),
            b'l' => i32::from_be_bytes(self.take()?).into(),
            b'L' => i64::from_be_bytes(self.take()?),
            _ => return None,
        })
    }

    fn marker(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn skip(&mut self, marker: u8) -> bool {
        self.rest.strip_prefix(&[marker]).map(|rest| self.rest = rest).is_some()
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.rest.split_off(..N)?.try_into().ok()
    }

    fn write(&mut self, text: impl std::fmt::Display) -> Option<()> {
        write!(self.json, "{text}").ok()
    }
}
