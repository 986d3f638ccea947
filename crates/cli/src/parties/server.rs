//! The server's options for one query.

use std::path::{Path, PathBuf};

use crate::devices::DeviceOption;
use crate::failure::Result;
use crate::output::{Content, Output};

#[derive(clap::Args)]
pub struct QueryOptions {
    /// The client's keys, from keygen
    #[arg(long, value_name = "F")]
    pub keys: PathBuf,
    /// The client's query, from encrypt
    #[arg(long, value_name = "F")]
    pub query: PathBuf,
    #[command(flatten)]
    pub device: DeviceOption,
    /// The reply
    #[arg(long, value_name = "F")]
    output: PathBuf,
}

impl QueryOptions {
    /// It replaces none of the client's files, and none of the server's `own`.
    pub fn reply(&self, own: &[&Path]) -> Result<Output<'_>> {
        Output::new(&self.output, Content::Public, &[own, &[&self.keys, &self.query]].concat())
    }
}
