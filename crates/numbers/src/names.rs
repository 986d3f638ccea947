//! Which column of a header has which name.

use std::collections::{BTreeMap, HashMap};

use crate::number::plain;
use crate::record::{Record, trim};
use crate::{Cause, Error, Features, Result};

/// What pandas, R and people call a column that only labels the rows, less case and punctuation. A
/// name such as `store_id` may well be data.
const INDEX_NAMES: [&str; 7] = ["", "unnamed0", "id", "index", "rowid", "sampleid", "patientid"];

pub(crate) struct Names<'a> {
    features: &'a Features,
    exact: HashMap<&'a str, usize>,
    /// `None` where features differ only in case, so that they must be spelled exactly.
    folded: HashMap<String, Option<usize>>,
}

/// Whether the spelling is exact, and the columns that have it.
type Match = (bool, Vec<usize>);

impl<'a> Names<'a> {
    pub fn new(features: &'a Features) -> Result<Self> {
        let (mut exact, mut folded) = (HashMap::new(), HashMap::new());
        for (feature, name) in features.names.iter().flatten().enumerate() {
            if let Some(twin) = exact.insert(trim(name), feature)
                && (features.is_needed(feature) || features.is_needed(twin))
            {
                return Err(Error::DuplicateFeature { name: name.clone() });
            }
            folded.entry(fold(name)).and_modify(|only| *only = None).or_insert(Some(feature));
        }
        Ok(Self { features, exact, folded })
    }

    pub fn has(&self, text: &str) -> bool {
        self.find(text, false).is_some()
    }

    pub fn count_in(&self, header: &Record) -> usize {
        self.matches(header).len()
    }

    /// The feature of each column of the `header`, or why it does not serve.
    pub fn columns(&self, header: &Record) -> Result<Vec<Option<usize>>> {
        let (features, matches) = (self.features, self.matches(header));
        let is_lacking = |&at: &usize| {
            !matches.contains_key(&at) && (features.is_needed(at) || matches.is_empty())
        };
        let lacking: Vec<_> =
            (0..features.count).filter(is_lacking).map(|at| features.name(at)).collect();
        if !lacking.is_empty() {
            let garbled =
                header.cells.iter().position(|text| text.contains(char::REPLACEMENT_CHARACTER));
            return Err(match garbled.filter(|_| lacking.iter().any(|name| !name.is_ascii())) {
                Some(column) => header.error(column, Cause::Undecodable),
                None => Error::MissingColumns { line: header.line, features: lacking },
            });
        }
        let mut columns = vec![None; header.width()];
        for (feature, (_, found)) in matches {
            if found.len() > 1 && features.is_needed(feature) {
                return Err(header.error(found[1], Cause::DuplicateColumn));
            }
            columns[found[0]] = Some(feature);
        }
        Ok(columns)
    }

    /// Whether unnamed features go by `f1` to `fN`.
    pub fn counts_from_one(&self, header: &Record) -> bool {
        let has = |number| header.cells.iter().any(|text| f_number(text) == Some(number));
        self.features.names.is_none() && has(self.features.count) && !has(0)
    }

    fn matches(&self, header: &Record) -> BTreeMap<usize, Match> {
        let mut matches = BTreeMap::<usize, Match>::new();
        let counts_from_one = self.counts_from_one(header);
        for (column, text) in header.filled().filter(|_| self.features.count > 0) {
            // NumPy writes its header as a comment.
            let bare = text.strip_prefix('#').filter(|_| column == 0).map(str::trim);
            let find = |text| self.find(text, counts_from_one);
            let Some((feature, is_exact)) = find(text).or_else(|| find(bare?)) else { continue };
            match matches.entry(feature).or_insert((is_exact, Vec::new())) {
                (was_exact, columns) if *was_exact == is_exact => columns.push(column),
                found if is_exact => *found = (true, vec![column]),
                _ => {}
            }
        }
        matches
    }

    /// The feature, and whether it is spelled exactly.
    fn find(&self, text: &str, counts_from_one: bool) -> Option<(usize, bool)> {
        if self.features.names.is_none() {
            let feature = f_number(text)?.checked_sub(counts_from_one.into())?;
            return (feature < self.features.count).then_some((feature, true));
        }
        let exact = self.exact.get(text).map(|&feature| (feature, true));
        exact.or_else(|| Some(((*self.folded.get(&fold(text))?)?, false)))
    }
}

pub(crate) fn is_index(name: &str) -> bool {
    let bare = name.replace([' ', '_', '.', ':', '#'], "");
    INDEX_NAMES.iter().any(|index| bare.eq_ignore_ascii_case(index))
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
