//! Running a model in the clear.

use rayon::prelude::*;

use super::Model;
use crate::error::{Error, Result};

/// So many inputs share each reading of a weight.
const TOGETHER: usize = 16;

/// Accepts whole inputs of finite numbers.
pub(crate) fn check_batch(inputs: &[f32], shape: &[usize]) -> Result<()> {
    let len: usize = shape.iter().product();
    match inputs.iter().position(|it| !it.is_finite()) {
        _ if !inputs.len().is_multiple_of(len) => {
            Err(Error::WrongLength { len: inputs.len(), shape: shape.to_vec() })
        }
        Some(at) => Err(Error::NotFinite { input: at / len, index: at % len }),
        None => Ok(()),
    }
}

impl Model {
    /// The outputs in the clear, one input's after another. Each input is in row-major order.
    pub fn run(&self, inputs: &[f32]) -> Result<Vec<f32>> {
        let curve = |layer: usize, _, x: f32| self.layers[layer].curve.at(x.into()) as f32;
        let outputs = self.groups(inputs)?.map(|group| self.run_group(group, curve));
        Ok(outputs.collect::<Vec<_>>().concat())
    }

    pub(crate) fn groups<'a>(&self, inputs: &'a [f32]) -> Result<rayon::slice::Chunks<'a, f32>> {
        check_batch(inputs, &self.input_shape)?;
        Ok(inputs.par_chunks(TOGETHER * self.layers[0].values.len()))
    }

    /// `curve` stands for that of each layer, given the layer, the input in the group and the argument.
    pub(crate) fn run_group(
        &self,
        inputs: &[f32],
        mut curve: impl FnMut(usize, usize, f32) -> f32,
    ) -> Vec<f32> {
        let (first, last) = (&self.layers[0], &self.layers[self.layers.len() - 1]);
        let (count, mut values) =
            (inputs.len() / first.values.len(), vec![[0f32; TOGETHER]; last.values.end]);
        for (item, input) in inputs.chunks(first.values.len()).enumerate() {
            values.iter_mut().zip(input).for_each(|(value, &x)| value[item] = x);
        }
        for (index, layer) in self.layers.iter().enumerate().skip(1) {
            for (row, at) in layer.values.clone().enumerate() {
                let mut sums = [layer.map.bias[row] as f32; TOGETHER];
                for &(column, weight) in layer.map.row(row) {
                    sums.iter_mut()
                        .zip(&values[column as usize])
                        .for_each(|(sum, x)| *sum += weight * x);
                }
                (0..count).for_each(|item| values[at][item] = curve(index, item, sums[item]));
            }
        }
        let outputs = &values[last.values.clone()];
        (0..count).flat_map(|item| outputs.iter().map(move |value| value[item])).collect()
    }
}
