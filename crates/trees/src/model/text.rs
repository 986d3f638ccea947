//! From a file's bytes to standard JSON.

use super::{ModelError, ubjson};

/// UTF-8, without the bare words that JSON lacks.
pub(super) fn standard_json(bytes: &[u8]) -> Result<Vec<u8>, ModelError> {
    let mut text = match ubjson::is_ubjson(bytes) {
        true => ubjson::to_json(bytes)?,
        false => encoding_rs::UTF_8.decode(bytes).0.into_owned().into_bytes(),
    };
    if let Some(found) = other_format(bytes, &text) {
        return Err(ModelError::Format { found });
    }
    replace_bare_words(&mut text);
    Ok(text)
}

fn other_format(bytes: &[u8], text: &[u8]) -> Option<&'static str> {
    let visible = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
    let start: Vec<u8> = visible.take(16).collect();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|p| start.starts_with(p.as_bytes()));
    Some(match bytes {
        _ if start.is_empty() => "empty",
        [0x80, 2..=5, ..] => "a Python pickle",
        [0x1F, 0x8B, ..] => "compressed with gzip",
        _ if starts(&["binf", "CONFIG-offset:"]) => "in XGBoost's legacy binary format",
        _ if starts(&["booster[", "0:[", "0:leaf", "[{\"nodeid\"", "{\"nodeid\"", "[\""]) => {
            "the output of dump_model or get_dump, which lacks the objective and the base score"
        }
        _ if starts(&["{"]) => return None,
        _ => "of an unknown kind",
    })
}

/// The stand-in for NaN. Each stand-in is as long as its word, so an error's column holds.
pub(super) const NAN: &str = "\"?\"";
const INFINITY: &str = "1e999999";

fn replace_bare_words(text: &mut [u8]) {
    let mut in_string = false;
    let mut at = 0;
    while at < text.len() {
        let rest = &mut text[at..];
        let stand_in = match rest[0] {
            b'N' if !in_string && rest.starts_with(b"NaN") => NAN,
            b'I' if !in_string && rest.starts_with(b"Infinity") => INFINITY,
            byte => {
                in_string ^= byte == b'"';
                at += if byte == b'\\' { 2 } else { 1 };
                continue;
            }
        };
        rest[..stand_in.len()].copy_from_slice(stand_in.as_bytes());
        at += stand_in.len();
    }
}
