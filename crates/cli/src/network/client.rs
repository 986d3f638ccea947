//! The commands of the party with the inputs.

use std::io::Write;
use std::path::{Path, PathBuf};

use cyclotome::{Ckks, Device, Params, SecretKey};
use cyclotome_networks::{Client, QueryId, Schema};

use super::data::TableOptions;
use super::files::read_schema;
use super::results;
use crate::failure::{About, Result};
use crate::output::Content;
use crate::parties::{ClientOptions, Party, ReplyOptions, open, read_message_from};
use crate::progress::Metered;
use crate::reading::source_path;

#[derive(clap::Args)]
pub struct EncryptArguments {
    #[command(flatten)]
    client: ClientOptions,
    /// The inputs, as a NumPy file or a table; - for standard input
    #[arg(long, value_name = "X")]
    data: PathBuf,
    #[command(flatten)]
    tables: TableOptions,
    /// Give each input its own ciphertexts, so that one that is out of range spoils no other
    #[arg(long)]
    singly: bool,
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
    /// Each input's outputs, with mode 0600: a NumPy file, or a table if its name ends in .csv
    #[arg(long, value_name = "Y")]
    output: PathBuf,
}

impl Party for Client {
    type Scheme = Ckks;
    type Schema = Schema;

    fn read_schema(path: &Path) -> Result<Schema> {
        read_schema(path)
    }

    fn params(schema: &Schema) -> &Params<Ckks> {
        schema.params()
    }

    fn new(schema: &Schema, secret: &SecretKey<Ckks>, device: &Device) -> Result<Self> {
        Ok(Client::new(schema, secret, device)?)
    }

    fn write_keys(&self, schema: &Schema, keys: &mut dyn Write) -> Result<()> {
        Ok(self.write_keys(Metered::new(keys, schema.key_bytes(), "making keys"))?)
    }
}

pub fn encrypt(
    EncryptArguments { client: options, data, tables, singly, output }: &EncryptArguments,
) -> Result<()> {
    let output = options.output(output, Content::Public, &[source_path(data)])?;
    let (schema, client) = options.open::<Client>()?;
    let data = tables.read(data, schema.input_shape(), schema.feature_names())?;
    schema.check(&data.values).about(&data.name)?;
    let (id, group_len) = (QueryId::fresh()?, if *singly { 1 } else { schema.group_len() });
    let groups =
        data.values.len().div_ceil(group_len * schema.input_shape().iter().product::<usize>());
    options.write_query(&output, id.to_bytes(), |query| {
        let query = Metered::new(query, groups as u64 * schema.query_bytes(), "encrypting");
        Ok(client.encrypt_in_groups(id, &data.values, group_len, query)?)
    })
}

pub fn decrypt(
    DecryptArguments { client: options, message, output }: &DecryptArguments,
) -> Result<()> {
    let ReplyOptions { reply, query } = message;
    let output = options.output(output, Content::Private, &message.paths())?;
    let (schema, client) = options.open::<Client>()?;
    let input = message.open()?;
    let id = match query {
        Some(path) => QueryId::of_query(&schema, open(path)?).about(path.display())?,
        None => QueryId::from_bytes(
            options
                .latest_query()?
                .ok_or("no query is on record beside the secret key; name it with --query")?,
        ),
    };
    let rows = read_message_from(input, reply, |input| client.decrypt(id, input))?;
    let advice = match schema.group_len() {
        1 => results::ADVICE,
        _ => {
            "one such input spoils its whole group, so encrypt them again with --singly if you have not"
        }
    };
    results::write(&output, &schema, rows, advice)
}
