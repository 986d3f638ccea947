//! Convolutions and pooling, along one axis or two.

use std::rc::Rc;

use super::arithmetic::unary;
use super::builder::{Builder, Tensor};
use super::node::Node;
use super::{Step, shape};
use crate::model::{Affine, Unary};

/// How a window moves along one axis.
#[derive(Clone, Copy)]
struct Walk {
    side: usize,
    kernel: usize,
    stride: usize,
    dilation: usize,
    pads: [usize; 2],
    len: usize,
}

impl Walk {
    const NONE: Self = Self { side: 1, kernel: 1, stride: 1, dilation: 1, pads: [0; 2], len: 1 };

    /// Each tap of the window at `step` that lies in the input, with its coordinate there.
    fn taps(self, step: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        let at =
            move |tap: usize| (step * self.stride + tap * self.dilation).checked_sub(self.pads[0]);
        (0..self.kernel).filter_map(move |tap| Some((tap, at(tap).filter(|&it| it < self.side)?)))
    }

    /// Those that lie in the input or its padding.
    fn padded_taps(self, step: usize) -> usize {
        Self { side: self.side + self.pads[0] + self.pads[1], pads: [0; 2], ..self }
            .taps(step)
            .count()
    }
}

struct Window<'a> {
    x: &'a Tensor,
    walks: [Walk; 2],
}

impl<'a> Window<'a> {
    fn new(node: &'a Node, kernel: Option<&[usize]>) -> Step<Self> {
        let x = node.input(0)?;
        let (3..=4, Some(sides)) = (x.shape.len(), x.shape.get(2..)) else {
            return Err(format!(
                "it must move along one axis or two, and its input has the shape {:?}",
                x.shape
            ));
        };
        let numbers = |name: &str, count: usize, least: usize| match node
            .integers(name)
            .map(shape::sizes)
            .transpose()?
        {
            None => Ok(vec![least; count]),
            Some(all) if all.len() == count && all.iter().all(|&it| it >= least) => Ok(all),
            Some(all) => Err(format!("its {name} {all:?} do not suit the shape {:?}", x.shape)),
        };
        let kernel = match kernel {
            Some(kernel) => kernel.to_vec(),
            None if node.operator().starts_with("Global") => sides.to_vec(),
            None => numbers("kernel_shape", sides.len(), 1)?,
        };
        let (strides, dilations) =
            (numbers("strides", sides.len(), 1)?, numbers("dilations", sides.len(), 1)?);
        let (pads, mut walks) = (numbers("pads", 2 * sides.len(), 0)?, [Walk::NONE; 2]);
        for (axis, &side) in sides.iter().enumerate() {
            let (kernel, stride, dilation) = (kernel[axis], strides[axis], dilations[axis]);
            let reach = kernel.saturating_sub(1) * dilation + 1;
            let same = (side.saturating_sub(1) / stride * stride + reach).saturating_sub(side);
            let pads = match node.text("auto_pad").unwrap_or("NOTSET") {
                "NOTSET" | "" => [pads[axis], pads[sides.len() + axis]],
                "VALID" => [0, 0],
                "SAME_UPPER" => [same / 2, same.div_ceil(2)],
                "SAME_LOWER" => [same.div_ceil(2), same / 2],
                other => return Err(format!("its padding {other:?} is not supported")),
            };
            let room = (side + pads[0] + pads[1])
                .checked_sub(reach)
                .ok_or("its window is larger than its input")?;
            // Rounding up adds no window that would start beyond the input.
            let last = room.div_ceil(stride);
            let rounds_up = node.integer("ceil_mode", 0) != 0 && last * stride < side + pads[0];
            let len = 1 + if rounds_up { last } else { room / stride };
            walks[2 - sides.len() + axis] = Walk { side, kernel, stride, dilation, pads, len };
        }
        Ok(Self { x, walks })
    }

    fn area(&self) -> usize {
        self.walks[0].len * self.walks[1].len
    }

    fn kernel_area(&self) -> usize {
        self.walks[0].kernel * self.walks[1].kernel
    }

    fn shape(&self, channels: usize) -> Vec<usize> {
        let lens = self.walks[4 - self.x.shape.len()..].iter().map(|it| it.len);
        [self.x.shape[0], channels].into_iter().chain(lens).collect()
    }

    fn result(&self, shape: Vec<usize>, map: Affine) -> Tensor {
        Tensor::new(
            shape,
            [0, 1].map(|axis| self.x.gaps[axis].saturating_mul(self.walks[axis].stride)),
            map,
        )
    }

    /// The input's values, and the number of results, if each reads so many of its planes.
    fn operand(
        &self,
        builder: &mut Builder,
        channels: usize,
        planes: usize,
    ) -> Step<(Rc<Affine>, usize)> {
        let len = shape::len(&self.shape(channels))?;
        let map = builder
            .operand(self.x, len.saturating_mul(planes).saturating_mul(self.kernel_area()))?;
        let sides = [self.x.shape[0] * self.x.shape[1], self.walks[0].side, self.walks[1].side];
        builder.note_picture(&map, sides, self.x.gaps);
        Ok((map, len))
    }

