//! Which column of a header has which feature.

use std::collections::{BTreeMap, HashMap};

use super::features::Features;
use super::record::Record;
use crate::text::plain;
use crate::{Cause, Error, Result};

pub(super) struct Names<'a> {
    features: &'a Features,
    exact: HashMap<&'a str, usize>,
    /// `None` where features differ only in case, so that they must be spelled exactly.
    folded: HashMap<String, Option<usize>>,
}

/// The features that a line names.
#[derive(Default)]
pub(super) struct Matches {
    by_feature: BTreeMap<usize, Match>,
    /// Whether unnamed features go by `f1` to `fN`.
    pub(super) counts_from_one: bool,
}

struct Match {
    column: usize,
    is_exact: bool,
    /// A later column that matches as well.
    rival: Option<usize>,
}

impl<'a> Names<'a> {
    pub(super) fn new(features: &'a Features) -> Result<Self> {
        let (mut exact, mut folded) = (HashMap::new(), HashMap::new());
        for (feature, name) in features.names().unwrap_or_default().iter().enumerate() {
            if let Some(twin) = exact.insert(name.trim(), feature)
                && (features.is_needed(feature) || features.is_needed(twin))
            {
                return Err(Error::DuplicateFeature { name: name.clone() });
            }
            folded.entry(fold(name)).and_modify(|only| *only = None).or_insert(Some(feature));
        }
        Ok(Self { features, exact, folded })
    }

    pub(super) fn matches(&self, header: &Record) -> Matches {
        let has = |number| header.cells().any(|text| f_number(text) == Some(number));
        let counts_from_one =
            self.features.names().is_none() && has(self.features.count()) && !has(0);
        let mut matches = Matches { counts_from_one, ..Matches::default() };
        for (column, text) in header.filled() {
            // NumPy writes its header as a comment.
            let bare = text.strip_prefix('#').filter(|_| column == 0).map(str::trim);
            let find = |text| self.find(text, counts_from_one);
            if let Some((feature, is_exact)) = find(text).or_else(|| find(bare?)) {
                matches.add(feature, Match { column, is_exact, rival: None });
            }
        }
        matches
    }

    /// The feature, and whether it is spelled exactly.
    fn find(&self, text: &str, counts_from_one: bool) -> Option<(usize, bool)> {
        if self.features.names().is_none() {
            let feature = f_number(text)?.checked_sub(counts_from_one.into())?;
            return (feature < self.features.count()).then_some((feature, true));
        }
        let name = text.replace("\"\"", "\"");
        let exact = self.exact.get(name.as_str()).map(|&feature| (feature, true));
        exact.or_else(|| Some(((*self.folded.get(&fold(&name))?)?, false)))
    }
}

impl Matches {
    fn add(&mut self, feature: usize, new: Match) {
        match self.by_feature.get_mut(&feature) {
            Some(old) if old.is_exact == new.is_exact => old.rival = old.rival.or(Some(new.column)),
            Some(old) if old.is_exact => {}
            _ => _ = self.by_feature.insert(feature, new),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.by_feature.len()
    }

    pub(super) fn is_complete(&self, features: &Features) -> bool {
        self.len() > 0 && features.needed().all(|feature| self.by_feature.contains_key(&feature))
    }

    /// The feature of each column of the `header`, or why it does not serve.
    pub(super) fn columns(
        &self,
        header: &Record,
        features: &Features,
    ) -> Result<Vec<Option<usize>>> {
        if !self.is_complete(features) {
            return Err(self.lack(header, features));
        }
        let mut columns = vec![None; header.len()];
        for (&feature, found) in &self.by_feature {
            if let Some(rival) = found.rival.filter(|_| features.is_needed(feature)) {
                return Err(header.error(rival, Cause::DuplicateColumn));
            }
            columns[found.column] = Some(feature);
        }
        Ok(columns)
    }

    fn lack(&self, header: &Record, features: &Features) -> Error {
        let lacking = features.needed().filter(|feature| !self.by_feature.contains_key(feature));
        let mut names: Vec<String> = lacking.map(|feature| features.name(feature)).collect();
        if names.is_empty() {
            names.extend(features.names().unwrap_or_default().iter().cloned());
        }
        let garbled = header.cells().position(|text| text.contains(char::REPLACEMENT_CHARACTER));
        match garbled.filter(|_| names.iter().any(|name| !name.is_ascii())) {
            Some(column) => header.error(column, Cause::Undecodable),
            None => Error::MissingColumns { line: header.line, features: names },
        }
    }
}

/// The 7 of `f7`.
fn f_number(text: &str) -> Option<usize> {
    let digits = text.trim_start_matches(['#', ' ']).strip_prefix(['f', 'F'])?;
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// In one letter case, with single spaces. Going through capitals makes `ß` and `SS` meet.
fn fold(name: &str) -> String {
    let name: String = name.chars().filter_map(plain).collect();
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase().to_lowercase()
}
