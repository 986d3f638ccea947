//! A sum of decision trees, in the clear.

/// The most splits on the way from a root to a leaf.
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

/// The question that a split asks of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cut {
    pub(crate) feature: usize,
    /// Never NaN.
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
