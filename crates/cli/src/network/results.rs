//! Outputs, as a NumPy file or a table.

use std::io::{self, Write};

use cyclotome_networks::{Array, Schema};

use crate::describe::count;
use crate::failure::Result;
use crate::output::Output;

pub const ADVICE: &str =
    "prepare them as the calibration data were, or calibrate on inputs like them";
/// So many inputs are named in an error.
const NAMED: usize = 20;

/// An input without outputs gets NaNs. That is an error, which ends in `advice`, once the others are safe.
pub fn write(
    output: &Output<'_>,
    schema: &Schema,
    rows: Vec<Option<Vec<f32>>>,
    advice: &str,
) -> Result<()> {
    let (len, all) = (schema.output_shape().iter().product(), rows.len());
    let failed = Vec::from_iter((0..all).filter(|&at| rows[at].is_none()));
    let values = rows.into_iter().flat_map(|row| row.unwrap_or_else(|| vec![f32::NAN; len]));
    let array = Array::of_items(schema.output_shape(), values.collect())?;
    output.stream(|file| {
        match output.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")) {
            true => Ok(write_csv(array.values(), len, file)?),
            false => Ok(array.write_npy(file)?),
        }
    })?;
    if failed.is_empty() {
        return Ok(());
    }
    let numbers = failed
        .iter()
        .take(NAMED)
        .map(usize::to_string)
        .chain((failed.len() > NAMED).then(|| "...".into()));
    let (numbers, all) = (Vec::from_iter(numbers).join(", "), count(all, "input"));
    let path = output.path().display();
    Err(format!("a layer left its calibrated range for {} of {all}, counted from 0: {numbers}. {path} has NaN for those; {advice}", failed.len()).into())
}

fn write_csv(values: &[f32], len: usize, csv: &mut dyn Write) -> io::Result<()> {
    writeln!(csv, "{}", Vec::from_iter((0..len).map(|index| format!("output_{index}"))).join(","))?;
    values.chunks(len).try_for_each(|row| {
        writeln!(csv, "{}", Vec::from_iter(row.iter().map(f32::to_string)).join(","))
    })
}
