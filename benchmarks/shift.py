"""The shift test's false alarms, power and cost on generated time series.

python -m benchmarks.shift [accuracy] [cost]
"""

from __future__ import annotations

import sys
from statistics import median
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from benchmarks.timing import time_call
from gainscope.engine import Table, rank
from gainscope.engine.core.column import Array, Mask
from gainscope.engine.ranking.shift_test import ShiftTest

Series = Literal["autoregressive", "incident", "random walk"]

ROW_COUNT = 2_000
TRIAL_COUNT = 100
UNRELATED_COLUMN_COUNT = 20
AUTOCORRELATION = 0.98


class Accuracy(NamedTuple):
    """Fractions of the unrelated columns, and of the trials for the planted column."""

    unrelated_above_chance: float
    unrelated_kept: float
    planted_kept: float


def generate_series(kind: Series, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return `[row, column]` of independent series, each with mean 0 and deviation 1."""
    steps = rng.normal(size=shape)
    if kind == "random walk":
        values = steps.cumsum(axis=0)
    else:
        steps[0] *= np.sqrt((1 - AUTOCORRELATION) / (1 + AUTOCORRELATION))  # A stationary start.
        values = pd.DataFrame(steps).ewm(alpha=1 - AUTOCORRELATION, adjust=False).mean().to_numpy()
    return np.asarray((values - values.mean(axis=0)) / values.std(axis=0))


def make_trial(kind: Series, seed: int, row_count: int = ROW_COUNT) -> tuple[pd.DataFrame, Mask]:
    """Return shuffled rows with the columns `time`, `planted` and `unrelated N`, and a selection.

    An incident is a window of a tenth of the rows, in which `planted` is three deviations higher.
    Otherwise the selection is the top fifth of a hidden series that `planted` correlates with at
    0.8; the rest of `planted` is another series of the same kind.
    """
    rng = np.random.default_rng(seed)
    hidden, planted, *others = generate_series(kind, (row_count, UNRELATED_COLUMN_COUNT + 2), rng).T
    if kind == "incident":
        start = rng.integers(row_count * 9 // 10)
        mask = np.zeros(row_count, bool)
        mask[start : start + row_count // 10] = True
        planted = planted + 3 * mask
    else:
        mask = hidden > np.quantile(hidden, 0.8)
        planted = 0.8 * hidden + 0.6 * planted
    frame = pd.DataFrame(
        {"time": pd.date_range("2024-01-01", periods=row_count, freq="min"), "planted": planted}
        | {f"unrelated {index}": values for index, values in enumerate(others)}
    )
    order = rng.permutation(row_count)
    return frame.iloc[order].reset_index(drop=True), mask[order]


def measure_accuracy(kind: Series, trial_count: int) -> Accuracy:
    """Groups are off, so that the figures are those of the shift test alone."""
    frames = []
    for seed in range(trial_count):
        frame, mask = make_trial(kind, seed)
        frames.append(rank(Table(frame), mask, group_by=None).to_frame())
    results = pd.concat(frames)
    is_kept = results["above_chance"] & results["passes_shift_test"].ne(False).fillna(True)
    is_unrelated = results["attribute"].str.startswith("unrelated")
    return Accuracy(
        results["above_chance"][is_unrelated].mean(),
        is_kept[is_unrelated].mean(),
        is_kept[results["attribute"] == "planted"].mean(),
    )


def benchmark_accuracy() -> None:
    print(f"{ROW_COUNT:,} rows, {TRIAL_COUNT} trials of {UNRELATED_COLUMN_COUNT} unrelated columns")
    for kind in get_args(Series):
        before, after, planted = measure_accuracy(kind, TRIAL_COUNT)
        print(
            f"  {kind:15} unrelated columns called findings: {before:.0%} without the test, "
            f"{after:.1%} with it; planted column kept: {planted:.0%}"
        )


def benchmark_cost(row_count: int = 1_000_000) -> None:
    frame, _ = make_trial("autoregressive", 0, row_count)
    table, names = Table(frame), list(frame.columns[2:])
    print(f"{row_count:,} rows, {len(names)} columns tested: the first selection, then a median")
    selections = {
        "clustered": [(frame["planted"] > x).to_numpy() for x in np.linspace(0.5, 1, 6)],
        "not clustered": list(np.random.default_rng(0).random((6, row_count)) < 0.2),
    }
    for label, masks in selections.items():
        queries = [rank(table, mask, group_by=None).query for mask in masks]
        first, *others = (time_call(ShiftTest(table, x).test_columns, names)[1] for x in queries)
        print(f"  {label}: {1e3 * first:.0f} ms, then {1e3 * median(others):.0f} ms")


if __name__ == "__main__":
    benchmarks = {"accuracy": benchmark_accuracy, "cost": benchmark_cost}
    for benchmark_name in sys.argv[1:] or benchmarks:
        benchmarks[benchmark_name]()
