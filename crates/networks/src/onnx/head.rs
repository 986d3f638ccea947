//! Where a classifier's logits end, and its softmax, argmax and labels begin. Those are left to the client.

use std::collections::HashMap;

use rten_onnx::onnx::{GraphProto, NodeProto};

use super::invalid;
use crate::error::Result;

/// The tensors to compute, each once.
pub fn targets(graph: &GraphProto) -> Result<Vec<&str>> {
    let outputs =
        graph.node.iter().flat_map(|node| node.output.iter().map(move |name| (&**name, node)));
    let producers = HashMap::from_iter(outputs);
    let mut targets = Vec::new();
    for output in &graph.output {
        let target = logits(&producers, output.name.as_deref().unwrap_or_default());
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    if targets.is_empty() { Err(invalid("it has no output")) } else { Ok(targets) }
}

fn logits<'a>(producers: &HashMap<&str, &'a NodeProto>, output: &'a str) -> &'a str {
    let (mut target, mut name) = (output, output);
    // A damaged graph may have a cycle.
    for _ in 0..producers.len() {
        let Some(node) = producers.get(name) else { break };
        let (input, is_head) = match node.op_type.as_deref().unwrap_or_default() {
            "Softmax" | "LogSoftmax" | "ArgMax" | "ZipMap" => (0, true),
            "Identity" => (0, name == target),
            "Cast" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" => (0, false),
            "ArrayFeatureExtractor" => (1, false),
            _ => break,
        };
        let Some(input) = node.input.get(input) else { break };
        name = input;
        target = if is_head { name } else { target };
    }
    target
}
