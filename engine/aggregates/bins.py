"""Histogram bins. Each bin is a clause, so clicking its bar selects exactly the rows counted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace as replace_fields

from gainscope.engine.aggregates import ticks
from gainscope.engine.aggregates.column_stats import (
    MAX_DISCRETE_SPAN,
    ColumnStats,
    get_column_stats,
    get_present_values,
)
from gainscope.engine.aggregates.periods import Periods, divide_into_periods, list_instants
from gainscope.engine.aggregates.subset import Subset, get_scope_key
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column, Value, to_json_scalar
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.parallel import iter_row_chunks
from gainscope.engine.selection import Levels, Missing, Or, Range, Selection

MAX_BARS = 32

_MAX_EDGES = 22
_MAX_UNSORTED_LEVELS = 4
_MAX_LISTED_INSTANTS = 6
_MIN_ROWS_PER_FINE_BIN = 25
_MIN_ROWS_PER_ZOOMED_BIN = 5
_MAX_FINE_EDGES = {"number": 120, "time": 400}


class BinOptions(NamedTuple):
    """How a number or a time is binned. The default suits a small histogram.

    Attributes:
        is_fine: whether to use as many bins as the row count supports: a year's days at most.
        axis_length: the width of the axis in characters, which limits the ticks.
        window: the range that the scope is restricted to. The outer bins end where it does.
    """

    is_fine: bool = False
    axis_length: int = 27
    window: Range | None = None


DEFAULT_BIN_OPTIONS = BinOptions()


@dataclass(frozen=True, slots=True)
class Bins:
    """A partition of the rows in scope. The bin of missing values, if any, is the last.

    A tick is (coordinate, label), with the coordinate in bar widths from the left edge.
    """

    clauses: tuple[Range | Levels | Missing, ...]
    labels: tuple[str, ...]
    ticks: tuple[tuple[float, str], ...] = ()
    note: str = ""

    @property
    def has_missing(self) -> bool:
        return bool(self.clauses) and isinstance(self.clauses[-1], Missing)

    def select_range(self, first: int, last: int) -> Selection:
        """Return the selection of bins `first` to `last`, inclusive."""
        if not 0 <= first <= last < len(self.clauses):
            raise InputError("Those bars are no longer in the histogram.")
        bar_clauses = self.clauses[first : last + 1]
        parts: list[Selection] = []
        if ranges := [clause for clause in bar_clauses if isinstance(clause, Range)]:
            start, end = ranges[0], ranges[-1]
            parts.append(Range(start.column, start.low, end.high, high_open=end.high_open))
        if level_clauses := [clause for clause in bar_clauses if isinstance(clause, Levels)]:
            levels = [
                level for clause in level_clauses if not clause.others for level in clause.levels
            ]
            if level_clauses[-1].others:
                levels = [level for level in level_clauses[-1].levels if level not in levels]
            parts.append(Levels(level_clauses[0].column, tuple(levels), level_clauses[-1].others))
        return Or.combine(
            *parts, *(clause for clause in bar_clauses if isinstance(clause, Missing))
        )

    def assign_bins(self, column: Column) -> Array:
        """Return each row's unsigned bin index. It is arbitrary for a row out of scope."""
        if column.levels is not None:
            bars = np.full(len(column.levels) + 1, len(self.clauses) - 1, np.uint8)
            bars[:-1] = max(len(self.clauses) - 1 - self.has_missing, 0)
            level_clauses = [
                c.levels[0] for c in self.clauses if isinstance(c, Levels) and not c.others
            ]
            bars[column.levels.get_indexer(level_clauses)] = np.arange(len(level_clauses))
            return bars[column.values]
        edges = [c.low for c in self.clauses[1:] if isinstance(c, Range) and c.low is not None]
        if len(self.clauses) > MAX_BARS:
            codes = column.count_bounds_reached(edges).astype(np.uint16)
            codes[column.missing_mask] = len(self.clauses) - 1
            return codes
        codes = np.zeros(len(column.values), np.uint8)
        for rows in iter_row_chunks(len(codes), 1 << 17):
            integer_missing_mask = (
                None if column.explicit_missing_mask is None else column.explicit_missing_mask[rows]
            )
            chunk = replace(
                column, values=column.values[rows], explicit_missing_mask=integer_missing_mask
            )
            for edge in edges:
                codes[rows] += chunk.compare_to_bound(">=", edge).view(np.uint8)
        if self.has_missing:
            codes += column.missing_mask * np.uint8(len(self.clauses) - 1)
        return codes


