"""The selection for a box, a lasso or a click on a scatterplot.

Jitter has no meaning, so a shape that covers part of a band's width selects its whole width.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from gainscope.engine.aggregates.axis_layout import AxisLayout, PlotFrame, Window
from gainscope.engine.aggregates.bands import Band
from gainscope.engine.aggregates.intervals import Interval, project_slab
from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.geometry import get_polygon_mask, simplify_path
from gainscope.engine.selection import And, Or, Polygon, Selection

MAX_PATH_POINTS = 20_000
"""Largest number of points in a pointer path, before it is simplified."""

_MAX_STROKE_THICKNESS = 0.35
"""A path on a grid whose area per unit of length is smaller, in cells, is a drag and not a loop."""


def make_box_selection(frame: PlotFrame, box: Window) -> Selection:
    left, right, bottom, top = frame.window
    clauses = (
        frame.x.make_clause(min(box[:2]), max(box[:2]), right - left),
        frame.y.make_clause(min(box[2:]), max(box[2:]), top - bottom),
    )
    return And.combine(*dict.fromkeys(clauses))


def make_click_selection(frame: PlotFrame, x: float, y: float) -> Selection | None:
    """Return the clause of the grid cell or the margins at (`x`, `y`), if there are any."""
    bands = [band for band in (frame.x.find_band(x), frame.y.find_band(y)) if band]
    clauses = [band.clause for band in bands if frame.is_grid or band.is_margin]
    return And.combine(*dict.fromkeys(clauses)) if clauses else None


def make_lasso_selection(frame: PlotFrame, xs: Sequence[float], ys: Sequence[float]) -> Selection:
    """Return the selection of the marks inside a pointer path, with an error under one pixel."""
    if not 0 < len(xs) == len(ys) <= MAX_PATH_POINTS:
        raise InputError(f"A lasso needs between 1 and {MAX_PATH_POINTS:,} points.")
    left, right, bottom, top = frame.window
    x, y, width, height = np.array(xs, float), np.array(ys, float), right - left, top - bottom
    kept_vertices = simplify_path((x - left) / width, (y - bottom) / height, 1 / 1_500)
    x, y = x[kept_vertices], y[kept_vertices]
    if frame.is_grid:
        return _select_cells(frame, x, y)
    x, y = _round_positions(x, width), _round_positions(y, height)
    axes = frame.x.plot_axis.axis, frame.y.plot_axis.axis
    parts: list[Selection] = []
    if x.max() > frame.x.start and y.max() > frame.y.start:
        parts.append(Polygon(*axes, tuple(x.tolist()), tuple(y.tolist())))

    x_strips, y_strips = _cut_strips(frame.x, x, y), _cut_strips(frame.y, y, x)
    if vertices := _trace_strips(frame.x, x_strips, frame.y.start, height):
        parts.append(Polygon(*axes, *vertices))
    if vertices := _trace_strips(frame.y, y_strips, frame.x.start, width):
        parts.append(Polygon(*axes, vertices[1], vertices[0]))
    parts += _select_strip_ranges(x_strips, frame.y, height)
    parts += _select_strip_ranges(y_strips, frame.x, width)
    cells = [
        (x_band, y_band)
        for x_band, intervals in x_strips.items()
        for interval in intervals
        for y_band in frame.y.find_overlapping_bands(*interval)
    ]
    parts += _merge_cells(frame, cells)
    return Or.combine(*parts) if parts else Polygon(*axes, (), ())


def _cut_strips(layout: AxisLayout, across: Array, along: Array) -> dict[Band, list[Interval]]:
    """Return, for each band, the intervals of the other axis in which the polygon overlaps it."""
    return {band: project_slab(across, along, *band.jitter_interval) for band in layout.bands}


def _trace_strips(
    layout: AxisLayout, strips: dict[Band, list[Interval]], start: float, visible_span: float
) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
    """Return a polygon, in coordinates across and along the bands, with a rectangle per interval.

    Coordinates do not depend on the order of the bands. The axis-parallel edges that join the
    rectangles are traversed twice, so they enclose nothing.
    """
    coordinates = sorted(band.coordinate for band in layout.bands if band.coordinate is not None)
    radius = min([1, *np.diff(coordinates).tolist()]) / 2
    rectangles = [
        (band.coordinate - radius, band.coordinate + radius, max(low, start), high)
        for band, intervals in strips.items()
        for low, high in intervals
        if band.coordinate is not None and high > start
    ]
    if not rectangles:
        return None
    base = rectangles[0][2]
    across = [end for a, b, _, _ in rectangles for end in (a, a, b, b, a, a)]
    along = [end for _, _, c, d in rectangles for end in (base, c, c, d, d, base)]
    return tuple(across), tuple(_round_positions(np.array(along), visible_span).tolist())


def _select_strip_ranges(
    strips: dict[Band, list[Interval]], other: AxisLayout, visible_span: float
) -> list[Selection]:
    """Return clauses for the bands that have no coordinate, along the continuous `other` axis."""
    return [
        band.clause & other.plot_axis.make_range(max(low, other.start), high, visible_span)
        for band, intervals in strips.items()
        for low, high in intervals
        if band.coordinate is None and high > other.start
    ]


def _select_cells(frame: PlotFrame, x: Array, y: Array) -> Selection:
    """Select the cells whose centers a loop encloses, or else those in its bounding box."""
    cells = [(x_band, y_band) for x_band in frame.x.bands for y_band in frame.y.bands]
    if cells:
        u, v = (x - x[0]) / cells[0][0].width, (y - y[0]) / cells[0][1].width
        area = abs(u @ np.roll(v, 1) - v @ np.roll(u, 1)) / 2
        centers = np.array([(x_band.center, y_band.center) for x_band, y_band in cells])
        is_inside = get_polygon_mask(centers[:, 0], centers[:, 1], x.tolist(), y.tolist())
        if is_inside.any() and area > _MAX_STROKE_THICKNESS * math.hypot(np.ptp(u), np.ptp(v)):
            return Or.combine(*_merge_cells(frame, [cells[i] for i in np.flatnonzero(is_inside)]))
    return make_box_selection(frame, (x.min(), x.max(), y.min(), y.max()))


def _merge_cells(frame: PlotFrame, cells: Iterable[tuple[Band, Band]]) -> list[Selection]:
    """Return one clause for each set of x bands that have the same y bands in `cells`."""
    y_bands_by_x, x_bands_by_y = defaultdict(set), defaultdict(list)
    for x_band, y_band in cells:
        y_bands_by_x[x_band].add(y_band)
    for x_band, y_bands in y_bands_by_x.items():
        x_bands_by_y[frozenset(y_bands)].append(x_band)
    return [
        frame.x.merge_bands(x_bands) & frame.y.merge_bands(y_bands)
        for y_bands, x_bands in x_bands_by_y.items()
    ]


def _round_positions(positions: Array, visible_span: float) -> Array:
    digits = 4 - math.floor(math.log10(visible_span))
    return np.array([round(position, digits) for position in positions.tolist()])
