//! What a model asks of a table.

use std::collections::BTreeSet;

/// The features of a model, and which of them a [`Table`](crate::Table) must supply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Features {
    count: usize,
    names: Option<Vec<String>>,
    needed: Option<BTreeSet<usize>>,
}

impl Features {
    /// Features that a header must name, in any order and letter case.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self { count: names.len(), names: Some(names), needed: None }
    }

    /// Features that a header calls `f0`, `f1` and so on, or else all the columns in order.
    pub fn unnamed(count: usize) -> Self {
        Self { count, names: None, needed: None }
    }

    /// Reads only the features at these places, from 0, in place of all. A place past the last
    /// feature selects nothing.
    #[must_use]
    pub fn needing(self, places: impl IntoIterator<Item = usize>) -> Self {
        let needed = places.into_iter().filter(|&place| place < self.count).collect();
        Self { needed: Some(needed), ..self }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    pub(super) fn name(&self, feature: usize) -> String {
        self.names().map_or_else(|| format!("f{feature}"), |names| names[feature].clone())
    }

    pub(super) fn is_needed(&self, feature: usize) -> bool {
        self.needed.as_ref().is_none_or(|needed| needed.contains(&feature))
    }

    pub(super) fn needed(&self) -> impl Iterator<Item = usize> {
        let all = if self.needed.is_none() { self.count } else { 0 };
        self.needed.iter().flatten().copied().chain(0..all)
    }
}
