//! Where the values of each layer lie, among those of one input.
//!
//! All pictures share one canvas. After a stride the pixels stay where they were, and further channels fill
//! the gaps, as in Lee et al., "Low-Complexity Deep Convolutional Neural Networks on Fully Homomorphic
//! Encryption Using Multiplexed Parallel Convolutions" (2022). A convolution then has few diagonals.

use crate::model::{Layer, Model, Picture};

/// A layer that would fill less than this part of its positions lies in its own order instead.
const SPARSEST: usize = 16;

pub struct Layout {
    /// For each value.
    pub positions: Vec<u32>,
    /// One more than the largest.
    pub extent: usize,
}

impl Layout {
    pub fn of_layers(model: &Model) -> Vec<Self> {
        let reach = |it: &Picture, axis: usize| {
            (it.sides[axis + 1].saturating_sub(1)).saturating_mul(it.gaps[axis]).saturating_add(1)
        };
        let is_dense = |it: &&Picture| {
            reach(it, 0).saturating_mul(reach(it, 1))
                <= SPARSEST * it.sides.iter().product::<usize>()
        };
        let picture = |layer: &'_ Layer| layer.picture.as_ref().filter(is_dense).cloned();
        let pictures = Vec::from_iter(model.layers.iter().map(picture));
        let canvas = [0, 1]
            .map(|axis| pictures.iter().flatten().map(|it| reach(it, axis)).max().unwrap_or(1));
        let layout = |(layer, picture): (&Layer, Option<Picture>)| {
            let len = layer.values.len();
            let on_canvas = picture.and_then(|it| {
                Self::on_canvas(&it, [0, 1].map(|axis| canvas[axis] + 1 - reach(&it, axis)), canvas)
            });
            on_canvas.unwrap_or_else(|| Self { positions: (0..len as u32).collect(), extent: len })
        };
        model.layers.iter().zip(pictures).map(layout).collect()
    }

    /// `room` is how many places along each axis the last pixel has.
    fn on_canvas(picture: &Picture, room: [usize; 2], canvas: [usize; 2]) -> Option<Self> {
        let (&Picture { sides: [channels, height, width], gaps, .. }, pitch) = (picture, canvas[1]);
        // A power of two lets the channels wrap around with the rotations.
        let (plane, [down, across]) = (
            (canvas[0] * pitch).next_power_of_two(),
            [0, 1].map(|axis| gaps[axis].min(room[axis])),
        );
        let len = channels * height * width;
        if channels.div_ceil(down * across) * plane > Self::widest(len) {
            return None;
        }
        let position = |place: usize| {
            let (channel, y, x) = (place / (height * width), place / width % height, place % width);
            let (y, x) = (y * gaps[0] + channel / across % down, x * gaps[1] + channel % across);
            (channel / (down * across) * plane + y * pitch + x) as u32
        };
        let place =
            |value: usize| picture.places.as_ref().map_or(value, |places| places[value] as usize);
        let positions = Vec::from_iter((0..len).map(place).map(position));
        Some(Self { extent: Self::extent_of(&positions), positions })
    }

    pub fn extent_of(positions: &[u32]) -> usize {
        positions.iter().max().map_or(1, |&it| it as usize + 1)
    }

    /// The largest extent of so many values.
    pub fn widest(len: usize) -> usize {
        (SPARSEST * len).max(1 << 10)
    }
}

/// How inputs share a ciphertext. Position p of the input in lane k is slot `lanes` p + k, so a rotation
/// turns each input's positions in a circle of their own.
#[derive(Clone, Copy)]
pub struct Packing {
    pub lanes: usize,
    /// The positions of one input in one ciphertext.
    pub positions: usize,
}

impl Packing {
    pub fn new(slots: usize, lanes: usize) -> Self {
        Self { lanes, positions: slots / lanes }
    }

    pub fn slots(self) -> usize {
        self.lanes * self.positions
    }

    /// A layer repeats with this period, to fill the positions.
    pub fn period(self, extent: usize) -> usize {
        extent.next_power_of_two().min(self.positions)
    }

    /// The ciphertexts that a layer spans.
    pub fn parts(self, extent: usize) -> usize {
        extent.div_ceil(self.positions)
    }

    /// The slots of each part, from the value of each position and lane. The other positions hold zeros.
    pub fn fill(self, positions: &[u32], value: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
        let extent = Layout::extent_of(positions);
        let period = self.period(extent);
        let mut parts = vec![vec![0.0; period * self.lanes]; self.parts(extent)];
        for (index, &position) in positions.iter().enumerate() {
            let slots =
                &mut parts[position as usize / period][position as usize % period * self.lanes..];
            (0..self.lanes).for_each(|lane| slots[lane] = value(index, lane));
        }
        parts.iter().map(|part| part.repeat(self.positions / period)).collect()
    }
}
