"""Where a scatterplot draws each value along an axis.

A *coordinate* is what a `Polygon` stores: a scaled number, a time or a level index. A *position* is
where a row is drawn. They are equal, except in a *band*: an interval of positions for one discrete
value, or a *margin* for the rows that have no coordinate.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gainscope.engine.aggregates.axes import MAX_LABEL_LENGTH, PlotAxis
from gainscope.engine.aggregates.bands import BAND_JITTER, Band, make_level_bands, sum_by_band
from gainscope.engine.aggregates.column_stats import get_column_stats
from gainscope.engine.aggregates.discrete_values import DiscreteValues, get_discrete_values
from gainscope.engine.aggregates.intervals import Interval
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.subset import get_scope_key
from gainscope.engine.aggregates.ticks import format_exact_number
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Value, to_json_scalar
from gainscope.engine.core.formatting import truncate_distinct
from gainscope.engine.selection import Levels, Missing, Or, Range, Selection

_MARGIN_FRACTION = 0.1

Window = tuple[float, float, float, float]
"""Left, right, bottom and top, as positions on the axes."""


@dataclass(frozen=True)
class AxisLayout:
    """The bands of an axis, and its continuous part.

    Attributes:
        bands: in the column's own order, whatever their positions.
        start: the position at which the continuous part starts. It is infinite on a discrete axis.
        values: the encoded column of a discrete axis.
        value_bands: the band index for each element of `values.totals`.
    """

    plot_axis: PlotAxis
    bands: tuple[Band, ...] = ()
    start: float = -math.inf
    values: DiscreteValues | None = field(default=None, compare=False)
    value_bands: Array = field(default_factory=lambda: np.zeros(0, np.int8), compare=False)

    @property
    def is_discrete(self) -> bool:
        return self.start == math.inf

    def get_extent(self) -> Interval:
        """Return the interval of positions that contains every row in scope."""
        intervals = [(band.low, band.high) for band in self.bands]
        if not (self.is_discrete and intervals):
            intervals.append(self.plot_axis.get_extent())
        return min(low for low, _ in intervals), max(high for _, high in intervals)

    def get_band_indices(self, rows: Array | slice) -> Array:
        """Return an index into `bands` for each of `rows`, or -1 if it is in no band."""
        if self.values:
            return self.value_bands.take(self.values.codes[rows])
        column = self.plot_axis.column
        values = column.values[rows]
        indices = np.full(len(values), -1, np.int8)
        for index, band in enumerate(self.bands):
            is_missing = isinstance(band.clause, Missing)
            np.putmask(indices, column.missing_mask[rows] if is_missing else values <= 0, index)
        return indices

    def get_positions(self, rows: Array) -> Array:
        """Return where each of `rows` is drawn. An infinite value has no finite position."""
        plot_axis = self.plot_axis
        positions = plot_axis.axis.compute_coordinates(plot_axis.column, rows).astype(np.float64)
        if self.bands:
            indices = self.get_band_indices(rows)
            centers, widths = np.array([(band.center, band.width) for band in self.bands]).T
            offsets = BAND_JITTER * widths[indices] * plot_axis.get_jitter_offsets(rows)
            positions = np.where(indices < 0, positions, centers[indices] + offsets)
        return positions

    def count_bands(self, groups: RowGroups) -> Array:
        """Return the counts `[group, band]` of a discrete axis."""
        assert self.values
        return sum_by_band(self.values.count_groups(groups), self.value_bands, len(self.bands))

    def get_ticks(self, low: float, high: float, max_count: int) -> list[tuple[float, str]]:
        """Return ascending `(position, label)` pairs: each band's, and about `max_count` others."""
        bands = [band for band in self.bands if low <= band.center <= high]
        labels = truncate_distinct([band.label for band in bands], MAX_LABEL_LENGTH)
        ticks = [(band.center, label) for band, label in zip(bands, labels, strict=True)]
        if self.start < high:
            ticks += self.plot_axis.get_ticks(max(low, self.start), high, max_count)
        return sorted(ticks)

    def find_band(self, position: float) -> Band | None:
        return next((band for band in self.bands if band.low <= position < band.high), None)

    def find_overlapping_bands(self, low: float, high: float) -> list[Band]:
        """Return the bands that can have a row drawn between `low` and `high`."""
        intervals = [(band, *band.jitter_interval) for band in self.bands]
        return [band for band, start, end in intervals if low <= end and start <= high]

    def make_clause(self, low: float, high: float, visible_span: float) -> Selection:
        """Return the clause for the positions from `low` to `high`, or else for the nearest band.

        Bounds are rounded by less than a pixel of a plot that shows `visible_span`.
        """
        bands = self.find_overlapping_bands(low, high)
        if high >= self.start:
            clause = self.plot_axis.make_range(max(low, self.start), high, visible_span)
            return Or.combine(clause, *(band.clause for band in bands))
        if self.bands and not bands:
            bands = [min(self.bands, key=lambda band: abs(band.center - low / 2 - high / 2))]
        return self.merge_bands(bands)

    def merge_bands(self, bands: Iterable[Band]) -> Selection:
        """Return the shortest clause for the rows of `bands`."""
        name, chosen = self.plot_axis.column.name, set(bands)
        parts: list[Selection] = []
        levels: list[Value] = []
        previous: Band | None = None
        for band in self.bands:
            clause = band.clause
            if band not in chosen:
                previous = None
                continue
            if isinstance(clause, Levels) and clause.others:
                excluded = tuple(level for level in clause.levels if level not in levels)
                parts.append(Levels(name, excluded, others=True) if excluded else ~Missing(name))
                levels = []
            elif isinstance(clause, Levels):
                levels += clause.levels
            elif isinstance(clause, Range) and previous and isinstance(last := parts[-1], Range):
                parts[-1] = Range(name, last.low, clause.high)
            else:
                parts.append(clause)
            previous = band
        return Or.combine(*([Levels(name, tuple(levels))] if levels else []), *parts)


