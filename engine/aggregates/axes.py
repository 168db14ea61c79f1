"""A column's own coordinates on an axis: its extent, its ticks, and the clause for an interval."""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from gainscope.engine.aggregates import ticks
from gainscope.engine.aggregates.column_stats import get_column_stats
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.column import (
    Array,
    Column,
    ColumnInfo,
    Value,
    to_timestamp,
)
from gainscope.engine.core.formatting import truncate_distinct
from gainscope.engine.core.geometry import Axis, Scale
from gainscope.engine.selection import Range
from gainscope.engine.table import Table

JITTER = 0.17
"""Largest offset at which a row is drawn from its level or integer, in axis coordinates."""

MAX_LABEL_LENGTH = 18

_JITTER_TABLE_SIZE = 1 << 16
_BOUND_RESOLUTION = 2_000
_MAX_COORDINATE = 6e307
_TIME_RANGE_MS = (-62_135_510_400_000, 253_402_214_400_000)  # Within the years 1 to 9999.


def is_plottable(info: ColumnInfo) -> bool:
    return info.kind != "label"


def get_default_axis(table: Table, name: str) -> Axis:
    """Return an axis for column `name`, with a logarithmic scale if it is highly skewed."""
    return table.map_columns(_get_default_axes, [name])[0]


def _get_default_axes(columns: list[Column]) -> list[Axis]:
    return [Axis(column.name, _choose_scale(column)) for column in columns]


def _choose_scale(column: Column) -> Scale:
    stats = get_column_stats(column, None) if column.kind == "number" else None
    if not stats:
        return "linear"
    low, high = float(stats.low), float(stats.high)
    first, last = map(float, stats.inlier_range)
    # Long tails on a column around zero would squeeze its other rows into a line.
    if first <= 0 < last and high / 8 - low / 8 > max(last - first, 4):
        return "symlog"
    if low < 0:
        return "linear"
    if low > 0 and (stats.is_skewed or high > max(30 * low, 4 * last)):
        return "log"
    return "symlog" if stats.is_skewed and high > 30 else "linear"


