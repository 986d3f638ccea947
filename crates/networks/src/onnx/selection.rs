//! Operators that only move values.

use super::builder::{Builder, Tensor};
use super::node::Node;
use super::{Step, shape};

/// The values of x at these indices, and `fill` where there is none.
fn selected(
    builder: &mut Builder,
    x: &Tensor,
    sides: Vec<usize>,
    indices: Vec<Option<usize>>,
    fill: f64,
) -> Step {
    let map = builder.settle(x)?;
    let row = |index: Option<usize>| {
        (index.map(|it| (&*map, it, 1.0)), if index.is_some() { 0.0 } else { fill })
    };
    let mut result = Tensor::new(sides, x.gaps, builder.combine(indices.into_iter().map(row))?);
    result.is_integer = x.is_integer;
    Ok(result)
}

/// `source(axis, coordinate)` is the coordinate in x along the same axis.
fn by_axis(
    builder: &mut Builder,
    x: &Tensor,
    sides: Vec<usize>,
    fill: f64,
    source: impl Fn(usize, usize) -> Option<usize>,
) -> Step {
    let strides = shape::strides(&x.shape);
    let indices = shape::offsets(&sides, |axis, at| Some(source(axis, at)? * strides[axis]))?;
    selected(builder, x, sides, indices, fill)
}

pub fn reshaped(builder: &mut Builder, x: &Tensor, sides: Vec<usize>) -> Step {
    if shape::len(&sides)? != x.len() {
        return Err(format!("the shape {:?} cannot become {sides:?}", x.shape));
    }
    let mut result = Tensor::new(sides, x.gaps, builder.settle(x)?);
    result.is_integer = x.is_integer;
    Ok(result)
}

pub fn reshape(builder: &mut Builder, node: &Node) -> Step {
    let (x, mut wanted) = (node.input(0)?, node.required_list("shape", 1)?);
    if x.values().is_none() && wanted.first() == Some(&(builder.batches[0] as i64)) {
        wanted[0] = builder.batches[1] as i64;
    }
    let open = wanted.iter().position(|&it| it == -1);
    for (axis, side) in wanted.iter_mut().enumerate() {
        if *side == 0 && node.integer("allowzero", 0) == 0 {
            *side = x.shape.get(axis).map_or(0, |&it| it as i64);
        } else if Some(axis) == open {
            *side = 1;
        }
    }
    let mut sides = shape::sizes(&wanted)?;
    if let Some(axis) = open {
        sides[axis] = x.len() / shape::len(&sides)?.max(1);
    }
    reshaped(builder, x, sides)
}

pub fn flatten(builder: &mut Builder, node: &Node) -> Step {
    let (x, axis) = (node.input(0)?, node.integer("axis", 1));
    let axis = if axis == x.shape.len() as i64 {
        x.shape.len()
    } else {
        shape::index(axis, x.shape.len())?
    };
    reshaped(builder, x, vec![x.shape[..axis].iter().product(), x.shape[axis..].iter().product()])
}

pub fn squeeze(builder: &mut Builder, node: &Node) -> Step {
    let x = node.input(0)?;
    let axes = node.list("axes", 1)?.map(|it| shape::axes(&it, x.shape.len())).transpose()?;
    let stays =
        |&axis: &usize| axes.as_ref().map_or(x.shape[axis] != 1, |axes| !axes.contains(&axis));
    reshaped(builder, x, (0..x.shape.len()).filter(stays).map(|axis| x.shape[axis]).collect())
}

pub fn unsqueeze(builder: &mut Builder, node: &Node) -> Step {
    let (x, axes) = (node.input(0)?, node.required_list("axes", 1)?);
    shape::len(&vec![1; axes.len()])?;
    let (mut sides, mut axes) = (x.shape.clone(), shape::axes(&axes, x.shape.len() + axes.len())?);
    axes.sort_unstable();
    axes.into_iter().for_each(|axis| sides.insert(axis, 1));
    reshaped(builder, x, sides)
}

