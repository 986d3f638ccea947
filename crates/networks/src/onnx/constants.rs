//! Operators that make constants, or work only on them.

use rten_onnx::onnx::DataType;

use super::builder::{Builder, Tensor};
use super::node::Node;
use super::{Step, shape, weights};

fn vector(values: impl IntoIterator<Item = f64>, is_integer: bool) -> Tensor {
    let values = Vec::from_iter(values);
    Tensor::constant(vec![values.len()], values, is_integer)
}

pub fn constant(_: &mut Builder, node: &Node) -> Step {
    let first = node.proto.attribute.first().ok_or("it has no value")?;
    match first.name.as_deref().unwrap_or_default() {
        "value" => node.value.clone().ok_or("it has no value".into()),
        name @ "value_float" => Ok(Tensor::constant(Vec::new(), vec![node.real(name, 0.0)], false)),
        name @ "value_int" => {
            Ok(Tensor::constant(Vec::new(), vec![node.integer(name, 0) as f64], true))
        }
        "value_floats" => Ok(vector(first.floats.iter().map(|&it| it.into()), false)),
        "value_ints" => Ok(vector(first.ints.iter().map(|&it| it as f64), true)),
        name => Err(format!("its {name:?} is not supported")),
    }
}

pub fn of_shape(_: &mut Builder, node: &Node) -> Step {
    let (sides, like) = (shape::sizes(&node.required_list("shape", 0)?)?, node.value.as_ref());
    let value = like.and_then(|it| it.values()?.first()).copied().unwrap_or(0.0);
    let values = vec![value; shape::len(&sides)?];
    Ok(Tensor::constant(sides, values, like.is_some_and(|it| it.is_integer)))
}

pub fn shape_of(_: &mut Builder, node: &Node) -> Step {
    let (sides, rank) = (&node.input(0)?.shape, node.input(0)?.shape.len() as i64);
    let [start, end] = [node.integer("start", 0), node.integer("end", rank)]
        .map(|it| if it < 0 { it + rank } else { it }.clamp(0, rank) as usize);
    Ok(vector(sides[start..end.max(start)].iter().map(|&it| it as f64), true))
}

pub fn range(_: &mut Builder, node: &Node) -> Step {
    let [start, limit, step] = [
        node.scalar("start", 0, 0.0)?,
        node.scalar("limit", 1, 0.0)?,
        node.scalar("delta", 2, 1.0)?,
    ];
    let len = shape::len(&[((limit - start) / step).ceil() as usize])?;
    Ok(vector((0..len).map(|index| start + index as f64 * step), node.input(0)?.is_integer))
}

pub fn cast(_: &mut Builder, node: &Node) -> Step {
    let (x, kind) = (node.input(0)?, DataType(node.integer("to", 0) as i32));
    let is_integer = node.optional(1).map(|like| like.is_integer).or(weights::is_integer(kind));
    match (is_integer.ok_or("it casts to a type that is no plain number")?, x.values()) {
        (false, Some(values)) => Ok(Tensor::constant(x.shape.clone(), values.to_vec(), false)),
        (false, None) => {
            let mut real = x.clone();
            real.is_integer = false;
            Ok(real)
        }
        (true, None) => Err("encrypted numbers cannot be rounded to integers".into()),
        (true, Some(values)) => {
            let whole =
                |&it: &f64| if kind == DataType::BOOL { f64::from(it != 0.0) } else { it.trunc() };
            Ok(Tensor::constant(x.shape.clone(), values.iter().map(whole).collect(), true))
        }
    }
}

pub fn dropout(_: &mut Builder, node: &Node) -> Step {
    match node.scalar("training_mode", 2, 0.0)? {
        0.0 => node.input(0).cloned(),
        _ => Err("it is in training mode; call `eval()` before the export".into()),
    }
}

pub fn elementwise(_: &mut Builder, node: &Node) -> Step {
    let (count, function): (usize, fn([f64; 3]) -> f64) = match node.operator() {
        "Sqrt" => (1, |[x, ..]| x.sqrt()),
        "Reciprocal" => (1, |[x, ..]| x.recip()),
        "Exp" => (1, |[x, ..]| x.exp()),
        "Log" => (1, |[x, ..]| x.ln()),
        "Floor" => (1, |[x, ..]| x.floor()),
        "Ceil" => (1, |[x, ..]| x.ceil()),
        "Equal" => (2, |[x, y, _]| f64::from(x == y)),
        _ => (3, |[condition, x, y]| if condition != 0.0 { x } else { y }),
    };
    let inputs = (0..count).map(|index| node.input(index)).collect::<Step<Vec<_>>>()?;
    zipped(&inputs, inputs[count - 1].is_integer, function)
}

/// `function` of up to three constants, which broadcast.
pub fn zipped(inputs: &[&Tensor], is_integer: bool, function: impl Fn([f64; 3]) -> f64) -> Step {
    let sides =
        inputs.iter().try_fold(Vec::new(), |sides, it| shape::broadcast(&sides, &it.shape))?;
    let mut arguments = vec![[0.0; 3]; shape::len(&sides)?];
    for (place, input) in inputs.iter().enumerate() {
        let values = input.values().ok_or("it is supported only on constants")?;
        let indices = shape::spread(&input.shape, &sides)?;
        arguments.iter_mut().zip(indices).for_each(|(it, index)| it[place] = values[index]);
    }
    Ok(Tensor::constant(sides, arguments.into_iter().map(function).collect(), is_integer))
}
