//! A schema as JSON, so that anyone can see what it tells.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Not;

use cyclotome_core::Params;
use serde::{Deserialize, Serialize};

use super::{MAX_KEY_BYTES, Schema, Terms, most_block_rows};
use crate::cuts::Cuts;
use crate::error::{Error, Result};
use crate::layout::Packing;
use crate::model::{CODE_LIMIT, Cut, Link, MAX_FEATURES, MAX_OUTPUTS, Task, Test};

const FORMAT: &str = "cyclotome-trees-schema";
const VERSION: u64 = 2;
const TASKS: [Task; 3] = [Task::Binary, Task::MultiClass, Task::Regression];
const LINKS: [Link; 7] =
    [Link::Identity, Link::Logit, Link::Softmax, Link::Log, Link::Hinge, Link::Sorted, Link::Gaps];
/// Far more than the margins of a model in floats need, and far from the ends of doubles.
const MAX_SCALE_BITS: u32 = 400;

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
    // Version 2 adds these, and cuts with `not_in`.
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    packing: Option<Packing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    by_position: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    all_trees: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    categories: BTreeMap<usize, Vec<String>>,
    cuts: Vec<StoredCut>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCut {
    feature: usize,
    /// Text, since JSON's numbers pass through doubles and cannot be infinite.
    #[serde(skip_serializing_if = "Option::is_none")]
    below: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_in: Option<Vec<u32>>,
    or_missing: bool,
}

impl Schema {
    /// The form to publish.
    pub fn to_json(&self) -> String {
        let terms = &*self.terms;
        let stored = |cut: &Cut| StoredCut {
            feature: cut.feature,
            below: cut.threshold().map(|threshold| format!("{threshold:?}")),
            not_in: if let Test::NotIn(codes) = &cut.test { Some(codes.to_vec()) } else { None },
            or_missing: cut.missing_left,
        };
        let document = Document {
            format: FORMAT.into(),
            version: if terms.link.is_some() { VERSION } else { 1 },
            task: task_name(terms.task).into(),
            outputs: terms.outputs,
            scale_bits: terms.scale_bits,
            block_rows: terms.block_rows,
            degree: terms.params.degree(),
            plain_modulus: terms.params.plain_modulus(),
            primes: terms.params.primes().to_vec(),
            feature_count: terms.feature_count,
            feature_names: terms.feature_names.clone(),
            link: terms.link.map(|link| link_name(link).into()),
            packing: terms.packing,
            missing: terms.missing.map(|value| format!("{value:?}")),
            by_position: terms.by_position,
            all_trees: terms.all_trees,
            categories: terms.categories.clone(),
            cuts: terms.cuts.iter().map(stored).collect(),
        };
        serde_json::to_string_pretty(&document).expect("JSON holds any text and integer") + "\n"
    }

    /// Validates what [`to_json`](Self::to_json) wrote. It refuses parameters below 128-bit
    /// security, and keys or blocks of absurd size, so a server cannot talk a client into them.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let (json, ..) = &encoding_rs::UTF_8.decode(json);
        let label: Label = serde_json::from_str(json).map_err(invalid)?;
        require(label.format.as_deref() == Some(FORMAT), "it is JSON of another kind")?;
        match label.version.and_then(|version| version.as_u64()) {
            Some(1..=VERSION) => {}
            Some(version) if version > VERSION => {
                return Err(Error::UnsupportedVersion { version });
            }
            _ => return Err(invalid("it has no known version")),
        }
        let schema = Self::of(serde_json::from_str::<Document>(json).map_err(invalid)?.terms()?);
        let (frame, rows) = (schema.frame(), schema.block_rows());
        let has_lanes = |Packing { rows, lanes }| {
            let least = frame.least_lanes();
            let all_lanes = least.max(frame.degree / frame.least_stride())..=frame.degree;
            rows.is_power_of_two()
                && lanes.is_power_of_two()
                && rows <= frame.degree / least
                && all_lanes.contains(&lanes)
        };
        require(
            frame.packing.is_none_or(has_lanes),
            "`packing` does not fit the parameters and the cuts",
        )?;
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
        let Self { packing, by_position, all_trees, categories, .. } = self;
        let has_additions = packing.is_some()
            || self.missing.is_some()
            || by_position
            || all_trees
            || !categories.is_empty()
            || self.cuts.iter().any(|cut| cut.not_in.is_some());
        require(
            self.version > 1 || !has_additions && self.link.is_none(),
            "it has fields of a later version",
        )?;
        let link = LINKS.into_iter().find(|&link| self.link.as_deref() == Some(link_name(link)));
        require(self.version == 1 || link.is_some(), "it has no known `link`")?;
        let number = |text: &str| {
            text.parse::<f32>().map_err(|_| invalid(format_args!("{text:?} is no number")))
        };
        let missing = self.missing.as_deref().map(number).transpose()?;
        require(
            categories.keys().all(|&it| it < feature_count),
            "it has categories of a feature that it lacks",
        )?;
        let task = TASKS.into_iter().find(|&task| task_name(task) == self.task);
        let task =
            task.ok_or_else(|| invalid(format_args!("the task {:?} is unknown", self.task)))?;
        let most_outputs = if task == Task::Binary { 1 } else { MAX_OUTPUTS };
        require((1..=most_outputs).contains(&outputs), "`outputs` does not fit the task")?;
        require(scale_bits.unsigned_abs() <= MAX_SCALE_BITS, "`scale_bits` is out of range")?;
        require(feature_count <= MAX_FEATURES, "`feature_count` is out of range")?;
        let has_names = [0, feature_count].contains(&feature_names.len());
        require(has_names, "it names only some of its features")?;
        let cut = |StoredCut { feature, below, not_in, or_missing }| {
            require(feature < feature_count, "a cut is on a feature that it lacks")?;
            let are_codes = |codes: &[u32]| {
                codes.is_sorted_by(|a, b| a < b) && codes.iter().all(|&it| it < CODE_LIMIT)
            };
            let test = match (below.as_deref().map(number).transpose()?, not_in) {
                (Some(threshold), None) if !threshold.is_nan() => Test::Below(threshold),
                (Some(_), None) => return Err(invalid("a threshold is no number")),
                (None, Some(codes)) if are_codes(&codes) => Test::NotIn(codes.into()),
                _ => return Err(invalid("a cut needs either a threshold or ascending codes")),
            };
            Ok(Cut { feature, test, missing_left: or_missing })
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
            link,
            packing,
            categories,
            missing,
            by_position,
            all_trees,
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

pub(super) fn link_name(link: Link) -> &'static str {
    match link {
        Link::Identity => "identity",
        Link::Logit => "logit",
        Link::Softmax => "softmax",
        Link::Log => "log",
        Link::Hinge => "hinge",
        Link::Sorted => "sorted",
        Link::Gaps => "gaps",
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
