//! What SEAL's bindings put around its objects, known by the first bytes.

use crate::Error;
use crate::format::SIGNATURE;

const SIGNATURE_IN_BASE64: &[u8] = b"XqEQ";
/// In Protocol Buffers, the keys of fields 1 and 2 where these hold bytes.
const FIELD_1: u8 = 1 << 3 | 2;
const FIELD_2: u8 = 2 << 3 | 2;
/// A message is below 2 GiB, and each byte of a length holds 7 bits.
const MAX_LENGTH_BYTES: usize = 5;

/// The error that names the wrapper with which `bytes` start, if any.
pub(crate) fn refusal(bytes: &[u8]) -> Option<Error> {
    let text = bytes.trim_ascii_start();
    if text.strip_prefix(b"\"").unwrap_or(text).starts_with(SIGNATURE_IN_BASE64) {
        return Some(Error::Base64);
    }
    // A context has its parameters in field 1. A vector or a tensor has its sizes there, if it has
    // any, and its ciphertexts in field 2.
    let rest = match field(FIELD_1, bytes) {
        Some((_, content)) if content.starts_with(&SIGNATURE) => {
            return Some(Error::TenSealContext);
        }
        Some((len, content)) => content.get(len..)?,
        None => bytes,
    };
    field(FIELD_2, rest)?.1.starts_with(&SIGNATURE).then_some(Error::TenSealTensor)
}

/// The length of the field that starts `bytes`, and all that follows the length.
fn field(key: u8, bytes: &[u8]) -> Option<(usize, &[u8])> {
    let bytes = bytes.strip_prefix(&[key])?;
    let last = bytes.iter().take(MAX_LENGTH_BYTES).position(|&byte| byte < 0x80)?;
    let (digits, content) = bytes.split_at(last + 1);
    let len = digits.iter().rfold(0u64, |len, &digit| len << 7 | u64::from(digit & 0x7F));
    Some((len.try_into().ok()?, content))
}
