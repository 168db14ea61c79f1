"""A table with every kind of input, and random formulas on it that need no search."""

import numpy as np
import pandas as pd

from gainscope.engine import Table
from gainscope.engine.formula import Category, Formula, Number, Operation
from gainscope.engine.formula.expression import Expression
from gainscope.engine.formula.functions import BINARY, UNARY
from gainscope.engine.formula.inputs import make_input_node
from gainscope.engine.formula.mutation import Mutator
from gainscope.engine.formula.sample import Sample

ROW_COUNT = 300
INPUTS = ["normal", "large mean", "with_missing", "with_outlier", "grade", "kind", "time"]


def make_mixed_frame(seed=0):
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=ROW_COUNT)
    return pd.DataFrame(
        {
            "normal": normal,
            "large mean": rng.normal(5_000, 2, ROW_COUNT),
            "with_missing": np.where(
                rng.random(ROW_COUNT) < 0.2, np.nan, rng.normal(size=ROW_COUNT)
            ),
            "with_outlier": np.where(np.arange(ROW_COUNT) == 5, 1e9, rng.normal(size=ROW_COUNT)),
            "grade": pd.array(rng.choice([1, 2, 3, None], ROW_COUNT), "Int64"),
            "kind": rng.choice(["a", "b", "c", None], ROW_COUNT),
            "time": pd.Timestamp("2020-01-01", tz="Europe/Oslo")
            + pd.to_timedelta(rng.integers(0, 9_000, ROW_COUNT), "h"),
            "y": normal + rng.normal(size=ROW_COUNT),
            "is high": normal + rng.normal(size=ROW_COUNT) > 0,
        }
    )


FRAME = make_mixed_frame()
TABLE = Table(FRAME)


def make_sample(is_logistic):
    target = FRAME["is high" if is_logistic else "y"].to_numpy(float)
    frame = TABLE.frame(names=INPUTS)
    inputs = [make_input_node(frame[name], target) for name in INPUTS]
    return inputs, Sample(inputs, frame, target, target.mean() if is_logistic else None)


SAMPLES = {is_logistic: make_sample(is_logistic) for is_logistic in (False, True)}


def make_random_expression(sample, seed, size):
    rng = np.random.default_rng(seed)

    def make_shape(size):
        if size == 1:
            return Expression(input_index=int(rng.integers(len(INPUTS))))
        if size == 2 or rng.random() < 0.3:
            return Expression(str(rng.choice(UNARY)), [make_shape(size - 1)])
        left_size = int(rng.integers(1, size - 1))
        return Expression(
            str(rng.choice(BINARY)), [make_shape(left_size), make_shape(size - 1 - left_size)]
        )

    return Mutator(sample, seed).randomize_weights(make_shape(size))


def make_random_formula(seed):
    is_logistic = seed % 2 == 1
    inputs, sample = SAMPLES[is_logistic]
    expression = make_random_expression(sample, seed, 2 + seed % 9)
    nodes = expression.to_nodes(inputs, sample)
    if is_logistic:
        return Formula("is high", nodes, expression.weight, expression.bias, "true")
    return Formula("y", nodes, expression.weight, expression.bias)


CATEGORY_FORMULA = Formula(
    "is high",
    (
        Category("kind", ("a", "b"), (2.0, -1.0, 0.5, 0.0)),
        Number("normal", 0, 1, -9, 9, 0),
        Operation("add", (0, 1), (1.0, 1.0), (0.0, 0.0)),
    ),
    1.0,
    0.0,
    "true",
)