@dataclass(frozen=True)
class PlotAxis:
    """An `Axis` bound to its column and to the rows in `scope`."""

    axis: Axis
    column: Column
    scope: Subset | None = None

    @property
    def jitter(self) -> float:
        if not self.column.is_ordered:
            return JITTER
        stats = get_column_stats(self.column, self.scope)
        return JITTER if stats and stats.is_discrete and self.axis.scale == "linear" else 0

    def get_plot_coordinates(self, rows: Array) -> Array:
        """Return the coordinates of `rows` plus jitter. Selections use them without jitter."""
        coordinates = self.axis.compute_coordinates(self.column, rows).astype(np.float64)
        if jitter := self.jitter:
            coordinates += jitter * self.get_jitter_offsets(rows)
        return coordinates

    def get_jitter_offsets(self, rows: Array) -> Array:
        """Return -1 to 1 for each of `rows`: deterministic, and uncorrelated between columns."""
        offset = zlib.crc32(self.column.name.encode(errors="replace"))
        offsets: Array = _get_jitter_table()[(rows + offset) % _JITTER_TABLE_SIZE]
        return offsets

    def get_extent(self) -> tuple[float, float]:
        """Return the coordinate interval that contains every row in scope, with a margin."""
        if self.column.levels is not None:
            return -0.5, max(len(self.column.levels), 1) - 0.5
        stats = get_column_stats(self.column, self.scope)
        if not stats or (self.axis.scale == "log" and self._is_number and stats.high <= 0):
            return 0, 1
        ends = np.array([stats.low, stats.high])
        if self.axis.scale == "log" and self._is_number:
            ends = np.array([stats.min_positive, stats.high])
        low, high = self.axis.compute_coordinates(Column("", self.column.kind, ends)).tolist()
        margin = max(high / 25 - low / 25, 3 * self.jitter, 8 * math.ulp(max(-low, high)))
        if low == high:
            margin = max(margin, abs(low) / 100 or 1) if self._is_number else 1_000
        return max(low - margin, -_MAX_COORDINATE), min(high + margin, _MAX_COORDINATE)

    def get_ticks(self, low: float, high: float, max_count: int) -> list[tuple[float, str]]:
        """Return (coordinate, label) for about `max_count` ticks from `low` to `high`."""
        if self.column.levels is not None:
            level_indices = self._get_level_indices(low, high)
            level_indices = level_indices[:: math.ceil(len(level_indices) / (2 * max_count)) or 1]
            texts = truncate_distinct(
                [str(self.column.levels[i]) for i in level_indices], MAX_LABEL_LENGTH
            )
            return list(zip(level_indices, texts, strict=True))
        if not self._is_number:
            ends = (ticks.to_local_time(_to_datetime(end), self.column.zone) for end in (low, high))
            times = ticks.get_time_ticks(next(ends), next(ends), max_count - 1)
            coordinates = [self.to_coordinate(str(time)) for time in times]
            return list(zip(coordinates, ticks.format_time_ticks(times), strict=True))
        first, last = (
            np.clip(self.axis.invert_scale(end), -_MAX_COORDINATE, _MAX_COORDINATE)
            for end in (low, high)
        )
        numbers: list[ticks.Number] = []
        if self.axis.scale == "linear" or high - low < 1:
            numbers += ticks.get_linear_ticks(first, last, max_count, integers_only=self.jitter > 0)
        elif self.axis.scale == "log":
            numbers += ticks.get_log_ticks(max(first, 5e-324), last, max_count)
        else:
            powers = ticks.get_log_ticks(1, max(-first, last, 1), max_count // (1 + (first < -1)))
            if first < -1 and high - low > 4:  # The label of 0 would collide with those of ±1.
                powers = [power for power in powers if power > 1]
            numbers += [n for n in (*(-r for r in powers[::-1]), 0, *powers) if first <= n <= last]
        return list(
            zip(map(self.to_coordinate, numbers), ticks.format_number_ticks(numbers), strict=True)
        )

    def to_coordinate(self, value: Value) -> float:
        """Convert a number or a time to an axis coordinate."""
        if self._is_number:
            coordinate = float(self.axis.apply_scale(np.array([float(value)]))[0])
            return -math.inf if math.isnan(coordinate) else coordinate
        timestamp = to_timestamp(value, self.column.zone).asm8
        return float(self.axis.compute_coordinates(Column("", "time", np.array([timestamp])))[0])

    def make_range(self, low: float, high: float, visible_span: float) -> Range:
        """Return the clause for the numbers or times with coordinates from `low` to `high`.

        Bounds are rounded by less than a pixel of a plot that shows `visible_span`.
        """
        name, stats = self.column.name, get_column_stats(self.column, self.scope)
        if self._is_number and stats and stats.is_integral:
            first, last = (self._round_number(end, visible_span * 1e-9) for end in (low, high))
            return Range(name, math.ceil(first), math.floor(last))
        round_bound = self._round_number if self._is_number else self._round_time
        return Range(
            name,
            round_bound(low, visible_span / _BOUND_RESOLUTION),
            round_bound(high, visible_span / _BOUND_RESOLUTION),
        )

    @property
    def _is_number(self) -> bool:
        return self.column.kind == "number"

    def _get_level_indices(self, low: float, high: float) -> range:
        level_count = 0 if self.column.levels is None else len(self.column.levels)
        return range(max(math.ceil(low), 0), min(math.floor(high) + 1, level_count))

    def _round_number(self, coordinate: float, tolerance: float) -> float:
        """Return the number with the fewest digits within `tolerance` of `coordinate`."""
        number = float(
            np.clip(self.axis.invert_scale(coordinate), -_MAX_COORDINATE, _MAX_COORDINATE)
        )
        candidates = (0.0, *(float(f"{number:.{digits}e}") for digits in range(16)))
        return next(
            (n for n in candidates if abs(self.to_coordinate(n) - coordinate) <= tolerance), number
        )

    def _round_time(self, coordinate: float, tolerance: float) -> Value:
        units = {"D": 86_400_000, "h": 3_600_000, "min": 60_000, "s": 1_000, "ms": 1}
        unit = next((unit for unit, length in units.items() if length <= 2 * tolerance), "us")
        return self.column.decode_value(pd.Timestamp(_to_datetime(coordinate)).round(unit).asm8)


def _to_datetime(coordinate: float) -> np.datetime64:
    return np.datetime64(round(float(np.clip(coordinate, *_TIME_RANGE_MS)) * 1_000), "us")


@cache
def _get_jitter_table() -> Array:
    return np.random.default_rng(0).uniform(-1, 1, _JITTER_TABLE_SIZE)
