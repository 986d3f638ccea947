//! A sum of decision trees, in the clear.

mod document;
mod error;
mod load;
mod objective;
mod text;
mod tree;

use std::fmt;

pub use error::ModelError;

/// The most splits on the way from a root to a leaf.
pub(crate) use load::{MAX_FEATURES, MAX_OUTPUTS};

pub(crate) const MAX_DEPTH: usize = 8;

/// Gradient-boosted trees. The server keeps this to itself.
#[derive(Clone)]
pub struct Model {
    pub(crate) task: Task,
    pub(crate) feature_count: usize,
    /// One for each feature, or none.
    pub(crate) feature_names: Vec<String>,
    /// At least one.
    pub(crate) outputs: Vec<Output>,
}

impl Model {
    /// Reads what `save_model("model.json")` writes in XGBoost 1.7 to 3.x.
    ///
    /// After early stopping, the margins are those of the object that saved the file: a
    /// scikit-learn wrapper stops at `best_iteration`, and a `Booster` uses every tree.
    pub fn from_json(bytes: &[u8]) -> Result<Self, ModelError> {
        load::model(serde_json::from_slice(&text::standard_json(bytes)?).map_err(ModelError::json)?)
    }

    /// How the margins give a class.
    pub fn task(&self) -> Task {
        self.task
    }

    /// The width of a row, including features that no tree asks about.
    pub fn feature_count(&self) -> usize {
        self.feature_count
    }

    /// Empty if the model was trained without names.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    /// How many margins a row has.
    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    /// XGBoost's `predict(output_margin=True)` in the clear, but summed in 64 bits. NaN stands for
    /// a missing value. `None` if the row is not [`feature_count`](Self::feature_count) wide.
    pub fn margins(&self, row: &[f32]) -> Option<Vec<f64>> {
        let margin = |output: &Output| {
            output.trees.iter().fold(output.base, |sum, tree| sum + f64::from(tree.leaf(row)))
        };
        (row.len() == self.feature_count).then(|| self.outputs.iter().map(margin).collect())
    }
}

/// Shows no tree and no base score.
impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("task", &self.task)
            .field("feature_count", &self.feature_count)
            .field("output_count", &self.output_count())
            .finish_non_exhaustive()
    }
}

/// How a row's margins give its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// One margin: class 1 if it is above zero, else class 0.
    Binary,
    /// A margin for each class: the first of the largest wins.
    MultiClass,
    /// The margins are the whole answer.
    Regression,
}

impl Task {
    /// The class of a row with these margins. `None` for regression, and for a number of margins
    /// that no model of this task gives.
    pub fn class(self, margins: &[f64]) -> Option<usize> {
        match (self, margins) {
            (Self::Binary, &[margin]) => Some(usize::from(margin > 0.0)),
            (Self::MultiClass, _) => (0..margins.len())
                .reduce(|best, class| if margins[class] > margins[best] { class } else { best }),
            _ => None,
        }
    }
}

/// One margin: the base plus a leaf of each tree. All values are finite.
#[derive(Clone)]
pub(crate) struct Output {
    pub(crate) base: f64,
    pub(crate) trees: Vec<Node>,
}

#[derive(Clone)]
pub(crate) enum Node {
    Leaf(f32),
    Split { cut: Cut, left: Box<Node>, right: Box<Node> },
}

impl Node {
    fn leaf(&self, row: &[f32]) -> f32 {
        match self {
            Self::Leaf(value) => *value,
            Self::Split { cut, left, .. } if cut.goes_left(row) => left.leaf(row),
            Self::Split { right, .. } => right.leaf(row),
        }
    }
}

/// The question that a split asks of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cut {
    pub(crate) feature: usize,
    /// Never NaN, but may be infinite.
    pub(crate) threshold: f32,
    pub(crate) missing_left: bool,
}

impl Cut {
    /// NaN stands for a missing value.
    pub(crate) fn goes_left(&self, row: &[f32]) -> bool {
        let value = row[self.feature];
        (value < self.threshold) | (value.is_nan() & self.missing_left)
    }
}
