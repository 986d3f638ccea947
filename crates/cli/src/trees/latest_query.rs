//! The id of a client's latest query, kept beside its secret key so that `decrypt` knows a stale reply.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use cyclotome_cli::failure::{About, Result};
use cyclotome_trees::QueryId;

use crate::output::{Content, Output, note};

pub fn path(secret_key: &Path) -> PathBuf {
    secret_key.with_added_extension("latest-query")
}

/// `None` beside a key that comes from a pipe or a read-only folder. A record that cannot be replaced
/// is an error, since it would vouch for a stale reply.
pub fn output<'a>(
    path: &'a Path,
    secret_key: &Path,
    others: &[&Path],
) -> Result<Option<Output<'a>>> {
    let is_kept = secret_key.is_file() && !secret_key.starts_with("/dev");
    match is_kept.then(|| Output::new(path, Content::Public, others)) {
        Some(output) if output.is_ok() || path.exists() => output.map(Some),
        _ => {
            note(
                "no record of this query can be kept beside the secret key, so decrypt will need --query",
            );
            Ok(None)
        }
    }
}

pub fn read(path: &Path) -> Result<Option<QueryId>> {
    let mut id = [0; 16];
    match File::open(path).and_then(|mut file| file.read_exact(&mut id)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read
            .map(|()| Some(QueryId::from_bytes(id)))
            .about(format_args!("cannot read {}", path.display())),
    }
}
