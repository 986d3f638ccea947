//! The distinct questions of a model, in an order that tells nothing of its trees.

use std::cmp::Ordering;
use std::ops::Deref;

use crate::model::{Cut, Model, Node};

#[derive(Clone)]
pub(crate) struct Cuts(Vec<Cut>);

impl Cuts {
    pub fn of(model: &Model) -> Self {
        let (mut cuts, mut nodes) = (Vec::new(), Vec::new());
        nodes.extend(model.outputs.iter().flat_map(|output| &output.trees));
        while let Some(node) = nodes.pop() {
            if let Node::Split { cut, left, right } = node {
                cuts.push(Cut { threshold: threshold(cut), ..*cut });
                nodes.extend([&**left, &**right]);
            }
        }
        cuts.sort_unstable_by(order);
        cuts.dedup();
        Self(cuts)
    }

    /// `None` unless they ascend strictly.
    pub fn from_sorted(cuts: Vec<Cut>) -> Option<Self> {
        cuts.is_sorted_by(|a, b| order(a, b).is_lt()).then_some(Self(cuts))
    }

    pub fn position(&self, cut: &Cut) -> Option<usize> {
        self.0.binary_search_by(|other| order(other, cut)).ok()
    }
}

impl Deref for Cuts {
    type Target = [Cut];

    fn deref(&self) -> &[Cut] {
        &self.0
    }
}

fn order(a: &Cut, b: &Cut) -> Ordering {
    let by_threshold = threshold(a).total_cmp(&threshold(b));
    a.feature.cmp(&b.feature).then(by_threshold).then(a.missing_left.cmp(&b.missing_left))
}

/// Adding zero turns -0 into 0.
fn threshold(cut: &Cut) -> f32 {
    cut.threshold + 0.0
}
