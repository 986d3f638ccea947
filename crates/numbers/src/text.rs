//! Bytes to text.

use crate::{Error, Result};

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Line ends become `\n`, minus signs and
/// full-width forms become ASCII, and invisible marks go.
///
/// Other bytes become U+FFFD, so a header in a legacy encoding does no harm.
pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Error::NotText);
    }
    Ok(text.replace("\r\n", "\n").chars().filter_map(plain).collect())
}

pub(crate) fn plain(c: char) -> Option<char> {
    match c {
        '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{2212}' | '\u{2010}'..='\u{2013}' | '\u{FE63}' => Some('-'),
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(c) - 0xFF00 + u32::from(b' ')),
        // Marks of byte order and of direction, the zero-width space, and DOS's end of file.
        '\u{FEFF}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{1A}' => {
            None
        }
        _ => Some(c),
    }
}
