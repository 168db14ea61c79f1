"""Summary statistics of a column, used to choose its bins and its scale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gainscope.engine.aggregates.subset import Subset, get_scope_key
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column

MAX_DISCRETE_SPAN = 24
"""Integers with a smaller range than this get one bar per value."""

_SAMPLE_SIZE = 20_000


@dataclass(frozen=True, slots=True)
class ColumnStats:
    """The finite values of a number or a time, as NumPy scalars of its own type.

    `low` and `high` are exact. `inlier_range` and `is_skewed` are estimated from
    evenly spaced rows, and affect only drawing.
    """

    low: Any
    high: Any
    inlier_range: tuple[Any, Any]
    has_infinities: bool
    is_integral: bool = False
    is_skewed: bool = False
    min_positive: float | None = None

    @property
    def is_discrete(self) -> bool:
        return self.is_integral and int(self.high) - int(self.low) < MAX_DISCRETE_SPAN


def get_column_stats(column: Column, scope: Subset | None) -> ColumnStats | None:
    """Return cached statistics, or `None` if no row in `scope` has a finite value."""
    return get_cached(
        column, ("stats", get_scope_key(scope)), lambda: _compute_stats(column, scope)
    )


def get_present_values(column: Column, scope: Subset | None) -> Array:
    if scope is not None:
        return column.values[scope.row_indices][~column.missing_mask[scope.row_indices]]
    return column.values[~column.missing_mask] if column.missing_mask.any() else column.values


def _compute_stats(column: Column, scope: Subset | None) -> ColumnStats | None:
    values = get_present_values(column, scope)
    has_infinities = values.dtype.kind == "f" and bool(np.isinf(values).any())
    if has_infinities:
        values = values[np.isfinite(values)]
    if not len(values):
        return None
    low, high = values.min(), values.max()
    sample = np.sort(values[:: len(values) // _SAMPLE_SIZE + 1])
    inlier_range = _get_inlier_range(sample)
    if column.kind == "time":
        return ColumnStats(low, high, inlier_range, has_infinities)

    is_integral = values.dtype.kind != "f" or (
        max(-float(low), float(high)) < 2**53
        and all(np.array_equal(part, np.floor(part)) for part in (sample, values))
    )
    min_positive = None
    if high > 0:
        min_positive = float(low if low > 0 else np.min(values, where=values > 0, initial=high))
    is_skewed = bool(
        min_positive
        and low >= 0
        and float(high) > 30 * min_positive
        and float(sample[len(sample) * 3 // 4])
        < 0.12 * min(float(high), 1.5 * float(inlier_range[1]))
    )
    return ColumnStats(
        low, high, inlier_range, has_infinities, is_integral, is_skewed, min_positive
    )


def _get_inlier_range(sample: Array) -> tuple[Any, Any]:
    """Return the 1st to 99th percentile of a sorted `sample`, less sentinels such as -999."""
    trim_count = (len(sample) + 80) // 100
    distinct = np.unique(sample[trim_count : len(sample) - trim_count])
    if len(distinct) > MAX_DISCRETE_SPAN:
        low, second, next_to_last, high = distinct[[0, 1, -2, -1]].astype(np.float64) / 4
        max_gap = 2 * (next_to_last - second)
        distinct = distinct[
            int(second - low > max_gap) : -1 if high - next_to_last > max_gap else None
        ]
    return distinct[0], distinct[-1]
