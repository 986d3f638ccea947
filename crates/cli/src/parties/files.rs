//! Models, schemas and messages in files. Every error names its file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::failure::{About, Result};
use crate::output::Named;

const MAX_JSON_BYTES: u64 = 1 << 30;

/// An error of the trees or of the networks.
pub trait MessageError: std::error::Error + Sized {
    /// `Ok` if a file failed, which the error then names.
    fn into_io(self) -> std::result::Result<io::Error, Self>;

    fn is_stale_reply(&self) -> bool;
}

pub fn read_json(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if open(path)?.take(MAX_JSON_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_JSON_BYTES {
        return Err(format!("{}: it is longer than 1 GiB", path.display()).into());
    }
    Ok(bytes)
}

pub type Input = BufReader<Named<File>>;

pub fn open(path: &Path) -> Result<Input> {
    let subject = format!("cannot read {}", path.display());
    Ok(BufReader::new(Named::new(File::open(path).about(&subject)?, subject)))
}

/// Gives `read` a file that holds one message and nothing more.
pub fn read_message<T, E: MessageError>(
    path: &Path,
    read: impl FnOnce(&mut Input) -> std::result::Result<T, E>,
) -> Result<T> {
    read_message_from(open(path)?, path, read)
}

pub fn read_message_from<T, E: MessageError>(
    mut input: Input,
    path: &Path,
    read: impl FnOnce(&mut Input) -> std::result::Result<T, E>,
) -> Result<T> {
    let value = match read(&mut input).map_err(E::into_io) {
        Ok(value) => value,
        Err(Ok(named)) => return Err(named.into()),
        Err(Err(error)) if error.is_stale_reply() => {
            let expected =
                "the reply to --query F, or else to the latest query under this secret key";
            return Err(format!("{}: {error}; decrypt takes {expected}", path.display()).into());
        }
        Err(Err(error)) => return Err(error).about(path.display()),
    };
    if !input.fill_buf()?.is_empty() {
        return Err(format!("{}: more bytes follow the end of its message", path.display()).into());
    }
    Ok(value)
}
