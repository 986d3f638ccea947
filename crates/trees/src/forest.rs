//! A model in fixed point, with each cut replaced by its number in the schema.

use crate::cuts::Cuts;
use crate::error::{Error, Result};
use crate::model::{Model, Node, Output};

/// Rounding moves a margin by at most 2^-11, which leaves half of 0.001 to XGBoost's own rounding.
const PRECISION_BITS: i32 = 11;
/// Twice as much still fits a plain modulus of 60 bits.
const MAX_RANGE_BITS: u32 = 58;

pub(crate) struct Forest {
    pub margins: Vec<Margin>,
    /// No margin is above 2^`range_bits` in size.
    pub range_bits: u32,
}

pub(crate) struct Margin {
    pub base: i64,
    pub trees: Vec<Tree>,
}

pub(crate) enum Tree {
    Leaf(i64),
    Split { cut: usize, height: usize, left: Box<Tree>, right: Box<Tree> },
}

impl Forest {
    /// Values are multiplied by 2^`scale_bits`.
    pub fn new(model: &Model, cuts: &Cuts, scale_bits: i32) -> Result<Self> {
        let (range_bits, scale) = (range_bits(model, scale_bits), 2f64.powi(scale_bits));
        if range_bits > MAX_RANGE_BITS {
            return Err(too_large(model));
        }
        let margin = |Output { base, trees, .. }: &Output| {
            let trees = trees.iter().map(|tree| Tree::new(tree, cuts, scale));
            Ok(Margin { base: (base * scale).round() as i64, trees: trees.collect::<Result<_>>()? })
        };
        Ok(Self { margins: model.outputs.iter().map(margin).collect::<Result<_>>()?, range_bits })
    }

    /// The least scale at which any leaves keep the promised precision. If the margins are too large
    /// for that, the finest that holds them: large floats need no bits after the point.
    pub fn least_scale_bits(model: &Model) -> Result<i32> {
        let mut bits = (most_terms(model) as f64 / 2.0 / tolerance(model)).log2().ceil() as i32;
        while range_bits(model, bits) > MAX_RANGE_BITS {
            bits -= 1;
        }
        Self::is_precise(model, bits).then_some(bits).ok_or_else(|| too_large(model))
    }

    pub fn is_precise(model: &Model, scale_bits: i32) -> bool {
        let scale = 2f64.powi(scale_bits);
        largest_sum(model, |term| term - (term * scale).round() / scale) <= tolerance(model)
    }

    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.margins.iter().flat_map(|margin| &margin.trees)
    }

    pub fn split_count(&self) -> usize {
        self.trees().map(Tree::split_count).sum()
    }

    pub fn height(&self) -> usize {
        self.trees().map(Tree::height).max().unwrap_or(0)
    }

    /// The fewest products in a row that serve every tree.
    pub fn depth(&self) -> u32 {
        self.height().next_power_of_two().ilog2()
    }
}

impl Tree {
    fn new(node: &Node, cuts: &Cuts, scale: f64) -> Result<Self> {
        match node {
            Node::Leaf(value) => Ok(Self::Leaf((f64::from(*value) * scale).round() as i64)),
            Node::Split { cut, left, right } => {
                let reason = "it has a cut point that the schema lacks";
                let cut = cuts.position(cut).ok_or(Error::ModelMismatch { reason })?;
                Ok(Self::split(cut, Self::new(left, cuts, scale)?, Self::new(right, cuts, scale)?))
            }
        }
    }

    pub fn split(cut: usize, left: Self, right: Self) -> Self {
        let height = 1 + left.height().max(right.height());
        Self::Split { cut, height, left: left.into(), right: right.into() }
    }

    pub fn height(&self) -> usize {
        match self {
            Self::Leaf(_) => 0,
            Self::Split { height, .. } => *height,
        }
    }

    pub fn split_count(&self) -> usize {
        match self {
            Self::Leaf(_) => 0,
            Self::Split { left, right, .. } => 1 + left.split_count() + right.split_count(),
        }
    }
}

/// Each term of a margin is rounded by up to a half.
fn most_terms(model: &Model) -> usize {
    1 + model.outputs.iter().map(|output| output.trees.len()).max().unwrap_or(0)
}

fn range_bits(model: &Model, scale_bits: i32) -> u32 {
    let range = largest_margin(model) * 2f64.powi(scale_bits) + most_terms(model) as f64;
    (range as u64).checked_next_power_of_two().map_or(u64::BITS, u64::ilog2)
}

/// Small margins get their precision relative to their size.
fn tolerance(model: &Model) -> f64 {
    largest_margin(model).clamp(f32::MIN_POSITIVE.into(), 1.0) * 2f64.powi(-PRECISION_BITS)
}

fn too_large(model: &Model) -> Error {
    Error::MarginsTooLarge { largest: largest_margin(model) }
}

fn largest_margin(model: &Model) -> f64 {
    largest_sum(model, |term| term)
}

/// Bounds the size of any margin, with `map` applied to its base and to each of its leaves.
fn largest_sum(model: &Model, map: impl Fn(f64) -> f64 + Copy) -> f64 {
    let bound = |Output { base, trees, .. }: &Output| {
        trees.iter().map(|tree| largest_leaf(tree, map)).sum::<f64>() + map(*base).abs()
    };
    model.outputs.iter().map(bound).fold(0.0, f64::max)
}

fn largest_leaf(node: &Node, map: impl Fn(f64) -> f64 + Copy) -> f64 {
    match node {
        Node::Leaf(value) => map((*value).into()).abs(),
        Node::Split { left, right, .. } => largest_leaf(left, map).max(largest_leaf(right, map)),
    }
}
