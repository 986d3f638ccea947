//! Writing without a panic, without half-written files, and without losing a secret key.

mod draft;
mod named;

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use cyclotome_cli::failure::{About, Result};

use self::draft::{Draft, Existing};
pub use self::named::Named;
use crate::stored::holds_secret_key;

/// `println!`, except that a closed pipe is an error.
pub fn say(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").about("cannot write to standard output")
}

/// A remark on standard error, which may be closed.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "note: {}", one_line(line));
}

/// A file's name may hold line ends, and what a terminal would obey.
pub fn one_line(text: impl Display) -> String {
    text.to_string().replace(char::is_control, "?")
}

/// Where a file will go. Making one fails at once if the writing would fail later.
pub struct Output<'a> {
    path: &'a Path,
    /// With every link followed. `None` for a pipe, a device or standard output, which is written
    /// to and not replaced.
    target: Option<PathBuf>,
    content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// It replaces any file but a secret key.
    Public,
    /// Only its owner can read it. It replaces a file only by `force`.
    SecretKey { force: bool },
}

impl<'a> Output<'a> {
    /// `others` are the command's other files, which this one must not replace.
    pub fn new(path: &'a Path, content: Content, others: &[&Path]) -> Result<Self> {
        let check = || -> Result<Self> {
            let is_stream = content == Content::Public && standard_stream(path).is_some();
            let output = Self { path, target: resolve(path)?.filter(|_| !is_stream), content };
            if let Some(other) = others.iter().find(|other| output.is_at(other)) {
                return Err(
                    format!("the command also uses that file, as {}", other.display()).into()
                );
            }
            output.existing()?;
            output.draft(io::empty())?;
            Ok(output)
        };
        check().about(cannot_write(path))
    }

    pub fn path(&self) -> &Path {
        self.path
    }

    pub fn is_at(&self, path: &Path) -> bool {
        self.target.is_some() && resolve(path).is_ok_and(|other| other == self.target)
    }

    /// Replaces the file in one step, or leaves it as it was.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        write_all(&[(self, bytes)])
    }

    /// [`write`](Self::write), for more than the memory holds.
    pub fn stream(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let subject = cannot_write(self.path);
        // Until it is complete the file has no name, so that a killed run leaves nothing behind.
        let file = match &self.target {
            Some(target) => tempfile::tempfile_in(target.with_file_name(".")),
            None => open_stream(self.path),
        };
        let mut file = &file.about(&subject)?;
        let mut writer = BufWriter::new(Named::new(file, subject.clone()));
        fill(&mut writer)?;
        writer.flush()?;
        if self.target.is_none() {
            return Ok(());
        }
        let draft = file.rewind().and_then(|()| self.draft(file)).about(&subject)?;
        commit_all(draft.map(|draft| (self, draft)).into_iter().collect())
    }

    fn draft(&self, content: impl Read) -> io::Result<Option<Draft>> {
        let is_private = self.content != Content::Public;
        self.target.as_deref().map(|target| Draft::new(target, is_private, content)).transpose()
    }

    /// Fails if what is there now must stay.
    fn existing(&self) -> Result<Existing> {
        if !self.path.try_exists()? {
            return Ok(Existing::Nothing);
        }
        let is_key =
            |target| holds_secret_key(target).about("cannot tell whether it holds a secret key");
        match (self.content, self.target.as_deref()) {
            (Content::SecretKey { force: false }, _) => {
                Err("it exists, and a secret key replaces a file only with --force".into())
            }
            (Content::Public, Some(target)) if is_key(target)? => {
                Err("it holds a secret key; choose another name, or remove it first".into())
            }
            _ => Ok(Existing::File),
        }
    }
}

/// Replaces all of the files, in this order, or none.
pub fn write_all(files: &[(&Output<'_>, &[u8])]) -> Result<()> {
    let (mut drafts, mut streams) = (Vec::new(), Vec::new());
    for &(output, bytes) in files {
        match output.draft(bytes).about(cannot_write(output.path))? {
            Some(draft) => drafts.push((output, draft)),
            None => streams.push((output.path, bytes)),
        }
    }
    for (path, bytes) in streams {
        open_stream(path)
            .and_then(|mut stream| stream.write_all(bytes))
            .about(cannot_write(path))?;
    }
    commit_all(drafts)
}

fn commit_all(drafts: Vec<(&Output<'_>, Draft)>) -> Result<()> {
    let (count, mut changes) = (drafts.len(), Vec::new());
    for (output, draft) in drafts {
        // Time has passed since the first look.
        let may_be_undone = changes.len() + 1 < count;
        let change =
            output.existing().and_then(|existing| Ok(draft.commit(existing, may_be_undone)?));
        changes.push(change.about(cannot_write(output.path))?);
    }
    changes.into_iter().for_each(draft::Change::keep);
    Ok(())
}

fn resolve(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if metadata.is_file() => fs::canonicalize(path).map(Some),
        Ok(_) => Ok(None),
        Err(_) if path.is_symlink() => Err(io::Error::other("it is a link to nothing")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        Err(error) => {
            // `absent/` names a directory.
            let ends_path = |name: &&std::ffi::OsStr| {
                path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
            };
            let name = path.file_name().filter(ends_path).ok_or(error)?;
            Ok(Some(fs::canonicalize(path.with_file_name("."))?.join(name)))
        }
    }
}

fn open_stream(path: &Path) -> io::Result<File> {
    standard_stream(path).map_or_else(|| File::create(path), Ok)
}

/// `/dev/stdout` may lead to a log that the shell appends to.
#[cfg(unix)]
fn standard_stream(path: &Path) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    let wanted = identity(fs::metadata(path).ok()?);
    let streams =
        [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    streams
        .into_iter()
        .flatten()
        .map(File::from)
        .find(|stream| stream.metadata().is_ok_and(|it| identity(it) == wanted))
}

#[cfg(not(unix))]
fn standard_stream(_: &Path) -> Option<File> {
    None
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
