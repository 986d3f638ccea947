//! From a model and samples to a plan.

use std::collections::BTreeMap;

use cyclotome_core::{Ckks, Params};
use rayon::prelude::*;

use super::calibration::Calibration;
use super::cost::weight_bytes;
use super::levels::{self, Demand};
use super::{
    Blocks, Cost, Layout, Levels, Packing, Plan, Private, Scaling, Stage, calibration, parameters,
    series,
};
use crate::error::{Error, Result};
use crate::model::{Model, layer_of};
use crate::schema::{Fields, MOST_KEY_BYTES, Schema};

/// Inputs share a ciphertext as far as the encoded weights stay within so many bytes.
const SHARED_WEIGHT_BYTES: u64 = 2 << 30;

/// Turns a [`Model`] into a [`Plan`]. It leaves no cryptographic choice to the caller.
#[derive(Default)]
#[must_use]
pub struct Compiler<'a> {
    feature_names: Vec<String>,
    insecure_degree: Option<usize>,
    progress: Option<&'a mut dyn FnMut(f64)>,
}

impl<'a> Compiler<'a> {
    /// At 128-bit security.
    pub fn new() -> Self {
        Self::default()
    }

    /// A name for each value of an input, by which a client finds the columns of its table.
    pub fn feature_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { feature_names: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// For tests: takes this degree, with no security. Anyone can then read the inputs and the outputs.
    pub fn insecure_degree(self, degree: usize) -> Self {
        Self { insecure_degree: Some(degree), ..self }
    }

    /// Tells `progress` the share of the work that is done, from 0 to 1.
    pub fn progress(self, progress: &'a mut dyn FnMut(f64)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// `calibration` holds inputs like those to come, one after another. Some hundreds are enough.
    pub fn compile(self, model: &Model, calibration: &[f32]) -> Result<Plan> {
        let silent = &mut |_| {};
        let progress = match self.progress {
            Some(progress) => progress,
            None => silent as &mut dyn FnMut(f64),
        };
        let (names, values) = (self.feature_names.len(), model.layers[0].values.len());
        if names != 0 && names != values {
            return Err(Error::FeatureNames { names, values });
        }
        let (Calibration { scalings, input_spans, output_spans }, agreement) =
            calibration::calibrate(model, calibration, progress)?;
        let layouts = Layout::of_layers(model);
        let extent = layouts.iter().map(|it| it.extent).fold(1, usize::max).next_power_of_two();
        let demands = demands(model, &scalings);
        let depth = levels::assign(&demands, None)[0].map_or(0, |input| input.curve);
        let chain = parameters::chain(depth, extent);
        let top = chain.is_none().then(|| levels::top(&demands));
        let params = match (self.insecure_degree, chain) {
            (Some(degree), _) => parameters::insecure(degree, depth, top),
            (None, Some(chain)) => chain,
            (None, None) => parameters::bootstrapping(levels::top(&demands)),
        }?;
        let stage =
            |(levels, scaling): (Option<Levels>, Scaling)| Some(Stage { scaling, levels: levels? });
        let stages =
            Vec::from_iter(levels::assign(&demands, top).into_iter().zip(scalings).map(stage));

        let alone = Blocks::of_layers(model, &layouts, Packing::new(params.slots(), 1), &stages)?;
        let affordable =
            (SHARED_WEIGHT_BYTES / weight_bytes(&params, &alone, &stages).max(1)).max(1);
        let lanes = (params.slots() / extent).clamp(1, 1 << affordable.ilog2());
        let blocks = match lanes {
            1 => alone,
            _ => Blocks::of_layers(model, &layouts, Packing::new(params.slots(), lanes), &stages)?,
        };
        let fields = Fields {
            params: String::new(),
            feature_names: self.feature_names,
            input_shape: model.input_shape.clone(),
            input_spans,
            input_positions: layouts[0].positions.clone(),
            input_level: params.lowest_level() + stages[0].as_ref().map_or(0, |it| it.levels.curve),
            output_shape: model.output_shape.clone(),
            output_spans,
            output_positions: layouts[layouts.len() - 1].positions.clone(),
            lanes,
            rotations: rotations(&params, &blocks, &stages)?,
        };
        let schema = Schema::new(params, fields)?;
        if schema.key_bytes() > MOST_KEY_BYTES {
            let reason = format!("its keys would take more than {} GiB", MOST_KEY_BYTES >> 30);
            return Err(Error::TooLarge { layer: None, reason });
        }
        let cost = Cost::new(&schema, &layouts, &blocks, &stages);
        progress(1.0);
        Ok(Plan { schema, private: Private { model: model.fingerprint, agreement, cost, stages } })
    }
}

fn demands(model: &Model, scalings: &[Scaling]) -> Vec<Demand> {
    let demand = |(index, layer): (usize, &crate::model::Layer)| {
        let mut is_read = vec![false; index];
        layer
            .map
            .entries()
            .iter()
            .for_each(|it| is_read[layer_of(&model.layers, it.0 as usize)] = true);
        // The outputs end in a mask.
        let depth =
            if index + 1 == scalings.len() { 1 } else { series::depth(&scalings[index].series) };
        Demand { sources: (0..index).filter(|&it| is_read[it]).collect(), depth }
    };
    model.layers.par_iter().enumerate().map(demand).collect()
}

/// Each step, with the highest level at which it is taken.
fn rotations(
    params: &Params<Ckks>,
    blocks: &[Option<Blocks>],
    stages: &[Option<Stage>],
) -> Result<Vec<(i64, usize)>> {
    let mut highest = BTreeMap::new();
    for (blocks, levels) in Blocks::with_levels(blocks, stages) {
        let level = params.lowest_level() + levels.map;
        let mut steps = Vec::from_iter(blocks.folds().map(|step| (step, level - 1)));
        for outline in blocks.outlines() {
            steps.extend(outline?.needs().rotations(params)?.into_iter().map(|step| (step, level)));
        }
        for (step, level) in steps {
            highest.entry(step).and_modify(|it: &mut usize| *it = level.max(*it)).or_insert(level);
        }
    }
    Ok(highest.into_iter().collect())
}
