//! Both parties in one process.

use std::path::PathBuf;

use cyclotome::SecretKey;
use cyclotome_trees::{Client, QueryId, Server};

use super::answers::AnswerOptions;
use super::data::DataOptions;
use super::files::read_model;
use super::results;
use crate::devices::DeviceOption;
use crate::failure::Result;
use crate::output::{Content, Output};
use crate::parties::hand_over;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model, as XGBoost saves it in JSON or UBJSON
    #[arg(long, value_name = "M")]
    model: PathBuf,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    answers: AnswerOptions,
    #[command(flatten)]
    device: DeviceOption,
    /// Each row's class, margins and predictions, as CSV with mode 0600
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

pub fn run(Arguments { model: path, data, answers, device, output }: &Arguments) -> Result<()> {
    let output = Output::new(output, Content::Private, &[path, data.path()])?;
    let ((own_device, device), model) = (device.open_both()?, read_model(path)?);
    let schema = answers.schema(&model, path)?;
    let (mut data, progress) = (data.open(&schema, false)?, Progress::new("predicting"));
    let client = Client::new(&schema, &SecretKey::generate(schema.params())?, &own_device)?;
    let server = Server::new(&model, &schema, &device)?;
    let keys = hand_over(|keys| client.write_keys(keys), |keys| server.read_keys(keys))?;
    let (rows, block_rows) = (data.rows(), schema.block_rows());
    let blocks = rows.div_ceil(block_rows);
    output.stream(|csv| {
        results::write_header(&schema, csv)?;
        // A query for each block bounds the memory.
        for block in 0..blocks {
            let (mut query, mut reply) = (Vec::new(), Vec::new());
            data.encrypt(
                &client,
                QueryId::fresh()?,
                block_rows.min(rows - block * block_rows),
                &mut query,
                |_| {},
            )?;
            let show = |share| progress.show((block as f64 + share) / blocks as f64);
            server.evaluate_with_progress(&keys, &query[..], &mut reply, show)?;
            for prediction in client.decrypt(&reply[..])? {
                results::write_row(&schema, &prediction?, csv)?;
            }
        }
        Ok(())
    })
}
