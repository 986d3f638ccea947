//! The operators that a model may have.

use super::builder::{Builder, Tensor};
use super::node::{Node, is_standard};
use super::{Step, arithmetic, constants, products, selection, windows};
use crate::model::Unary;

type Operator = fn(&mut Builder, &Node) -> Step<Vec<Tensor>>;

macro_rules! one {
    (|$builder:pat_param, $node:pat_param| $body:expr) => {
        |$builder, $node| $body.map(|it| vec![it])
    };
    ($function:path) => {
        one!(|builder, node| $function(builder, node))
    };
}

macro_rules! unary {
    (|$node:pat_param| $function:expr) => {
        one!(|builder, node| {
            let $node = node;
            arithmetic::unary(builder, node.input(0)?, $function)
        })
    };
}

pub fn find(node: &Node) -> Step<Operator> {
    let domain = node.proto.domain.as_deref();
    let has_integers =
        node.inputs.iter().flatten().any(|it| it.is_integer && it.values().is_none());
    Ok(match node.operator() {
        "Scaler" if domain == Some("ai.onnx.ml") => one!(arithmetic::scaler),
        _ if !is_standard(domain) => {
            return Err(format!(
                "this operator of the domain {:?} is not supported",
                domain.unwrap_or_default()
            ));
        }

        "Identity" => one!(|_, node| node.input(0).cloned()),
        "Dropout" => one!(constants::dropout),
        "Cast" | "CastLike" => one!(constants::cast),
        "Constant" => one!(constants::constant),
        "ConstantOfShape" => one!(constants::of_shape),
        "Shape" => one!(constants::shape_of),
        "Range" => one!(constants::range),
        "Sqrt" | "Reciprocal" | "Exp" | "Log" | "Floor" | "Ceil" | "Equal" | "Where" => {
            one!(constants::elementwise)
        }

        "Reshape" => one!(selection::reshape),
        "Flatten" => one!(selection::flatten),
        "Squeeze" => one!(selection::squeeze),
        "Unsqueeze" => one!(selection::unsqueeze),
        "Transpose" => one!(selection::transpose),
        "Expand" => one!(selection::expand),
        "Slice" => one!(selection::slice),
        "Gather" => one!(selection::gather),
        "Pad" => one!(selection::pad),
        "Concat" => one!(selection::concat),
        "Split" => selection::split,

        _ if has_integers => {
            return Err(
                "encrypted integers would not round or wrap; cast them to floats first".into()
            );
        }
        "Conv" => one!(windows::convolve),
        "AveragePool" | "GlobalAveragePool" => one!(windows::average),
        "MaxPool" | "GlobalMaxPool" => one!(windows::maximum),
        "Gemm" => one!(products::gemm),
        "MatMul" => one!(products::matmul),
        "ReduceMean" | "ReduceSum" => one!(products::reduce),

        "Add" => {
            one!(|builder, node| arithmetic::add(builder, node.input(0)?, node.input(1)?, 1.0))
        }
        "Sub" => {
            one!(|builder, node| arithmetic::add(builder, node.input(0)?, node.input(1)?, -1.0))
        }
        "Mul" => {
            one!(|builder, node| arithmetic::multiply(builder, node.input(0)?, node.input(1)?))
        }
        "Div" => one!(arithmetic::divide),
        "Neg" => one!(arithmetic::negate),
        "Pow" => one!(arithmetic::power),
        "BatchNormalization" => one!(arithmetic::normalize),

        "Relu" => unary!(|_| Unary::RELU),
        "LeakyRelu" => unary!(|node| Unary::LeakyRelu(node.real("alpha", 0.01))),
        "Abs" => unary!(|_| Unary::LeakyRelu(-1.0)),
        "Clip" => unary!(|node| Unary::Clip(
            node.scalar("min", 1, f64::NEG_INFINITY)?,
            node.scalar("max", 2, f64::INFINITY)?
        )),
        "Elu" => unary!(|node| Unary::Elu(node.real("alpha", 1.0))),
        "Sigmoid" => unary!(|_| Unary::Sigmoid),
        "Tanh" => unary!(|_| Unary::Tanh),
        "Erf" => unary!(|_| Unary::Erf),
        "Softplus" => unary!(|_| Unary::Softplus),
        "Gelu" => unary!(|node| if node.text("approximate") == Some("tanh") {
            Unary::TanhGelu
        } else {
            Unary::Gelu
        }),
        "Swish" | "HardSwish" | "HardSigmoid" => one!(arithmetic::gate),

        "Softmax" | "LogSoftmax" | "ArgMax" => {
            return Err("it may stand only at the end of a model".into());
        }
        _ => return Err("this operator is not supported".into()),
    })
}
