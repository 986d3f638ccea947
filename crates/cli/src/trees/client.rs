//! The commands of the party with the rows.

use std::path::PathBuf;

use cyclotome::SecretKey;
use cyclotome_cli::failure::Result;
use cyclotome_trees::{Client, Error, Schema};

use super::data::DataOptions;
use super::files::{read_message, read_schema};
use super::progress::Progress;
use super::results;
use crate::devices::DeviceOption;
use crate::output::{Content, Output, write_all};
use crate::stored::Stored;

#[derive(clap::Args)]
struct ClientOptions {
    /// The server's schema
    #[arg(long, value_name = "F")]
    schema: PathBuf,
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
pub struct EncryptArguments {
    #[command(flatten)]
    client: ClientOptions,
    #[command(flatten)]
    data: DataOptions,
    /// The query
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct DecryptArguments {
    #[command(flatten)]
    client: ClientOptions,
    /// The server's reply
    #[arg(long, value_name = "F")]
    reply: PathBuf,
    /// Each row's class and margins, as CSV
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

impl ClientOptions {
    fn open(&self) -> Result<(Schema, Client)> {
        let schema = read_schema(&self.schema)?;
        let secret = Stored::read(&self.secret_key)?.secret_key(schema.params())?;
        let client = Client::new(&schema, &secret, &self.device.open()?)?;
        Ok((schema, client))
    }
}

pub fn keygen(KeygenArguments { client, reuse, force, keys }: &KeygenArguments) -> Result<()> {
    let ClientOptions { schema, secret_key, device } = client;
    let keys_output = Output::new(keys, Content::Public, &[schema, secret_key])?;
    if *reuse {
        let (_, client) = client.open()?;
        return keys_output.stream(|keys| Ok(client.write_keys(keys)?));
    }
    let secret_output = Output::new(secret_key, Content::SecretKey { force: *force }, &[schema])?;
    let (schema, mut keys) = (read_schema(schema)?, Vec::new());
    let secret = SecretKey::generate(schema.params())?;
    Client::new(&schema, &secret, &device.open()?)?.write_keys(&mut keys)?;
    write_all(&[(&secret_output, &secret.to_bytes()?), (&keys_output, &keys)])
}

pub fn encrypt(EncryptArguments { client, data, output }: &EncryptArguments) -> Result<()> {
    let inputs = [&client.schema, &client.secret_key, data.path()];
    let output = Output::new(output, Content::Public, &inputs)?;
    let (schema, client) = client.open()?;
    let (mut data, progress) = (data.open(&schema)?, Progress::new("encrypting"));
    output.stream(|query| data.encrypt(&client, data.rows(), query, |share| progress.show(share)))
}

pub fn decrypt(DecryptArguments { client, reply, output }: &DecryptArguments) -> Result<()> {
    let output =
        Output::new(output, Content::Public, &[&client.schema, &client.secret_key, reply])?;
    let ((schema, client), progress) = (client.open()?, Progress::new("decrypting"));
    output.stream(|csv| {
        read_message(reply, |reply| {
            let predictions = client.decrypt(reply)?;
            let rows = predictions.row_count() as f64;
            results::write_header(&schema, csv).map_err(Error::Io)?;
            predictions.enumerate().try_for_each(|(row, prediction)| {
                progress.show(row as f64 / rows);
                results::write_row(&prediction?, csv).map_err(Error::Io)
            })
        })
    })
}
