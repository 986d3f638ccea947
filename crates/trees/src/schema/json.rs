//! A schema as JSON, so that anyone can see what it tells.

use std::fmt::Display;

use cyclotome_core::Params;
use serde::{Deserialize, Serialize};

use super::{Schema, Terms, most_block_rows};
use crate::cuts::Cuts;
use crate::error::{Error, Result};
use crate::model::{Cut, MAX_FEATURES, MAX_OUTPUTS, Task};

const FORMAT: &str = "cyclotome-trees-schema";
const VERSION: u64 = 1;
const TASKS: [Task; 3] = [Task::Binary, Task::MultiClass, Task::Regression];
/// Far more than the margins of a model in floats need, and far from the ends of doubles.
const MAX_SCALE_BITS: u32 = 400;
/// In memory. More than the deepest trees with the largest margins and the most cuts need.
const MAX_KEY_BYTES: usize = 2 << 30;

/// What every version has.
#[derive(Deserialize)]
struct Label {
    format: Option<String>,
    version: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: String,
    version: u64,
    task: String,
    outputs: usize,
    scale_bits: i32,
    block_rows: usize,
    degree: usize,
    plain_modulus: u64,
    primes: Vec<u64>,
    feature_count: usize,
    feature_names: Vec<String>,
    cuts: Vec<StoredCut>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCut {
    feature: usize,
    /// Text, since JSON's numbers pass through doubles and cannot be infinite.
    below: String,
    or_missing: bool,
}

impl Schema {
    /// The form to publish.
    pub fn to_json(&self) -> String {
        let terms = &*self.terms;
        let stored = |cut: &Cut| StoredCut {
            feature: cut.feature,
            below: format!("{:?}", cut.threshold),
            or_missing: cut.missing_left,
        };
        let document = Document {
            format: FORMAT.into(),
            version: VERSION,
            task: task_name(terms.task).into(),
            outputs: terms.outputs,
            scale_bits: terms.scale_bits,
            block_rows: terms.block_rows,
            degree: terms.params.degree(),
            plain_modulus: terms.params.plain_modulus(),
            primes: terms.params.primes().to_vec(),
            feature_count: terms.feature_count,
            feature_names: terms.feature_names.clone(),
            cuts: terms.cuts.iter().map(stored).collect(),
        };
        serde_json::to_string_pretty(&document).expect("JSON holds any text and integer") + "\n"
    }

    /// Validates what [`to_json`](Self::to_json) wrote. It refuses parameters below 128-bit
    /// security, and keys or blocks of absurd size, so a server cannot talk a client into them.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let label: Label = serde_json::from_slice(json).map_err(invalid)?;
        require(label.format.as_deref() == Some(FORMAT), "it is JSON of another kind")?;
        match label.version.and_then(|version| version.as_u64()) {
            Some(VERSION) => {}
            Some(version) if version > VERSION => {
                return Err(Error::UnsupportedVersion { version });
            }
            _ => return Err(invalid("it has no known version")),
        }
        let schema = Self::of(serde_json::from_slice::<Document>(json).map_err(invalid)?.terms()?);
        let (frame, rows) = (schema.frame(), schema.block_rows());
        let sizes = frame.least_stride()..=most_block_rows(frame, schema.params());
        let fits = rows.is_power_of_two() && sizes.contains(&rows);
        require(fits, "`block_rows` does not fit the parameters and the cuts")?;
        let has_small_keys = schema.evaluation_key_bytes() <= MAX_KEY_BYTES;
        require(has_small_keys, "its keys would be larger than any model needs").map(|()| schema)
    }
}

impl Document {
    fn terms(self) -> Result<Terms> {
        let Self { outputs, scale_bits, block_rows, feature_count, feature_names, .. } = self;
        let task = TASKS.into_iter().find(|&task| task_name(task) == self.task);
        let task =
            task.ok_or_else(|| invalid(format_args!("the task {:?} is unknown", self.task)))?;
        let most_outputs = if task == Task::Binary { 1 } else { MAX_OUTPUTS };
        require((1..=most_outputs).contains(&outputs), "`outputs` does not fit the task")?;
        require(scale_bits.unsigned_abs() <= MAX_SCALE_BITS, "`scale_bits` is out of range")?;
        require(feature_count <= MAX_FEATURES, "`feature_count` is out of range")?;
        let has_names = [0, feature_count].contains(&feature_names.len());
        require(has_names, "it names only some of its features")?;
        let cut = |StoredCut { feature, below, or_missing }| {
            require(feature < feature_count, "a cut is on a feature that it lacks")?;
            let threshold = below.parse().ok().filter(|threshold: &f32| !threshold.is_nan());
            let threshold =
                threshold.ok_or_else(|| invalid(format_args!("{below:?} is no number")))?;
            Ok(Cut { feature, threshold, missing_left: or_missing })
        };
        let cuts = Cuts::from_sorted(self.cuts.into_iter().map(cut).collect::<Result<_>>()?);
        let cuts = cuts.ok_or_else(|| invalid("its cuts do not ascend"))?;
        let params = Params::builder().degree(self.degree).plain_modulus(self.plain_modulus);
        let params = params.primes(self.primes).build().map_err(unusable)?;
        let is_capable = params.supports_batching() && params.supports_key_switching();
        require(is_capable, "its parameters allow no slots or no rotations")?;
        Ok(Terms {
            task,
            outputs,
            feature_count,
            feature_names,
            cuts,
            scale_bits,
            block_rows,
            params,
        })
    }
}

pub(super) fn task_name(task: Task) -> &'static str {
    match task {
        Task::Binary => "binary",
        Task::MultiClass => "multi-class",
        Task::Regression => "regression",
    }
}

/// The builder's own advice, to allow insecure parameters, is not for a schema.
fn unusable(error: cyclotome_core::Error) -> Error {
    match error {
        cyclotome_core::Error::Params(cyclotome_core::ParamsError::Insecure { .. }) => {
            invalid("its parameters are below 128-bit security")
        }
        error => invalid(error),
    }
}

fn require(holds: bool, reason: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| invalid(reason))
}

fn invalid(reason: impl Display) -> Error {
    Error::InvalidSchema { reason: reason.to_string() }
}
