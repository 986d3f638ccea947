//! Shapes, and indices in row-major order.

use super::Step;

/// The most values in one tensor.
const MOST_VALUES: usize = 1 << 26;
const MOST_AXES: usize = 32;

pub fn len(shape: &[usize]) -> Step<usize> {
    // A side of 0 must not hide the others, which loops still run over.
    let room = shape.iter().try_fold(1usize, |len, &side| len.checked_mul(side.max(1)));
    match room {
        _ if shape.len() > MOST_AXES => Err(format!("a tensor has more than {MOST_AXES} axes")),
        Some(..=MOST_VALUES) => Ok(shape.iter().product()),
        _ => Err(format!("the shape {shape:?} has more than {MOST_VALUES} values")),
    }
}

pub fn sizes(numbers: &[i64]) -> Step<Vec<usize>> {
    let size = |&it: &i64| usize::try_from(it).ok().filter(|&it| it <= MOST_VALUES);
    let sizes = numbers.iter().map(size).collect::<Option<_>>();
    sizes.ok_or_else(|| format!("{numbers:?} are not all sizes from 0 to {MOST_VALUES}"))
}

/// An index among `len`, where a negative one counts from the end.
pub fn index(index: i64, len: usize) -> Step<usize> {
    let from_start = if index < 0 { index + len as i64 } else { index };
    let found = usize::try_from(from_start).ok().filter(|&it| it < len);
    found.ok_or_else(|| format!("the axis or index {index} is not among {len}"))
}

/// Different axes of a tensor of this rank.
pub fn axes(axes: &[i64], rank: usize) -> Step<Vec<usize>> {
    let mut found = Vec::new();
    for &axis in axes {
        match index(axis, rank)? {
            axis if found.contains(&axis) => return Err(format!("it names the axis {axis} twice")),
            axis => found.push(axis),
        }
    }
    Ok(found)
}

pub fn strides(shape: &[usize]) -> Vec<usize> {
    (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect()
}

/// For each value of a tensor of this shape, the sum over the axes of `offset(axis, coordinate)`, unless
/// one is `None`.
pub fn offsets(
    shape: &[usize],
    offset: impl Fn(usize, usize) -> Option<usize>,
) -> Step<Vec<Option<usize>>> {
    len(shape)?;
    Ok(shape.iter().enumerate().fold(vec![Some(0)], |sums, (axis, &side)| {
        let along = Vec::from_iter((0..side).map(|at| offset(axis, at)));
        sums.iter().flat_map(|&sum| along.iter().map(move |&it| Some(sum? + it?))).collect()
    }))
}

/// NumPy's common shape.
pub fn broadcast(left: &[usize], right: &[usize]) -> Step<Vec<usize>> {
    let side =
        |shape: &[usize], back: usize| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
    let common = |back| match (side(left, back), side(right, back)) {
        (1, side) | (side, 1) => Ok(side),
        (side, other) if side == other => Ok(side),
        _ => Err(format!("the shapes {left:?} and {right:?} do not broadcast")),
    };
    (1..=left.len().max(right.len())).rev().map(common).collect()
}

/// For each value of a tensor of the shape `to`, its index in one of the shape `from`.
pub fn spread(from: &[usize], to: &[usize]) -> Step<Vec<usize>> {
    if broadcast(from, to)? != to {
        return Err(format!("the shape {from:?} does not broadcast to {to:?}"));
    }
    let (strides, added) = (strides(from), to.len() - from.len());
    let stride = |axis: usize| {
        axis.checked_sub(added).filter(|&it| from[it] > 1).map_or(0, |it| strides[it])
    };
    Ok(offsets(to, |axis, at| Some(at * stride(axis)))?.into_iter().flatten().collect())
}
