//! The client's table.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use cyclotome_numbers::{Cause, Error, Features, Table};
use cyclotome_trees::{Client, QueryId, Schema};

use super::answers::MISSING_FIX;
use crate::describe::count;
use crate::failure::{About, Result};
use crate::output::note;
use crate::reading::{ReadingOptions, open_seekable, source_path, with_fix};

#[derive(clap::Args)]
pub struct DataOptions {
    /// The table, with a row for each sample; - for standard input. It is read twice, so a pipe is
    /// first copied to a temporary file without a name
    #[arg(long, value_name = "CSV")]
    data: PathBuf,
    #[command(flatten)]
    reading: ReadingOptions,
}

/// A table whose every cell has been checked.
pub struct Data {
    name: String,
    table: Table<File>,
    /// The rows of earlier queries.
    done: usize,
}

impl DataOptions {
    pub fn path(&self) -> &Path {
        source_path(&self.data)
    }

    /// Reports what the reader skipped or assumed.
    pub fn open(&self, schema: &Schema, by_position: bool) -> Result<Data> {
        let (name, file) = open_seekable(&self.data)?;
        let features = match schema.feature_names() {
            [] if by_position || schema.is_by_position() => {
                Features::unnamed(schema.feature_count()).by_position()
            }
            [] => Features::unnamed(schema.feature_count()),
            names => Features::named(names),
        };
        let features = features.needing(schema.used_features());
        let features = schema
            .categories()
            .fold(features, |all, (place, names)| all.with_categories(place, names));
        let table = Table::open(file, &features, self.reading.mark(), self.reading.empty_rows());
        let table = table.map_err(|error| with_fix(error, fix)).about(&name)?;
        table.notes().iter().for_each(|remark| note(format_args!("{name}: {remark}")));
        note(format_args!("{name}: {}", count(table.rows(), "row")));
        Ok(Data { name, table, done: 0 })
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
        id: QueryId,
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
        let outcome = client.encrypt_as(id, values, query);
        failure.map_or(Ok(()), Err).about(&self.name)?;
        if let Err(cyclotome_trees::Error::MaybeMissing { row, feature, value, .. }) = outcome {
            let (name, row) = (&self.name, self.done + row as usize + 1);
            let doubt = format!(
                "has {value} for {feature:?}, which training may have taken for a missing value"
            );
            return Err(format!("{name}: row {row} of the data {doubt} ({MISSING_FIX})").into());
        }
        self.done += rows;
        Ok(outcome?)
    }
}

fn fix(error: &Error) -> Option<&'static str> {
    match error.cell_cause() {
        _ if error.needs_decimal_mark() => Some("--decimal-mark point or comma"),
        _ if error.needs_empty_rows() => Some("--empty-rows blank or missing"),
        Some(Cause::MaybeHeader) => Some("give the table the header f0,f1,..."),
        Some(Cause::MaybeReordered) => {
            Some("--feature-names for the schema, or --by-position if they are")
        }
        _ => None,
    }
}
