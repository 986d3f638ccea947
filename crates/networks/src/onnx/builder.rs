//! Symbolic tensors, and the layers that they turn into.
//!
//! Linear operators multiply out, so a convolution, its batch normalization and a shortcut take one level.
//! A layer ends where the result of a curve is read, or where multiplying out would cost too much.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Batch, Input, Step, Weights, shape};
use crate::model::{Affine, Combiner, Curve, Layer, MOST_ENTRIES, Model, Picture, layer_of};

/// The most values in all layers.
const MOST_VALUES: usize = 1 << 24;
/// Two maps are multiplied out if that takes at most this many products, or so many for each entry.
const CHEAP_PRODUCTS: [usize; 2] = [1 << 20, 4];
/// A sum that reads more layers becomes one itself. Otherwise each block of a residual network would
/// repeat all the blocks before it.
const MOST_SOURCES: usize = 3;

/// `curve` of each row of `base`. A constant has no entries, and no curve.
#[derive(Clone)]
pub struct Tensor {
    pub shape: Vec<usize>,
    /// See `Picture`.
    pub gaps: [usize; 2],
    pub is_integer: bool,
    pub base: Rc<Affine>,
    pub curve: Curve,
    /// The node that gave it its curve.
    origin: String,
    /// The same values without a curve, once they have been read.
    settled: Rc<OnceCell<Rc<Affine>>>,
}

impl Tensor {
    pub fn new(shape: Vec<usize>, gaps: [usize; 2], base: impl Into<Rc<Affine>>) -> Self {
        let (base, curve, (origin, settled)) = (base.into(), Curve::IDENTITY, Default::default());
        Self { shape, gaps, is_integer: false, base, curve, origin, settled }
    }

    pub fn constant(shape: Vec<usize>, values: Vec<f64>, is_integer: bool) -> Self {
        Self { is_integer, ..Self::new(shape, [1, 1], Affine::constant(values)) }
    }

    pub fn len(&self) -> usize {
        self.base.len()
    }

    /// `None` unless it is a constant.
    pub fn values(&self) -> Option<&[f64]> {
        self.base.entries().is_empty().then_some(&self.base.bias)
    }
}

pub struct Builder {
    /// The batch that the model was exported for, and the one that it is imported for.
    pub batches: [usize; 2],
    pub node_name: String,
    layers: Vec<Layer>,
    /// The entries in all layers.
    entries: usize,
}

impl Builder {
    pub fn new(name: &str, input: &Input, count: usize) -> Step<(Self, Tensor)> {
        let shape =
            Vec::from_iter(input.batch.iter().map(|_| count).chain(input.shape.iter().copied()));
        let batches =
            [if let Some(Batch::Fixed(batch)) = input.batch { batch } else { count }, count];
        let mut builder = Self { batches, node_name: name.into(), layers: Vec::new(), entries: 0 };
        let values = builder.push(name, &shape, [1, 1], Affine::default(), Curve::IDENTITY)?;
        Ok((builder, Tensor { is_integer: input.is_integer, ..Tensor::new(shape, [1, 1], values) }))
    }

    /// Several outputs are flattened, one after another.
    pub fn finish(mut self, input: &Input, outputs: &[Tensor], weights: Weights) -> Step<Model> {
        let maps = outputs.iter().map(|it| self.settle(it)).collect::<Step<Vec<_>>>()?;
        let rows =
            maps.iter().flat_map(|map| (0..map.len()).map(move |row| ([(&**map, row, 1.0)], 0.0)));
        let map = self.combine(rows)?;
        if map.entries().is_empty() {
            return Err("it does not depend on the input".into());
        }
        let output_shape = match outputs {
            [only] if input.batch.is_some() && only.shape.first() == Some(&1) => {
                only.shape[1..].to_vec()
            }
            [only] => only.shape.clone(),
            _ => vec![map.len()],
        };
        let shape = if let [only] = outputs { &only.shape[..] } else { &[] };
        self.push(&self.node_name.clone(), shape, outputs[0].gaps, map, Curve::IDENTITY)?;
        let (fingerprint, weight_files) = (weights.fingerprint(), Vec::from_iter(weights.files));
        Ok(Model {
            input_shape: Vec::from_iter(
                Some(self.batches[1])
                    .filter(|&it| it > 1)
                    .into_iter()
                    .chain(input.shape.iter().copied()),
            ),
            output_shape,
            layers: self.layers.into(),
            fingerprint,
            weight_files,
        })
    }

    /// x under another curve of its base.
    pub fn curved(&self, x: &Tensor, curve: Curve) -> Tensor {
        match x.values() {
            Some(values) => Tensor::constant(
                x.shape.clone(),
                values.iter().map(|&it| curve.at(it)).collect(),
                x.is_integer,
            ),
            None => Tensor {
                curve,
                origin: self.node_name.clone(),
                settled: Rc::default(),
                ..x.clone()
            },
        }
    }

