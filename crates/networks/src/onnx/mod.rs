//! From an ONNX graph to layers. The graph runs on symbols, as a batch of one input.

mod arithmetic;
mod builder;
mod constants;
mod framing;
mod head;
mod input;
mod node;
mod operators;
mod products;
mod selection;
mod shape;
mod walk;
mod weights;
mod windows;

use std::path::Path;

use rten_onnx::onnx::ModelProto;

use self::builder::Tensor;
use self::input::{Batch, Input};
use self::walk::Walk;
use self::weights::Weights;
use crate::error::{Error, Result};
use crate::model::Model;

/// The result of a node, or why it is refused.
type Step<T = Tensor> = Result<T, String>;

/// Before this version, operators broadcast by other rules.
const OLDEST_OPSET: i64 = 7;

fn invalid(reason: impl Into<String>) -> Error {
    Error::InvalidModel { reason: reason.into() }
}

pub(crate) fn import(bytes: &[u8], folder: Option<&Path>) -> Result<Model> {
    if !framing::is_sound(bytes) {
        return Err(invalid("it is cut short, damaged, or of another format"));
    }
    let proto = ModelProto::parse_buf(bytes).map_err(|error| invalid(error.to_string()))?;
    let graph = proto.graph.as_ref().ok_or_else(|| invalid("it has no graph"))?;
    let mut standard =
        proto.opset_import.iter().filter(|it| node::is_standard(it.domain.as_deref()));
    if let Some(old) = standard.find_map(|it| it.version.filter(|&version| version < OLDEST_OPSET))
    {
        return Err(invalid(format!("its opset is {old}; export it with {OLDEST_OPSET} or later")));
    }
    let walk = Walk::new(graph)?;
    let model = walk.model(1, Weights::new(bytes, folder))?;
    let is_separable = match walk.input.batch {
        None | Some(Batch::Fixed(1)) => true,
        // One that claims any batch, and takes only one input, has nothing to mix.
        Some(batch) => walk
            .model(2, Weights::new(bytes, folder))
            .map_or(batch == Batch::Open, |pair| agrees(&model, &pair)),
    };
    let reason = "the outputs for one input depend on the rest of its batch, or on a fixed size of batch; export the model for a batch of 1";
    if is_separable { Ok(model) } else { Err(Error::UnsupportedInput { reason: reason.into() }) }
}

/// Whether the model for a batch of two gives what that for one gives twice, in some order.
fn agrees(single: &Model, pair: &Model) -> bool {
    let inputs =
        Vec::from_iter((1..=pair.layers[0].values.len()).map(|at| (at as f32).sqrt().sin()));
    let [apart, together] = [single, pair].map(|model| {
        let mut outputs = model.run(&inputs).unwrap_or_default();
        outputs.sort_unstable_by(f32::total_cmp);
        outputs
    });
    let size = apart.iter().fold(0f32, |size, it| size.max(it.abs()));
    apart.len() == together.len()
        && !apart.iter().zip(together).any(|(a, b)| (a - b).abs() > 1e-4 * size)
}
