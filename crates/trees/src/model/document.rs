//! The fields of XGBoost's JSON that bear on a prediction, under XGBoost's names.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::text::NAN;

#[derive(Deserialize)]
pub(super) struct Document {
    pub learner: Learner,
    pub version: [u32; 3],
}

#[derive(Deserialize)]
pub(super) struct Learner {
    #[serde(default)]
    pub attributes: Attributes,
    #[serde(default)]
    pub feature_names: Vec<String>,
    pub gradient_booster: Booster,
    pub learner_model_param: LearnerParameters,
    pub objective: Objective,
}

#[derive(Default, Deserialize)]
pub(super) struct Attributes {
    /// From 0, whether Python or R wrote it.
    pub best_iteration: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct LearnerParameters {
    /// One number, or from 3.1 on a list in brackets.
    pub base_score: String,
    pub num_feature: Count,
    #[serde(default)]
    pub num_class: Count,
    #[serde(default)]
    pub num_target: Count,
}

#[derive(Deserialize)]
pub(super) struct Objective {
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct Booster {
    pub name: String,
    pub model: Option<Forest>,
    /// Up to 3.2, `dart` wraps a `gbtree`.
    pub gbtree: Option<Box<Booster>>,
    /// Dropout's factor for each tree. From 3.3 on, the forest has them.
    #[serde(default)]
    pub weight_drop: Vec<Float>,
}

/// Every field may be absent, so that another booster's file gets as far as its name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Forest {
    pub gbtree_model_param: Option<ForestParameters>,
    pub trees: Vec<Tree>,
    /// The output that each tree adds to.
    pub tree_info: Vec<usize>,
    /// From 2.0 on: the first tree of each round, and then the number of trees.
    pub iteration_indptr: Option<Vec<usize>>,
    pub weight_drop: Vec<Float>,
    /// From 3.1 on.
    pub cats: Encoder,
}

#[derive(Default, Deserialize)]
pub(super) struct Encoder {
    /// One for each feature, or none.
    pub enc: Vec<Categories>,
}

/// Bytes of UTF-8 and where each name starts, or without offsets whole numbers.
#[derive(Deserialize)]
pub(super) struct Categories {
    pub offsets: Option<Vec<usize>>,
    pub values: Vec<i128>,
}

#[derive(Deserialize)]
pub(super) struct ForestParameters {
    pub num_trees: Count,
    #[serde(default)]
    pub num_parallel_tree: Count,
}

/// Arrays with an entry for each node. Node 0 is the root. Pruning leaves nodes that it no longer
/// reaches, whose entries mean nothing.
#[derive(Deserialize)]
pub(super) struct Tree {
    /// XGBoost puts the tree at this place in the forest.
    pub id: Option<usize>,
    pub tree_param: TreeParameters,
    /// -1 at a leaf.
    pub left_children: Vec<i64>,
    pub right_children: Vec<i64>,
    pub split_indices: Vec<i64>,
    /// A split's threshold, or a scalar leaf's value.
    pub split_conditions: Vec<Float>,
    pub default_left: Vec<Flag>,
    /// Set at a categorical split.
    pub split_type: Option<Vec<Flag>>,
    /// For each categorical split: its node, and the start and the length of its `categories`.
    #[serde(default)]
    pub categories_nodes: Vec<usize>,
    #[serde(default)]
    pub categories_segments: Vec<usize>,
    #[serde(default)]
    pub categories_sizes: Vec<usize>,
    /// The codes that go right.
    #[serde(default)]
    pub categories: Vec<u32>,
    /// Up to 3.1, a tree with vector leaves has a vector here for each node.
    #[serde(default)]
    pub base_weights: Vec<Float>,
    /// From 3.2 on, it has one here for each leaf, whose `right_children` entry says which.
    pub leaf_weights: Option<Vec<Float>>,
}

#[derive(Deserialize)]
pub(super) struct TreeParameters {
    pub num_nodes: Count,
    /// 0 or 1 for scalar leaves.
    #[serde(default)]
    pub size_leaf_vector: Count,
}

/// A whole number, which XGBoost writes in quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Count(pub usize);

/// Rounded once from its digits: going through `f64` can land on the neighbouring `f32`.
#[derive(Clone, Copy)]
pub(super) struct Float(pub f32);

#[derive(Clone, Copy)]
pub(super) struct Flag(pub bool);

fn parse_token<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, D::Error> {
    let token = <&RawValue>::deserialize(deserializer)?.get();
    parse(token).ok_or_else(|| Error::custom(format!("expected {expected}, found {token:.24}")))
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_token(deserializer, "a count", |token| token.trim_matches('"').parse().ok().map(Self))
    }
}

impl<'de> Deserialize<'de> for Float {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_token(deserializer, "a number", |token| match token {
            // Other JSON tools rewrite NaN as null.
            NAN | "null" => Some(Self(f32::NAN)),
            _ => token.parse().ok().map(Self),
        })
    }
}

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_token(deserializer, "0, 1, false or true", |token| match token {
            "0" | "false" => Some(Self(false)),
            "1" | "true" => Some(Self(true)),
            _ => None,
        })
    }
}
