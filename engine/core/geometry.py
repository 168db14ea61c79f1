"""Plot coordinates of rows, and the point-in-polygon test of a lasso."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from gainscope.engine.core.column import Array, Column, Mask
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.parallel import iter_row_chunks, parallel_map

Scale = Literal["linear", "log", "symlog"]
"""`log` is `log10(x)`, for `x > 0` only. `symlog` is `sign(x) * log10(1 + abs(x))`."""

MAX_VERTICES = 2_000

_MIN_GRID_POINTS = 1 << 16
_GRID_SIZE = 512
_INSIDE, _EDGE = 1, 2


class Axis(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column on one axis of a plot. `scale` applies only to number columns.

    Saved views store these field names.
    """

    column: str
    scale: Scale = "linear"

    def compute_coordinates(self, column: Column, rows: Array | slice = slice(None)) -> Array:
        """Return a float for each of `rows`: the scaled number, Unix milliseconds or level index.

        A row with no coordinate is not finite. The result may share memory with `column`.
        """
        values = column.values[rows]
        if column.kind == "time":
            values = (values - np.datetime64(0, "s")) / np.timedelta64(1, "ms")
        elif values.dtype.kind != "f":
            values = values.astype(np.float64)
            if column.explicit_missing_mask is not None or not column.is_ordered:
                values[column.missing_mask[rows]] = np.nan
        return self.apply_scale(values) if column.kind == "number" else values

    def apply_scale(self, numbers: Array) -> Array:
        """Convert `numbers` to coordinates."""
        if self.scale == "linear":
            return numbers
        numbers = numbers.astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.scale == "log":
                return np.asarray(np.log10(numbers))
            return np.asarray(np.sign(numbers) * np.log10(1 + np.abs(numbers)))

    def invert_scale(self, coordinate: float) -> float:
        """Convert `coordinate` to the number that it represents."""
        if self.scale == "linear":
            return coordinate
        with np.errstate(over="ignore"):
            if self.scale == "log":
                return float(np.power(10.0, coordinate))
            return float(np.sign(coordinate) * (np.power(10.0, abs(coordinate)) - 1))


def get_polygon_mask(x: Array, y: Array, xs: Sequence[float], ys: Sequence[float]) -> Mask:
    """Test which points (`x`, `y`) are in the polygon (`xs`, `ys`), by the even-odd rule.

    For many points, a grid over the polygon classifies most of them by cell. Only the points in
    cells near an edge get the exact test.
    """
    if len(xs) > MAX_VERTICES:
        raise InputError(f"A lasso may have {MAX_VERTICES:,} points; this one has {len(xs):,}.")
    if len(xs) != len(ys) or not np.isfinite([*xs, *ys]).all():
        raise InputError("Each point of a lasso needs a finite x and a finite y.")
    vertex_x, vertex_y = np.array(xs, np.float64), np.array(ys, np.float64)
    if len(vertex_x) < 3 or vertex_x.min() == vertex_x.max() or vertex_y.min() == vertex_y.max():
        return np.zeros(len(x), bool)
    if len(x) < _MIN_GRID_POINTS:
        return _test_even_odd(x, y, vertex_x, vertex_y)

    grid = _classify_cells(
        _to_grid_coordinates(vertex_x, vertex_x), _to_grid_coordinates(vertex_y, vertex_y)
    )
    cell_classes = np.empty(len(x), np.uint8)

    def classify_points(rows: slice) -> None:
        cells = _get_cell_indices(y[rows], vertex_y)
        cells *= _GRID_SIZE
        cells += _get_cell_indices(x[rows], vertex_x)
        grid.take(cells, out=cell_classes[rows], mode="clip")

    parallel_map(classify_points, list(iter_row_chunks(len(x))))
    edge_rows = np.flatnonzero(cell_classes == _EDGE)
    cell_classes[edge_rows] = _test_even_odd(x[edge_rows], y[edge_rows], vertex_x, vertex_y)
    return cell_classes.view(bool)


