//! One pass over the nodes of a graph.

use std::collections::HashMap;

use rten_onnx::onnx::{GraphProto, NodeProto};

use super::builder::{Builder, Tensor};
use super::input::only_input;
use super::node::Node;
use super::{Input, Step, Weights, head, invalid, operators};
use crate::error::{Error, Refusal, Result};
use crate::model::{MOST_ENTRIES, Model};

pub struct Walk<'a> {
    graph: &'a GraphProto,
    targets: Vec<&'a str>,
    /// Those that the targets depend on, in order.
    nodes: Vec<&'a NodeProto>,
    /// How often each tensor is read.
    uses: HashMap<&'a str, usize>,
    input_name: &'a str,
    pub input: Input,
}

/// The tensors that are yet to be read. One is `None` if it depends on a node that was refused.
#[derive(Default)]
struct Live<'a> {
    tensors: HashMap<&'a str, Option<Tensor>>,
    /// Their values and entries.
    size: usize,
}

impl<'a> Live<'a> {
    fn size_of(tensor: &Option<Tensor>) -> usize {
        tensor.as_ref().map_or(0, |it| it.len() + it.base.entries().len())
    }

    fn insert(&mut self, name: &'a str, tensor: Option<Tensor>, most: usize) -> Result<()> {
        self.remove(name);
        self.size += Self::size_of(&tensor);
        self.tensors.insert(name, tensor);
        let reason = || format!("at {name:?}, its tensors hold more than {most} numbers at once");
        (self.size <= most)
            .then_some(())
            .ok_or_else(|| Error::TooLarge { layer: None, reason: reason() })
    }

    fn remove(&mut self, name: &str) {
        self.size -= self.tensors.remove(name).as_ref().map_or(0, Self::size_of);
    }
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a GraphProto) -> Result<Self> {
        let targets = head::targets(graph)?;
        let (mut nodes, mut uses) =
            (Vec::new(), HashMap::from_iter(targets.iter().map(|&name| (name, 1))));
        for node in graph.node.iter().rev() {
            if node.output.iter().any(|name| uses.contains_key(&**name)) {
                node.input
                    .iter()
                    .filter(|it| !it.is_empty())
                    .for_each(|it| *uses.entry(&**it).or_default() += 1);
                nodes.push(node);
            }
        }
        nodes.reverse();
        let (input_name, input) = only_input(graph, &uses)?;
        Ok(Self { graph, targets, nodes, uses, input_name, input })
    }

    /// The model of a batch of `count` inputs.
    pub fn model(&self, count: usize, mut weights: Weights) -> Result<Model> {
        let (mut live, mut uses, most) =
            (Live::default(), self.uses.clone(), count * MOST_ENTRIES / 2);
        for proto in &self.graph.initializer {
            if let Some(name) = proto.name.as_deref().filter(|name| uses.contains_key(name)) {
                live.insert(name, Some(weights.read(proto)?), most)?;
            }
        }
        let (mut builder, first) = Builder::new(self.input_name, &self.input, count)
            .map_err(|reason| Error::UnsupportedInput { reason })?;
        live.insert(self.input_name, Some(first), most)?;

        let mut refusals = Vec::new();
        for &proto in &self.nodes {
            let (mut node, mut is_known) = (Node::new(proto, &mut weights)?, true);
            for name in &proto.input {
                let missing = || {
                    invalid(format!(
                        "node {:?} reads {name:?}, which nothing before it gives",
                        node.name
                    ))
                };
                let tensor = if name.is_empty() {
                    &None
                } else {
                    live.tensors.get(&**name).ok_or_else(missing)?
                };
                is_known &= name.is_empty() || tensor.is_some();
                node.inputs.push(tensor.clone());
            }
            let refuse = |reason| {
                refusals.push(Refusal {
                    operator: node.operator().into(),
                    node: node.name.clone(),
                    reason,
                })
            };
            let mut outputs = self
                .outputs(&mut builder, &node, is_known)
                .map_err(refuse)
                .unwrap_or_default()
                .into_iter();
            for name in &proto.input {
                uses.entry(name).and_modify(|left| *left -= 1);
                if uses.get(&**name) == Some(&0) {
                    live.remove(name);
                }
            }
            proto.output.iter().try_for_each(|name| live.insert(name, outputs.next(), most))?;
        }
        if !refusals.is_empty() {
            return Err(Error::Unsupported(refusals));
        }
        let output = |name: &&str| {
            live.tensors
                .get(*name)
                .cloned()
                .flatten()
                .ok_or_else(|| invalid(format!("nothing gives its output {name:?}")))
        };
        let outputs = self.targets.iter().map(output).collect::<Result<Vec<_>>>()?;
        builder.node_name = self.targets[0].into();
        let refusal =
            |reason| Refusal { operator: "Output".into(), node: self.targets[0].into(), reason };
        builder
            .finish(&self.input, &outputs, weights)
            .map_err(|reason| Error::Unsupported(vec![refusal(reason)]))
    }

    /// None unless the node's inputs are known.
    fn outputs(&self, builder: &mut Builder, node: &Node, is_known: bool) -> Step<Vec<Tensor>> {
        let operator = operators::find(node)?;
        if !is_known {
            return Ok(Vec::new());
        }
        builder.node_name.clone_from(&node.name);
        let outputs = operator(builder, node)?;
        match node
            .proto
            .output
            .iter()
            .skip(outputs.len())
            .find(|name| self.uses.contains_key(&***name))
        {
            Some(name) => Err(format!("its output {name:?} is not supported")),
            None => Ok(outputs),
        }
    }
}
