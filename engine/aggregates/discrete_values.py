"""The values of a discrete axis, and the step between the values of a continuous one."""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from gainscope.engine.aggregates.axes import PlotAxis
from gainscope.engine.aggregates.column_stats import get_column_stats
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.subset import Subset, get_scope_key
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array
from gainscope.engine.core.geometry import Axis

_MAX_DISTINCT_NUMBERS = 12
_MIN_ROWS_PER_NUMBER = 20
_SAMPLE_SIZE = 20_000
_MIN_FREQUENT_VALUES = 12
_STEP_TOLERANCE = 0.2


@dataclass(frozen=True, eq=False)
class DiscreteValues:
    """A column encoded as indices into its values, which are levels or `numbers`.

    Attributes:
        codes: each row's value index, or -1 if missing. Arbitrary for a row out of scope.
        totals: the rows in scope for each value index, and last for missing.
        numbers: the ascending values of a number column.
        is_consecutive: whether `numbers` are consecutive integers.
    """

    codes: Array
    totals: Array
    numbers: Array | None = None
    is_consecutive: bool = False

    @property
    def nbytes(self) -> int:
        return self.totals.nbytes + (0 if self.numbers is None else self.codes.nbytes)

    def count_groups(self, groups: RowGroups) -> Array:
        """Return counts of shape `(4, len(totals))`. Only the rows of the subsets are read."""

        def count_rows(subset: Subset) -> Array:
            return subset.count_cache.get_or_compute(
                weakref.ref(self), lambda: _count_codes(self.codes, len(self.totals), subset)
            )

        return groups.count_groups(self.totals, count_rows)


def get_discrete_values(plot_axis: PlotAxis) -> DiscreteValues | None:
    """Encode a category, a label or a number with few values. Return `None` for other columns."""
    column, scope = plot_axis.column, plot_axis.scope
    if column.kind == "time" or (column.kind == "number" and plot_axis.axis.scale != "linear"):
        return None

    def encode_values() -> DiscreteValues | None:
        if column.levels is None:
            return _encode_numbers(plot_axis)
        totals = _count_codes(column.values, len(column.levels) + 1, scope)
        return DiscreteValues(column.values, totals)

    return get_cached(column, ("discrete values", get_scope_key(scope)), encode_values)


def get_value_step(plot_axis: PlotAxis) -> tuple[float, float] | None:
    """Return `(origin, step)` if most unscaled coordinates are near `origin + k * step`."""

    def estimate_step() -> tuple[float, float] | None:
        distinct, counts = np.unique(_sample_coordinates(plot_axis), return_counts=True)
        if len(distinct) < 2 or np.abs(distinct).max() >= 2**53:
            return None
        # Frequent values come first, since a few rows are often recorded more finely.
        order = np.argsort(-counts, kind="stable")
        frequent = np.sort(distinct[order[counts[order].cumsum() <= 0.9 * counts.sum()]])
        if len(frequent) >= _MIN_FREQUENT_VALUES and (lattice := _fit_lattice(frequent)):
            return lattice
        if np.array_equal(distinct, np.floor(distinct)):
            return float(distinct[0]), float(np.gcd.reduce(np.diff(distinct).astype(np.int64)))
        return _fit_lattice(distinct)

    return get_cached(plot_axis.column, ("step", get_scope_key(plot_axis.scope)), estimate_step)


def _fit_lattice(distinct: Array) -> tuple[float, float] | None:
    """Return `(origin, step)` if the ascending `distinct` are multiples of their usual spacing."""
    differences = np.diff(distinct)
    with np.errstate(over="ignore", invalid="ignore"):
        step = differences.sum() / np.round(differences / np.median(differences)).sum()
        multiples = (distinct - distinct[0]) / step
        is_regular = np.abs(multiples - np.round(multiples)).max() < _STEP_TOLERANCE
    return (float(distinct[0]), float(step)) if is_regular else None


def _sample_coordinates(plot_axis: PlotAxis) -> Array:
    """Return the finite, unscaled coordinates of a seeded random sample of the rows in scope."""
    column, scope = plot_axis.column, plot_axis.scope
    row_count = scope.count if scope else len(column.values)
    if row_count > _SAMPLE_SIZE:
        rows = np.random.default_rng(0).integers(row_count, size=_SAMPLE_SIZE)
    else:
        rows = np.arange(row_count)
    rows = scope.row_indices[rows] if scope else rows
    coordinates = Axis(column.name).compute_coordinates(column, rows).astype(np.float64)
    return np.asarray(coordinates[np.isfinite(coordinates)])


def _encode_numbers(plot_axis: PlotAxis) -> DiscreteValues | None:
    column, scope = plot_axis.column, plot_axis.scope
    stats = get_column_stats(column, scope)
    # Beyond this magnitude, float64 coordinates cannot resolve the inside of a band.
    if not stats or stats.has_infinities or max(-float(stats.low), float(stats.high)) > 2**40:
        return None
    if stats.is_discrete:
        numbers = np.arange(int(stats.low), int(stats.high) + 1)
    else:
        sample = _sample_coordinates(plot_axis)
        if len(np.unique(sample)) > min(_MAX_DISTINCT_NUMBERS, len(sample) / _MIN_ROWS_PER_NUMBER):
            return None
        is_present = ~column.missing_mask & scope.mask if scope else ~column.missing_mask
        numbers = np.unique(column.values[is_present])
        if len(numbers) > _MAX_DISTINCT_NUMBERS:
            return None
    codes = np.zeros(len(column.values), np.int8)
    for number in numbers[1:].tolist():
        codes += column.values >= number
    codes[column.missing_mask] = -1
    totals = _count_codes(codes, len(numbers) + 1, scope)
    return DiscreteValues(codes, totals, numbers, stats.is_discrete)


def _count_codes(codes: Array, code_count: int, subset: Subset | None) -> Array:
    """Count each code among the rows of `subset`, with -1 last."""
    codes = codes.take(subset.row_indices) if subset else codes
    return np.roll(np.bincount(codes + 1, minlength=code_count), -1)
