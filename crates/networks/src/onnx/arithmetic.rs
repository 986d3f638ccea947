//! Operators on each value alone, or on two that broadcast.

use std::rc::Rc;

use super::builder::{Builder, Tensor};
use super::constants::zipped;
use super::node::Node;
use super::{Step, shape};
use crate::model::{Curve, Unary};

/// A curve of more steps ends its layer before it grows.
const LARGEST_CURVE: usize = 64;
const HIGHEST_POWER: f64 = 16.0;

fn scalar(value: f64) -> Tensor {
    Tensor::constant(Vec::new(), vec![value], true)
}

/// x, with room for more steps in its curve.
fn extensible(builder: &mut Builder, x: &Tensor) -> Step {
    match x.curve.size() {
        ..=LARGEST_CURVE => Ok(x.clone()),
        _ => Ok(Tensor::new(x.shape.clone(), x.gaps, builder.settle(x)?)),
    }
}

pub fn unary(builder: &mut Builder, x: &Tensor, function: Unary) -> Step {
    let x = extensible(builder, x)?;
    Ok(builder.curved(&x, x.curve.clone().then(function)))
}

/// A tensor whose base serves both operands, and the curve of each.
fn common_base<'a>(x: &'a Tensor, y: &'a Tensor) -> Option<(&'a Tensor, [Curve; 2])> {
    let (hidden, other) = if x.values().is_none() { (x, y) } else { (y, x) };
    let fits = shape::broadcast(&x.shape, &y.shape).is_ok_and(|it| it == hidden.shape);
    let curve = |it: &Tensor| match it.values() {
        Some(&[value]) => Some(Curve::constant(value)),
        Some(_) => None,
        None => (Rc::ptr_eq(&it.base, &hidden.base) && it.shape == hidden.shape)
            .then(|| it.curve.clone()),
    };
    let is_small = hidden.curve.size().max(other.curve.size()) <= LARGEST_CURVE;
    (fits && is_small).then_some((hidden, [curve(x)?, curve(y)?]))
}

/// x + `weight` y.
pub fn add(builder: &mut Builder, x: &Tensor, y: &Tensor, weight: f64) -> Step {
    if x.values().and(y.values()).is_some() {
        return zipped(&[x, y], x.is_integer, |[x, y, _]| x + weight * y);
    } else if let Some((hidden, [x, y])) = common_base(x, y) {
        return Ok(builder.curved(hidden, x.plus(y.times(Curve::constant(weight)))));
    }
    let sides = shape::broadcast(&x.shape, &y.shape)?;
    let (left, right) = (builder.settle(x)?, builder.settle(y)?);
    let pairs = shape::spread(&x.shape, &sides)?.into_iter().zip(shape::spread(&y.shape, &sides)?);
    let sum =
        builder.combine(pairs.map(|(i, j)| ([(&*left, i, 1.0), (&*right, j, weight)], 0.0)))?;
    let gaps =
        [x, y].iter().filter(|it| it.shape == sides).map(|it| it.gaps).fold([1, 1], Ord::max);
    builder.limited(Tensor::new(sides, gaps, sum))
}

pub fn multiply(builder: &mut Builder, x: &Tensor, y: &Tensor) -> Step {
    let (hidden, known, factors) = match (x.values(), y.values(), common_base(x, y)) {
        (Some(_), Some(_), _) => return zipped(&[x, y], x.is_integer, |[x, y, _]| x * y),
        (.., Some((hidden, [x, y]))) => return Ok(builder.curved(hidden, x.times(y))),
        (None, None, _) => return by_squares(builder, x, y),
        (_, Some(factors), _) => (x, y, factors),
        (Some(factors), ..) => (y, x, factors),
    };
    let (sides, map) = (shape::broadcast(&x.shape, &y.shape)?, builder.settle(hidden)?);
    let pairs =
        shape::spread(&hidden.shape, &sides)?.into_iter().zip(shape::spread(&known.shape, &sides)?);
    Ok(Tensor::new(
        sides,
        hidden.gaps,
        builder.combine(pairs.map(|(i, j)| ([(&*map, i, factors[j])], 0.0)))?,
    ))
}