    /// The taps of the window at `pixel`, each with the index of its value in this plane of the input.
    fn taps(&self, plane: usize, pixel: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let [down, across] = self.walks;
        down.taps(pixel / across.len).flat_map(move |(i, y)| {
            let row = (plane * down.side + y) * across.side;
            across.taps(pixel % across.len).map(move |(j, x)| (i * across.kernel + j, row + x))
        })
    }
}

pub fn convolve(builder: &mut Builder, node: &Node) -> Step {
    let (input, kernel, weights) =
        (&node.input(0)?.shape, &node.input(1)?.shape, node.constant(1)?);
    let groups = usize::try_from(node.integer("group", 1)).unwrap_or(0);
    let (channels, planes) = match (&kernel[..], input.get(1)) {
        (&[channels @ (1..), planes, ..], Some(&given))
            if kernel.len() == input.len()
                && channels.is_multiple_of(groups)
                && planes * groups == given =>
        {
            (channels, planes)
        }
        _ => {
            return Err(format!(
                "weights of the shape {kernel:?} in {groups} groups do not suit the shape {input:?}"
            ));
        }
    };
    let biases = node.optional(2).map(|_| node.constant(2)).transpose()?;
    if biases.is_some_and(|it| it.len() != channels) {
        return Err(format!("it needs a bias for each of {channels} channels"));
    }
    let window = &Window::new(node, Some(&kernel[2..]))?;
    let (map, len) = window.operand(builder, channels, planes)?;
    let sum = |index: usize| {
        let (map, (plane, pixel)) = (&*map, (index / window.area(), index % window.area()));
        let (channel, first) = (plane % channels, plane / (channels / groups) * planes);
        let terms = (0..planes).flat_map(move |own| {
            let weights = &weights[(channel * planes + own) * window.kernel_area()..];
            window.taps(first + own, pixel).map(move |(tap, at)| (map, at, weights[tap]))
        });
        (terms, biases.map_or(0.0, |it| it[channel]))
    };
    Ok(window.result(window.shape(channels), builder.combine((0..len).map(sum))?))
}

pub fn average(builder: &mut Builder, node: &Node) -> Step {
    let window = Window::new(node, None)?;
    let (map, len) = window.operand(builder, window.x.shape[1], 1)?;
    let mean = |index: usize| {
        let (map, (plane, pixel), [down, across]) =
            (&*map, (index / window.area(), index % window.area()), window.walks);
        let count = match node.integer("count_include_pad", 0) {
            0 => window.taps(plane, pixel).count(),
            _ => down.padded_taps(pixel / across.len) * across.padded_taps(pixel % across.len),
        };
        (window.taps(plane, pixel).map(move |(_, at)| (map, at, (count as f64).recip())), 0.0)
    };
    Ok(window.result(window.shape(window.x.shape[1]), builder.combine((0..len).map(mean))?))
}

/// A tournament, by max(a, b) = b + ReLU(a - b). Each round is a layer, whose matches stand as channels.
pub fn maximum(builder: &mut Builder, node: &Node) -> Step {
    let window = Window::new(node, None)?;
    let (map, len) = window.operand(builder, window.x.shape[1], 1)?;
    let taps = |index: usize| {
        Vec::from_iter(window.taps(index / window.area(), index % window.area()).map(|it| it.1))
    };
    let taps = Vec::from_iter((0..len).map(taps));
    if taps.iter().any(Vec::is_empty) {
        return Err("a window lies wholly in the padding".into());
    }
    // A window at the border enters some of its values twice.
    let mut count = taps.iter().map(Vec::len).max().unwrap_or(1);
    let entrant =
        |at: usize| ([(&*map, taps[at % len][at / len % taps[at % len].len()], 1.0)], 0.0);
    let mut entrants = builder.combine((0..count * len).map(entrant))?;
    while count > 1 {
        let (matches, left) = (count / 2, count.div_ceil(2));
        let lead = |at: usize| ([(&entrants, left * len + at, 1.0), (&entrants, at, -1.0)], 0.0);
        let leads = window.result(
            window.shape(matches * window.x.shape[1]),
            builder.combine((0..matches * len).map(lead))?,
        );
        let gains = unary(builder, &leads, Unary::RELU)?;
        let gains = builder.settle(&gains)?;
        let winner = |at: usize| {
            (
                [(&entrants, at, 1.0)]
                    .into_iter()
                    .chain((at < gains.len()).then_some((&*gains, at, 1.0))),
                0.0,
            )
        };
        (entrants, count) = (builder.combine((0..left * len).map(winner))?, left);
    }
    Ok(window.result(window.shape(window.x.shape[1]), entrants))
}
