"""The speedup of each field of `ExecutionPlan`, on a workload that it is meant for.

`python -m benchmarks.execution_plan [WORKLOAD...]` ranks the same selections with the planned value
and with its opposite, in alternating order, and prints the median ratio of the times.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.timing import time_call
from gainscope.engine import Table, index, rank, read_table
from gainscope.engine.index.execution_plan import make_execution_plan

SEED = 7
MIN_REPEATS = 11
MIN_SECONDS = 1.5


class Case(NamedTuple):
    """The plan's `field` against `alternative`. With `is_random`, no column predicts the rows."""

    field: str
    alternative: bool | int
    fraction: float
    is_random: bool = False


def build_table(frame: pd.DataFrame, **overrides: bool | int) -> Table:
    """Index `frame` with these fields of its execution plan replaced."""
    with patch.object(
        index, "make_execution_plan", lambda *args: replace(make_execution_plan(*args), **overrides)
    ):
        return Table(frame)


def make_few_values_frame() -> pd.DataFrame:
    frame = tables.make_realistic_frame(10**6, 40, SEED, float32=True)
    return frame.assign(**{x: np.round(2 * frame[x]).clip(-9, 9) for x in frame.columns[2:]})


WORKLOADS: dict[str, tuple[Callable[[], pd.DataFrame], list[Case]]] = {
    "cars": (
        lambda: read_table("cars").frame(),
        [Case("exhaustive_search", False, 0.3), Case("single_threaded", False, 0.3)],
    ),
    "medium": (
        lambda: tables.make_realistic_frame(5_000, 60, SEED),
        [Case("coarse_bounds", True, 0.3)],
    ),
    "few_values": (make_few_values_frame, [Case("grid_only_counting", False, 0.3)]),
    "long": (
        lambda: tables.make_realistic_frame(10**6, 100, SEED),
        [Case("max_sparse_rows", 0, 0.01), Case("prune_unlikely", False, 0.3)],
    ),
    "wide": (
        lambda: tables.make_realistic_frame(2_000, 20_000, SEED),
        [
            Case("coarse_bounds", False, 0.1),
            Case("cache_pooling", False, 0.1),
            Case("skip_weak_refinement", False, 0.3, is_random=True),
        ],
    ),
}


def measure_case(frame: pd.DataFrame, planned: Table, case: Case) -> tuple[float, float]:
    """Return the median seconds as planned, and the median ratio of the alternative to that."""
    alternative = build_table(frame, **{case.field: case.alternative})
    rng, durations, ratios = np.random.default_rng(SEED), [], []

    def time_ranking(table: Table, mask: np.ndarray) -> float:
        return time_call(lambda: rank(table, mask).get_top_k(20))[1]

    def make_mask() -> np.ndarray:
        mask = tables.make_selection_mask(frame, case.fraction, rng)
        return rng.permutation(mask) if case.is_random else mask

    for table in (planned, alternative):
        time_ranking(table, make_mask())  # Compiles the kernels.
    while len(durations) < MIN_REPEATS or sum(durations) < MIN_SECONDS:
        mask, order = make_mask(), (planned, alternative)[:: -1 if len(durations) % 2 else 1]
        seconds = {table: time_ranking(table, mask) for table in order}
        durations.append(seconds[planned])
        ratios.append(seconds[alternative] / seconds[planned])
    return median(durations), median(ratios)


def main() -> None:
    for name in sys.argv[1:] or WORKLOADS:
        make_frame, cases = WORKLOADS[name]
        frame = make_frame()
        planned = Table(frame)
        for case in cases:
            seconds, ratio = measure_case(frame, planned, case)
            print(
                f"{name}, {len(frame):,} × {frame.shape[1]:,}, {case.fraction:.0%} selected: "
                f"{1000 * seconds:.1f} ms; {ratio:.2f}× with {case.field}={case.alternative}",
                flush=True,
            )


if __name__ == "__main__":
    main()
