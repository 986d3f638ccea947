//! The range of each layer, and the shallowest series that keep the outputs close.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Agreement;
use super::series::Expansion;
use super::simulation::simulate;
use crate::error::{Error, Result};
use crate::model::{Curve, Layer, Model};
use crate::span::Span;

/// A layer's range is so many times the largest value that the calibration data give it.
const MARGIN: f64 = 1.625;
/// An input is wild if it takes so many times more of some range than the median input does of any.
const WILD: f64 = 16.0;
/// The outputs' errors should be at most this share of their deviations, and none of them three times that.
const GOAL: f64 = 0.01;
/// This share of the inputs should keep their class.
const GOAL_OF_CLASSES: f64 = 0.995;
/// A larger share in any output is refused.
const WORST: f64 = 1.0 / 8.0;
/// The error of a series, as a share of its size. Each halving takes a ReLU one level deeper, from 6.
const TOLERANCE: f64 = 0.006;
const HALVINGS: u8 = 4;

/// How one layer's values are held. The input and the outputs have spans instead.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scaling {
    /// Its arguments are divided by this, and its values by `size`.
    pub bound: f64,
    pub size: f64,
    /// Empty if it has no curve.
    pub series: Vec<f64>,
    /// Whether its values are right outside its range too.
    pub is_exact: bool,
}

#[derive(Clone)]
pub struct Calibration {
    pub scalings: Vec<Scaling>,
    pub input_spans: Vec<Span>,
    pub output_spans: Vec<Span>,
}

/// What the model does with the calibration data in the clear.
struct Survey {
    bounds: Vec<f64>,
    outputs: Vec<f32>,
    /// For each input, whether it is not wild.
    usual: Vec<bool>,
}

pub fn calibrate(
    model: &Model,
    inputs: &[f32],
    progress: &mut dyn FnMut(f64),
) -> Result<(Calibration, Agreement)> {
    let Survey { bounds, outputs, usual } = survey(model, inputs)?;
    let expand = |(layer, &bound): (&Layer, &f64)| {
        (layer.curve != Curve::IDENTITY).then(|| Expansion::new(&layer.curve, bound))
    };
    let expansions: Vec<_> = model.layers.par_iter().zip(&bounds).map(expand).collect();
    let (input_spans, output_spans) = (
        Span::of_samples(&model.input_shape, inputs),
        Span::of_samples(&model.output_shape, &outputs),
    );
    let (mut calibration, mut tried) =
        (Calibration { scalings: Vec::new(), input_spans, output_spans }, Vec::new());
    for halvings in 0..=HALVINGS {
        progress(f64::from(halvings + 1) / f64::from(HALVINGS + 2));
        let scaling = |(&bound, expansion): (&f64, &Option<Expansion>)| match expansion {
            Some(it) => Scaling {
                bound,
                size: it.size,
                series: it.series(TOLERANCE / f64::from(1 << halvings)),
                is_exact: it.degree.is_some(),
            },
            None => Scaling { bound, size: bound, series: Vec::new(), is_exact: true },
        };
        calibration.scalings = bounds.iter().zip(&expansions).map(scaling).collect();
        let agreement = Agreement::new(
            &model.output_shape,
            &outputs,
            &simulate(model, &calibration, inputs)?,
            &usual,
        );
        let keeps_classes =
            agreement.same_class as f64 >= (GOAL_OF_CLASSES * agreement.inputs as f64).floor();
        // Outputs that are no classes may tie by any amount.
        if agreement.typical_share.max(agreement.worst_share / 3.0)
            <= if keeps_classes { GOAL } else { GOAL / 4.0 }
        {
            return Ok((calibration, agreement));
        }
        tried.push((calibration.clone(), agreement));
    }
    // Where noise is the limit, deeper series gain nothing.
    let least = tried.iter().map(|it| it.1.worst_share).fold(f64::INFINITY, f64::min);
    let best = tried
        .into_iter()
        .find(|it| it.1.worst_share / 1.25 <= least)
        .expect("the least is among them");
    match best.1 {
        Agreement { worst_share: ..=WORST, .. } => Ok(best),
        Agreement { worst_share: share, worst_output: output, .. } => {
            Err(Error::TooImprecise { output, share })
        }
    }
}

fn survey(model: &Model, inputs: &[f32]) -> Result<Survey> {
    let (layers, len) = (model.layers.len(), model.layers[0].values.len());
    let run = |group: &[f32]| {
        let mut largest = vec![0f32; group.len() / len * layers];
        let outputs = model.run_group(group, |layer, item, x| {
            let largest = &mut largest[item * layers + layer];
            *largest = largest.max(if x.is_nan() { f32::INFINITY } else { x.abs() });
            model.layers[layer].curve.at(x.into()) as f32
        });
        (largest, outputs)
    };
    let (largest, outputs): (Vec<_>, Vec<_>) = model.groups(inputs)?.map(run).unzip();
    let (refuse, largest, outputs) =
        (|reason: String| Err(Error::Calibration { reason }), largest.concat(), outputs.concat());
    let bounds = Vec::from_iter((0..layers).map(|layer| {
        let largest = largest.chunks(layers).map(|it| f64::from(it[layer])).fold(0.0, f64::max);
        if largest > 0.0 { MARGIN * largest } else { 1.0 }
    }));
    let len = model.output_shape.iter().product();
    if let Some(layer) = bounds.iter().position(|it| !it.is_finite()) {
        return refuse(format!("they overflow the layer {:?}", model.layers[layer].name));
    } else if outputs.chunks(len).all(|it| it == &outputs[..len]) {
        return refuse(
            "it takes at least two inputs with different outputs, and better some hundreds".into(),
        );
    }
    let peak = |own: &[f32]| {
        own.iter().zip(&bounds).map(|(&it, bound)| f64::from(it) / bound).fold(0.0, f64::max)
    };
    let peaks = Vec::from_iter(largest.chunks(layers).map(peak));
    let mut sorted = Vec::from_iter(peaks.iter().copied().filter(|&it| it > 0.0));
    sorted.sort_unstable_by(f64::total_cmp);
    let usual = peaks.iter().map(|&it| it <= WILD * sorted[sorted.len() / 2]).collect();
    Ok(Survey { bounds, outputs, usual })
}
