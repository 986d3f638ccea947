"""Records tiny models from the installed XGBoost, with its margins, in VERSION.tsv.

Needs scikit-learn. Run `python -m data.versions.record` in crates/trees/tests.
A line holds a name, rows, their margins and the model's file. A model to refuse has no rows.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from train import NAMES, Table, Values, cells, classes, counts, draw, margins_of, samples, sign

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


def accepted() -> Iterator[tuple[str, xgb.Booster | xgb.XGBModel]]:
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
    if VERSION >= (2, 0):
        quantiles: dict[str, Any] = {"quantile_alpha": [0.2, 0.9]}
        yield "reg:quantileerror", fit(SIGNAL, objective="reg:quantileerror", **quantiles)
        yield "vector-leaves", fit(TARGETS, multi_strategy="multi_output_tree", max_depth=2)
    if VERSION >= (3, 3):
        expectiles: dict[str, Any] = {"expectile_alpha": [0.2, 0.5, 0.9]}
        yield "reg:expectileerror", fit(SIGNAL, objective="reg:expectileerror", **expectiles)
        yield (
            "equal-expectiles",
            fit(SIGNAL, objective="reg:expectileerror", **expectiles, base_score=1),
        )

    # Against the opposite labels, the first round is the best.
    wrapper = xgb.XGBRegressor(max_depth=1, num_parallel_tree=2, early_stopping_rounds=1, n_jobs=1)
    wrapper.fit(TABLE, TARGETS, eval_set=[(TABLE, -TARGETS)], verbose=False)
    yield "stopped-wrapper", wrapper
    yield "stopped-booster", wrapper.get_booster()


def refused() -> Iterator[tuple[str, xgb.Booster]]:
    yield "dart", fit(SIGNAL, 2, booster="dart", rate_drop=0.5)
    yield "gblinear", xgb.train({"booster": "gblinear"}, xgb.DMatrix(TABLE, SIGNAL), 1)
    kinds = xgb.DMatrix(THREE_CLASSES[:, None], SIGNAL, feature_names=["kind"], feature_types=["c"])
    yield "categorical", xgb.train({"tree_method": "hist", "max_depth": 1}, kinds, 1)


def saved(model: xgb.Booster | xgb.XGBModel) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.json"
        model.save_model(file)
        return file.read_text(encoding="utf-8")


def joined(table: Table) -> str:
    return ";".join(",".join(cells(row)) for row in table)


def lines() -> Iterator[list[str]]:
    rng = np.random.default_rng(1)
    for name, model in accepted():
        if isinstance(model, xgb.Booster):
            rows = samples(model, rng, 5)
            margins = margins_of(model, rows)
        else:
            rows = samples(model.get_booster(), rng, 5)
            margins = np.asarray(model.predict(rows, output_margin=True))
        yield [name, joined(rows), joined(margins), saved(model)]
    for name, booster in refused():
        yield [name, "", "", saved(booster)]


if __name__ == "__main__":
    text = "".join("\t".join(line) + "\n" for line in lines())
    Path(__file__).with_name(f"{xgb.__version__}.tsv").write_text(text, encoding="utf-8")
