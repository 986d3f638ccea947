//! A compiled model: its ranges, polynomials, layouts, levels and parameters.

mod agreement;
mod blocks;
mod calibration;
mod compiler;
mod cost;
mod layout;
mod levels;
mod parameters;
mod series;
mod simulation;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use agreement::Agreement;
pub(crate) use blocks::{Block, Blocks};
pub(crate) use calibration::Scaling;
pub use compiler::Compiler;
pub use cost::Cost;
pub(crate) use cost::weight_bytes;
pub(crate) use layout::{Layout, Packing};
pub(crate) use levels::Levels;
pub(crate) use simulation::FLOOD;

use crate::error::{Result, malformed};
use crate::json;
use crate::schema::{Fields, Schema};

/// What the server knows beside the model. Its ranges tell of the weights, so only its [`Schema`] is public.
#[derive(Clone)]
pub struct Plan {
    pub(crate) schema: Schema,
    pub(crate) private: Private,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Private {
    /// The model's fingerprint.
    pub model: [u8; 16],
    agreement: Agreement,
    cost: Cost,
    /// `None` for a layer that nothing reads.
    pub stages: Vec<Option<Stage>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub scaling: Scaling,
    pub levels: Levels,
}

impl Stage {
    /// A bootstrap too is right only within the range.
    pub fn is_watched(&self) -> bool {
        !self.scaling.is_exact || self.levels.bootstraps
    }
}

/// A changed digit would give wrong outputs, which nothing else would show.
#[derive(Serialize, Deserialize)]
struct Stored {
    checksum: [u8; 16],
    private: Private,
    schema: Fields,
}

impl Plan {
    /// What the server publishes.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// How close the encrypted outputs come to the clear ones, on the calibration data.
    pub fn agreement(&self) -> Agreement {
        self.private.agreement
    }

    /// The memory and the time that the server will take.
    pub fn cost(&self) -> Cost {
        self.private.cost
    }

    /// The layers that bootstrap.
    pub fn bootstrap_count(&self) -> usize {
        self.private.stages.iter().flatten().filter(|it| it.levels.bootstraps).count()
    }

    /// The degree of the polynomial of each activation, in order.
    pub fn degrees(&self) -> Vec<usize> {
        self.private
            .stages
            .iter()
            .flatten()
            .filter_map(|it| it.scaling.series.len().checked_sub(1))
            .collect()
    }

    /// The form to keep beside the model.
    pub fn to_json(&self) -> String {
        let (private, schema) = (self.private.clone(), Fields::clone(&self.schema.fields));
        json::write(
            "plan",
            Stored { checksum: json::fingerprint((&private, &schema)), private, schema },
        )
    }

    /// Validates what [`to_json`](Self::to_json) wrote.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let Stored { checksum, private, schema } = json::read("plan", json)?;
        match checksum == json::fingerprint((&private, &schema)) {
            true => Ok(Self { schema: Schema::validated(schema)?, private }),
            false => Err(malformed("plan", "its checksum does not match")),
        }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("schema", &self.schema).finish_non_exhaustive()
    }
}