@dataclass(frozen=True)
class PlotFrame:
    """Two axes and the visible window: what a gesture or an outline is interpreted against."""

    x: AxisLayout
    y: AxisLayout
    window: Window

    @property
    def is_grid(self) -> bool:
        return self.x.is_discrete and self.y.is_discrete


def make_axis_layout(
    plot_axis: PlotAxis, groups: RowGroups | None = None, split: Selection | None = None
) -> AxisLayout:
    """Lay out an axis. If `groups` has a selection, levels ascend by their selected rate.

    With `split`, a side of the column's split, only as many levels are shown as can be labeled.
    """
    values = get_discrete_values(plot_axis)
    if values is None:
        margins = _make_margins(plot_axis)
        return AxisLayout(plot_axis, margins, margins[0].high if margins else -math.inf)
    if values.numbers is None:
        bands, value_bands = make_level_bands(plot_axis.column, values, groups, split)
    else:
        numbers = values.numbers.tolist()
        centers = numbers if values.is_consecutive else range(len(numbers))
        labels = [format_exact_number(float(str(number))) for number in values.numbers]
        name = plot_axis.column.name
        bands = [
            Band(center - 0.5, center + 0.5, label, Range(name, number, number), number)
            for center, label, number in zip(centers, labels, numbers, strict=True)
        ]
        value_bands = np.append(np.arange(len(numbers)), -1).astype(np.int8)
    if values.totals[-1]:
        high = min((band.low for band in bands), default=0.5)
        value_bands[-1] = len(bands)
        bands.append(Band(high - 1, high, "missing", Missing(plot_axis.column.name)))
    return AxisLayout(plot_axis, tuple(bands), math.inf, values, value_bands)


def make_jittered_layout(
    plot_axis: PlotAxis, coordinates: Sequence[float], jitter: float, margin: Band | None
) -> AxisLayout:
    """Return the layout of an axis on which rows are drawn within `jitter` of `coordinates`."""
    column, radius = plot_axis.column, jitter / BAND_JITTER / 2

    def make_clause(coordinate: float) -> Levels | Range:
        if column.levels is None:
            return Range(column.name, coordinate, coordinate)
        return Levels(column.name, (to_json_scalar(column.levels[int(coordinate)]),))

    bands = tuple(Band(c - radius, c + radius, "", make_clause(c), c) for c in coordinates)
    start = math.inf if bands else margin.high if margin else -math.inf
    return AxisLayout(plot_axis, (*bands, margin) if margin else bands, start)


def _make_margins(plot_axis: PlotAxis) -> tuple[Band, ...]:
    """Return the bands below the extent of a continuous axis, from the nearest to the farthest."""
    column, scope = plot_axis.column, plot_axis.scope
    margins: list[tuple[str, Range | Missing]] = []
    stats = get_column_stats(column, scope)
    if column.kind == "number" and plot_axis.axis.scale == "log" and stats and stats.low <= 0:
        margins.append(("0" if stats.low == 0 else "≤ 0", Range(column.name, high=0)))
    has_missing = get_cached(
        column,
        ("has missing", get_scope_key(scope)),
        lambda: (column.missing_mask[scope.row_indices] if scope else column.missing_mask).any(),
    )
    if has_missing:
        margins.append(("missing", Missing(column.name)))
    low, high = plot_axis.get_extent()
    width = _MARGIN_FRACTION * (high - low)
    return tuple(
        Band(low - (index + 1) * width, low - index * width, label, clause)
        for index, (label, clause) in enumerate(margins)
    )