def get_bins(
    column: Column, scope: Subset | None, options: BinOptions = DEFAULT_BIN_OPTIONS
) -> Bins:
    key = ("bins", get_scope_key(scope), options)
    return get_cached(column, key, lambda: _compute_bins(column, scope, options))


def _compute_bins(column: Column, scope: Subset | None, options: BinOptions) -> Bins:
    if not column.is_ordered:
        bins = _bin_levels(column, scope)
    elif stats := get_column_stats(column, scope):
        max_edges = _MAX_EDGES + 4 * (column.kind == "time")
        if options.is_fine:
            bin_size = _MIN_ROWS_PER_ZOOMED_BIN if options.window else _MIN_ROWS_PER_FINE_BIN
            supported = (scope.count if scope else len(column.values)) // bin_size
            max_edges = max(max_edges, min(supported, _MAX_FINE_EDGES[column.kind]))
        if column.kind == "time":
            bins = _bin_times(column, scope, stats, max_edges, options.axis_length)
        else:
            bins = _bin_numbers(column, stats, max_edges, options)
    elif len(get_present_values(column, scope)):
        bins = Bins((Range(column.name),), ("infinite",))
    else:
        bins = Bins((), ())
    if options.window:
        return _clip_to_window(bins, options.window)
    if not (column.missing_mask[scope.row_indices] if scope else column.missing_mask).any():
        return bins
    clauses = (*bins.clauses, Missing(column.name))
    return replace(bins, clauses=clauses, labels=(*bins.labels, "missing"))


def _clip_to_window(bins: Bins, window: Range) -> Bins:
    """Replace the unbounded ends of the outer bins with those of `window`."""
    ranges = [clause for clause in bins.clauses if isinstance(clause, Range)]
    if ranges and ranges[0].low is None:
        ranges[0] = replace_fields(ranges[0], low=window.low)
    if ranges and ranges[-1].high is None:
        ranges[-1] = replace_fields(ranges[-1], high=window.high, high_open=window.high_open)
    return replace(bins, clauses=tuple(ranges))


def _bin_levels(column: Column, scope: Subset | None) -> Bins:
    assert column.levels is not None
    counts = np.bincount(get_present_values(column, scope))
    present_levels = shown_levels = np.flatnonzero(counts)
    # A non-alphabetical level order, such as that of months, is preserved.
    has_custom_order = len(present_levels) < MAX_BARS and not column.levels.is_monotonic_increasing
    if len(present_levels) > _MAX_UNSORTED_LEVELS and not has_custom_order:
        shown_levels = present_levels[np.argsort(-counts[present_levels], kind="stable")]
    if len(shown_levels) >= MAX_BARS:
        shown_levels = shown_levels[: MAX_BARS - 2]
    levels = tuple(map(to_json_scalar, column.levels[shown_levels].tolist()))
    clauses = [Levels(column.name, (level,)) for level in levels]
    labels = list(map(str, levels))
    if other_count := len(present_levels) - len(shown_levels):
        clauses.append(Levels(column.name, levels, others=True))
        labels.append(f"{other_count:,} others")
    return Bins(tuple(clauses), tuple(labels))


