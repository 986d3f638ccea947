//! What can go wrong.

use std::fmt;
use std::io;
use std::path::PathBuf;

use crate::Message;

pub(crate) fn malformed(what: &'static str, reason: impl ToString) -> Error {
    Error::Malformed { what, reason: reason.to_string() }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model, a batch or a message was not accepted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {path:?}: {source}")]
    #[non_exhaustive]
    File {
        /// The model, or a file of its weights.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },

    /// The bytes are no ONNX model, or a damaged one.
    #[error("this is no valid ONNX model: {reason}")]
    #[non_exhaustive]
    InvalidModel {
        /// What is wrong.
        reason: String,
    },

    /// Weights lie in a file that may not be read.
    #[error("the model keeps weights in {location:?}, {reason}")]
    #[non_exhaustive]
    ExternalData {
        /// The file, as the model names it.
        location: String,
        /// Why it was refused.
        reason: &'static str,
    },

    /// The model has nodes that cannot run on encrypted data.
    #[error("the model cannot run encrypted: {}", Vec::from_iter(.0.iter().map(Refusal::to_string)).join("; "))]
    Unsupported(Vec<Refusal>),

    /// The model does not take one tensor of a fixed size.
    #[error("the model's input does not suit: {reason}")]
    #[non_exhaustive]
    UnsupportedInput {
        /// What it takes instead.
        reason: String,
    },

    /// A batch does not consist of whole inputs.
    #[error("{len} numbers are no whole number of inputs of the shape {shape:?}")]
    #[non_exhaustive]
    WrongLength {
        /// The numbers in the batch.
        len: usize,
        /// The shape of one input.
        shape: Vec<usize>,
    },

    /// An array does not hold inputs of the model's shape.
    #[error(
        "the data have the shape {given:?}, and the model takes any number of inputs of the shape {expected:?}"
    )]
    #[non_exhaustive]
    WrongShape {
        /// The shape of the array.
        given: Vec<usize>,
        /// The shape of one input.
        expected: Vec<usize>,
    },

    /// The bytes are no NumPy file of real numbers.
    #[error("this is no NumPy array of real numbers: {reason}")]
    #[non_exhaustive]
    InvalidArray {
        /// What is wrong.
        reason: String,
    },

    /// An input has a NaN or an infinity.
    #[error("value {index} of input {input} is not finite")]
    #[non_exhaustive]
    NotFinite {
        /// Both count from 0.
        input: usize,
        /// In row-major order.
        index: usize,
    },

    /// An input is far larger than any that the model was calibrated on.
    #[error(
        "value {index} of input {input} is outside {least:e} to {most:e}; prepare the data as the calibration data were"
    )]
    #[non_exhaustive]
    InputOutOfRange {
        /// Both count from 0.
        input: usize,
        /// In row-major order.
        index: usize,
        /// What it may be at the least,
        least: f64,
        /// and at the most.
        most: f64,
    },

    /// The names are not one for each value of an input.
    #[error("there are {names} names of features, and an input has {values} values")]
    #[non_exhaustive]
    FeatureNames {
        /// Those given.
        names: usize,
        /// Those of one input.
        values: usize,
    },

    /// The calibration data give no ranges.
    #[error("the calibration data do not suit: {reason}")]
    #[non_exhaustive]
    Calibration {
        /// Why not.
        reason: String,
    },

    /// No polynomials are close enough to the model's activations.
    #[error(
        "output {output} would be off by {share:.1e} of its spread; the model is too sensitive, or some calibration input is far larger than the others"
    )]
    #[non_exhaustive]
    TooImprecise {
        /// The worst one, from 0.
        output: usize,
        /// The root mean square of its error, over its standard deviation.
        share: f64,
    },

    /// The model is too large to run encrypted.
    #[error("the {} is too large: {reason}", .layer.as_ref().map_or("model".into(), |it| format!("layer {it:?}")))]
    #[non_exhaustive]
    TooLarge {
        /// The node that ends the layer, if one layer is the cause.
        layer: Option<String>,
        /// The limit that it passes.
        reason: String,
    },

    /// A plan, a schema or a message is damaged.
    #[error("the {what} is damaged: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// What was being read.
        what: &'static str,
        /// What is wrong.
        reason: String,
    },

    /// It comes from a later release.
    #[error("the {what} has version {version}, which needs a later release")]
    #[non_exhaustive]
    UnsupportedVersion {
        /// What was being read.
        what: &'static str,
        /// The version that it states.
        version: u64,
    },

    /// A message of another kind.
    #[error("expected {expected}, and found {}", .found.map_or("something else".into(), |it| it.to_string()))]
    #[non_exhaustive]
    WrongMessage {
        /// What the call reads.
        expected: Message,
        /// `None` if it is no message of a network.
        found: Option<Message>,
    },

    /// The plan was compiled from another model.
    #[error("the plan was compiled from another model")]
    ModelMismatch,

    /// The message belongs to another schema.
    #[error("the message belongs to another schema")]
    SchemaMismatch,

    /// The message belongs to another secret key.
    #[error("the message belongs to another secret key")]
    KeyMismatch,

    /// The reply answers another query.
    #[error("the reply answers another query")]
    QueryMismatch,

    /// A message could not be read or written.
    #[error(transparent)]
    Io(io::Error),

    /// The library's own error.
    #[error(transparent)]
    Cyclotome(#[from] cyclotome_core::Error),
}

/// A node that cannot run on encrypted data.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// Its operator, such as `LSTM`.
    pub operator: String,
    /// Its name, or else that of its first output.
    pub node: String,
    /// What stands in the way.
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at node {:?}: {}", self.operator.escape_debug(), self.node, self.reason)
    }
}
