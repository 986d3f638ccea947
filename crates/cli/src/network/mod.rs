//! `cyclotome network`.

mod client;
mod data;
mod files;
mod predict;
mod report;
mod results;
mod server;

use crate::failure::Result;
use crate::parties;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Server: fit a model to sample inputs, and write its plan and what a client needs to know
    Compile(server::CompileArguments),
    /// Client: make a secret key, and the keys for the server
    Keygen(parties::KeygenArguments),
    /// Client: encrypt inputs into a query
    Encrypt(client::EncryptArguments),
    /// Server: answer a query, without any secret key
    Evaluate(server::EvaluateArguments),
    /// Client: decrypt a reply to the model's outputs
    Decrypt(client::DecryptArguments),
    /// Do all of it in one process, under a key that is then forgotten
    Predict(predict::Arguments),
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Compile(arguments) => server::compile(arguments),
        Command::Keygen(arguments) => parties::keygen::<cyclotome_networks::Client>(arguments),
        Command::Encrypt(arguments) => client::encrypt(arguments),
        Command::Evaluate(arguments) => server::evaluate(arguments),
        Command::Decrypt(arguments) => client::decrypt(arguments),
        Command::Predict(arguments) => predict::run(arguments),
    }
}