def _bin_numbers(column: Column, stats: ColumnStats, max_edges: int, options: BinOptions) -> Bins:
    is_integral = stats.is_integral
    convert: Any = int if is_integral else float
    low, high = convert(stats.low), convert(stats.high)
    if low == high and not stats.has_infinities:
        label = ticks.format_exact_number(low if is_integral else float(str(stats.low)))
        return Bins((Range(column.name, low, low),), (label,), ((0.5, label),))

    first, last = _trim_outliers(low, high, *map(convert, stats.inlier_range))
    note = "ends pooled" if (first, last) != (low, high) else ""
    edges: Sequence[ticks.Number]
    if stats.is_skewed and stats.min_positive:
        start = max(
            stats.min_positive,
            float(stats.inlier_range[0]) or float(stats.inlier_range[1]) / 1e12,
        )
        start = 10 ** math.floor(math.log10(start)) or start  # The power can underflow.
        edges = ticks.get_log_ticks(start, high, max_edges, is_fine=max_edges > _MAX_EDGES)
        edges = [edge for edge in edges if edge > low and (edge % 1 == 0 or not is_integral)]
        edges, note = [convert(edge) for edge in edges], "log scale"
    else:
        is_discrete = is_integral and last - first < MAX_DISCRETE_SPAN
        max_count = max(MAX_DISCRETE_SPAN, max_edges) if is_discrete else max_edges
        edges = ticks.get_linear_ticks(first, last, max_count, integers_only=is_integral)
        edges = [edge for edge in edges if low < edge and (is_integral or edge < high)] or [high]

    lows: list[Any] = [None, *edges]
    highs: list[Any] = [*(edge - 1 if is_integral else edge for edge in edges), None]
    if is_integral and not stats.has_infinities:
        # An outer bin that holds one value is labeled with that value.
        lows[0] = low if highs[0] == low else None
        highs[-1] = high if lows[-1] == high else None
    ends = list(zip(lows, highs, strict=True))
    clauses = [
        Range(column.name, a, b, high_open=b is not None and not is_integral) for a, b in ends
    ]
    if window := options.window:
        lows[0] = window.low if lows[0] is None else lows[0]
        highs[-1] = window.high if highs[-1] is None else highs[-1]
    labels = [_format_bin_label(a, b, is_integral) for a, b in zip(lows, highs, strict=True)]
    if stats.is_discrete and not note and not stats.has_infinities:
        axis_ticks = [(i + 0.5, label) for i, label in enumerate(labels)]
    else:
        axis_ticks = [(i + 1.0, text) for i, text in enumerate(ticks.format_number_ticks(edges))]
    return Bins(tuple(clauses), tuple(labels), _thin_ticks(axis_ticks, options.axis_length), note)


def _format_bin_label(
    low: ticks.Number | None, high: ticks.Number | None, is_integral: bool
) -> str:
    start, end = (None if v is None else ticks.format_exact_number(v) for v in (low, high))
    if start is None:
        return f"up to {end}" if is_integral else f"under {end}"
    if end is None:
        return f"{start} or more"
    return start if start == end else f"{start} to {end}"


def _bin_times(
    column: Column, scope: Subset | None, stats: ColumnStats, max_edges: int, axis_length: int
) -> Bins:
    dtype = column.values.dtype

    def to_local_times(integers: Sequence[int] | Array) -> list[np.datetime64]:
        times = np.array(integers, np.int64).view(dtype)
        return [ticks.to_local_time(time, column.zone) for time in times]

    low, high, *inlier_range = (
        int(t.astype(np.int64)) for t in (stats.low, stats.high, *stats.inlier_range)
    )
    binned_range = _trim_outliers(low, high, *inlier_range)
    ends = _, first, last, _ = tuple(to_local_times([low, *binned_range, high]))
    times = np.sort(get_present_values(column, scope).view(np.int64))
    distinct = times[np.append(True, times[1:] != times[:-1])]
    min_gap = int(np.diff(distinct).view(np.uint64).min()) if len(distinct) > 1 else 1
    step = ticks.choose_time_step(first, last, max_edges, min_gap)
    periods = divide_into_periods(ends, step)
    note = "ends pooled" if binned_range != (low, high) else ""
    if len(distinct) <= _MAX_LISTED_INSTANTS:  # A few times are never merged.
        instants = np.unique(to_local_times(distinct))
        if len(instants) == 1 or len(set(map(step.get_index, instants))) < len(instants):
            periods = list_instants(instants)
            axis_ticks = _get_period_ticks(periods, axis_length)
            return _create_time_bins(column, periods, axis_ticks, "")
    return _create_time_bins(column, periods, _get_period_ticks(periods, axis_length), note)


