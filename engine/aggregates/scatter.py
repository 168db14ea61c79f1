"""Scatterplot data: one point per row or, for many rows or two discrete axes, counts in cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gainscope.engine.aggregates.axes import PlotAxis
from gainscope.engine.aggregates.axis_layout import (
    AxisLayout,
    PlotFrame,
    Window,
    make_axis_layout,
)
from gainscope.engine.aggregates.cell_grid import AxisCells, CellGrid
from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.column_stats import get_column_stats
from gainscope.engine.aggregates.geography import get_geographic_role
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.subset import Subset, get_scope_key
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column, Value
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.geometry import Axis
from gainscope.engine.selection import Selection
from gainscope.engine.table import Table

MAX_POINTS = 20_000
"""With more rows than this in view, they are drawn as a density."""

GRID_WIDTH, GRID_HEIGHT = 240, 150

RATE_LABEL_FRACTION = 0.09
"""The fraction of the window, at the high end of the strips, that is reserved for their rates."""

_MAX_MAP_LATITUDE = 80


@dataclass(frozen=True, slots=True)
class PointData:
    """The indices of the drawn `rows`, and their positions."""

    rows: Array
    x: Array
    y: Array
    unplotted_count: int


@dataclass(frozen=True, slots=True)
class CellData:
    """The cells of both axes, and the rows in them."""

    x: AxisCells
    y: AxisCells
    grid: CellGrid

    @property
    def unplotted_count(self) -> int:
        return self.grid.unplotted_count

    def get_centers(self) -> tuple[Array, Array]:
        """Return the position of each occupied cell."""
        return self.x.get_centers()[self.grid.x_cells], self.y.get_centers()[self.grid.y_cells]

    def count_groups(self, groups: RowGroups, classes: ColorClasses | None = None) -> Array:
        """Return counts `[group, color class, occupied cell]`."""
        count_rows = partial(self.grid.count_rows, classes=classes)
        return groups.count_groups(count_rows(None), count_rows)


@dataclass(frozen=True)
class ScatterView(PlotFrame):
    """The rows of two columns in a window."""

    @classmethod
    def from_table(
        cls,
        table: Table,
        x: Axis,
        y: Axis,
        scope: Subset | None = None,
        groups: RowGroups | None = None,
        splits: Sequence[Selection | None] = (None, None),
    ) -> ScatterView:
        """Return a view of every row in `scope`. See `make_axis_layout` for the other arguments."""
        columns = table.get_columns([x.column, y.column])
        layouts = [
            make_axis_layout(PlotAxis(axis, column, scope), groups, split)
            for axis, column, split in zip((x, y), columns, splits, strict=True)
        ]
        return cls.from_layouts(*layouts)

    @classmethod
    def from_layouts(cls, x: AxisLayout, y: AxisLayout) -> ScatterView:
        """Return a view whose window contains every row in scope."""

        def get_interval(layout: AxisLayout, other: AxisLayout) -> tuple[float, float]:
            low, high = layout.get_extent()
            has_strips = other.is_discrete and not layout.is_discrete
            return low, low + (high - low) / (1 - RATE_LABEL_FRACTION) if has_strips else high

        return cls(x, y, (*get_interval(x, y), *get_interval(y, x)))

    def with_window(self, window: Window) -> ScatterView:
        """Return a copy that shows `window`."""
        left, right, bottom, top = window
        if not (1e-300 < right - left < math.inf and 1e-300 < top - bottom < math.inf):
            raise InputError("The plot cannot be zoomed any further.")
        return replace(self, window=window)

    @property
    def aspect_ratio(self) -> float | None:
        """For a map, the x units that have the length of one y unit. Otherwise `None`."""
        axes = self.x.plot_axis, self.y.plot_axis
        stats = [
            get_column_stats(a.column, a.scope) if a.column.kind == "number" else None for a in axes
        ]
        roles = [
            get_geographic_role(axis.column.name, each.low, each.high)
            for axis, each in zip(axes, stats, strict=True)
            if each and axis.axis.scale == "linear"
        ]
        if set(roles) != {"latitude", "longitude"} or self.x.is_discrete or self.y.is_discrete:
            return None
        index = roles.index("latitude")
        latitude = abs(sum(axes[index].get_extent()) / 2)
        ratio = math.cos(math.radians(min(latitude, _MAX_MAP_LATITUDE)))
        return 1 / ratio if index else ratio

    def compute_data(self) -> PointData | CellData:
        """Return the rows in scope as points if they are few, and otherwise in cells."""
        scope, column = self.x.plot_axis.scope, self.x.plot_axis.column
        row_count = scope.count if scope else len(column.values)
        if self.is_grid or row_count > MAX_POINTS:
            cells = self.compute_cells()
            if self.is_grid or cells.grid.totals.sum() > MAX_POINTS:
                return cells
            points = self.locate_rows(cells.grid.get_rows_in_view())
            return replace(points, unplotted_count=cells.unplotted_count)
        return self.locate_rows(scope.row_indices if scope else np.arange(row_count))

    def compute_cells(self, size: tuple[int, int] = (GRID_WIDTH, GRID_HEIGHT)) -> CellData:
        """Count the rows in scope, in about `size` cells along the continuous axes."""
        x = AxisCells.divide_axis(self.x, *self.window[:2], size[0])
        y = AxisCells.divide_axis(self.y, *self.window[2:], size[1])
        scope = self.x.plot_axis.scope
        key = x.key, y.key, get_scope_key(scope)
        grid = get_cached(self.x.plot_axis.column, key, lambda: CellGrid(x, y, scope))
        return CellData(x, y, grid)

    def locate_rows(self, rows: Array) -> PointData:
        x, y = self.x.get_positions(rows), self.y.get_positions(rows)
        is_plotted = np.isfinite(x) & np.isfinite(y)
        unplotted_count = int(np.count_nonzero(~is_plotted))
        return PointData(rows[is_plotted], x[is_plotted], y[is_plotted], unplotted_count)

    def find_nearest_row(self, x: float, y: float, x_radius: float, y_radius: float) -> int | None:
        """Return the index of the row drawn nearest to (`x`, `y`), within an ellipse."""

        def get_distances(xs: Array, ys: Array) -> Array:
            return np.asarray(np.hypot((xs - x) / x_radius, (ys - y) / y_radius))

        data = self.compute_data()
        if isinstance(data, CellData):
            if not len(data.grid.totals):
                return None
            nearest_cell = int(get_distances(*data.get_centers()).argmin())
            data = self.locate_rows(data.grid.get_cell_rows(nearest_cell))
        distances = get_distances(data.x, data.y)
        return int(data.rows[distances.argmin()]) if (distances <= 1).any() else None

    def count_cell(self, x: float, y: float, groups: RowGroups) -> Array:
        """Return the count of each group in the cell at (`x`, `y`) of a grid."""
        cells = self.compute_cells()
        xs, ys = cells.get_centers()
        is_hit = (np.abs(xs - x) < 0.5) & (np.abs(ys - y) < 0.5)
        return np.asarray(cells.count_groups(groups)[:, 0, is_hit].sum(axis=1))


def get_row_values(columns: list[Column], row: int) -> list[Value | None]:
    """Return each column's value in `row`, or `None` if missing. For `Table.map_columns`."""
    return [None if c.missing_mask[row] else c.decode_value(c.values[row]) for c in columns]
