//! Schemas and plans as JSON, behind the name of their format and its version.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, malformed};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Labelled<T> {
    format: String,
    version: u64,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct Anything {}

pub fn write(what: &str, content: impl Serialize) -> String {
    let document =
        Labelled { format: format!("cyclotome-networks-{what}"), version: VERSION, content };
    serde_json::to_string(&document).expect("JSON holds any text and number") + "\n"
}

pub fn read<T: DeserializeOwned>(what: &'static str, json: &[u8]) -> Result<T> {
    let (json, ..) = &encoding_rs::UTF_8.decode(json);
    let label: Labelled<Anything> = serde_json::from_str(json).map_err(|it| malformed(what, it))?;
    if label.format != format!("cyclotome-networks-{what}") {
        return Err(malformed(what, format_args!("its format is {:?}", label.format)));
    } else if label.version != VERSION {
        return Err(Error::UnsupportedVersion { what, version: label.version });
    }
    serde_json::from_str(json).map_err(|it| malformed(what, it))
}

/// A hash of all that `content` stores.
pub fn fingerprint(content: impl Serialize) -> [u8; 16] {
    let mut hash = blake2b_simd::Params::new().hash_length(16).to_state();
    serde_json::to_writer(&mut hash, &content).expect("JSON holds any text and number");
    let hash = hash.finalize();
    std::array::from_fn(|it| hash.as_bytes()[it])
}