pub fn transpose(builder: &mut Builder, node: &Node) -> Step {
    let (x, rank) = (node.input(0)?, node.input(0)?.shape.len());
    let order =
        node.integers("perm").map_or(Ok((0..rank).rev().collect()), |it| shape::axes(it, rank))?;
    if order.len() != rank {
        return Err(format!("it orders {} of {rank} axes", order.len()));
    }
    let (sides, strides) =
        (Vec::from_iter(order.iter().map(|&axis| x.shape[axis])), shape::strides(&x.shape));
    let indices = shape::offsets(&sides, |axis, at| Some(at * strides[order[axis]]))?;
    selected(builder, x, sides, indices, 0.0)
}

pub fn expand(builder: &mut Builder, node: &Node) -> Step {
    let x = node.input(0)?;
    let sides = shape::broadcast(&x.shape, &shape::sizes(&node.required_list("shape", 1)?)?)?;
    let indices = shape::spread(&x.shape, &sides)?.into_iter().map(Some).collect();
    selected(builder, x, sides, indices, 0.0)
}

/// The axes that `count` numbers are for.
fn axes_for(node: &Node, input: usize, count: usize) -> Step<Vec<usize>> {
    let axes = node.list("axes", input)?.unwrap_or_else(|| (0..count as i64).collect());
    if axes.len() != count {
        return Err(format!("it has numbers for {count} axes, and names {}", axes.len()));
    }
    shape::axes(&axes, node.input(0)?.shape.len())
}

pub fn slice(builder: &mut Builder, node: &Node) -> Step {
    let (x, starts, ends) =
        (node.input(0)?, node.required_list("starts", 1)?, node.required_list("ends", 2)?);
    let steps = node.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    if ends.len() != starts.len() || steps.len() != starts.len() || steps.contains(&0) {
        return Err("each start needs an end, and a step other than 0".into());
    }
    let (mut sides, mut walks) = (x.shape.clone(), vec![(0, 1); x.shape.len()]);
    for (index, axis) in axes_for(node, 3, starts.len())?.into_iter().enumerate() {
        let side = x.shape[axis] as i64;
        let (step, from_start) =
            (
                steps[index].clamp(-side - 1, side + 1),
                |it: i64| if it < 0 { it + side } else { it },
            );
        let back = i64::from(step < 0);
        let start = from_start(starts[index]).max(0).min(side - back);
        let end = from_start(ends[index]).max(-back).min(side - back);
        sides[axis] = (((end - start) * step.signum()).max(0) as usize)
            .div_ceil(step.unsigned_abs() as usize);
        walks[axis] = (start, step);
    }
    let mut result = by_axis(builder, x, sides, 0.0, |axis, at| {
        Some((walks[axis].0 + at as i64 * walks[axis].1) as usize)
    })?;
    for (gap, walk) in result.gaps.iter_mut().rev().zip(walks.iter().skip(2).rev()) {
        *gap = gap.saturating_mul(walk.1.unsigned_abs() as usize);
    }
    Ok(result)
}

pub fn gather(builder: &mut Builder, node: &Node) -> Step {
    let (x, picks) = (node.input(0)?, node.required_list("indices", 1)?);
    let along = shape::index(node.integer("axis", 0), x.shape.len())?;
    let picks =
        picks.iter().map(|&it| shape::index(it, x.shape[along])).collect::<Step<Vec<_>>>()?;
    let with = |middle: &[usize]| [&x.shape[..along], middle, &x.shape[along + 1..]].concat();
    let flat = by_axis(builder, x, with(&[picks.len()]), 0.0, |axis, at| {
        Some(if axis == along { picks[at] } else { at })
    })?;
    reshaped(builder, &flat, with(&node.input(1)?.shape))
}

