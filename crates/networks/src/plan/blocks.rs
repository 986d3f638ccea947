//! A layer's map as diagonals between ciphertexts.
//!
//! Where the results are fewer than the values that they read, each of their copies takes a share of the
//! terms, and *folds* add the copies up. See Juvekar, Vaikuntanathan and Chandrakasan, "Gazelle" (2018).

use std::collections::BTreeMap;

use cyclotome_core::{Ckks, Matrix};
use rayon::prelude::*;

use super::{Layout, Levels, Packing, Stage};
use crate::error::{Error, Result};
use crate::model::{Model, layer_of};

/// The most diagonals of one layer.
const MOST_DIAGONALS: usize = 1 << 16;

/// From a part of an earlier layer to a part of this one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block {
    pub part: usize,
    pub source: usize,
    pub source_part: usize,
}

/// The diagonals that a layer has. They follow from its entries' places, and from no weight.
pub struct Blocks {
    pub layer: usize,
    packing: Packing,
    /// The offsets of each block's diagonals, in ascending order.
    pub offsets: BTreeMap<Block, Vec<usize>>,
    /// The period of the results, and that of the diagonals.
    periods: [usize; 2],
}

impl Blocks {
    /// Those of each layer with a stage, but the input.
    pub fn of_layers(
        model: &Model,
        layouts: &[Layout],
        packing: Packing,
        stages: &[Option<Stage>],
    ) -> Result<Vec<Option<Self>>> {
        let blocks = |layer: usize| {
            let blocks = (layer > 0 && stages[layer].is_some())
                .then(|| Self::new(model, layouts, packing, layer));
            match blocks.as_ref().map_or(0, Self::diagonals) {
                ..=MOST_DIAGONALS => Ok(blocks),
                count => {
                    let reason =
                        format!("it has {count} diagonals, and the most is {MOST_DIAGONALS}");
                    Err(Error::TooLarge { layer: Some(model.layers[layer].name.clone()), reason })
                }
            }
        };
        (0..stages.len()).into_par_iter().map(blocks).collect()
    }

    pub fn with_levels<'a>(
        blocks: &'a [Option<Self>],
        stages: &'a [Option<Stage>],
    ) -> impl Iterator<Item = (&'a Self, Levels)> {
        blocks
            .iter()
            .zip(stages)
            .filter_map(|(blocks, stage)| Some((blocks.as_ref()?, stage.as_ref()?.levels)))
    }

    fn new(model: &Model, layouts: &[Layout], packing: Packing, layer: usize) -> Self {
        let period = packing.period(layouts[layer].extent);
        let mut blocks = Self { layer, packing, offsets: BTreeMap::new(), periods: [period; 2] };
        let mut used = BTreeMap::<Block, Vec<bool>>::new();
        blocks.each_entry(model, layouts, |block, offset, _, _, _| {
            used.entry(block).or_insert_with(|| vec![false; period])[offset] = true;
        });
        // A part with no entry takes a product too, so that it has a ciphertext.
        let first =
            used.keys().next().copied().unwrap_or(Block { part: 0, source: 0, source_part: 0 });
        for part in 0..packing.parts(layouts[layer].extent) {
            if !used.keys().any(|it| it.part == part) {
                used.insert(Block { part, ..first }, vec![true]);
            }
        }
        for (block, used) in used {
            blocks.periods[1] = blocks.periods[1].max(packing.period(layouts[block.source].extent));
            blocks.offsets.insert(block, (0..used.len()).filter(|&it| used[it]).collect());
        }
        blocks
    }

    /// Gives each entry's block, diagonal and position there, its row and column, and its weight.
    fn each_entry(
        &self,
        model: &Model,
        layouts: &[Layout],
        mut visit: impl FnMut(Block, usize, usize, [usize; 2], f32),
    ) {
        let (layer, period, mut source) = (&model.layers[self.layer], self.periods[0], 0);
        let log_positions = self.packing.positions.ilog2();
        for (row, &to) in layouts[self.layer].positions.iter().enumerate() {
            for &(column, weight) in layer.map.row(row) {
                let (column, to) = (column as usize, to as usize);
                if !model.layers[source].values.contains(&column) {
                    source = layer_of(&model.layers, column);
                }
                let from =
                    layouts[source].positions[column - model.layers[source].values.start] as usize;
                let own = self.packing.period(layouts[source].extent);
                let offset = from.wrapping_sub(to) & (own.min(period) - 1);
                let position = if own > period {
                    from.wrapping_sub(offset) & (own - 1)
                } else {
                    to & (period - 1)
                };
                let block =
                    Block { part: to >> log_positions, source, source_part: from >> log_positions };
                visit(block, offset, position, [row, column], weight);
            }
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.offsets.keys().map(|it| it.source)
    }

    pub fn diagonals(&self) -> usize {
        self.offsets.values().map(Vec::len).sum()
    }

    /// The slots in one period of a diagonal.
    pub fn diagonal_len(&self) -> usize {
        self.periods[1] * self.packing.lanes
    }

    /// The steps of the rotations that are added to the product, one after another.
    pub fn folds(&self) -> impl Iterator<Item = i64> {
        (self.periods[0].ilog2()..self.periods[1].ilog2())
            .map(|log| (self.packing.lanes << log) as i64)
    }

    /// Matrices with the same diagonals, and so the same keys.
    pub fn outlines(&self) -> impl Iterator<Item = Result<Matrix<Ckks>>> {
        self.offsets.values().map(|offsets| self.matrix(offsets, offsets.iter().map(|_| vec![1.0])))
    }

    /// The matrix of each block, in order. `factor` is that of the weight at a row and a column.
    pub fn matrices(
        &self,
        model: &Model,
        layouts: &[Layout],
        factor: impl Fn(Block, [usize; 2]) -> f64,
    ) -> impl Iterator<Item = Result<Matrix<Ckks>>> {
        let period = self.periods[1];
        let blank =
            |(&block, offsets): (&Block, &Vec<usize>)| (block, vec![0f32; offsets.len() * period]);
        let mut tables = BTreeMap::from_iter(self.offsets.iter().map(blank));
        self.each_entry(model, layouts, |block, offset, position, place, weight| {
            let number = self.offsets[&block].partition_point(|&it| it < offset);
            let table = tables.get_mut(&block).expect("every block has a table");
            table[number * period + position] = (f64::from(weight) * factor(block, place)) as f32;
        });
        self.offsets.values().zip(tables.into_values()).map(move |(offsets, table)| {
            let in_lanes = |it: &[f32]| {
                it.iter()
                    .flat_map(|&it| std::iter::repeat_n(it.into(), self.packing.lanes))
                    .collect()
            };
            self.matrix(offsets, table.chunks(period).map(in_lanes))
        })
    }

    fn matrix(
        &self,
        offsets: &[usize],
        diagonals: impl Iterator<Item = Vec<f64>>,
    ) -> Result<Matrix<Ckks>> {
        let steps = offsets.iter().map(|&offset| (offset * self.packing.lanes) as i64);
        Ok(Matrix::from_diagonals(self.packing.slots(), steps.zip(diagonals))?)
    }
}
