//! The commands of the party with the model.

use std::path::{Path, PathBuf};

use cyclotome_networks::{Compiler, Model, Plan, Server};

use super::data::TableOptions;
use super::files::{read_model, read_plan};
use super::report;
use crate::failure::{About, Result};
use crate::output::{Content, Output, write_all};
use crate::parties::{QueryOptions, read_message};
use crate::progress::{Metered, Progress};
use crate::reading::{Names, names, source_path};

#[derive(clap::Args)]
pub struct ModelOptions {
    /// The model, in ONNX
    #[arg(long, value_name = "M")]
    pub model: PathBuf,
    /// Some hundreds of inputs like those to come, as a NumPy file or a table
    #[arg(long, value_name = "C")]
    calibration: PathBuf,
    /// The names of a table's columns, in the model's order
    #[arg(long, value_name = "A,B,...", value_parser = names)]
    feature_names: Option<Names>,
    #[command(flatten)]
    pub tables: TableOptions,
}

#[derive(clap::Args)]
pub struct CompileArguments {
    #[command(flatten)]
    source: ModelOptions,
    /// Where the plan goes, with mode 0600. It stays with the server
    #[arg(long, value_name = "F")]
    plan: PathBuf,
    /// Where the schema goes, for clients: shapes and parameters, but no weight
    #[arg(long, value_name = "F")]
    schema: PathBuf,
}

#[derive(clap::Args)]
pub struct EvaluateArguments {
    /// The model, in ONNX
    #[arg(long, value_name = "M")]
    model: PathBuf,
    /// Its plan, from compile
    #[arg(long, value_name = "F")]
    plan: PathBuf,
    #[command(flatten)]
    request: QueryOptions,
}

impl ModelOptions {
    pub fn names(&self) -> &[String] {
        self.feature_names.as_deref().unwrap_or_default()
    }

    /// What no output may replace.
    pub fn paths<'a>(&'a self, model: &'a Model) -> Vec<&'a Path> {
        [&self.model, source_path(&self.calibration)]
            .into_iter()
            .chain(model.weight_files())
            .collect()
    }

    pub fn read_model(&self) -> Result<Model> {
        let model = read_model(&self.model)?;
        match (self.names().len(), model.input_shape().iter().product::<usize>()) {
            (names, values) if names == 0 || names == values => Ok(model),
            (names, values) => Err(format!(
                "--feature-names has {names} names, and the model takes {values} values"
            )
            .into()),
        }
    }

    /// It prints the report.
    pub fn compile(&self, model: &Model) -> Result<Plan> {
        let samples = self.tables.read(&self.calibration, model.input_shape(), self.names())?;
        let progress = Progress::new("compiling");
        let compiler = Compiler::new().feature_names(self.names());
        let plan =
            compiler.progress(&mut |share| progress.show(share)).compile(model, &samples.values);
        drop(progress);
        let plan = plan.about(format_args!("{} on {}", self.model.display(), samples.name))?;
        report::print(&plan).map(|()| plan)
    }
}

pub fn compile(CompileArguments { source, plan, schema }: &CompileArguments) -> Result<()> {
    let model = source.read_model()?;
    let plan_output = Output::new(plan, Content::Private, &source.paths(&model))?;
    let schema_output =
        Output::new(schema, Content::Public, &[source.paths(&model), vec![plan]].concat())?;
    let plan = source.compile(&model)?;
    let (plan, schema) = (plan.to_json(), plan.schema().to_json());
    write_all(vec![plan_output.holding(plan.as_bytes()), schema_output.holding(schema.as_bytes())])
}

pub fn evaluate(
    EvaluateArguments { model: path, plan, request }: &EvaluateArguments,
) -> Result<()> {
    let QueryOptions { keys, query, device, .. } = request;
    let model = read_model(path)?;
    let own = Vec::from_iter([&**path, plan].into_iter().chain(model.weight_files()));
    let (output, plan) = (request.reply(&own)?, read_plan(plan)?);
    let server = Server::new(&model, &plan, &device.open()?).about(path.display())?;
    let keys = read_message(keys, |keys| {
        server.read_keys(Metered::new(keys, plan.schema().key_bytes(), "reading keys"))
    })?;
    let progress = Progress::new("evaluating");
    output.stream(|reply| {
        read_message(query, |query| {
            server.evaluate_with_progress(&keys, query, reply, |share| progress.show(share))
        })
    })
}
