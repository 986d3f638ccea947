//! A node's inputs and attributes.

use rten_onnx::onnx::{AttributeProto, NodeProto};

use super::Step;
use super::builder::Tensor;
use super::weights::Weights;
use crate::error::Result;

pub struct Node<'a> {
    pub proto: &'a NodeProto,
    pub name: String,
    /// `None` for one that is left out.
    pub inputs: Vec<Option<Tensor>>,
    /// The tensor in its attribute `value`.
    pub value: Option<Tensor>,
}

pub fn is_standard(domain: Option<&str>) -> bool {
    matches!(domain, None | Some("" | "ai.onnx"))
}

impl<'a> Node<'a> {
    /// Without its inputs yet.
    pub fn new(proto: &'a NodeProto, weights: &mut Weights) -> Result<Self> {
        let name = proto.name.iter().chain(&proto.output).find(|it| !it.is_empty()).cloned();
        let node = Self { proto, name: name.unwrap_or_default(), inputs: Vec::new(), value: None };
        let value = node.attribute("value").and_then(|it| it.t.as_ref()).map(|it| weights.read(it));
        Ok(Self { value: value.transpose()?, ..node })
    }

    pub fn operator(&self) -> &str {
        self.proto.op_type.as_deref().unwrap_or_default()
    }

    pub fn optional(&self, index: usize) -> Option<&Tensor> {
        self.inputs.get(index)?.as_ref()
    }

    pub fn input(&self, index: usize) -> Step<&Tensor> {
        self.optional(index).ok_or_else(|| format!("it lacks its input {index}"))
    }

    pub fn constant(&self, index: usize) -> Step<&[f64]> {
        self.input(index)?
            .values()
            .ok_or_else(|| format!("its input {index} must not depend on the data"))
    }

    pub fn attribute(&self, name: &str) -> Option<&'a AttributeProto> {
        self.proto.attribute.iter().find(|it| it.name.as_deref() == Some(name))
    }

    pub fn integer(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |it| it.i.unwrap_or(0))
    }

    pub fn real(&self, name: &str, default: f64) -> f64 {
        self.attribute(name).map_or(default, |it| it.f.unwrap_or(0.0).into())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.s.as_deref()
    }

    pub fn integers(&self, name: &str) -> Option<&'a [i64]> {
        self.attribute(name).map(|it| &it.ints[..])
    }

    /// Integers that older opsets give in an attribute, and newer ones in an input.
    pub fn list(&self, name: &str, index: usize) -> Step<Option<Vec<i64>>> {
        match self.optional(index) {
            Some(_) => Ok(Some(self.constant(index)?.iter().map(|&it| it as i64).collect())),
            None => Ok(self.integers(name).map(Vec::from)),
        }
    }

    pub fn required_list(&self, name: &str, index: usize) -> Step<Vec<i64>> {
        self.list(name, index)?.ok_or_else(|| format!("it lacks its {name}"))
    }

    /// The same for one number.
    pub fn scalar(&self, name: &str, index: usize, default: f64) -> Step<f64> {
        match self.optional(index).map(|_| self.constant(index)).transpose()? {
            None => Ok(self.real(name, default)),
            Some(&[value]) => Ok(value),
            Some(_) => Err(format!("its {name} must be one number")),
        }
    }
}
