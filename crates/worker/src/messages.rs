//! What a job and a result hold. Every later release reads version 1 of both.

use cyclotome::wire::{Header, Limits};
use cyclotome::{Ciphertext, Context, Scheme};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Failure;
use crate::names::Digest;

const VERSION: u32 = 1;

/// The payload of a message in the queue.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    /// As [`Scheme::NAME`].
    pub scheme: String,
    pub program: Digest,
    pub keys: Digest,
}

/// The first line of a result. The outputs follow it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Outputs(usize),
    Error(Failure),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn to_line(content: &impl Serialize) -> Vec<u8> {
    let line = serde_json::to_vec(&Versioned { version: VERSION, content });
    let mut line = line.expect("these types hold only strings and integers");
    line.push(b'\n');
    line
}

pub(crate) fn from_line<T: DeserializeOwned>(line: &[u8]) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Rest {}

    match serde_json::from_slice::<Versioned<Rest>>(line).map_err(|it| it.to_string())?.version {
        VERSION => serde_json::from_slice::<Versioned<T>>(line)
            .map(|it| it.content)
            .map_err(|it| it.to_string()),
        other => Err(format!("it has version {other}, and this release reads {VERSION}")),
    }
}

/// Takes the first stored object from `bytes`, or all that there is of it.
pub(crate) fn next_object<'a>(bytes: &mut &'a [u8]) -> cyclotome::Result<&'a [u8]> {
    let len = usize::try_from(Header::from_bytes(bytes)?.stored_len()).unwrap_or(usize::MAX);
    let object;
    (object, *bytes) = bytes.split_at(len.min(bytes.len()));
    Ok(object)
}

pub(crate) fn read_ciphertexts<S: Scheme>(
    context: &Context<S>,
    mut bytes: &[u8],
    limits: Limits,
) -> cyclotome::Result<Vec<Ciphertext<S>>> {
    let mut ciphertexts = Vec::new();
    while !bytes.is_empty() {
        ciphertexts.push(Ciphertext::from_bytes_with(context, next_object(&mut bytes)?, limits)?);
    }
    Ok(ciphertexts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FailureKind;

    #[test]
    fn version_1_keeps_its_text() {
        // BLAKE2b-256 of no bytes.
        let digest = "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8";
        let job = Job { scheme: "BFV".into(), program: Digest::of(&[]), keys: Digest::of(&[]) };
        let text =
            format!(r#"{{"version":1,"scheme":"BFV","program":"{digest}","keys":"{digest}"}}"#);
        assert_eq!(to_line(&job).trim_ascii_end(), text.as_bytes());
        assert_eq!(from_line(text.as_bytes()), Ok(job));

        let failure = Outcome::Error(Failure::new(FailureKind::TooLarge, "a\nb"));
        for (outcome, text) in [
            (Outcome::Outputs(2), r#"{"version":1,"outputs":2}"#),
            (failure, r#"{"version":1,"error":{"kind":"too_large","message":"a\nb"}}"#),
        ] {
            assert_eq!(to_line(&outcome).trim_ascii_end(), text.as_bytes());
            assert_eq!(from_line(text.as_bytes()), Ok(outcome));
        }
    }

    #[test]
    fn a_later_version_is_named_and_a_later_kind_is_read() {
        assert!(from_line::<Job>(br#"{"version":2}"#).unwrap_err().contains("version 2"));
        let later = from_line(br#"{"version":1,"error":{"kind":"new","message":"m"}}"#);
        assert_eq!(later, Ok(Outcome::Error(Failure::new(FailureKind::Other, "m"))));
    }
}
