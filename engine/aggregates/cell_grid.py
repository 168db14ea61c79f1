"""Row counts in the cells of a scatterplot, for a density image or a grid of discrete values."""

from __future__ import annotations

import math
import weakref
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from gainscope.engine.aggregates.axis_layout import AxisLayout
from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.discrete_values import get_value_step
from gainscope.engine.aggregates.subset import Subset, get_scope_key
from gainscope.engine.core.cache import Cache, get_cached
from gainscope.engine.core.column import Array
from gainscope.engine.core.parallel import iter_row_chunks, parallel_map

_OUT_OF_VIEW, _NO_POSITION = 254, 255
_CELL_ID_COUNT = 256 * 256
_BAND_FILL = 0.84


@dataclass(frozen=True)
class AxisCells:
    """The cells of `layout` between the positions `low` and `high`.

    The first `count` cells have equal `width` from `start`. Each later one is a band.
    """

    layout: AxisLayout
    low: float
    high: float
    start: float = 0
    width: float = 1
    count: int = 0

    @classmethod
    def divide_axis(cls, layout: AxisLayout, low: float, high: float, max_count: int) -> AxisCells:
        """Use cells of a whole number of the data's steps, so that none is empty by aliasing."""
        if layout.is_discrete:
            return cls(layout, low, high)
        width = (high - low) / max_count
        lattice = None if _is_scaled(layout) else get_value_step(layout.plot_axis)
        if lattice is None or width > 50 * lattice[1]:
            return cls(layout, low, high, low, width, max_count)
        origin, step = lattice
        width = math.ceil(width / step) * step
        start = origin + (math.floor((low - origin) / step + 0.5) - 0.5) * step
        return cls(layout, low, high, start, width, math.ceil((high - start) / width))

    @property
    def key(self) -> Hashable:
        """Determines each row's cell. It does not depend on the order of the visible bands."""
        plot_axis = self.layout.plot_axis
        bands = tuple(zip((b.clause for b in self.layout.bands), self._band_cells, strict=True))
        scope_key = get_scope_key(plot_axis.scope) if self.layout.is_discrete else None
        cells = self.start, self.width, self.count
        return weakref.ref(plot_axis.column), plot_axis.axis, scope_key, cells, bands

    def get_centers(self) -> Array:
        """Return the position of each cell."""
        centers = self.start + (np.arange(self.count) + 0.5) * self.width
        return np.append(centers, [band.center for band in self.layout.bands])

    def get_row_cells(self) -> Array:
        """Return each row's cell index as uint8, or `_OUT_OF_VIEW` or `_NO_POSITION`."""
        return get_cached(self.layout.plot_axis.column, self.key, self._compute_row_cells)

    def get_pixel_cells(self, pixel_count: int, occupied_cells: Array) -> Array:
        """Return the cell index under each of `pixel_count` pixels, or -1 between bands."""
        positions = self.low + (np.arange(pixel_count) + 0.5) * (
            (self.high - self.low) / pixel_count
        )
        cells = self._locate_positions(positions)
        plot_axis = self.layout.plot_axis
        if self.count and _is_scaled(self.layout) and (lattice := get_value_step(plot_axis)):
            # Steps are uneven on this scale, so an empty cell shows that of the nearest value.
            origin, step = lattice
            numbers = np.array([plot_axis.axis.invert_scale(p) for p in positions.tolist()])
            with np.errstate(over="ignore", invalid="ignore"):
                nearest = origin + np.round((numbers - origin) / step) * step
            nearest_cells = self._locate_positions(plot_axis.axis.apply_scale(nearest))
            cells = np.where(np.isin(cells, occupied_cells), cells, nearest_cells)
        cells[positions < self.layout.start] = -1
        for index, band in enumerate(self.layout.bands):
            radius = max(_BAND_FILL * band.width, (self.high - self.low) / pixel_count) / 2
            cells[np.abs(positions - band.center) <= radius] = self.count + index
        return cells

    @property
    def _band_cells(self) -> list[int]:
        return [
            self.count + index if self.low < band.high and band.low < self.high else _OUT_OF_VIEW
            for index, band in enumerate(self.layout.bands)
        ]

    def _locate_positions(self, positions: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            cells = (positions - self.start) / self.width
        return np.where((cells >= 0) & (cells < self.count), cells, -1).astype(np.intp)

    def _compute_row_cells(self) -> Array:
        layout, plot_axis = self.layout, self.layout.plot_axis
        cells = np.empty(len(plot_axis.column.values), np.uint8)
        band_cells = np.array([*self._band_cells, _NO_POSITION], np.uint8)
        for rows in iter_row_chunks(len(cells)):
            if layout.is_discrete:
                cells[rows] = band_cells.take(layout.get_band_indices(rows))
                continue
            offsets = plot_axis.axis.compute_coordinates(plot_axis.column, rows).astype(np.float64)
            without_coordinate = np.flatnonzero(~np.isfinite(offsets))
            with np.errstate(over="ignore", invalid="ignore"):
                offsets -= self.start
                offsets /= self.width
            offsets[~((offsets >= 0) & (offsets < self.count))] = _OUT_OF_VIEW
            cells[rows] = offsets
            without_coordinate += rows.start
            cells[without_coordinate] = band_cells.take(layout.get_band_indices(without_coordinate))
        return cells


class CellGrid:
    """Each row's cell, and the cells in view that hold a row in scope: the *occupied* cells.

    Attributes:
        x_cells, y_cells: each occupied cell's index along an axis.
        totals: the rows in scope in each occupied cell.
        unplotted_count: the rows in scope that have no position.
    """

    def __init__(self, x: AxisCells, y: AxisCells, scope: Subset | None) -> None:
        x_cells, y_cells = parallel_map(AxisCells.get_row_cells, [x, y])
        self._cell_ids = np.left_shift(y_cells, 8, dtype=np.uint16)
        self._cell_ids |= x_cells
        if scope:
            self._cell_ids[~scope.mask] = _OUT_OF_VIEW * 256 + _OUT_OF_VIEW
        self._scope = scope
        self._row_count = scope.count if scope else len(x_cells)
        counts = self._count_ids(scope.row_indices if scope else None, None).reshape(256, 256)
        self.unplotted_count = self._row_count - int(counts[:_NO_POSITION, :_NO_POSITION].sum())
        self.y_cells, self.x_cells = np.nonzero(counts[:_OUT_OF_VIEW, :_OUT_OF_VIEW])
        self._occupied_ids = 256 * self.y_cells + self.x_cells
        self.totals = counts.take(self._occupied_ids).astype(np.int32)
        self._cache = Cache(4 << 20)
        self.nbytes = self._cell_ids.nbytes + 8 * self.totals.nbytes

    def get_rows_in_view(self) -> Array:
        """Return the indices of the rows in the occupied cells."""

        def find_rows() -> Array:
            ids = self._cell_ids
            return np.flatnonzero((ids < _OUT_OF_VIEW * 256) & (ids & 255 < _OUT_OF_VIEW))

        return self._cache.get_or_compute("rows", find_rows)

    def get_cell_rows(self, occupied_index: int) -> Array:
        return np.flatnonzero(self._cell_ids == int(self._occupied_ids[occupied_index]))

    def count_rows(self, subset: Subset | None, classes: ColorClasses | None) -> Array:
        """Return counts `[color class, occupied cell]` of `subset`, or of the scope for `None`."""

        def count_indices(rows: Array | None) -> Array:
            counts = self._count_ids(rows, classes).reshape(-1, _CELL_ID_COUNT)
            return counts.take(self._occupied_ids, axis=1).astype(np.int32)

        def count_subset(subset: Subset) -> Array:
            if self._scope or 2 * subset.count <= self._row_count:
                return count_indices(subset.row_indices)
            return np.asarray(
                self.count_rows(None, classes) - count_indices(subset.complement_indices)
            )

        classes_key = classes and weakref.ref(classes)
        if subset:
            key = weakref.ref(self), classes_key
            return subset.count_cache.get_or_compute(key, lambda: count_subset(subset))
        if classes is None:
            return self.totals[None]
        scope_rows = self._scope.row_indices if self._scope else None
        return self._cache.get_or_compute(classes_key, lambda: count_indices(scope_rows))

    def _count_ids(self, rows: Array | None, classes: ColorClasses | None) -> Array:
        counts = np.zeros(_CELL_ID_COUNT * (classes.class_count if classes else 1), np.intp)
        for chunk in iter_row_chunks(len(self._cell_ids if rows is None else rows)):
            chunk_rows = chunk if rows is None else rows[chunk]
            ids = self._cell_ids[chunk] if rows is None else self._cell_ids.take(rows[chunk])
            if classes:
                ids = np.left_shift(classes.codes[chunk_rows], 16, dtype=np.intp) | ids
            np.add.at(counts, ids, 1)
        return counts


def _is_scaled(layout: AxisLayout) -> bool:
    return layout.plot_axis.column.kind == "number" and layout.plot_axis.axis.scale != "linear"