def simplify_path(xs: Array, ys: Array, tolerance: float) -> Mask:
    """Return a mask of the vertices to keep so that the path moves by at most `tolerance`.

    This is the Ramer-Douglas-Peucker algorithm.
    """
    points = xs + 1j * ys
    keep = np.zeros(len(points), bool)
    keep[[0, -1]] = True
    segments = [(0, len(points) - 1)]
    while segments:
        first, last = segments.pop()
        if last - first < 2:
            continue
        offsets, chord = points[first + 1 : last] - points[first], points[last] - points[first]
        fractions = np.clip((offsets / chord).real, 0, 1) if chord else 0
        distances = np.abs(offsets - fractions * chord)
        if distances.max() > tolerance:
            farthest = first + 1 + int(distances.argmax())
            keep[farthest] = True
            segments += [(first, farthest), (farthest, last)]
    return keep


def _test_even_odd(x: Array, y: Array, vertex_x: Array, vertex_y: Array) -> Mask:
    """Apply the even-odd rule exactly. With points sorted by `y`, each edge spans one slice."""
    finite_rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    order = finite_rows[np.argsort(y[finite_rows])]
    sorted_x, sorted_y = x[order].astype(np.float64), y[order].astype(np.float64)
    ends = np.searchsorted(sorted_y, vertex_y)
    is_odd = np.zeros(len(order), bool)
    for i in range(len(vertex_x)):
        rows = slice(*sorted((ends[i], ends[i - 1])))
        if rows.start < rows.stop:
            is_odd[rows] ^= sorted_x[rows] < vertex_x[i] + (sorted_y[rows] - vertex_y[i]) * (
                vertex_x[i - 1] - vertex_x[i]
            ) / (vertex_y[i - 1] - vertex_y[i])
    mask = np.zeros(len(x), bool)
    mask[order] = is_odd
    return mask


def _to_grid_coordinates(values: Array, vertices: Array) -> Array:
    """Map `values` to the grid, leaving a margin of three cells around `vertices`."""
    low, high = vertices.min(), vertices.max()
    with np.errstate(over="ignore", invalid="ignore"):
        cells: Array = np.subtract(values, low, dtype=np.float64)
        cells *= (_GRID_SIZE - 7) / (high - low)
    cells += 3
    return cells


def _get_cell_indices(values: Array, vertices: Array) -> Array:
    """Return each value's cell index along one axis, clipped to the grid's border.

    NaN casts to 0 or to an extreme integer, depending on the CPU. The lookup clips either to the
    border too.
    """
    cells = _to_grid_coordinates(values, vertices)
    with np.errstate(invalid="ignore"):
        return cells.clip(0, _GRID_SIZE - 1, out=cells).astype(np.int32)


def _classify_cells(vertex_x: Array, vertex_y: Array) -> Array:
    """Return a flat grid in which each cell is 0 (outside), `_INSIDE` or `_EDGE`."""
    centers = np.arange(_GRID_SIZE) + 0.5
    crossings = np.zeros((_GRID_SIZE, _GRID_SIZE), np.uint8)
    touched = np.zeros((_GRID_SIZE, _GRID_SIZE), bool)
    for x0, y0, x1, y1 in zip(
        vertex_x, vertex_y, np.roll(vertex_x, 1), np.roll(vertex_y, 1), strict=True
    ):
        fractions = np.linspace(0, 1, int(max(abs(x1 - x0), abs(y1 - y0))) + 2)
        touched[
            (y0 + fractions * (y1 - y0)).astype(int), (x0 + fractions * (x1 - x0)).astype(int)
        ] = True
        grid_rows = np.flatnonzero((y0 > centers) != (y1 > centers))
        crossing_x = x0 + (centers[grid_rows] - y0) * (x1 - x0) / (y1 - y0)
        crossings[grid_rows, np.ceil(crossing_x - 0.5).astype(int)] ^= _INSIDE
    # An edge is sampled at least once per cell, so it stays within one cell of the touched cells.
    for axis in (0, 1):
        touched |= np.roll(touched, 1, axis) | np.roll(touched, -1, axis)
    grid = np.bitwise_xor.accumulate(crossings, axis=1)
    grid[touched] = _EDGE
    return grid.ravel()
