//! The commands of the party with the model.

use std::path::PathBuf;

use cyclotome_trees::Server;

use super::answers::{AnswerOptions, note_later_trees};
use super::files::{read_model, read_schema};
use crate::describe::count;
use crate::failure::{About, Result};
use crate::output::{Content, Output, note};
use crate::parties::{QueryOptions, read_message};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct SchemaArguments {
    /// The model, as XGBoost saves it in JSON or UBJSON
    #[arg(long, value_name = "M")]
    model: PathBuf,
    #[command(flatten)]
    answers: AnswerOptions,
    /// The schema: features, cut points and parameters, but no tree and no leaf
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct EvaluateArguments {
    /// The model, as XGBoost saves it in JSON or UBJSON
    #[arg(long, value_name = "M")]
    model: PathBuf,
    /// The schema that was published for it
    #[arg(long, value_name = "F")]
    schema: PathBuf,
    #[command(flatten)]
    request: QueryOptions,
}

pub fn schema(SchemaArguments { model, answers, output }: &SchemaArguments) -> Result<()> {
    let output = Output::new(output, Content::Public, &[model])?;
    let schema = answers.schema(&read_model(model)?, model)?;
    output.write(schema.to_json().as_bytes())?;
    note(format_args!(
        "{} from {} of {}, under BFV at n = {}",
        count(schema.output_count(), "margin"),
        schema.used_features().count(),
        count(schema.feature_count(), "feature"),
        schema.params().degree()
    ));
    Ok(())
}

pub fn evaluate(EvaluateArguments { model, schema, request }: &EvaluateArguments) -> Result<()> {
    let QueryOptions { keys, query, device, .. } = request;
    let output = request.reply(&[model, schema])?;
    let server = {
        let (trees, schema) = (read_model(model)?, read_schema(schema)?);
        note_later_trees(&trees, model, &schema);
        Server::new(&trees, &schema, &device.open()?).about(model.display())?
    };
    let keys = read_message(keys, |keys| server.read_keys(keys))?;
    let progress = Progress::new("evaluating");
    output.stream(|reply| {
        read_message(query, |query| {
            server.evaluate_with_progress(&keys, query, reply, |share| progress.show(share))
        })
    })
}
