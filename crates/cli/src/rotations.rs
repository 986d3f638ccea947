//! Galois keys by what they do, as `keygen --rotations` takes them and the reports print them.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use cyclotome::{Params, Scheme};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rotation {
    Steps(i64),
    /// The swap of the rows; in CKKS, the conjugation.
    Swap,
    Element(u32),
    /// SEAL's default set.
    All,
}

impl Rotation {
    pub fn elements<S: Scheme>(self, params: &Params<S>) -> cyclotome::Result<Vec<u32>> {
        let powers = (0..params.degree().ilog2() - 1).flat_map(|power| [1 << power, -1 << power]);
        match self {
            Self::Steps(0) => Ok(Vec::new()),
            Self::Steps(steps) => Ok(vec![params.rotation_element(steps)?]),
            Self::Swap => Ok(vec![params.column_element()]),
            Self::Element(element) => Ok(vec![element]),
            Self::All => powers
                .map(|it| params.rotation_element(it))
                .chain([Ok(params.column_element())])
                .collect(),
        }
    }
}

/// `elements` as a value for `--rotations`. An element is named by the first of `preferred` that
/// gives it, or else by its shortest rotation.
pub fn list<S: Scheme>(
    params: &Params<S>,
    elements: impl IntoIterator<Item = u32>,
    preferred: &[i64],
) -> String {
    let (mut unnamed, mut names) = (BTreeSet::from_iter(elements), BTreeSet::new());
    let shortest = (1..=params.degree() as i64 / 4).flat_map(|steps| [steps, -steps]);
    for steps in preferred.iter().copied().chain(shortest) {
        if params.rotation_element(steps).is_ok_and(|element| unnamed.remove(&element)) {
            names.insert(Rotation::Steps(steps));
        }
    }
    names.extend(unnamed.take(&params.column_element()).map(|_| Rotation::Swap));
    names.extend(unnamed.into_iter().map(Rotation::Element));
    let names: Vec<String> = names.iter().map(Rotation::to_string).collect();
    if names.is_empty() { "none".into() } else { names.join(",") }
}

impl FromStr for Rotation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rotation = match (text.trim(), text.trim().strip_prefix("element:")) {
            ("all", _) => Ok(Self::All),
            ("swap" | "conjugate", _) => Ok(Self::Swap),
            (_, Some(element)) => element.parse().map(Self::Element),
            (steps, None) => steps.parse().map(Self::Steps),
        };
        rotation.map_err(|_| "use a number of steps, swap, conjugate, element:G or all")
    }
}

impl fmt::Display for Rotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Steps(steps) => write!(f, "{steps}"),
            Self::Swap => f.write_str("swap"),
            Self::Element(element) => write!(f, "element:{element}"),
            Self::All => f.write_str("all"),
        }
    }
}
