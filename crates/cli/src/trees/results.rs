//! Predictions as CSV.

use std::io::{self, Write};

use cyclotome_trees::{Prediction, Schema};

pub fn write_header(schema: &Schema, csv: &mut dyn Write) -> io::Result<()> {
    write!(csv, "class")?;
    (0..schema.output_count()).try_for_each(|index| write!(csv, ",margin_{index}"))?;
    writeln!(csv)
}

/// Margins have the digits of a 32-bit float, as in XGBoost.
pub fn write_row(prediction: &Prediction, csv: &mut dyn Write) -> io::Result<()> {
    prediction.class.map_or(Ok(()), |class| write!(csv, "{class}"))?;
    prediction.margins.iter().try_for_each(|&margin| write!(csv, ",{}", margin as f32))?;
    writeln!(csv)
}
