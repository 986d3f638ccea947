//! The id of a client's latest query, kept beside its secret key so that `decrypt` knows a stale reply.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::failure::{About, Result};
use crate::output::{Content, Output, note};

/// The record's path, which is the same by every link to the key. `None` for a key from a pipe.
pub fn path(secret_key: &Path) -> Option<PathBuf> {
    fs::canonicalize(secret_key)
        .ok()
        .filter(|key| key.is_file())
        .map(|key| key.with_added_extension("latest-query"))
}

/// `None` without a `path`, or in a read-only folder. A record that cannot be replaced is an error,
/// since it would vouch for a stale reply.
pub fn output(path: Option<&Path>) -> Result<Option<Output<'_>>> {
    match path.map(|path| (path, Output::new(path, Content::Public, &[]))) {
        Some((path, output)) if output.is_ok() || path.exists() => output.map(Some),
        _ => {
            note(
                "no record of this query can be kept beside the secret key, so decrypt will need --query",
            );
            Ok(None)
        }
    }
}

pub fn read(path: &Path) -> Result<Option<[u8; 16]>> {
    let mut id = [0; 16];
    match File::open(path).and_then(|mut file| file.read_exact(&mut id)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(|()| Some(id)).about(format_args!("cannot read {}", path.display())),
    }
}
