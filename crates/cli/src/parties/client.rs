//! The client's options, its keys and its queries.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use cyclotome::{Device, Params, SecretKey};
use cyclotome_seal::SealScheme;

use super::files::{Input, open};
use super::latest_query;
use crate::devices::DeviceOption;
use crate::failure::Result;
use crate::output::{Content, Output, write_all};
use crate::stored::Stored;

/// The client of one kind of model.
pub trait Party: Sized {
    type Scheme: SealScheme;
    type Schema;

    fn read_schema(path: &Path) -> Result<Self::Schema>;

    fn params(schema: &Self::Schema) -> &Params<Self::Scheme>;

    fn new(
        schema: &Self::Schema,
        secret: &SecretKey<Self::Scheme>,
        device: &Device,
    ) -> Result<Self>;

    fn write_keys(&self, schema: &Self::Schema, keys: &mut dyn Write) -> Result<()>;
}

#[derive(clap::Args)]
pub struct ClientOptions {
    /// The server's schema
    #[arg(long, value_name = "F")]
    pub schema: PathBuf,
    /// The secret key, which stays with the client
    #[arg(long, value_name = "F")]
    secret_key: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
}

#[derive(clap::Args)]
pub struct KeygenArguments {
    #[command(flatten)]
    client: ClientOptions,
    /// Read the secret key from its file, and make only the keys for the server
    #[arg(long, conflicts_with = "force")]
    reuse: bool,
    /// Let the secret key replace a file. Replies under an earlier key are then lost
    #[arg(long)]
    force: bool,
    /// Where the keys for the server go
    #[arg(long, value_name = "F")]
    keys: PathBuf,
}

#[derive(clap::Args)]
pub struct ReplyOptions {
    /// The server's reply
    #[arg(long, value_name = "F")]
    pub reply: PathBuf,
    /// The query that it must answer [default: the latest under this secret key]
    #[arg(long, value_name = "F")]
    pub query: Option<PathBuf>,
}

impl ReplyOptions {
    pub fn paths(&self) -> Vec<&Path> {
        [&self.reply].into_iter().chain(&self.query).map(PathBuf::as_path).collect()
    }

    /// It waits for the first byte. In a pipeline, the query is on record only once its reply starts.
    pub fn open(&self) -> Result<Input> {
        let mut input = open(&self.reply)?;
        input.fill_buf()?;
        Ok(input)
    }
}

impl ClientOptions {
    pub fn open<P: Party>(&self) -> Result<(P::Schema, P)> {
        let schema = P::read_schema(&self.schema)?;
        let secret = Stored::read(&self.secret_key)?.secret_key(P::params(&schema))?;
        let client = P::new(&schema, &secret, &self.device.open_for_secrets()?)?;
        Ok((schema, client))
    }

    /// An output that replaces none of the client's files, and none of the `others`.
    pub fn output<'a>(
        &self,
        path: &'a Path,
        content: Content,
        others: &[&Path],
    ) -> Result<Output<'a>> {
        let record = latest_query::path(&self.secret_key);
        let own = [&self.schema, &self.secret_key].into_iter().chain(&record).map(PathBuf::as_path);
        Output::new(path, content, &Vec::from_iter(own.chain(others.iter().copied())))
    }

    /// Writes a query, and keeps its id as the latest.
    pub fn write_query(
        &self,
        output: &Output<'_>,
        id: [u8; 16],
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let record = latest_query::path(&self.secret_key);
        let record = latest_query::output(record.as_deref())?;
        let (record, query) = (
            Vec::from_iter(record.iter().map(|record| record.holding(&id))),
            output.filled_by(fill),
        );
        if output.is_stream() {
            // The reply may come before the query ends.
            return write_all(record).and_then(|()| write_all(vec![query]));
        }
        write_all(record.into_iter().chain([query]).collect())
    }

    pub fn latest_query(&self) -> Result<Option<[u8; 16]>> {
        latest_query::path(&self.secret_key).map_or(Ok(None), |record| latest_query::read(&record))
    }
}

pub fn keygen<P: Party>(
    KeygenArguments { client, reuse, force, keys }: &KeygenArguments,
) -> Result<()> {
    let ClientOptions { schema, secret_key, device } = client;
    let keys_output = Output::new(keys, Content::Public, &[schema, secret_key])?;
    if *reuse {
        let (schema, client) = client.open::<P>()?;
        return keys_output.stream(|keys| client.write_keys(&schema, keys));
    }
    let secret_output = Output::new(secret_key, Content::SecretKey { force: *force }, &[schema])?;
    let schema = P::read_schema(schema)?;
    let secret = SecretKey::generate(P::params(&schema))?;
    let (client, bytes) =
        (P::new(&schema, &secret, &device.open_for_secrets()?)?, secret.to_bytes()?);
    write_all(vec![
        secret_output.holding(&bytes),
        keys_output.filled_by(|keys| client.write_keys(&schema, keys)),
    ])
}
