//! The one tensor that a model takes.

use std::collections::{HashMap, HashSet};

use rten_onnx::onnx::{GraphProto, ValueInfoProto};

use super::weights;
use crate::error::{Error, Result};

/// What a model declares of its input.
pub struct Input {
    pub shape: Vec<usize>,
    /// `None` if it takes a bare vector.
    pub batch: Option<Batch>,
    pub is_integer: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Batch {
    Fixed(usize),
    Open,
}

pub fn only_input<'a>(
    graph: &'a GraphProto,
    uses: &HashMap<&str, usize>,
) -> Result<(&'a str, Input)> {
    let refuse = |reason: String| Error::UnsupportedInput { reason };
    let weights = HashSet::<_>::from_iter(graph.initializer.iter().map(|it| it.name.as_deref()));
    let named = |it: &'a ValueInfoProto| Some((it.name.as_deref()?, it));
    let inputs = graph.input.iter().filter_map(named);
    let inputs = Vec::from_iter(
        inputs.filter(|it| uses.contains_key(it.0) && !weights.contains(&Some(it.0))),
    );
    let [(name, info)] = inputs[..] else {
        let names = Vec::from_iter(inputs.iter().map(|it| it.0));
        return Err(refuse(format!("it needs one tensor, and its outputs depend on {names:?}")));
    };
    let kind = info.r#type.as_ref().and_then(|it| it.tensor_type.as_ref()?.elem_type);
    let declared = info.r#type.as_ref().and_then(|it| it.tensor_type.as_ref()?.shape.as_ref());
    let sides =
        &declared.ok_or_else(|| refuse(format!("{name:?} is no tensor of a known shape")))?.dim;
    let fixed = |axis: usize| usize::try_from(sides[axis].dim_value?).ok().filter(|&side| side > 0);
    let has_batch = sides.len() > 1 || sides.len() == 1 && fixed(0).is_none();
    let open = |axis| {
        refuse(format!("axis {axis} of {name:?} has no fixed size; export the model with one"))
    };
    let shape =
        (usize::from(has_batch)..sides.len()).map(|axis| fixed(axis).ok_or_else(|| open(axis)));
    Ok((
        name,
        Input {
            shape: shape.collect::<Result<_>>()?,
            batch: has_batch.then(|| fixed(0).map_or(Batch::Open, Batch::Fixed)),
            is_integer: kind.and_then(weights::is_integer) == Some(true),
        },
    ))
}
