"""Exports small random networks of each operator, with inputs and what onnxruntime gives for them.

Each goes into a folder of its own, as `model.onnx`, `inputs.npy` and `outputs.npy`.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

INPUTS = 72
END = 2**63 - 1
# Outputs that vary less come from dead ReLUs, and show little of the operators before those.
LEAST_SPREAD = 0.05


class Graph:
    """`graph.Conv(x, weights, pads=...)` adds a node. Arrays and numbers become initializers."""

    def __init__(self, random):
        self.random, self.nodes, self.initializers = random, [], []

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, domain="", **attributes):
            names = [f"{operator}_{len(self.nodes)}_{index}" for index in range(outputs)]
            inputs = [self.name_of(it) for it in inputs]
            self.nodes.append(
                helper.make_node(operator, inputs, names, domain=domain, **attributes)
            )
            return names[0] if outputs == 1 else names

        return add

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.initializers.append(numpy_helper.from_array(array, f"c{len(self.initializers)}"))
        return self.initializers[-1].name

    def weights(self, *shape):
        return self.random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))

    def conv(self, x, *shape, **attributes):
        return self.Conv(x, self.weights(*shape), self.weights(shape[0]), **attributes)

    def dense(self, x, rows, columns):
        return self.Gemm(x, self.weights(rows, columns), self.weights(rows), transB=1)

    def norm(self, x, channels):
        scale, bias, mean = (self.weights(channels) for _ in range(3))
        return self.BatchNormalization(x, scale, bias, mean, self.random.uniform(0.5, 2, channels))


def between(activation):
    return [6], lambda g, x: g.dense(activation(g, g.dense(x, 9, 6)), 4, 9)


def spelled_gelu(g, x):
    return g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5)


def spelled_tanh_gelu(g, x):
    inner = g.Mul(0.7978846, g.Add(x, g.Mul(0.044715, g.Mul(x, g.Mul(x, x)))))
    return g.Mul(0.5, g.Mul(x, g.Add(1.0, g.Tanh(inner))))


def residual(g, x):
    x = g.Relu(g.norm(g.conv(x, 2, 2, 3, 3, pads=[1] * 4), 2))
    branch = g.Relu(g.conv(x, 4, 2, 3, 3, pads=[1] * 4, strides=[2, 2]))
    shortcut = g.Pad(g.Slice(x, [0, 0], [END, END], [2, 3], [2, 2]), [0, 1, 0, 0, 0, 1, 0, 0])
    x = g.Relu(g.Add(g.conv(branch, 4, 4, 3, 3, pads=[1] * 4), shortcut))
    return g.dense(g.Flatten(g.GlobalAveragePool(x)), 3, 4)


def long_stream(g, x):
    for _ in range(5):
        x = g.Add(x, g.dense(g.Tanh(g.dense(x, 6, 5)), 5, 6))
    return x


def excitation(g, x):
    x = g.conv(x, 3, 2, 1, 1)
    return g.Mul(x, g.Sigmoid(g.conv(g.GlobalAveragePool(x), 3, 3, 1, 1)))


def channels_last(g, x):
    x = g.conv(g.Transpose(x, perm=[0, 3, 1, 2]), 3, 2, 3, 3)
    x = g.Transpose(g.Relu(g.Transpose(x, perm=[0, 2, 3, 1])), perm=[0, 3, 1, 2])
    return g.conv(x, 2, 3, 2, 2)


def computed_shape(g, x):
    batch = g.Unsqueeze(g.Gather(g.Shape(x), 0), [0])
    half = g.Div(g.Mul(g.Shape(x, start=1, end=2), g.Shape(x, start=-1)), 2)
    return g.Reshape(x, g.Concat(batch, half, g.Constant(value_ints=[-1]), axis=0))


def folded_weights(g, x):
    ones = g.ConstantOfShape([5, 3], value=numpy_helper.from_array(np.ones(1, np.float32)))
    ramp = g.Cast(g.Range(1, 6, 2), to=TensorProto.FLOAT)
    halves = g.Cast(g.weights(3, 5).astype(np.float16), to=TensorProto.FLOAT)
    chosen = g.Where(g.Equal(ramp, 3.0), g.Sqrt(ramp), g.Reciprocal(ramp))
    return g.MatMul(x, g.Add(g.Mul(ones, chosen), g.Transpose(g.Relu(halves))))


def gated(g, x):
    value, gate = g.Split(g.dense(x, 8, 5), axis=1, num_outputs=2, outputs=2)
    return g.Mul(value, g.Sigmoid(gate))


PICTURE = [2, 7, 6]
CASES = {
    "conv": (PICTURE, lambda g, x: g.conv(x, 3, 2, 3, 3, pads=[1] * 4)),
    "conv_strided": (
        PICTURE,
        lambda g, x: g.conv(x, 5, 2, 3, 2, strides=[2, 3], pads=[0, 1, 2, 0]),
    ),
    "conv_dilated": (PICTURE, lambda g, x: g.conv(x, 2, 2, 2, 3, dilations=[3, 2], pads=[2] * 4)),
    "conv_grouped": ([4, 4, 5], lambda g, x: g.Conv(x, g.weights(6, 2, 3, 3), group=2)),
    "conv_depthwise": ([3, 5, 5], lambda g, x: g.conv(x, 3, 1, 3, 3, group=3, pads=[1] * 4)),
    "conv_same_upper": (
        PICTURE,
        lambda g, x: g.conv(x, 2, 2, 2, 3, auto_pad="SAME_UPPER", strides=[1, 2]),
    ),
    "conv_same_lower": (
        PICTURE,
        lambda g, x: g.conv(x, 2, 2, 2, 3, auto_pad="SAME_LOWER", strides=[1, 2]),
    ),
    "conv_1d": ([3, 11], lambda g, x: g.conv(x, 4, 3, 3, strides=[2], pads=[1, 2])),
    "gemm": ([7], lambda g, x: g.Gemm(x, g.weights(7, 3), g.weights(1, 3), alpha=0.5, beta=2.0)),
    "gemm_transposed": (
        [7],
        lambda g, x: g.Transpose(g.Gemm(g.weights(7, 3), x, transA=1, transB=1)),
    ),
    "matmul": ([3, 4], lambda g, x: g.MatMul(g.weights(2, 3), g.MatMul(x, g.weights(4, 5)))),
    "matmul_stacked": ([2, 3, 4], lambda g, x: g.MatMul(x, g.weights(2, 4, 2))),
    "matmul_vectors": ([3, 4, 5], lambda g, x: g.MatMul(g.weights(3), g.MatMul(x, g.weights(5)))),
    "arithmetic": (
        PICTURE,
        lambda g, x: g.Neg(g.Sub(g.weights(6), g.Div(g.Mul(g.weights(2, 1, 1), x), 3.0))),
    ),
    "batch_norm": (PICTURE, lambda g, x: g.norm(x, 2)),
    "scaler": (
        [3],
        lambda g, x: g.Scaler(
            x, offset=[1.0, 2.0, 3.0], scale=[0.5, 2.0, 3.0], domain="ai.onnx.ml"
        ),
    ),
    "average": (PICTURE, lambda g, x: g.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])),
    "average_padded": (PICTURE, lambda g, x: g.AveragePool(x, kernel_shape=[3, 3], pads=[1] * 4)),
    "average_counting_pads": (
        PICTURE,
        lambda g, x: g.AveragePool(
            x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, ceil_mode=1, count_include_pad=1
        ),
    ),
    "average_rounding_up": (
        PICTURE,
        lambda g, x: g.AveragePool(x, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1),
    ),
    "global_average": (PICTURE, lambda g, x: g.GlobalAveragePool(x)),
    "reduce": (PICTURE, lambda g, x: g.ReduceSum(g.ReduceMean(x, [-1]), [1, 3], keepdims=0)),
    "max_pool": (
        PICTURE,
        lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1),
    ),
    "max_pool_padded": (
        PICTURE,
        lambda g, x: g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
    ),
    "max_pool_dilated": ([2, 9], lambda g, x: g.MaxPool(x, kernel_shape=[3], dilations=[2])),
    "global_max": ([3, 2, 3], lambda g, x: g.GlobalMaxPool(x)),
    "reshape": (
        PICTURE,
        lambda g, x: g.Squeeze(g.Unsqueeze(g.Reshape(x, [0, 3, -1]), [-1, 1]), [1]),
    ),
    "transpose": (PICTURE, lambda g, x: g.Transpose(x, perm=[0, 3, 1, 2])),
    "slice": (PICTURE, lambda g, x: g.Slice(x, [-2, 1], [-END, 100], [3, -2], [-2, 3])),
    "gather": (PICTURE, lambda g, x: g.Gather(x, [[0, -1], [3, 3]], axis=2)),
    "expand": ([3, 1], lambda g, x: g.Expand(x, [1, 1, 4])),
    "concat": ([2, 3], lambda g, x: g.Concat(x, g.weights(1, 2, 1), g.Tanh(x), axis=-1)),
    "pad": (PICTURE, lambda g, x: g.Pad(x, [1, -2, 0, 1], 0.5, [1, 3])),
    **{
        f"pad_{mode}": (
            [1, 4, 3],
            lambda g, x, mode=mode: g.Pad(x, [0, 0, 2, 1, 0, 0, 3, 2], mode=mode),
        )
        for mode in ("edge", "reflect", "wrap")
    },
    **{
        name.lower(): between(lambda g, x, name=name: getattr(g, name)(x))
        for name in [
            "Relu",
            "LeakyRelu",
            "Abs",
            "Elu",
            "Sigmoid",
            "Tanh",
            "Softplus",
            "Gelu",
            "HardSigmoid",
            "HardSwish",
        ]
    },
    "clip": between(lambda g, x: g.Clip(x, 0.0, 1.5)),
    "gelu_tanh": between(lambda g, x: g.Gelu(x, approximate="tanh")),
    "gelu_spelled": between(spelled_gelu),
    "gelu_tanh_spelled": between(spelled_tanh_gelu),
    "silu": between(lambda g, x: g.Mul(x, g.Sigmoid(x))),
    "square": between(lambda g, x: g.Mul(x, x)),
    "power": between(lambda g, x: g.Pow(g.Add(x, 0.5), 3.0)),
    "pass_through": between(lambda g, x: g.Dropout(g.Identity(g.Cast(x, to=TensorProto.FLOAT)))),
    "residual": ([2, 6, 6], residual),
    "long_stream": ([5], long_stream),
    "excitation": ([2, 3, 3], excitation),
    "channels_last": ([5, 5, 2], channels_last),
    "computed_shape": ([4, 3], computed_shape),
    "folded_weights": ([5], folded_weights),
    "gated": ([5], gated),
}


def draw(name, shape, build, random):
    graph = Graph(random)
    output = helper.make_tensor_value_info(build(graph, "x"), TensorProto.FLOAT, None)
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", *shape])
    whole = helper.make_graph(graph.nodes, name, [given], [output], graph.initializers)
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(whole, opset_imports=opsets, ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    inputs = random.uniform(-2, 2, size=(INPUTS, *shape)).astype(np.float32)
    return model, inputs, np.concatenate([session.run(None, {"x": it[None]})[0] for it in inputs])


def export(folder, shape, build, random):
    draws = (draw(folder.name, shape, build, random) for _ in range(100))
    model, inputs, outputs = next(it for it in draws if it[2].std(axis=0).mean() >= LEAST_SPREAD)

    folder.mkdir(parents=True)
    np.save(folder / "inputs.npy", inputs)
    np.save(folder / "outputs.npy", outputs)
    # As PyTorch does by default, half of the models keep their weights in a second file.
    is_external = bool(random.integers(2))
    onnx.save(
        model,
        folder / "model.onnx",
        save_as_external_data=is_external,
        size_threshold=0,
        location="model.onnx.data",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=np.random.SeedSequence().entropy)
    arguments = parser.parse_args()
    print(f"Exporting {len(CASES)} networks with --seed {arguments.seed}")
    random = np.random.default_rng(arguments.seed)
    for name, (shape, build) in CASES.items():
        export(arguments.folder / name, shape, build, random)


if __name__ == "__main__":
    main()
