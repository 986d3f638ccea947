//! Writing without a panic, and without half-written files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cyclotome_cli::failure::{About, Result};

/// `println!`, except that a closed pipe is an error.
pub fn say(line: impl std::fmt::Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").about("cannot write to standard output")
}

/// Replaces the file at `path` in one step, or leaves it as it was.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || match Draft::beside(path)? {
        Some(draft) => draft.commit(bytes),
        None => fs::write(path, bytes),
    };
    write().about(format_args!("cannot write {}", path.display()))
}

/// Fails now if [`write_file`] would have nowhere to write later.
pub fn check_writable(path: &Path) -> Result<()> {
    Draft::beside(path).map(drop).about(format_args!("cannot write {}", path.display()))
}

/// A temporary file in the directory of its target. It is removed unless committed.
struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// `None` for a pipe or a device, which must be written to and not replaced.
    fn beside(target: &Path) -> io::Result<Option<Self>> {
        let existing = fs::metadata(target).ok();
        let target = match &existing {
            Some(metadata) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(metadata) if !metadata.is_file() => return Ok(None),
            // A symbolic link keeps pointing at the new contents.
            Some(_) => fs::canonicalize(target)?,
            None => target.to_owned(),
        };
        let mut attempt = 0;
        let draft = loop {
            let name = format!(".cyclotome-{}-{attempt}.tmp", std::process::id());
            let path = target.with_file_name(name);
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                file => break Self { file: file?, path, target },
            }
        };
        if let Some(metadata) = existing {
            draft.file.set_permissions(metadata.permissions())?;
        }
        Ok(Some(draft))
    }

    fn commit(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.sync_all()?;
        fs::rename(&self.path, &self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // After a commit there is nothing left to remove.
        let _ = fs::remove_file(&self.path);
    }
}
