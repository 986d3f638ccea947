//! Inputs, from a NumPy file or a table.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use cyclotome_networks::Array;
use cyclotome_numbers::{Cause, Error, Features, Table};

use crate::failure::{About, Result};
use crate::output::note;
use crate::reading::{ReadingOptions, open_seekable, with_fix};

#[derive(clap::Args)]
pub struct TableOptions {
    /// A table's columns are in the model's order, whatever they are called
    #[arg(long)]
    by_position: bool,
    #[command(flatten)]
    reading: ReadingOptions,
}

/// Inputs of the model's shape, one after another.
pub struct Data {
    /// Their file, in messages.
    pub name: String,
    pub values: Vec<f32>,
}

impl TableOptions {
    /// Only a model whose input is a vector takes a table.
    pub fn read(&self, path: &Path, shape: &[usize], names: &[String]) -> Result<Data> {
        let ((name, mut file), mut start) = (open_seekable(path)?, Vec::new());
        let peeked = (&file).take(6).read_to_end(&mut start).and_then(|_| file.rewind());
        peeked.about(format_args!("cannot read {name}"))?;
        let values = match &start[..] {
            [b'P', b'K', 3, 4, ..] => Err("it is an archive, such as .npz, .pt or .xlsx; save one array with numpy.save, or a table as CSV".into()),
            b"\x93NUMPY" => array(file, shape),
            _ if shape.iter().filter(|&&side| side > 1).count() > 1 => array(file, shape),
            _ => self.table(file, &name, shape.iter().product(), names),
        };
        match values.about(&name)? {
            values if values.is_empty() => Err(format!("{name}: it holds no input").into()),
            values => Ok(Data { name, values }),
        }
    }

    fn table(&self, file: File, name: &str, len: usize, names: &[String]) -> Result<Vec<f32>> {
        let features = match names {
            _ if self.by_position => Features::unnamed(len).by_position(),
            [] => Features::unnamed(len),
            names => Features::named(names),
        };
        let table = Table::open(file, &features, self.reading.mark(), self.reading.empty_rows());
        let table = table.map_err(|error| with_fix(error, fix))?;
        table.notes().iter().for_each(|remark| note(format_args!("{name}: {remark}")));
        let values = table.collect::<cyclotome_numbers::Result<Vec<_>>>()?.concat();
        let Some(at) = values.iter().position(|it| it.is_nan()) else { return Ok(values) };
        let feature =
            names.get(at % len).map_or(format!("feature {}", at % len + 1), |it| format!("{it:?}"));
        Err(format!(
            "row {} of the data has no value for {feature}, and a network needs all",
            at / len + 1
        )
        .into())
    }
}

fn array(file: File, shape: &[usize]) -> Result<Vec<f32>> {
    Ok(Array::read_npy(file)?.into_inputs(shape)?)
}

fn fix(error: &Error) -> Option<&'static str> {
    match error.cell_cause() {
        _ if error.needs_decimal_mark() => Some("--decimal-mark point or comma"),
        _ if error.needs_empty_rows() => Some("--empty-rows blank"),
        Some(Cause::MaybeHeader) => Some("give the table the header f0,f1,..."),
        Some(Cause::MaybeReordered) => {
            Some("--feature-names to compile, or --by-position if they are")
        }
        _ => None,
    }
}
