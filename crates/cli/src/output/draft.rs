//! A file that takes its place in one step, and can give it back.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::{interruption, note};

/// A file in the folder of its target. It is removed unless committed.
pub struct Draft {
    pub file: File,
    /// Where the system allows, it has none, so that even a killed run leaves nothing behind.
    name: Option<TempPath>,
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
    pub fn new(target: &Path, is_private: bool) -> io::Result<Self> {
        let mode = if is_private { 0o600 } else { 0o666 };
        let draft = match unnamed::create(&target.with_file_name("."), mode) {
            Some(file) => Self { file, name: None, target: target.to_owned() },
            None => Self::named(target, mode)?,
        };
        if !is_private && let Ok(metadata) = fs::metadata(target) {
            draft.file.set_permissions(metadata.permissions())?;
        }
        Ok(draft)
    }

    fn named(target: &Path, #[cfg_attr(not(unix), expect(unused))] mode: u32) -> io::Result<Self> {
        let (mut options, mut names) = (File::options(), interruption::hold());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        let (file, name) =
            beside(target, |path| options.write(true).create_new(true).open(path))?.into_parts();
        names.push(name.to_path_buf());
        Ok(Self { file, name: Some(name), target: target.to_owned() })
    }

    /// Where there was nothing, the system itself refuses to replace a file that has come since.
    pub fn commit(self, existing: Existing, may_be_undone: bool) -> io::Result<Change> {
        let Self { file, name, target } = self;
        let path = match name {
            Some(name) => name,
            None if existing == Existing::Nothing => {
                return unnamed::link(&file, &target)
                    .map(|()| Change { target, undo: Some(Undo::Remove) });
            }
            None => beside(&target, |path| unnamed::link(&file, path))?.into_temp_path(),
        };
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

/// `O_TMPFILE`, which some file systems lack. Such a file gets its name through `/proc`.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, OFlags};

    use super::*;

    pub fn create(folder: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        rustix::fs::open(folder, flags, mode.into())
            .ok()
            .map(File::from)
            .filter(|file| handle(file).exists())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn drafts(target: &Path) -> [Draft; 2] {
        let mut drafts =
            [Draft::new(target, true), Draft::named(target, 0o600)].map(Result::unwrap);
        drafts.iter_mut().for_each(|draft| draft.file.write_all(b"after").unwrap());
        drafts
    }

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
        let drafts = drafts(&target);
        fs::write(&target, b"theirs").unwrap();
        for draft in drafts {
            let error = draft.commit(Existing::Nothing, false).err().unwrap();
            assert_eq!(error.kind(), io::ErrorKind::AlreadyExists);
        }
        assert_eq!(contents(folder.path()), [b"theirs"]);
    }

    #[test]
    fn changes_that_are_not_kept_are_undone() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), b"before").unwrap();
        for (name, existing) in [("old", Existing::File), ("new", Existing::Nothing)] {
            let target = folder.path().join(name);
            for draft in drafts(&target) {
                let _change = draft.commit(existing, true).unwrap();
                assert_eq!(fs::read(&target).unwrap(), b"after");
            }
        }
        assert_eq!(contents(folder.path()), [b"before"]);
    }

    #[test]
    fn changes_of_public_files_are_undone_together() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("old"), b"before").unwrap();
        let changes =
            [("old", Existing::File), ("new", Existing::Nothing)].map(|(name, existing)| {
                let target = folder.path().join(name);
                let mut draft = Draft::new(&target, false).unwrap();
                draft.file.write_all(b"after").unwrap();
                let change = draft.commit(existing, true).unwrap();
                assert_eq!(fs::read(&target).unwrap(), b"after");
                change
            });
        drop(changes);
        assert_eq!(contents(folder.path()), [b"before"]);
    }

    /// It runs itself again as the process that is interrupted.
    #[cfg(unix)]
    #[test]
    fn an_interruption_removes_a_named_draft() {
        use std::os::unix::process::ExitStatusExt;

        if let Some(folder) = std::env::var_os("DRAFT_FOLDER") {
            interruption::watch().unwrap();
            let _drafts = drafts(&Path::new(&folder).join("key"));
            signal_hook::low_level::raise(libc::SIGTERM).unwrap();
            std::thread::sleep(std::time::Duration::from_secs(60));
        }
        let folder = tempfile::tempdir().unwrap();
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let ended =
            child.arg("an_interruption_removes").env("DRAFT_FOLDER", folder.path()).output();
        assert_eq!(ended.unwrap().status.signal(), Some(libc::SIGTERM));
        assert!(contents(folder.path()).is_empty());
    }
}