pub fn pad(builder: &mut Builder, node: &Node) -> Step {
    let (x, pads) = (node.input(0)?, node.required_list("pads", 1)?);
    let (mut sides, mut before) =
        (Vec::from_iter(x.shape.iter().map(|&it| it as i64)), vec![0; x.shape.len()]);
    for (index, axis) in axes_for(node, 3, pads.len() / 2)?.into_iter().enumerate() {
        before[axis] = pads[index];
        sides[axis] =
            sides[axis].saturating_add(pads[index]).saturating_add(pads[index + pads.len() / 2]);
    }
    let outside: fn(i64, i64) -> Option<i64> = match node.text("mode").unwrap_or("constant") {
        "constant" => |_, _| None,
        _ if x.len() == 0 || pads.iter().any(|&it| it < 0) => {
            return Err("only the mode `constant` may crop".into());
        }
        "edge" => |at, side| Some(at.clamp(0, side - 1)),
        "wrap" => |at, side| Some(at.rem_euclid(side)),
        "reflect" => {
            |at, side| Some(side - 1 - (at.rem_euclid((2 * side - 2).max(1)) - (side - 1)).abs())
        }
        mode => return Err(format!("its mode {mode:?} is not supported")),
    };
    by_axis(builder, x, shape::sizes(&sides)?, node.scalar("value", 2, 0.0)?, |axis, at| {
        let (at, side) = ((at as i64).saturating_sub(before[axis]), x.shape[axis] as i64);
        if (0..side).contains(&at) { Some(at) } else { outside(at, side) }.map(|it| it as usize)
    })
}

pub fn concat(builder: &mut Builder, node: &Node) -> Step {
    let (first, parts) = (node.input(0)?, Vec::from_iter(node.inputs.iter().flatten()));
    let (axis, mut sides) =
        (shape::index(node.integer("axis", 0), first.shape.len())?, first.shape.clone());
    let fits = |it: &Tensor| {
        it.shape.len() == sides.len()
            && (0..sides.len()).all(|i| i == axis || it.shape[i] == sides[i])
    };
    if let Some(other) = parts.iter().find(|it| !fits(it)) {
        return Err(format!(
            "the shapes {sides:?} and {:?} do not join along axis {axis}",
            other.shape
        ));
    }
    sides[axis] = parts.iter().map(|it| it.shape[axis]).sum();
    shape::len(&sides)?;
    let (maps, runs) = (
        parts.iter().map(|it| builder.settle(it)).collect::<Step<Vec<_>>>()?,
        sides[..axis].iter().product(),
    );
    let rows = (0..runs).flat_map(|run| {
        maps.iter().flat_map(move |map| {
            let len = map.len() / runs;
            (run * len..(run + 1) * len).map(|row| ([(&**map, row, 1.0)], 0.0))
        })
    });
    let gaps = parts.iter().map(|it| it.gaps).fold([1, 1], Ord::max);
    let mut result = Tensor::new(sides, gaps, builder.combine(rows)?);
    result.is_integer = first.is_integer;
    Ok(result)
}

pub fn split(builder: &mut Builder, node: &Node) -> Step<Vec<Tensor>> {
    let (x, count) = (node.input(0)?, node.proto.output.len());
    let along = shape::index(node.integer("axis", 0), x.shape.len())?;
    let (side, share) = (x.shape[along], x.shape[along].div_ceil(count));
    let even = || Ok((0..count).map(|part| side.saturating_sub(part * share).min(share)).collect());
    let lens = node.list("split", 1)?.map_or_else(even, |it| shape::sizes(&it))?;
    if lens.iter().sum::<usize>() != side {
        return Err(format!("parts of {lens:?} do not make {side}"));
    }
    let mut end = 0;
    let part = |&len: &usize| {
        let (start, mut sides) = (end, x.shape.clone());
        (sides[along], end) = (len, start + len);
        by_axis(builder, x, sides, 0.0, |axis, at| {
            Some(if axis == along { start + at } else { at })
        })
    };
    lens.iter().map(part).collect()
}
