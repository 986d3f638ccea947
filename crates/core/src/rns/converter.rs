//! One form for every base conversion, so that each backend implements them all at once.

use std::ops::Range;

use super::Basis;
use crate::arith::Shoup;

/// A computation on the residues of one coefficient. It works on numbered rows, the first of which
/// are the input's: `prepare` maps each of those, then the `steps` run in order.
#[derive(Debug)]
pub struct BaseConverter {
    pub input: Basis,
    pub output: Basis,
    /// The modulus index of each work row.
    pub rows: Vec<usize>,
    pub prepare: Vec<Affine>,
    pub steps: Vec<Step>,
    /// How many input rows open the output unchanged.
    pub kept: usize,
    /// The work rows that make up the rest of the output.
    pub results: Range<usize>,
    /// Whether a polynomial with one nonzero coefficient goes without offsets and constants.
    pub spares_monomials: bool,
}

impl BaseConverter {
    /// Whether its only step reads one row.
    pub fn has_one_source(&self) -> bool {
        matches!(&self.steps[..], [step] if step.sources.len() == 1 && step.carry.is_none())
    }

    /// Whether each row of the output is an affine map of the input's only row.
    pub fn only_maps(&self) -> bool {
        self.has_one_source() && self.input.rows() == 1 && self.kept == 0
    }
}

/// x -> x * factor + offset, mod the row's modulus.
#[derive(Debug, Clone, Copy)]
pub struct Affine {
    pub factor: Shoup,
    pub offset: u64,
}

/// Writes to each target row a linear form of the source rows, which are read as integers.
#[derive(Debug)]
pub struct Step {
    pub sources: Range<usize>,
    /// The targets are consecutive rows, apart from the sources.
    pub first_target: usize,
    pub targets: Vec<Target>,
    /// Whether a target's old value is added.
    pub accumulates: bool,
    pub carry: Option<Carry>,
}

/// sum(source * weight) + carry * carry_weight + constant, mod the row's modulus. The sum stays
/// below 2^128: at most 64 terms of 121 bits, or about 100 of 110 bits.
#[derive(Debug)]
pub struct Target {
    pub weights: Vec<u64>,
    pub carry_weight: u64,
    pub constant: u64,
}

/// The integer (sum(source * weight) + bias mod 2^64) >> shift, below 2^32.
#[derive(Debug)]
pub struct Carry {
    pub weights: Vec<u64>,
    pub bias: u64,
    pub shift: u32,
}
