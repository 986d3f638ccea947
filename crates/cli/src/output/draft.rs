//! A file that takes its place in one step, and can give it back.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::note;

/// A complete file beside its target. It is removed unless committed.
pub struct Draft {
    path: TempPath,
    target: PathBuf,
}

/// What the caller saw at the target, and agreed to replace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Nothing,
    File,
}

/// A committed draft. It is undone unless kept.
pub struct Change {
    target: PathBuf,
    undo: Option<Undo>,
}

enum Undo {
    Remove,
    Restore(TempPath),
}

impl Draft {
    /// A private draft has mode 0600 from its creation. Any other takes that of its target.
    pub fn new(target: &Path, is_private: bool, mut content: impl Read) -> io::Result<Self> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if is_private { 0o600 } else { 0o666 },
        );
        let (mut file, path) = beside(target, |path| options.open(path))?.into_parts();
        if !is_private && let Ok(metadata) = fs::metadata(target) {
            file.set_permissions(metadata.permissions())?;
        }
        if io::copy(&mut content, &mut file)? > 0 {
            file.sync_all()?;
        }
        Ok(Self { path, target: target.to_owned() })
    }

    /// Where there was nothing, the system itself refuses to replace a file that has come since.
    pub fn commit(self, existing: Existing, may_be_undone: bool) -> io::Result<Change> {
        let Self { path, target } = self;
        let undo = if existing == Existing::Nothing {
            path.persist_noclobber(&target)?;
            Some(Undo::Remove)
        } else {
            let backup = may_be_undone.then(|| back_up(&target)).transpose()?;
            path.persist(&target)?;
            backup.map(Undo::Restore)
        };
        Ok(Change { target, undo })
    }
}

impl Change {
    pub fn keep(mut self) {
        self.undo = None;
        // Makes the new name durable, on the systems that can.
        let _ = File::open(self.target.with_file_name(".")).and_then(|folder| folder.sync_all());
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        let target = self.target.display();
        match self.undo.take() {
            None => {}
            Some(Undo::Remove) => {
                if let Err(error) = fs::remove_file(&self.target) {
                    note(format_args!("cannot remove the new {target}: {error}"));
                }
            }
            Some(Undo::Restore(backup)) => {
                if let Err(mut failure) = backup.persist(&self.target) {
                    failure.path.disable_cleanup(true);
                    note(format_args!("the earlier {target} is now {}", failure.path.display()));
                }
            }
        }
    }
}

/// A second name for the file, or a copy where the file system has no links.
fn back_up(target: &Path) -> io::Result<TempPath> {
    beside(target, |path| fs::hard_link(target, path)).map(NamedTempFile::into_temp_path).or_else(
        |_| {
            let copy = NamedTempFile::new_in(target.with_file_name("."))?.into_temp_path();
            fs::copy(target, &copy).map(|_| copy)
        },
    )
}

fn beside<F>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new()
        .prefix(".cyclotome-")
        .suffix(".tmp")
        .make_in(target.with_file_name("."), create)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(folder: &Path) -> Vec<Vec<u8>> {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| fs::read(entry.unwrap().path()).unwrap())
            .collect()
    }

    #[test]
    fn a_file_that_came_after_the_look_stays() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("key");
        let draft = Draft::new(&target, true, &b"ours"[..]).unwrap();
        fs::write(&target, b"theirs").unwrap();
        let error = draft.commit(Existing::Nothing, false).err().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(contents(folder.path()), [b"theirs"]);
    }

    #[test]
    fn changes_that_are_not_kept_are_undone() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), b"before").unwrap();
        let changes =
            [("old", Existing::File), ("new", Existing::Nothing)].map(|(name, existing)| {
                let target = folder.path().join(name);
                let change = Draft::new(&target, false, &b"after"[..])
                    .unwrap()
                    .commit(existing, true)
                    .unwrap();
                assert_eq!(fs::read(&target).unwrap(), b"after");
                change
            });
        drop(changes);
        assert_eq!(contents(folder.path()), [b"before"]);
    }
}