/// 4 x y = (x + y)^2 - (x - y)^2.
fn by_squares(builder: &mut Builder, x: &Tensor, y: &Tensor) -> Step {
    let mut quarter_square = |sign| {
        let sum = add(builder, x, y, sign)?;
        let square = unary(builder, &sum, Unary::Power(2))?;
        multiply(builder, &square, &scalar(0.25))
    };
    let (larger, smaller) = (quarter_square(1.0)?, quarter_square(-1.0)?);
    add(builder, &larger, &smaller, -1.0)
}

pub fn divide(builder: &mut Builder, node: &Node) -> Step {
    let (x, y) = (node.input(0)?, node.input(1)?);
    node.constant(1)?;
    match x.values() {
        Some(_) if x.is_integer => zipped(&[x, y], true, |[x, y, _]| (x / y).trunc()),
        _ => multiply(builder, x, &zipped(&[y], false, |[y, ..]| y.recip())?),
    }
}

pub fn negate(builder: &mut Builder, node: &Node) -> Step {
    multiply(builder, node.input(0)?, &scalar(-1.0))
}

pub fn power(builder: &mut Builder, node: &Node) -> Step {
    let x = node.input(0)?;
    match *node.constant(1)? {
        _ if x.values().is_some() => {
            zipped(&[x, node.input(1)?], x.is_integer, |[x, y, _]| x.powf(y))
        }
        [exponent] if exponent.fract() == 0.0 && (1.0..=HIGHEST_POWER).contains(&exponent) => {
            unary(builder, x, Unary::Power(exponent as i32))
        }
        _ => Err(format!("its exponent must be one whole number from 1 to {HIGHEST_POWER}")),
    }
}

/// The operators that put x through a gate from 0 to 1.
pub fn gate(builder: &mut Builder, node: &Node) -> Step {
    let x = extensible(builder, node.input(0)?)?;
    let line =
        |slope, offset| x.curve.clone().times(Curve::constant(slope)).plus(Curve::constant(offset));
    let hard = |slope, offset| line(slope, offset).then(Unary::Clip(0.0, 1.0));
    let curve = match node.operator() {
        "HardSigmoid" => hard(node.real("alpha", 0.2), node.real("beta", 0.5)),
        "HardSwish" => x.curve.clone().times(hard(1.0 / 6.0, 0.5)),
        _ => x.curve.clone().times(line(node.real("alpha", 1.0), 0.0).then(Unary::Sigmoid)),
    };
    Ok(builder.curved(&x, curve))
}

pub fn normalize(builder: &mut Builder, node: &Node) -> Step {
    let (x, epsilon) = (node.input(0)?, node.real("epsilon", 1e-5));
    let [scale, bias, mean, variance] =
        [node.constant(1)?, node.constant(2)?, node.constant(3)?, node.constant(4)?];
    if node.integer("training_mode", 0) != 0 {
        return Err("it is in training mode; call `eval()` before the export".into());
    } else if [scale, bias, mean, variance].iter().any(|it| Some(&it.len()) != x.shape.get(1)) {
        return Err(format!("it needs four numbers for each channel of the shape {:?}", x.shape));
    }
    let sides = Vec::from_iter([scale.len()].into_iter().chain(x.shape[2..].iter().map(|_| 1)));
    let factors =
        Vec::from_iter(scale.iter().zip(variance).map(|(scale, it)| scale / (it + epsilon).sqrt()));
    let offsets = (0..factors.len())
        .map(|channel| bias[channel] - factors[channel] * mean[channel])
        .collect();
    let scaled = multiply(builder, x, &Tensor::constant(sides.clone(), factors, false))?;
    add(builder, &scaled, &Tensor::constant(sides, offsets, false), 1.0)
}

/// scikit-learn's scalers.
pub fn scaler(builder: &mut Builder, node: &Node) -> Step {
    let numbers = |name, default: f32| {
        let values = node.attribute(name).map_or(vec![default], |it| it.floats.clone());
        Tensor::constant(vec![values.len()], values.into_iter().map(f64::from).collect(), false)
    };
    let centred = add(builder, node.input(0)?, &numbers("offset", 0.0), -1.0)?;
    multiply(builder, &centred, &numbers("scale", 1.0))
}
