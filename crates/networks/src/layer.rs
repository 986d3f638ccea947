//! One layer on ciphertexts.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cyclotome_core::{Bootstrap, Ciphertext, Ckks, EncodedMatrix, Evaluator, Function, Plaintext};

use crate::error::Result;
use crate::model::Model;
use crate::plan::{Block, Blocks, Layout, Plan, Stage};
use crate::sentinel::Sentinel;
use crate::span::Span;

/// A layer's values, by ciphertext. Each is a batch, with an item for each group of inputs.
pub(crate) type Parts = Vec<Ciphertext<Ckks>>;

/// The bits that a layer's results are taken to have. The plan's simulation has more noise than that.
const PRECISION: f64 = 16.0;

/// All that a layer's weights follow from.
pub(crate) struct Network {
    pub model: Model,
    pub plan: Plan,
    pub layouts: Vec<Layout>,
}

pub(crate) struct Layer {
    pub blocks: Blocks,
    stage: Stage,
    curve: Option<Function>,
    /// `None` if they are encoded afresh for each use. They wait for the first, which shows the scales.
    kept: Option<Mutex<Option<Arc<Weights>>>>,
}

struct Weights {
    /// That of each block's source.
    scales: Vec<f64>,
    matrices: Vec<EncodedMatrix<Ckks>>,
    biases: OnceLock<Vec<Plaintext<Ckks>>>,
}

impl Layer {
    pub fn new(blocks: Blocks, stage: Stage, keeps_weights: bool) -> Result<Self> {
        let series = Some(&stage.scaling.series).filter(|it| !it.is_empty());
        let curve = series.map(|it| Function::chebyshev(-1.0..=1.0, it)).transpose()?;
        Ok(Self { blocks, stage, curve, kept: keeps_weights.then(Mutex::default) })
    }

    /// `values` has those of the earlier layers.
    pub fn evaluate(
        &self,
        network: &Network,
        evaluator: &Evaluator<Ckks>,
        values: &[Parts],
        sentinel: &mut Sentinel,
    ) -> Result<Parts> {
        let (lowest, levels) = (evaluator.context().params().lowest_level(), self.stage.levels);
        let packing = network.plan.schema.packing();
        let slots = packing.period(network.layouts[self.blocks.layer].extent) * packing.lanes;
        let finish = |sum: Ciphertext<Ckks>| {
            let mut x = evaluator.bound(&sum.assume_precision(PRECISION)?, 1.0)?;
            if levels.bootstraps {
                x = evaluator
                    .bootstrap_with(&x, Bootstrap::new().slots(slots).repeated().real())?;
            }
            if self.stage.is_watched() {
                sentinel.watch(evaluator, &x)?;
            }
            let x = evaluator.mod_switch_to(&x, lowest + levels.curve)?;
            Ok(self.curve.iter().try_fold(x, |x, curve| evaluator.evaluate_function(curve, &x))?)
        };
        self.sums(network, evaluator, values)?.into_iter().map(finish).collect()
    }

    fn sums(
        &self,
        network: &Network,
        evaluator: &Evaluator<Ckks>,
        values: &[Parts],
    ) -> Result<Parts> {
        let context = evaluator.context();
        let (level, source) =
            (context.params().lowest_level() + self.stage.levels.map, |it: &Block| {
                &values[it.source][it.source_part]
            });
        let weights = self.weights(
            network,
            evaluator,
            self.blocks.offsets.keys().map(|it| source(it).scale()).collect(),
        )?;
        let mut sums = Parts::new();
        for (block, matrix) in self.blocks.offsets.keys().zip(&weights.matrices) {
            let x = evaluator.mod_switch_to(source(block), level)?.with_scale(weights.scales[0])?;
            let product = evaluator.multiply_matrix(matrix, &x)?;
            match sums.get_mut(block.part) {
                Some(sum) => *sum = evaluator.add(sum, &product)?,
                None => sums.push(product),
            }
        }
        if weights.biases.get().is_none() {
            let parts = network
                .plan
                .schema
                .packing()
                .fill(&network.layouts[self.blocks.layer].positions, |row, _| {
                    self.bias(network, row)
                });
            let biases =
                parts.iter().map(|it| context.encode_at(it, sums[0].level(), sums[0].scale()));
            _ = weights.biases.set(biases.collect::<Result<_, _>>()?);
        }
        let finish = |(sum, bias): (Ciphertext<Ckks>, _)| {
            let sum = self
                .blocks
                .folds()
                .try_fold(sum, |sum, step| evaluator.add(&sum, &evaluator.rotate(&sum, step)?))?;
            Ok(evaluator.add_plain(&sum, bias)?)
        };
        sums.into_iter().zip(weights.biases.wait()).map(finish).collect()
    }

    /// How a slot holds the argument in this row.
    fn span(&self, network: &Network, row: usize) -> Span {
        match self.blocks.layer + 1 == network.model.layers.len() {
            true => network.plan.schema.fields.output_spans[row],
            false => Span { centre: 0.0, radius: self.stage.scaling.bound },
        }
    }

    /// It makes up for the centres of the inputs, which are the first columns.
    fn bias(&self, network: &Network, row: usize) -> f64 {
        let (map, inputs) =
            (&network.model.layers[self.blocks.layer].map, &network.plan.schema.fields.input_spans);
        let shifts = map.row(row).iter().filter_map(|&(column, weight)| {
            Some(inputs.get(column as usize)?.centre * f64::from(weight))
        });
        self.span(network, row).to_slot(map.bias[row] + shifts.sum::<f64>())
    }

    /// Each source has a scale of its own. The weights make up for reading all at the first.
    fn weights(
        &self,
        network: &Network,
        evaluator: &Evaluator<Ckks>,
        scales: Vec<f64>,
    ) -> Result<Arc<Weights>> {
        let mut kept =
            self.kept.as_ref().map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(Some(weights)) = kept.as_deref()
            && weights.scales == scales
        {
            return Ok(weights.clone());
        }
        let size = |block: Block, column: usize| match &network.plan.private.stages[block.source] {
            Some(stage) if block.source > 0 => stage.scaling.size,
            _ => network.plan.schema.fields.input_spans[column].radius,
        };
        let corrections = BTreeMap::from_iter(
            self.blocks.offsets.keys().zip(scales.iter().map(|it| scales[0] / it)),
        );
        let factor = |block, [row, column]: [usize; 2]| {
            size(block, column) * corrections[&block] / self.span(network, row).radius
        };
        let matrices = self.blocks.matrices(&network.model, &network.layouts, factor);
        let matrices = matrices
            .map(|it| Ok(evaluator.context().encode_matrix(&it?)?))
            .collect::<Result<_>>()?;
        let weights = Arc::new(Weights { scales, matrices, biases: OnceLock::new() });
        if let Some(kept) = &mut kept {
            **kept = Some(weights.clone());
        }
        Ok(weights)
    }
}
