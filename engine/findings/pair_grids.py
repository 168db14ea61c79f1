"""Find the best grid for a pair of columns, from their joint counts over all rows in scope.

Each axis of a grid is a *partition* of a column's bins into *intervals*: either one cut, or equal
parts. The missing bin is always an interval of its own. Two intervals form a *rectangle*.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.findings.pair_bins import FINE_BIN_COUNT
from gainscope.engine.ranking.query import RankingQuery

MIN_ROWS_PER_RECTANGLE = 5
"""The chance threshold is valid only if the rarest class averages this many rows per rectangle."""

_ALWAYS_ALLOWED_RECTANGLES = 9
_SINGLE_CUT_EDGES = [(0, cut, FINE_BIN_COUNT) for cut in range(1, FINE_BIN_COUNT)]
_EQUAL_PART_EDGES = [
    tuple(range(0, FINE_BIN_COUNT + 1, FINE_BIN_COUNT // part_count))
    for part_count in (4, 8, 16, 32)
]
_PARTITIONS = [
    [*pairwise(edges), (FINE_BIN_COUNT, FINE_BIN_COUNT + 1)]
    for edges in _SINGLE_CUT_EDGES + _EQUAL_PART_EDGES
]
_FULL_INTERVAL = (0, FINE_BIN_COUNT + 1)
_INTERVALS = sorted({_FULL_INTERVAL}.union(*_PARTITIONS))
_STARTS, _STOPS = np.array(_INTERVALS).T
_FULL_INDEX = _INTERVALS.index(_FULL_INTERVAL)
_MEMBERSHIP = np.array(
    [[interval in partition for interval in _INTERVALS] for partition in _PARTITIONS], float
)
"""`[partition, interval]`: 1 where the partition contains the interval."""


@dataclass(frozen=True)
class GridScore:
    """The scores of one grid, in bits.

    Attributes:
        cost: log2 of the number of grids and partner columns that it was chosen from.
        threshold: the total gain needed to beat chance, times the design effect.
        margin: `total_gain` over the design effect, minus the chance threshold.
        axis_gains: the total gain of the x partition alone, and of the y partition alone.
        rectangles: `[x bin, y bin]`, the index of the rectangle that contains the two bins.
    """

    total_gain: float
    cost: float
    threshold: float
    margin: float
    axis_gains: tuple[float, float]
    rectangles: Array


def find_best_grid(
    counts: Array, is_ordered: tuple[bool, bool], query: RankingQuery, design_effect: float = 1
) -> GridScore:
    """Return the grid with the largest margin, given `counts[cell, x bin, y bin]`."""
    # This import loads TensorFlow.
    from gainscope.engine.ranking.information import compute_exact_branches

    axis_costs, bin_orders = [], []
    for axis, is_axis_ordered in enumerate(is_ordered, start=1):
        marginal_counts = counts.sum(axis=3 - axis)
        bin_orders.append(np.arange(FINE_BIN_COUNT + 1))
        if not is_axis_ordered:
            bin_orders[-1] = _sort_levels(marginal_counts, query)
            counts = counts.take(bin_orders[-1], axis)
        bin_count = int(np.count_nonzero(marginal_counts.sum(axis=0)[:FINE_BIN_COUNT]))
        axis_costs.append(_compute_partition_costs(bin_count, is_axis_ordered))

    prefix_sums = np.pad(counts.cumsum(1).cumsum(2), [(0, 0), (1, 0), (1, 0)]).astype(np.int32)
    strips = prefix_sums[:, _STOPS] - prefix_sums[:, _STARTS]
    rectangles = strips[:, :, _STOPS] - strips[:, :, _STARTS]  # [cell, x interval, y interval]
    branch_counts = rectangles.reshape(*query.totals.shape, -1)
    gains = compute_exact_branches(branch_counts, query.totals)[0].reshape(len(_INTERVALS), -1)

    # The following arrays have the shape [x partition, y partition].
    total_gains = _MEMBERSHIP @ gains @ _MEMBERSHIP.T
    occupied_counts = _MEMBERSHIP @ rectangles.any(axis=0) @ _MEMBERSHIP.T
    costs = axis_costs[0][:, None] + axis_costs[1] + math.log2(max(query.column_count - 1, 2) / 2)
    class_sizes = query.totals.sum(axis=0)
    max_rectangles = max(
        _ALWAYS_ALLOWED_RECTANGLES, class_sizes[class_sizes > 0].min() / MIN_ROWS_PER_RECTANGLE
    )
    is_valid = np.isfinite(costs) & (occupied_counts <= max_rectangles)
    thresholds = query.get_chance_threshold(np.where(is_valid, costs, 0), occupied_counts)
    margins = np.where(is_valid, total_gains / design_effect - thresholds, -np.inf)

    best = np.unravel_index(margins.argmax(), margins.shape)
    x_gain = float(_MEMBERSHIP[best[0]] @ gains[:, _FULL_INDEX])
    y_gain = float(_MEMBERSHIP[best[1]] @ gains[_FULL_INDEX])
    x_intervals, y_intervals = (
        np.searchsorted([stop for _, stop in _PARTITIONS[index]], order.argsort(), "right")
        for index, order in zip(best, bin_orders, strict=True)
    )
    return GridScore(
        total_gain=float(total_gains[best]),
        cost=float(costs[best]),
        threshold=float(thresholds[best]) * design_effect,
        margin=float(margins[best]),
        axis_gains=(x_gain, y_gain),
        rectangles=x_intervals[:, None] * (FINE_BIN_COUNT + 1) + y_intervals,
    )


def _sort_levels(marginal_counts: Array, query: RankingQuery) -> Array:
    """Return the bins in ascending order of the last class's rate, with the missing bin last."""
    class_counts = marginal_counts[:, :FINE_BIN_COUNT].reshape(*query.totals.shape, -1).sum(axis=0)
    rates = class_counts[-1] / np.maximum(class_counts.sum(axis=0), 1)
    return np.append(rates.argsort(kind="stable"), FINE_BIN_COUNT)


def _compute_partition_costs(bin_count: int, is_ordered: bool) -> Array:
    """Return each partition's cost, with half of the prior on cuts and half on equal parts.

    Levels were sorted using the classes. A cut between them therefore costs as much as a choice of
    any subset, and the only valid equal partition is the one with an interval per level.
    """
    equal_count = len(_EQUAL_PART_EDGES)
    if is_ordered:
        cut_cost = math.log2(max(bin_count - 1, 1))
        equal_costs = [math.log2(equal_count)] * equal_count
    else:
        cut_cost = math.log2(max(2 ** (bin_count - 1) - 1, 1))
        equal_costs = [math.inf] * (equal_count - 1) + [0]
    return np.array([1 + cost for cost in [cut_cost] * len(_SINGLE_CUT_EDGES) + equal_costs])
