//! `cyclotome trees`.

mod answers;
mod client;
mod data;
mod files;
mod predict;
mod results;
mod server;

use crate::failure::Result;
use crate::parties;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Server: write what a client needs to know of a model
    Schema(server::SchemaArguments),
    /// Client: make a secret key, and the keys for the server
    Keygen(parties::KeygenArguments),
    /// Client: encrypt the rows of a table into a query
    Encrypt(client::EncryptArguments),
    /// Server: answer a query, without any secret key
    Evaluate(server::EvaluateArguments),
    /// Client: decrypt a reply to classes, margins and predictions
    Decrypt(client::DecryptArguments),
    /// Do all of it in one process, under a key that is then forgotten
    Predict(predict::Arguments),
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Schema(arguments) => server::schema(arguments),
        Command::Keygen(arguments) => parties::keygen::<cyclotome_trees::Client>(arguments),
        Command::Encrypt(arguments) => client::encrypt(arguments),
        Command::Evaluate(arguments) => server::evaluate(arguments),
        Command::Decrypt(arguments) => client::decrypt(arguments),
        Command::Predict(arguments) => predict::run(arguments),
    }
}
