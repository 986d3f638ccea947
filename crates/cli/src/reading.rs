//! Files of numbers, and the options that settle how they are read.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use clap::ValueEnum;
use cyclotome_numbers::{DecimalMark, EmptyRows, Error};

use crate::failure::{About, Result};

#[derive(clap::Args)]
pub struct ReadingOptions {
    /// The file's decimal mark [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,
    /// What a row such as ,,, is [default: detected]
    #[arg(long, value_name = "KIND")]
    empty_rows: Option<Empty>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Empty {
    /// It is skipped
    Blank,
    /// It is a row whose values are all missing, which only trees can take
    Missing,
}

impl ReadingOptions {
    pub fn mark(&self) -> Option<DecimalMark> {
        self.decimal_mark.map(|mark| match mark {
            Mark::Point => DecimalMark::Point,
            Mark::Comma => DecimalMark::Comma,
        })
    }

    pub fn empty_rows(&self) -> Option<EmptyRows> {
        self.empty_rows.map(|empty| match empty {
            Empty::Blank => EmptyRows::Blank,
            Empty::Missing => EmptyRows::Missing,
        })
    }
}

/// The error, with the `fix` that the command offers for it.
pub fn with_fix(error: Error, fix: impl FnOnce(&Error) -> Option<&'static str>) -> String {
    fix(&error).map_or_else(|| error.to_string(), |fix| format!("{error} ({fix})"))
}

pub type Names = Vec<String>;

/// One line of CSV, so that quotes can keep a comma in a name.
pub fn names(text: &str) -> std::result::Result<Names, String> {
    let mut lines =
        csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    match (lines.next(), lines.next()) {
        (Some(Ok(names)), None) => Ok(names.iter().map(|name| name.trim().into()).collect()),
        _ => Err("give one line of names, with commas between them".into()),
    }
}

/// The file that an option names, where - is standard input.
pub fn source_path(path: &Path) -> &Path {
    if path == "-" { Path::new("/dev/stdin") } else { path }
}

/// Such a file, with its name in messages.
pub fn open_seekable(path: &Path) -> Result<(String, File)> {
    let (name, file) = match path == "-" {
        true => ("standard input".into(), spooled(io::stdin())),
        false => (path.display().to_string(), seekable(path)),
    };
    let file = file.about(format_args!("cannot read {name}"))?;
    Ok((name, file))
}

/// Opens a file that can be rewound, or else copies it to one.
fn seekable(path: &Path) -> io::Result<File> {
    let mut file = File::open(path)?;
    if file.stream_position().is_ok() { Ok(file) } else { spooled(file) }
}

/// Copies `source` into a file without a name, which only this process can read.
fn spooled(mut source: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut source, &mut file)?;
    file.rewind().map(|()| file)
}
