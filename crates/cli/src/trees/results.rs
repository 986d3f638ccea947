//! Predictions as CSV.

use std::io::{self, Write};

use cyclotome_trees::{Link, Prediction, Schema, Task};

/// One margin gives the probability of class 1, and both classes get a column.
fn has_complement(schema: &Schema) -> bool {
    (schema.task(), schema.link()) == (Task::Binary, Some(Link::Logit))
}

pub fn write_header(schema: &Schema, csv: &mut dyn Write) -> io::Result<()> {
    let margins = schema.output_count();
    let linked = match schema.link() {
        None => ("", 0),
        Some(Link::Logit | Link::Softmax) => {
            ("probability", margins + usize::from(has_complement(schema)))
        }
        Some(_) => ("prediction", margins),
    };
    write!(csv, "class")?;
    for (name, count) in [("margin", margins), linked] {
        (0..count).try_for_each(|index| write!(csv, ",{name}_{index}"))?;
    }
    writeln!(csv)
}

/// Numbers have the digits of a 32-bit float, as in XGBoost.
pub fn write_row(schema: &Schema, prediction: &Prediction, csv: &mut dyn Write) -> io::Result<()> {
    let Prediction { class, margins, linked, .. } = prediction;
    class.map_or(Ok(()), |class| write!(csv, "{class}"))?;
    let complement = has_complement(schema).then(|| 1.0 - linked[0]);
    margins
        .iter()
        .chain(&complement)
        .chain(linked)
        .try_for_each(|&number| write!(csv, ",{}", number as f32))?;
    writeln!(csv)
}
