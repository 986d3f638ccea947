//! The client's table.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use cyclotome_cli::failure::{About, Result};
use cyclotome_numbers::{EmptyRows, Error, Features, Table};
use cyclotome_trees::{Client, Schema};

use crate::describe::count;
use crate::mark::Mark;
use crate::output::note;

#[derive(clap::Args)]
pub struct DataOptions {
    /// The table, with a row for each sample; - for standard input
    #[arg(long, value_name = "CSV")]
    data: PathBuf,
    /// The table's decimal mark [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,
    /// What a row without any value is [default: detected]
    #[arg(long, value_name = "KIND")]
    empty_rows: Option<Empty>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Empty {
    /// It is skipped
    Blank,
    /// It is a sample whose values are all missing
    Missing,
}

/// A table whose every cell has been checked.
pub struct Data {
    name: String,
    table: Table<File>,
}

impl DataOptions {
    pub fn path(&self) -> &Path {
        if self.is_piped() { Path::new("/dev/stdin") } else { &self.data }
    }

    fn is_piped(&self) -> bool {
        self.data == Path::new("-")
    }

    /// Reports what the reader skipped or assumed.
    pub fn open(&self, schema: &Schema) -> Result<Data> {
        let (name, file) = match self.is_piped() {
            true => ("standard input".into(), spooled(io::stdin())),
            false => (self.data.display().to_string(), seekable(&self.data)),
        };
        let file = file.about(format_args!("cannot read {name}"))?;
        let features = match schema.feature_names() {
            [] => Features::unnamed(schema.feature_count()),
            names => Features::named(names),
        };
        let empty_rows = self.empty_rows.map(|empty| match empty {
            Empty::Blank => EmptyRows::Blank,
            Empty::Missing => EmptyRows::Missing,
        });
        let (features, mark) = (features.needing(schema.used_features()), self.decimal_mark);
        let table = Table::open(file, &features, mark.map(Into::into), empty_rows);
        let table = table.map_err(with_option).about(&name)?;
        table.notes().iter().for_each(|remark| note(format_args!("{name}: {remark}")));
        note(format_args!("{name}: {}", count(table.rows(), "row")));
        Ok(Data { name, table })
    }
}

impl Data {
    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    /// Makes a query of the next `rows` rows, and tells `progress` the share that it has read.
    pub fn encrypt(
        &mut self,
        client: &Client,
        rows: usize,
        query: impl Write,
        progress: impl Fn(f64),
    ) -> Result<()> {
        let mut failure = None;
        // An empty row stops the client.
        let values = (0..rows).map(|row| {
            progress(row as f64 / rows as f64);
            let values = self.table.next().unwrap_or(Err(Error::Changed));
            values.map_err(|error| failure = Some(error)).unwrap_or_default()
        });
        let outcome = client.encrypt(values, query);
        failure.map_or(Ok(()), Err).about(&self.name)?;
        Ok(outcome?)
    }
}

fn with_option(error: Error) -> String {
    if error.needs_decimal_mark() {
        format!("{error} (--decimal-mark point or comma)")
    } else if error.needs_empty_rows() {
        format!("{error} (--empty-rows blank or missing)")
    } else {
        error.to_string()
    }
}

/// A table is read twice.
fn seekable(path: &Path) -> io::Result<File> {
    let mut file = File::open(path)?;
    if file.stream_position().is_ok() { Ok(file) } else { spooled(file) }
}

/// Into a file without a name, which only this process can read.
fn spooled(mut source: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut source, &mut file)?;
    file.rewind().map(|()| file)
}
