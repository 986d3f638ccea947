"""Measures how often an input that is out of a network's range is answered wrongly.

`make` moves real inputs until the argument of some ReLU passes its range by a chosen share, and
keeps onnxruntime's outputs for them. `count` holds those against FOLDER/outputs.npy, which is
what `cyclotome network predict` gave for FOLDER/inputs.npy.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]

MARGIN = 1.625
"""That of `crates/networks/src/plan/calibration.rs`."""
DECADES = range(-4, 1)
"""The share is log-uniform in these decades."""


def probe(path: Path) -> Callable[[Floats], tuple[Floats, Floats]]:
    """A function from one input to the largest argument of each ReLU, and to the logits."""
    import onnx
    import onnxruntime  # type: ignore[import-untyped]

    model = onnx.load(path)
    names = [node.input[0] for node in model.graph.node if node.op_type == "Relu"]
    heads = [node.input[0] for node in model.graph.node if node.op_type == "Softmax"]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names + heads)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    wanted = [*names, *(heads or [model.graph.output[0].name])]

    def run(x: Floats) -> tuple[Floats, Floats]:
        *arguments, logits = session.run(wanted, {session.get_inputs()[0].name: x[None]})
        return np.array([np.abs(it).max() for it in arguments]), logits[0]

    return run


def make(model: Path, calibration: Path, data: Path, count: int, folder: Path) -> None:
    run, random, real = probe(model), np.random.default_rng(0), np.load(data)
    ranges = MARGIN * np.max([run(x)[0] for x in np.load(calibration)], axis=0)
    shares = 10 ** random.uniform(DECADES.start, DECADES.stop, count)
    inputs = []
    for number, share in enumerate(shares):
        x = real[number % len(real)]
        noise = random.normal(size=x.shape).astype(np.float32)
        # More contrast, noise everywhere, or a few spikes.
        direction = [x, noise, noise * (random.random(x.shape) < 0.05)][number % 3]
        low, high = 0.0, 1024.0
        for _ in range(28):
            middle = (low + high) / 2
            is_past = (run(x + middle * direction)[0] / ranges).max() > 1 + share
            low, high = (low, middle) if is_past else (middle, high)
        inputs.append(x + high * direction)
    folder.mkdir(exist_ok=True)
    np.save(folder / "inputs.npy", inputs)
    np.save(folder / "shares.npy", shares)
    np.save(folder / "expected.npy", [run(x)[1] for x in inputs])


def count(folder: Path) -> None:
    shares, expected, found = (
        np.load(folder / f"{it}.npy") for it in ("shares", "expected", "outputs")
    )
    is_answered = ~np.isnan(found).any(axis=1)
    is_wrong = is_answered & (found.argmax(axis=1) != expected.argmax(axis=1))
    errors = np.nan_to_num(np.abs(found - expected)).max(axis=1)
    print("past the range by,inputs,answered,another class,largest error")
    for decade in DECADES:
        rows = np.floor(np.log10(shares)) == decade
        counts = rows.sum(), is_answered[rows].sum(), is_wrong[rows].sum()
        print(f"{10.0**decade:g}", *counts, f"{errors[rows].max():.2f}", sep=",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    maker, counter = commands.add_parser("make"), commands.add_parser("count")
    for name in ("model", "calibration", "data"):
        maker.add_argument(name, type=Path)
    maker.add_argument("count", type=int)
    for command, run in ((maker, make), (counter, count)):
        command.add_argument("folder", type=Path)
        command.set_defaults(run=run)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