    /// The values of x as an affine map of layers. A curve that is no line ends a layer.
    pub fn settle(&mut self, x: &Tensor) -> Step<Rc<Affine>> {
        if let Some(known) = x.settled.get() {
            return Ok(known.clone());
        } else if x.curve == Curve::IDENTITY {
            return Ok(x.base.clone());
        }
        let ((slope, offset), curve) =
            x.curve.as_line().map_or_else(|| x.curve.split(), |it| (it, Curve::IDENTITY));
        let mut map = self.combine((0..x.len()).map(|row| ([(&*x.base, row, slope)], offset)))?;
        if curve != Curve::IDENTITY {
            map = self.push(&x.origin, &x.shape, x.gaps, map, curve)?;
        }
        Ok(x.settled.get_or_init(|| Rc::new(map)).clone())
    }

    /// Each row is a bias plus terms; see `Combiner::push`.
    pub fn combine<'a, Terms>(&self, rows: impl IntoIterator<Item = (Terms, f64)>) -> Step<Affine>
    where
        Terms: IntoIterator<Item = (&'a Affine, usize, f64)>,
    {
        let mut combiner = Combiner::new(self.value_count());
        for (terms, bias) in rows {
            combiner.push(terms, bias);
            self.check_entries(combiner.result.entries().len())?;
        }
        Ok(combiner.result)
    }

    /// The values of x for a map with so many entries to read.
    pub fn operand(&mut self, x: &Tensor, entries: usize) -> Step<Rc<Affine>> {
        self.check_entries(entries)?;
        let map = self.settle(x)?;
        let products = entries.saturating_mul(map.entries().len()) / x.len().max(1);
        if products <= CHEAP_PRODUCTS[0].max(CHEAP_PRODUCTS[1] * (entries + map.entries().len())) {
            return Ok(map);
        }
        self.end_layer(x, &map).map(Rc::new)
    }

    /// The result of a sum, which ends a layer if it reads too many.
    pub fn limited(&mut self, sum: Tensor) -> Step {
        let mut layers = BTreeSet::new();
        layers.extend(sum.base.entries().iter().map(|it| layer_of(&self.layers, it.0 as usize)));
        match layers.len() {
            ..=MOST_SOURCES => Ok(sum),
            _ => Ok(Tensor::new(sum.shape.clone(), sum.gaps, self.end_layer(&sum, &sum.base)?)),
        }
    }

    /// Notes how a window sees the layer that `map` only reorders, if it does.
    pub fn note_picture(&mut self, map: &Affine, sides: [usize; 3], gaps: [usize; 2]) {
        let Some(&(column, _)) = map.entries().first() else { return };
        let index = layer_of(&self.layers, column as usize);
        let layer = &mut self.layers[index];
        let mut places = vec![u32::MAX; layer.values.len()];
        for row in 0..map.len() {
            match *map.row(row) {
                [(column, _)] if layer.values.contains(&(column as usize)) => {
                    places[column as usize - layer.values.start] = row as u32;
                }
                _ => return,
            }
        }
        if map.len() == places.len() && !places.contains(&u32::MAX) {
            layer.picture =
                Some(Picture { sides, gaps, places: Some(places).filter(|it| !it.is_sorted()) });
        }
    }

    fn end_layer(&mut self, x: &Tensor, map: &Affine) -> Step<Affine> {
        self.push(&self.node_name.clone(), &x.shape, x.gaps, map.clone(), Curve::IDENTITY)
    }

    /// Appends a layer, and gives its values. The input has a shape and no map.
    fn push(
        &mut self,
        name: &str,
        shape: &[usize],
        gaps: [usize; 2],
        map: Affine,
        curve: Curve,
    ) -> Step<Affine> {
        let len = if self.layers.is_empty() { shape::len(shape)? } else { map.len() };
        let values = self.value_count()..self.value_count() + len;
        self.check_entries(map.entries().len())?;
        if values.end > self.batches[1] * MOST_VALUES {
            return Err(format!("the layers up to here have more than {MOST_VALUES} values"));
        } else if !map.is_finite() {
            return Err(format!("a weight that enters {name:?} is not finite"));
        }
        let sides = match *shape {
            [_, _, width] => Some([len / width.max(1), 1, width]),
            [_, _, height, width] => Some([len / (height * width).max(1), height, width]),
            _ => None,
        };
        let picture = sides.map(|sides| Picture { sides, gaps, places: None });
        self.entries += map.entries().len();
        self.layers.push(Layer { name: name.into(), values: values.clone(), map, curve, picture });
        Ok(Affine::identity(values))
    }

    fn check_entries(&self, more: usize) -> Step<()> {
        match self.entries.saturating_add(more) / self.batches[1] {
            ..=MOST_ENTRIES => Ok(()),
            _ => {
                Err(format!("the layers up to here take more than {MOST_ENTRIES} multiplications"))
            }
        }
    }

    fn value_count(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.values.end)
    }
}
