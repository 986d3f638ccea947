//! The commands of the party with the rows.

use std::io::Write;
use std::path::{Path, PathBuf};

use cyclotome::{Bfv, Device, Params, SecretKey};
use cyclotome_trees::{Client, Error, QueryId, Schema};

use super::answers::RowAnswers;
use super::data::DataOptions;
use super::files::read_schema;
use super::results;
use crate::failure::{About, Result};
use crate::output::{Content, note};
use crate::parties::{ClientOptions, Party, ReplyOptions, open, read_message_from};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct EncryptArguments {
    #[command(flatten)]
    client: ClientOptions,
    #[command(flatten)]
    data: DataOptions,
    #[command(flatten)]
    answers: RowAnswers,
    /// The query
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct DecryptArguments {
    #[command(flatten)]
    client: ClientOptions,
    #[command(flatten)]
    message: ReplyOptions,
    /// Each row's class, margins and predictions, as CSV with mode 0600
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

impl Party for Client {
    type Scheme = Bfv;
    type Schema = Schema;

    fn read_schema(path: &Path) -> Result<Schema> {
        read_schema(path)
    }

    fn params(schema: &Schema) -> &Params<Bfv> {
        schema.params()
    }

    fn new(schema: &Schema, secret: &SecretKey<Bfv>, device: &Device) -> Result<Self> {
        Ok(Client::new(schema, secret, device)?)
    }

    fn write_keys(&self, _: &Schema, keys: &mut dyn Write) -> Result<()> {
        Ok(self.write_keys(keys)?)
    }
}

pub fn encrypt(
    EncryptArguments { client: options, data, answers, output }: &EncryptArguments,
) -> Result<()> {
    let output = options.output(output, Content::Public, &[data.path()])?;
    let (schema, mut client) = options.open::<Client>()?;
    if let Some(missing) = answers.missing {
        client = client.with_missing(missing).about(options.schema.display())?;
    }
    let mut data = data.open(&schema, answers.by_position)?;
    let (id, progress) = (QueryId::fresh()?, Progress::new("encrypting"));
    options.write_query(&output, id.to_bytes(), |query| {
        data.encrypt(&client, id, data.rows(), query, |share| progress.show(share))
    })
}

pub fn decrypt(
    DecryptArguments { client: options, message, output }: &DecryptArguments,
) -> Result<()> {
    let ReplyOptions { reply, query } = message;
    let output = options.output(output, Content::Private, &message.paths())?;
    let (schema, mut client) = options.open::<Client>()?;
    let given = query
        .as_deref()
        .map(|path| QueryId::of_query(&schema, open(path)?).about(path.display()))
        .transpose()?;
    let input = message.open()?;
    if given.is_none()
        && let Some(latest) = options.latest_query()?
    {
        client = client.with_latest_query(QueryId::from_bytes(latest));
    }
    let progress = Progress::new("decrypting");
    output.stream(|csv| {
        read_message_from(input, reply, |input| {
            let predictions = match given.flatten() {
                Some(id) => client.decrypt_reply_to(id, input)?,
                None => client.decrypt(input)?,
            };
            if predictions.query().is_none() {
                note(format_args!(
                    "{}: it is of version 1, and does not say which query it answers",
                    reply.display()
                ));
            }
            let rows = predictions.row_count() as f64;
            results::write_header(&schema, csv).map_err(Error::Io)?;
            predictions.enumerate().try_for_each(|(row, prediction)| {
                progress.show(row as f64 / rows);
                results::write_row(&schema, &prediction?, csv).map_err(Error::Io)
            })
        })
    })
}
