"""Turns a scatterplot's rows into colored marks. The page and the SVG draw the same marks.

A mark's color is the mean color of the rows under it, so the drawing order has no effect on it.
"""

from __future__ import annotations

import math

import msgspec
import numpy as np

from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.intervals import Interval
from gainscope.engine.aggregates.overlap import average_overlapping, get_drawing_order
from gainscope.engine.aggregates.row_groups import BASELINE, REST, SELECTED, RowGroups
from gainscope.engine.aggregates.scatter import (
    GRID_HEIGHT,
    GRID_WIDTH,
    CellData,
    PointData,
    ScatterView,
)
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.column import Array
from gainscope.engine.render.scatter.colors import (
    FAINT_RATE,
    GROUP_COLORS,
    ColorLegend,
    get_class_palette,
    make_color_legend,
    mix_groups,
    parse_colors,
    sum_colors,
    to_rgba,
)
from gainscope.engine.render.scatter.tiles import (
    Label,
    Tile,
    make_cell_labels,
    make_strip_labels,
    make_tiles,
)
from gainscope.engine.render.svg.style import TEXT_COLOR

_NOMINAL_WIDTH, _NOMINAL_HEIGHT = 400, 260
"""The plot size, in pixels, at which overlap is measured."""

_RARE_FRACTION = 0.02
_RARE_FAINT_RATE = 0.3
"""`FAINT_RATE` for a rare selection that has too many rows for rings."""
_MIN_ROWS_FOR_RINGS = 1_000
_MAX_RINGED_ROWS = 2_000
_RING_SPACING = 10
_HIGHLIGHT_TINT = 0.75
_DILATED_OPACITY = 0.7

_GROUP_RGB = parse_colors(GROUP_COLORS)
_PLAIN_RGB = parse_colors(["#737e92", *GROUP_COLORS[1:]])
"""With no other group, the rest is darker."""
_EDGE_RGB = parse_colors([GROUP_COLORS[REST], TEXT_COLOR, *GROUP_COLORS[BASELINE:]])
"""An orange outline would change the apparent hue of a dot."""


class Points(msgspec.Struct):
    x: Array
    y: Array


class Dots(Points):
    """One dot per row, in drawing order, with RGBA `fill` and `edge` colors and a group index."""

    group: Array
    fill: Array
    edge: Array | None
    size: float


class Rings(Points):
    """Locate the rows of a group that is too small to tint its surroundings.

    `size` is a diameter in pixels, which grows with the number of rows.
    """

    size: Array
    color: list[str]


class Marks(msgspec.Struct, omit_defaults=True):
    """The rows, as exactly one of `dots`, `image` and `tiles`, and their annotations.

    Attributes:
        margins: for each axis, the intervals that hold the rows with no coordinate.
        image: RGBA of shape `(GRID_HEIGHT, GRID_WIDTH, 4)` over the window, from the bottom up.
        is_faded: whether the unselected rows have faded versions of the colors in `legend`.
    """

    unplotted_count: int
    left_out_count: int
    margins: list[list[Interval]]
    labels: list[Label]
    dots: Dots | None = None
    image: Array | None = None
    tiles: list[Tile] | None = None
    rings: Rings | None = None
    highlight: Points | None = None
    legend: ColorLegend | None = None
    is_faded: bool = False


def make_marks(
    view: ScatterView,
    groups: RowGroups,
    classes: ColorClasses | None = None,
    highlight: Subset | None = None,
    *,
    data: PointData | CellData | None = None,
    image_size: tuple[int, int] = (GRID_WIDTH, GRID_HEIGHT),
) -> Marks:
    """Color the rows of `view` by `groups`, or by `classes` with the unselected rows faded.

    `data` defaults to `view.compute_data()`.
    """
    data = data or view.compute_data()
    marks = Marks(
        unplotted_count=data.unplotted_count,
        left_out_count=groups.left_out.count if groups.left_out else 0,
        margins=[
            [(band.low, band.high) for band in layout.bands if band.is_margin]
            for layout in (view.x, view.y)
        ],
        labels=make_strip_labels(view, groups),
        legend=make_color_legend(classes) if classes else None,
        is_faded=bool(classes and any(groups)) and not view.is_grid,
    )
    if isinstance(data, PointData):
        marks.dots = dots = _make_dots(view, data, groups, classes)
        marks.rings = _make_rings(view, dots.x, dots.y, dots.group == np.arange(4)[:, None])
        if highlight:
            is_highlighted = highlight.mask[data.rows]
            marks.highlight = Points(data.x[is_highlighted], data.y[is_highlighted])
        return marks

    counts = data.count_groups(groups, classes)
    highlighted = data.grid.count_rows(highlight, None)[0] if highlight else None
    if view.is_grid:
        marks.tiles = make_tiles(data, counts, groups, classes, highlighted)
        marks.labels = make_cell_labels(data, counts.sum(axis=1), groups)
        return marks
    if highlight and highlight.count <= _MAX_RINGED_ROWS:
        points = view.locate_rows(highlight.row_indices)
        marks.highlight, highlighted = Points(points.x, points.y), None
    group_counts = counts.sum(axis=1, dtype=np.int32)
    marks.rings = _make_rings(view, *data.get_centers(), group_counts)
    rgb = _mix_cell_colors(counts, group_counts, groups, classes)
    totals = data.grid.totals
    if highlighted is not None:
        rgb += (_HIGHLIGHT_TINT * highlighted / totals)[:, None] * (
            parse_colors([TEXT_COLOR]) - rgb
        )
    opacity = 0.5 + 0.5 * np.log1p(totals, dtype=np.float32) / math.log1p(totals.max(initial=1))
    marks.image = _make_image(data, to_rgba(rgb, opacity), image_size)
    return marks