def _create_time_bins(
    column: Column, periods: Periods, axis_ticks: tuple[tuple[float, str], ...], note: str
) -> Bins:
    bounds: list[Value | None] = [None, *map(_format_bound, periods.edges), None]
    clauses = [Range(column.name, a, b, high_open=b is not None) for a, b in pairwise(bounds)]
    return Bins(tuple(clauses), tuple(periods.labels), axis_ticks, note)


def _get_period_ticks(periods: Periods, axis_length: int) -> tuple[tuple[float, str], ...]:
    edges = periods.edges
    if not edges:
        return ((0.5, periods.labels[0]),)
    if len(edges) > MAX_BARS:
        # Rounder times than the edges, such as months on an axis of weeks.
        times = ticks.get_time_ticks(edges[0], edges[-1], axis_length // 7)
        times = times[:: math.ceil(len(times) * 10 / axis_length) or 1]
        offsets, edge_offsets = (
            (np.array(each, edges[0].dtype) - edges[0]).astype(np.int64) for each in (times, edges)
        )
        coordinates = np.interp(offsets, edge_offsets, range(1, len(edges) + 1)).tolist()
    else:
        labeled = [(i + 1.0, text) for i, text in enumerate(ticks.format_time_ticks(edges))]
        coordinates = [coordinate for coordinate, _ in _thin_ticks(labeled, axis_length)]
        times = [edges[int(coordinate) - 1] for coordinate in coordinates]
    return tuple(zip(coordinates, ticks.format_time_ticks(times), strict=True))


def _format_bound(time: np.datetime64) -> str:
    is_coarse = np.datetime_data(time.dtype)[0] in "YM"
    return ticks.format_time(time.astype("M8[D]") if is_coarse else time)


def _trim_outliers(low: Any, high: Any, first: Any, last: Any) -> tuple[Any, Any]:
    """Return the range to bin: `first` to `last` if that is under a third of `low` to `high`."""
    return (first, last) if 0 < last - first < high / 3 - low / 3 else (low, high)


def _thin_ticks(
    axis_ticks: list[tuple[float, str]], axis_length: int
) -> tuple[tuple[float, str], ...]:
    """Return evenly spaced ticks that fit in `axis_length` characters, with short labels."""
    axis_ticks = [
        (coordinate, text if len(text) <= 16 else "…" + text[-7:])
        for coordinate, text in axis_ticks
    ]
    longest = max(len(text) for _, text in axis_ticks)
    stride = math.ceil(len(axis_ticks) * (longest + 2.5) / axis_length)
    stride_count = 3 if len(axis_ticks) <= MAX_BARS else stride + 1
    strides = range(stride, stride + stride_count) if stride > 1 else [1]
    choices = [axis_ticks[start::n] for n in strides for start in range(min(n, len(axis_ticks)))]
    choices = [c for c in choices if len(c) * (longest + 2.5) < axis_length + 3] or choices

    def get_complexity(choice: list[tuple[float, str]]) -> float:
        digits = [text.strip("0.−") for _, text in choice]
        return sum(len(d) - 0.6 * d.endswith("5") - 0.7 * (d == "1") for d in digits) / len(
            choice
        ) + 2 / len(choice)

    return tuple(min(choices, key=get_complexity))
