//! Both parties in one process.

use std::path::PathBuf;

use cyclotome::SecretKey;
use cyclotome_networks::{Client, Error, Server};

use super::results;
use super::server::ModelOptions;
use crate::devices::DeviceOption;
use crate::failure::{About, Result};
use crate::output::{Content, Output};
use crate::parties::hand_over;
use crate::progress::{Metered, Progress};
use crate::reading::source_path;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: ModelOptions,
    /// The inputs, as a NumPy file or a table; - for standard input
    #[arg(long, value_name = "X")]
    data: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
    /// Each input's outputs, with mode 0600: a NumPy file, or a table if its name ends in .csv
    #[arg(long, value_name = "Y")]
    output: PathBuf,
}

pub fn run(Arguments { source, data, device, output }: &Arguments) -> Result<()> {
    let model = source.read_model()?;
    let output = Output::new(
        output,
        Content::Private,
        &[source.paths(&model), vec![source_path(data)]].concat(),
    )?;
    let (data, (own_device, device)) =
        (source.tables.read(data, model.input_shape(), source.names())?, device.open_both()?);
    let plan = source.compile(&model)?;
    let (schema, mut inputs) =
        (plan.schema(), data.values.chunks(model.input_shape().iter().product()));
    let count = inputs.len() as f64;
    // Single inputs that are far too large get NaN, as those that a layer refuses do.
    if data.values.iter().any(|it| !it.is_finite()) || inputs.all(|it| schema.check(it).is_err()) {
        schema.check(&data.values).about(&data.name)?;
    }
    let client = Client::new(schema, &SecretKey::generate(schema.params())?, &own_device)?;
    let server = Server::new(&model, &plan, &device)?;
    let write = |keys| client.write_keys(Metered::new(keys, schema.key_bytes(), "making keys"));
    let keys = hand_over(write, |keys| server.read_keys(keys))?;
    let (progress, mut done) = (Progress::new("predicting"), 0.0);
    let rows = client.predict(&data.values, |query, inputs| {
        let (mut reply, part) = (Vec::new(), inputs as f64 / count);
        // Inputs that are sent again start the bar anew.
        server.evaluate_with_progress(&keys, query, &mut reply, |share| {
            progress.show((done + share * part) % 1.0)
        })?;
        done += part;
        Ok::<_, Error>(reply)
    });
    drop(progress);
    results::write(&output, schema, rows?, results::ADVICE)
}
