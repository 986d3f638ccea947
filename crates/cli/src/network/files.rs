//! Models, plans and schemas in files.

use std::io;
use std::path::Path;

use cyclotome_networks::{Error, Model, Plan, Schema};

use crate::failure::{About, Result};
use crate::parties::{MessageError, read_json};

pub fn read_model(path: &Path) -> Result<Model> {
    match Model::open(path) {
        Err(named @ Error::File { .. }) => Err(named.into()),
        model => model.about(path.display()),
    }
}

pub fn read_plan(path: &Path) -> Result<Plan> {
    Plan::from_json(&read_json(path)?).about(path.display())
}

pub fn read_schema(path: &Path) -> Result<Schema> {
    Schema::from_json(&read_json(path)?).about(path.display())
}

impl MessageError for Error {
    fn into_io(self) -> std::result::Result<io::Error, Self> {
        if let Self::Io(named) = self { Ok(named) } else { Err(self) }
    }

    fn is_stale_reply(&self) -> bool {
        matches!(self, Self::QueryMismatch)
    }
}
