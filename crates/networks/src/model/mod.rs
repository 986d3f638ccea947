//! A network as layers: each is an affine map of earlier values, and then one curve on each result.

mod affine;
mod clear;
mod curve;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use affine::{Affine, Combiner, MOST_ENTRIES};
pub(crate) use clear::check_batch;
pub(crate) use curve::{Curve, Unary};

use crate::error::{Error, Result};

/// A trained network, in the clear. Clones are cheap.
#[derive(Clone)]
pub struct Model {
    pub(crate) input_shape: Vec<usize>,
    pub(crate) output_shape: Vec<usize>,
    /// The first is the input, and has no map. The last is the output, and has no curve.
    pub(crate) layers: Arc<[Layer]>,
    pub(crate) fingerprint: [u8; 16],
    pub(crate) weight_files: Vec<PathBuf>,
}

pub(crate) struct Layer {
    /// The node that it ends with.
    pub name: String,
    /// The numbers of its values, which count through all layers.
    pub values: Range<usize>,
    pub map: Affine,
    pub curve: Curve,
    pub picture: Option<Picture>,
}

/// The index of the layer that has this value.
pub(crate) fn layer_of(layers: &[Layer], value: usize) -> usize {
    layers.partition_point(|layer| layer.values.end <= value)
}

/// How convolutions see the values of a layer.
#[derive(Clone)]
pub(crate) struct Picture {
    /// The channels, the height and the width.
    pub sides: [usize; 3],
    /// The pixels of the input from one row to the next, and from one column to the next.
    pub gaps: [usize; 2],
    /// For each value, its place in row-major order. `None` if that is their own order.
    pub places: Option<Vec<u32>>,
}

impl Model {
    /// Reads an ONNX file. Weights in other files must lie in its folder, or below that.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes =
            std::fs::read(path).map_err(|source| Error::File { path: path.into(), source })?;
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        crate::onnx::import(&bytes, Some(folder.unwrap_or(Path::new("."))))
    }

    /// Reads an ONNX model that holds all its weights.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        crate::onnx::import(bytes, None)
    }

    /// The shape of one input, without the axis of the batch.
    pub fn input_shape(&self) -> &[usize] {
        &self.input_shape
    }

    /// The shape of one input's outputs. Where the graph ends in a softmax or an argmax, they are its logits.
    pub fn output_shape(&self) -> &[usize] {
        &self.output_shape
    }

    /// The other files that its weights came from.
    pub fn weight_files(&self) -> impl Iterator<Item = &Path> {
        self.weight_files.iter().map(PathBuf::as_path)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut model = f.debug_struct("Model");
        model.field("input_shape", &self.input_shape).field("output_shape", &self.output_shape);
        model.finish_non_exhaustive()
    }
}
