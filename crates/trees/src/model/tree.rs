//! From XGBoost's arrays of nodes to a checked tree.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use super::document::Tree;
use super::{Cut, MAX_DEPTH, ModelError, Node, Test, categories};

pub(super) struct TreeReader<'a> {
    tree: &'a Tree,
    index: usize,
    feature_count: usize,
    /// The factor of its leaves, which only `dart` makes other than 1.
    weight: f32,
    sets: BTreeMap<usize, Arc<[u32]>>,
}

impl<'a> TreeReader<'a> {
    pub(super) fn new(
        tree: &'a Tree,
        index: usize,
        feature_count: usize,
        weight: f32,
    ) -> Result<Self, ModelError> {
        let reason = || "its arrays of categories do not fit together".into();
        let sets = categories::sets(tree)
            .ok_or_else(|| ModelError::MalformedTree { tree: index, reason: reason() })?;
        let reader = Self { tree, index, feature_count, weight, sets };
        reader.check_arrays().and_then(|()| reader.check_shape()).map(|()| reader)
    }

    /// One tree, or with vector leaves one for each of the model's `outputs`.
    pub(super) fn nodes(&self, outputs: usize) -> Result<Vec<Node>, ModelError> {
        let width = self.leaf_width();
        if width > 1 && width != outputs {
            return Err(self.malformed(format!("its leaves have {width} values, not {outputs}")));
        }
        (0..width).map(|component| self.node(0, component)).collect()
    }

    fn check_arrays(&self) -> Result<(), ModelError> {
        let tree = self.tree;
        if let Some(id) = tree.id.filter(|&id| id != self.index) {
            return Err(self.malformed(format!("its id is {id}")));
        }
        let nodes = tree.tree_param.num_nodes.0;
        let lengths = [
            ("left_children", tree.left_children.len()),
            ("right_children", tree.right_children.len()),
            ("split_indices", tree.split_indices.len()),
            ("split_conditions", tree.split_conditions.len()),
            ("default_left", tree.default_left.len()),
            ("split_type", tree.split_type.as_ref().map_or(nodes, Vec::len)),
        ];
        let reason = match lengths.into_iter().find(|&(_, length)| length != nodes) {
            Some((name, length)) => {
                format!("num_nodes is {nodes}, but {name} has {length} entries")
            }
            None if nodes == 0 => "it has no nodes".to_owned(),
            None => return Ok(()),
        };
        Err(self.malformed(reason))
    }

    /// Level by level, since nothing bounds the depth yet.
    fn check_shape(&self) -> Result<(), ModelError> {
        let mut reached = vec![false; self.tree.left_children.len()];
        let mut level = vec![0];
        let mut depth = 0;
        loop {
            for node in mem::take(&mut level) {
                if mem::replace(&mut reached[node], true) {
                    return Err(self.malformed(format!("node {node} is reached twice")));
                }
                level.extend(self.children(node)?.into_iter().flatten());
            }
            if level.is_empty() {
                break;
            }
            depth += 1;
        }
        // Leaves that shared a vector would let a small file fill the memory.
        let leaves = reached.iter().filter(|&&reached| reached).count().div_ceil(2);
        let vectors =
            self.tree.leaf_weights.as_ref().map(|values| values.len() / self.leaf_width());
        if self.leaf_width() > 1 && vectors.is_some_and(|vectors| vectors < leaves) {
            return Err(self.malformed(format!("leaf_weights is too short for {leaves} leaves")));
        }
        if depth > MAX_DEPTH {
            return Err(ModelError::TooDeep { tree: self.index, depth });
        }
        Ok(())
    }

    /// `None` at a leaf.
    fn children(&self, node: usize) -> Result<Option<[usize; 2]>, ModelError> {
        let (left, right) = (self.tree.left_children[node], self.tree.right_children[node]);
        if left == -1 && (right == -1 || self.leaf_width() > 1) {
            return Ok(None);
        }
        let nodes = self.tree.left_children.len();
        let child = |child| {
            below(nodes, child).ok_or_else(|| {
                self.malformed(format!("node {node} has child {child}, out of {nodes} nodes"))
            })
        };
        Ok(Some([child(left)?, child(right)?]))
    }

    fn node(&self, node: usize, component: usize) -> Result<Node, ModelError> {
        let Some([left, right]) = self.children(node)? else {
            return match self.leaf(node, component) {
                Some(value) if value.is_finite() => Ok(Node::Leaf(value)),
                _ => Err(self.malformed(format!("leaf {node} has no finite value"))),
            };
        };
        Ok(Node::Split {
            cut: self.cut(node)?,
            left: Box::new(self.node(left, component)?),
            right: Box::new(self.node(right, component)?),
        })
    }

    fn leaf(&self, node: usize, component: usize) -> Option<f32> {
        let (tree, width) = (self.tree, self.leaf_width());
        let (values, place) = match &tree.leaf_weights {
            _ if width == 1 => (&tree.split_conditions, node),
            Some(values) => (values, usize::try_from(tree.right_children[node]).ok()?),
            None => (&tree.base_weights, node),
        };
        Some(values.chunks_exact(width).nth(place)?[component].0 * self.weight)
    }

    fn cut(&self, node: usize) -> Result<Cut, ModelError> {
        let (tree, count) = (self.tree, self.feature_count);
        let stated = tree.split_indices[node];
        let feature = below(count, stated).ok_or_else(|| {
            self.malformed(format!("node {node} splits on feature {stated}, out of {count}"))
        })?;
        let is_categorical =
            tree.split_type.as_ref().is_some_and(|categorical| categorical[node].0);
        let test = match (is_categorical, self.sets.get(&node), tree.split_conditions[node].0) {
            (true, Some(codes), _) => Test::NotIn(codes.clone()),
            (true, None, _) => return Err(self.malformed(format!("node {node} has no categories"))),
            // Adding zero turns -0 into 0.
            (false, _, threshold) if !threshold.is_nan() => Test::Below(threshold + 0.0),
            _ => return Err(self.malformed(format!("the threshold of node {node} is NaN"))),
        };
        Ok(Cut { feature, test, missing_left: tree.default_left[node].0 })
    }

    fn leaf_width(&self) -> usize {
        self.tree.tree_param.size_leaf_vector.0.max(1)
    }

    fn malformed(&self, reason: String) -> ModelError {
        ModelError::MalformedTree { tree: self.index, reason }
    }
}

fn below(end: usize, index: i64) -> Option<usize> {
    usize::try_from(index).ok().filter(|&index| index < end)
}
