//! Products with constant matrices, and sums along axes.

use super::arithmetic::add;
use super::builder::{Builder, Tensor};
use super::node::Node;
use super::{Step, shape};

/// A stack of matrices within a tensor.
struct Matrices<'a> {
    tensor: &'a Tensor,
    stack: &'a [usize],
    /// The rows and the columns, and the stride of each.
    sides: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrices<'a> {
    /// A vector counts as a row.
    fn of(tensor: &'a Tensor, is_transposed: bool) -> Step<Self> {
        let (stack, [rows, columns]) = match tensor.shape[..] {
            [] => return Err("an operand has no axis".into()),
            [len] => (&[][..], [1, len]),
            [.., rows, columns] => (&tensor.shape[..tensor.shape.len() - 2], [rows, columns]),
        };
        let (sides, strides) = if is_transposed {
            ([columns, rows], [1, columns])
        } else {
            ([rows, columns], [columns, 1])
        };
        Ok(Self { tensor, stack, sides, strides })
    }

    fn index(&self, matrix: usize, row: usize, column: usize) -> usize {
        matrix * self.sides[0] * self.sides[1] + row * self.strides[0] + column * self.strides[1]
    }
}

fn product(builder: &mut Builder, left: &Matrices, right: &Matrices, factor: f64) -> Step {
    let ([rows, inner], [other, columns]) = (left.sides, right.sides);
    if inner != other {
        return Err(format!(
            "the shapes {:?} and {:?} do not multiply",
            left.tensor.shape, right.tensor.shape
        ));
    }
    let (hidden, weights, is_left) = match (left.tensor.values(), right.tensor.values()) {
        (_, Some(weights)) => (left.tensor, weights, true),
        (Some(weights), _) => (right.tensor, weights, false),
        _ => return Err("one of its matrices must not depend on the data".into()),
    };
    let stack = shape::broadcast(left.stack, right.stack)?;
    let sides = [&stack[..], &[rows, columns]].concat();
    let map = &*builder.operand(hidden, shape::len(&sides)?.saturating_mul(inner))?;
    let pairs =
        shape::spread(left.stack, &stack)?.into_iter().zip(shape::spread(right.stack, &stack)?);
    let sums = pairs.flat_map(|(a, b)| {
        (0..rows * columns).map(move |at| {
            let term = move |k| {
                let (i, j) = (left.index(a, at / columns, k), right.index(b, k, at % columns));
                if is_left { (map, i, factor * weights[j]) } else { (map, j, factor * weights[i]) }
            };
            ((0..inner).map(term), 0.0)
        })
    });
    Ok(Tensor::new(sides, [1, 1], builder.combine(sums)?))
}

pub fn gemm(builder: &mut Builder, node: &Node) -> Step {
    let (a, b) = (node.input(0)?, node.input(1)?);
    if a.shape.len() != 2 || b.shape.len() != 2 {
        return Err(format!(
            "the shapes {:?} and {:?} are not those of two matrices",
            a.shape, b.shape
        ));
    }
    let (a, b) = (
        Matrices::of(a, node.integer("transA", 0) != 0)?,
        Matrices::of(b, node.integer("transB", 0) != 0)?,
    );
    let result = product(builder, &a, &b, node.real("alpha", 1.0))?;
    match node.optional(2) {
        Some(addend) => add(builder, &result, addend, node.real("beta", 1.0)),
        None => Ok(result),
    }
}

pub fn matmul(builder: &mut Builder, node: &Node) -> Step {
    let (a, b) = (node.input(0)?, node.input(1)?);
    let [is_row, is_column] = [a, b].map(|it| it.shape.len() == 1);
    let mut result = product(builder, &Matrices::of(a, false)?, &Matrices::of(b, is_column)?, 1.0)?;
    let rank = result.shape.len();
    for (axis, is_added) in [(rank - 1, is_column), (rank - 2, is_row)] {
        if is_added {
            result.shape.remove(axis);
        }
    }
    Ok(result)
}

pub fn reduce(builder: &mut Builder, node: &Node) -> Step {
    let (x, rank) = (node.input(0)?, node.input(0)?.shape.len());
    let axes = match shape::axes(&node.list("axes", 1)?.unwrap_or_default(), rank)? {
        none if none.is_empty() && node.integer("noop_with_empty_axes", 0) == 0 => {
            (0..rank).collect()
        }
        axes => axes,
    };
    let strides = shape::strides(&x.shape);
    let sides = |is_summed| {
        Vec::from_iter(
            (0..rank).map(|it| if axes.contains(&it) == is_summed { x.shape[it] } else { 1 }),
        )
    };
    let offsets =
        |is_summed| shape::offsets(&sides(is_summed), |axis, at| Some(at * strides[axis]));
    let (starts, terms, map) = (offsets(false)?, offsets(true)?, builder.operand(x, x.len())?);
    let (map, weight) =
        (&*map, if node.operator() == "ReduceMean" { (terms.len() as f64).recip() } else { 1.0 });
    let sum = |start: usize| (terms.iter().flatten().map(move |it| (map, start + it, weight)), 0.0);
    let keeps =
        |&(axis, _): &(usize, usize)| node.integer("keepdims", 1) != 0 || !axes.contains(&axis);
    let kept = sides(false).into_iter().enumerate().filter(keeps).map(|it| it.1).collect();
    Ok(Tensor::new(kept, [1, 1], builder.combine(starts.into_iter().flatten().map(sum))?))
}