def _get_group_rgb(groups: RowGroups) -> Array:
    return _GROUP_RGB if any(groups) else _PLAIN_RGB


def _to_nominal_pixels(view: ScatterView, x: Array, y: Array) -> tuple[Array, Array]:
    left, right, bottom, top = view.window
    with np.errstate(over="ignore"):
        return (
            ((x - left) / (right - left)).clip(-1e6, 1e6) * _NOMINAL_WIDTH,
            ((y - bottom) / (top - bottom)).clip(-1e6, 1e6) * _NOMINAL_HEIGHT,
        )


def _make_dots(
    view: ScatterView, data: PointData, groups: RowGroups, classes: ColorClasses | None
) -> Dots:
    """More dots are smaller and fainter, so that overplotting shows."""
    crowding = min(math.log10(max(len(data.rows) / 100, 1)) / 2.3, 1)
    size = 7.5 - 4.5 * crowding
    x_pixels, y_pixels = _to_nominal_pixels(view, data.x, data.y)
    group_indices = groups.get_group_indices(data.rows)
    values = np.eye(4, dtype=np.float32).take(group_indices, axis=0)
    if classes:
        row_colors = get_class_palette(classes, groups)[group_indices, classes.codes[data.rows]]
        values = np.column_stack([values, row_colors])
    order = get_drawing_order(x_pixels, y_pixels)
    means = average_overlapping(x_pixels, y_pixels, size, values).take(order, axis=0)
    fractions, edge = means[:, :4].T, None
    if classes and size > 5:
        # The fill shows the color class, so the outline shows the group.
        fractions[REST] = 0
        strength = fractions.sum(axis=0)
        edge = to_rgba(sum_colors(fractions / np.maximum(strength, 1e-9), _EDGE_RGB), strength)
    fill = to_rgba(
        means[:, 4:] if classes else mix_groups(fractions, _get_group_rgb(groups)),
        0.88 - 0.25 * crowding,
    )
    return Dots(data.x[order], data.y[order], group_indices[order], fill, edge, size)


def _make_rings(view: ScatterView, x: Array, y: Array, counts: Array) -> Rings | None:
    """Ring the marks of each rare group in `counts[group, mark]`, at most one per neighborhood."""
    sizes = counts.sum(axis=1)
    max_size = min(_RARE_FRACTION * sizes.sum(), _MAX_RINGED_ROWS)
    rare_groups = [group for group in (BASELINE, SELECTED) if 0 < sizes[group] <= max_size]
    if not rare_groups or sizes.sum() < _MIN_ROWS_FOR_RINGS:
        return None
    ringed, row_counts, colors = [], [], []
    for group in rare_groups:
        indices = np.flatnonzero(counts[group])
        cells = np.array(_to_nominal_pixels(view, x[indices], y[indices])) // _RING_SPACING
        _, firsts, ring_indices = np.unique(cells, axis=1, return_index=True, return_inverse=True)
        ringed.append(indices[firsts])
        row_counts.append(np.bincount(ring_indices, counts[group, indices]))
        colors += [GROUP_COLORS[group]] * len(firsts)
    indices = np.concatenate(ringed)
    min_size = 8 if len(indices) < 50 else 5
    return Rings(
        x[indices], y[indices], min_size + np.sqrt(np.concatenate(row_counts)) * 0.7, colors
    )


def _mix_cell_colors(
    counts: Array, group_counts: Array, groups: RowGroups, classes: ColorClasses | None
) -> Array:
    """Return each cell's RGB, from `counts[group, class, cell]` and their sum over classes."""
    totals = group_counts.sum(axis=0, dtype=np.float32)
    if classes:
        palette = get_class_palette(classes, groups).reshape(-1, 3)
        flat_counts = counts.reshape(len(palette), -1).astype(np.float32)
        return np.asarray(sum_colors(flat_counts, palette) / totals[:, None])
    selected_count, faint_rate = group_counts[SELECTED].sum(), FAINT_RATE
    if selected_count <= _RARE_FRACTION * totals.sum():
        faint_rate = _RARE_FAINT_RATE if selected_count > _MAX_RINGED_ROWS else 0
    fractions = group_counts.astype(np.float32) / totals
    return mix_groups(fractions, _get_group_rgb(groups), faint_rate)


def _make_image(data: CellData, cell_colors: Array, size: tuple[int, int]) -> Array:
    """Paint the occupied cells. An empty pixel repeats its densest neighbor, enlarging outliers."""
    grid = data.grid
    x_cells = data.x.get_pixel_cells(size[0], grid.x_cells)
    y_cells = data.y.get_pixel_cells(size[1], grid.y_cells)
    # Index -1 is transparent. As little-endian integers, the colors are ordered by opacity.
    colors = np.zeros((256, 256), "<u4")
    colors[grid.y_cells, grid.x_cells] = cell_colors.view("<u4")[:, 0]
    pixels = colors.take(y_cells, axis=0).take(x_cells, axis=1)
    if size == (GRID_WIDTH, GRID_HEIGHT):
        padded = np.pad(pixels, 1)
        neighbors = np.maximum(
            np.maximum(padded[:-2, 1:-1], padded[2:, 1:-1]),
            np.maximum(padded[1:-1, :-2], padded[1:-1, 2:]),
        )
        opacity = (_DILATED_OPACITY * (neighbors >> 24)).astype("<u4")
        is_dilated = (pixels == 0) & (x_cells >= 0) & (y_cells >= 0)[:, None]
        np.copyto(pixels, neighbors & 0xFFFFFF | opacity << 24, where=is_dilated)
    return pixels.view(np.uint8).reshape(size[1], size[0], 4)
