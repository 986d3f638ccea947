"""Records tiny models from the installed XGBoost, with its margins, in VERSION.tsv.

Needs scikit-learn and pandas. Run `python -m data.versions.record` in crates/trees/tests.
A line holds a name, rows, their margins, their predictions and the model's file, in hex if it is
UBJSON. A model to refuse has no rows.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-not-found, import-untyped, unused-ignore]
import xgboost as xgb
from train import (
    NAMES,
    Table,
    Values,
    cells,
    classes,
    counts,
    draw,
    margins_of,
    predictions_of,
    samples,
    sign,
)

VERSION = tuple(int(part) for part in xgb.__version__.split(".")[:2])
TABLE, SIGNAL = draw(np.random.default_rng(0), 200, missing=0.1)
TARGETS = np.column_stack([SIGNAL, counts(SIGNAL)])
THREE_CLASSES = classes(3)(SIGNAL)

YES_OR_NO = ["binary:logistic", "binary:logitraw", "binary:hinge", "reg:logistic"]
RANKING = ["rank:map", "rank:ndcg", "rank:pairwise"]
POSITIVE = ["count:poisson", "reg:gamma", "reg:tweedie", "survival:aft", "survival:cox"]
LOSSES = ["squarederror", "squaredlogerror", "absoluteerror", "pseudohubererror"]


def fit(
    labels: Values, rounds: int = 1, names: list[str] | None = None, **parameters: Any
) -> xgb.Booster:
    data = xgb.DMatrix(TABLE, labels, feature_names=names, nthread=1)
    if parameters.get("objective") == "survival:aft":
        data.set_info(label_lower_bound=labels, label_upper_bound=labels + 1)
    defaults = {"max_depth": 1, "min_child_weight": 0, "tree_method": "hist", "nthread": 1}
    return xgb.train(defaults | parameters, data, rounds)


def accepted() -> Iterator[tuple[str, xgb.Booster]]:
    for objective in YES_OR_NO + RANKING:
        yield objective, fit(sign(SIGNAL), objective=objective, base_score=0.3)
    for objective in POSITIVE + [f"reg:{loss}" for loss in LOSSES]:
        yield objective, fit(counts(SIGNAL) + 1, objective=objective, base_score=2.5)
    for objective in ["multi:softmax", "multi:softprob"]:
        yield objective, fit(THREE_CLASSES, objective=objective, num_class=3)
    yield "named", fit(sign(SIGNAL), 2, NAMES, objective="binary:logistic", max_depth=2)
    yield "near-certain", fit(sign(SIGNAL), objective="binary:logistic", base_score=0.9999999)
    yield "multi-label", fit(TARGETS > 1, objective="binary:logistic")
    yield "multi-target", fit(TARGETS)
    yield "parallel", fit(TARGETS, num_parallel_tree=2, subsample=0.5)
    yield "pruned", fit(SIGNAL, tree_method="exact", max_depth=3, gamma=8)
    yield "dart", fit(SIGNAL, 4, booster="dart", rate_drop=0.5, one_drop=1)
    if VERSION >= (2, 0):
        quantiles: dict[str, Any] = {"quantile_alpha": [0.49, 0.5]}
        yield "reg:quantileerror", fit(SIGNAL, objective="reg:quantileerror", **quantiles)
        yield "vector-leaves", fit(TARGETS, multi_strategy="multi_output_tree", max_depth=2)
    if VERSION >= (3, 3):
        expectiles: dict[str, Any] = {"expectile_alpha": [0.2, 0.5, 0.9]}
        yield "reg:expectileerror", fit(SIGNAL, objective="reg:expectileerror", **expectiles)
        yield (
            "equal-expectiles",
            fit(SIGNAL, objective="reg:expectileerror", **expectiles, base_score=1),
        )


def categorical() -> tuple[xgb.Booster, Table]:
    """With rows of codes: those of training, and invalid, unseen and missing ones."""
    rng = np.random.default_rng(2)
    names: dict[str, list[Any]] = {
        "kind": list("fedcba"),
        "size": [-20, 10, 30],
        "town": ["éa", "b"],
    }
    codes = {name: rng.integers(len(own), size=200) for name, own in names.items()}
    labels = codes["kind"] % 2 + (codes["size"] == 1) + codes["town"] + SIGNAL / 9
    frame = pd.DataFrame({it: pd.Categorical.from_codes(codes[it], names[it]) for it in names})
    data = xgb.DMatrix(frame, labels, enable_categorical=True, nthread=1)
    booster = xgb.train({"tree_method": "hist", "max_depth": 3, "nthread": 1}, data, 1)
    odd = [-1, -0.5, 1.5, 6, 99, 2**24, np.nan]
    rows = [[code, code % 3, code % 2] for code in range(6)] + [[it, it, it] for it in odd]
    return booster, np.array(rows, dtype=np.float32)


def saved(model: xgb.Booster | xgb.XGBModel, extension: str = "json") -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"model.{extension}"
        model.save_model(file)
        return file.read_bytes().hex() if extension == "ubj" else file.read_text(encoding="utf-8")


def joined(table: Table) -> str:
    return ";".join(",".join(cells(row)) for row in table)


def answers(booster: xgb.Booster, rows: Table) -> list[str]:
    return [joined(it) for it in (rows, margins_of(booster, rows), predictions_of(booster, rows))]


def lines() -> Iterator[list[str]]:
    rng = np.random.default_rng(1)
    models = [(name, booster, samples(booster, rng, 5)) for name, booster in accepted()]
    for name, booster, rows in [*models, ("categorical", *categorical())]:
        yield [name, *answers(booster, rows), saved(booster)]
        if name in ("named", "dart", "vector-leaves", "categorical"):
            yield [f"{name}.ubj", *answers(booster, rows), saved(booster, "ubj")]

    # Against the opposite labels, the first round is the best.
    wrapper = xgb.XGBRegressor(max_depth=1, num_parallel_tree=2, early_stopping_rounds=1, n_jobs=1)
    wrapper.fit(TABLE, TARGETS, eval_set=[(TABLE, -TARGETS)], verbose=False)
    rows = samples(wrapper.get_booster(), rng, 5)
    best = [joined(rows), *[joined(np.asarray(wrapper.predict(rows)))] * 2]
    yield ["stopped-wrapper", *best, saved(wrapper)]
    yield ["stopped-booster", *best, saved(wrapper.get_booster())]
    yield ["all-trees", *answers(wrapper.get_booster(), rows), saved(wrapper.get_booster())]

    linear = xgb.train({"booster": "gblinear"}, xgb.DMatrix(TABLE, SIGNAL), 1)
    yield ["gblinear", "", "", "", saved(linear)]


if __name__ == "__main__":
    text = "".join("\t".join(line) + "\n" for line in lines())
    Path(__file__).with_name(f"{xgb.__version__}.tsv").write_text(text, encoding="utf-8")
