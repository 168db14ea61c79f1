"""The cells of a grid of two discrete axes, and the text on cells and on strips."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.row_groups import BASELINE, LEFT_OUT, REST, SELECTED, RowGroups
from gainscope.engine.aggregates.scatter import RATE_LABEL_FRACTION, CellData, ScatterView
from gainscope.engine.core.column import Array
from gainscope.engine.core.formatting import format_percent
from gainscope.engine.render.scatter.colors import (
    format_colors,
    get_class_colors,
    mix_groups,
    parse_colors,
)
from gainscope.engine.render.svg.style import LEFT_OUT_COLOR, SELECTED_COLOR

_TILE_COLORS = parse_colors(["#d9dde5", SELECTED_COLOR, "#9dbdee", "#cfc2e6"])
"""Indexed by group. They are light enough for dark text."""

_MIN_SIDE, _MAX_SIDE = 0.45, 0.95
_BAR_FRACTION = 0.18
_MAX_LABELED_CELLS = 500


class Tile(NamedTuple):
    """A rectangle between positions on the axes."""

    left: float
    right: float
    bottom: float
    top: float
    color: str
    is_highlighted: bool = False


class Label(NamedTuple):
    """Text centered on (`x`, `y`) that must fit `width` and `height`, all in axis units.

    `texts` are alternatives, from the most complete. Every label of a plot has equally many.
    """

    x: float
    y: float
    width: float
    height: float
    texts: tuple[str, ...]


def make_tiles(
    data: CellData,
    counts: Array,
    groups: RowGroups,
    classes: ColorClasses | None,
    highlighted: Array | None,
) -> list[Tile]:
    """Return a tile per cell of `counts[group, class, cell]`, sized by rows and colored by rate.

    A bar along the bottom of each tile shows the fractions of `classes`, or else of left-out rows.
    """
    totals, group_counts = data.grid.totals, counts.sum(axis=1)
    # The color agrees with the printed rate, which counts only the compared rows.
    weights = group_counts.astype(np.float64)
    if groups.selected:
        is_compared = np.isin(np.arange(4), [SELECTED, BASELINE if groups.baseline else REST])
        weights[np.outer(~is_compared, groups.count_compared(group_counts) > 0)] = 0
    colors = format_colors(mix_groups(weights / weights.sum(axis=0), _TILE_COLORS))
    radii = (_MIN_SIDE + (_MAX_SIDE - _MIN_SIDE) * (totals / totals.max(initial=1)) ** 0.25) / 2
    bar_colors = get_class_colors(classes) if classes else [LEFT_OUT_COLOR]
    bar_counts = counts.sum(axis=0) if classes else counts[LEFT_OUT]
    if not classes:
        bar_counts = np.where(weights[LEFT_OUT] > 0, 0, bar_counts)  # The tile has that color.
    tiles = []
    for cell, (x, y, r) in enumerate(np.array([*data.get_centers(), radii]).T.tolist()):
        is_highlighted = highlighted is not None and bool(highlighted[cell])
        tiles.append(Tile(x - r, x + r, y - r, y + r, colors[cell], is_highlighted))
        edges = (x - r + 2 * r * np.append(0, bar_counts[:, cell].cumsum()) / totals[cell]).tolist()
        tiles += [
            Tile(left, right, y - r, y - r + 2 * r * _BAR_FRACTION, color)
            for left, right, color in zip(edges, edges[1:], bar_colors, strict=False)
            if left < right
        ]
    return tiles


def make_cell_labels(data: CellData, counts: Array, groups: RowGroups) -> list[Label]:
    """Return each cell's row count and, with a selection, its rate, from `counts[group, cell]`."""
    if counts.shape[1] > _MAX_LABELED_CELLS:
        return []

    def format_texts(cell_counts: Array) -> tuple[str, ...]:
        total = int(cell_counts.sum())
        if not groups.selected:
            return (f"{total:,}", _abbreviate_count(total))
        compared = int(groups.count_compared(cell_counts))
        if not compared:
            count = int(cell_counts[LEFT_OUT])
            texts = (f"{count:,}\nleft out", f"{count:,} left out", f"{count:,}\nout", "", "")
            return texts if count else ("",) * 5
        rate = format_percent(cell_counts[SELECTED] / compared)
        return (
            f"{rate}\nof {compared:,}",
            f"{rate} of {compared:,}",
            f"{rate}\n{_abbreviate_count(compared)}",
            rate,
            rate.removesuffix("%"),
        )

    xs, ys = (centers.tolist() for centers in data.get_centers())
    return [
        Label(x, y, 1, 1, format_texts(cell_counts))
        for x, y, cell_counts in zip(xs, ys, counts.T, strict=True)
    ]


def make_strip_labels(view: ScatterView, groups: RowGroups) -> list[Label]:
    """Return each strip's selected rate, at the high end of the window."""
    if view.x.is_discrete == view.y.is_discrete or not groups.selected:
        return []
    layout = view.x if view.x.is_discrete else view.y
    low, high = view.window[2:] if view.x.is_discrete else view.window[:2]
    length = RATE_LABEL_FRACTION * (high - low)
    counts = layout.count_bands(groups)
    rates = [
        (band.center, ((rate := format_percent(selected / compared)), rate.removesuffix("%")))
        for band, selected, compared in zip(
            layout.bands, counts[SELECTED], groups.count_compared(counts), strict=True
        )
        if compared
    ]
    # A label may extend into the padding of the data's extent.
    if view.x.is_discrete:
        return [Label(center, high - length / 2, 1, 2 * length, texts) for center, texts in rates]
    return [Label(high - length * 0.6, center, 2 * length, 1, texts) for center, texts in rates]


def _abbreviate_count(count: int) -> str:
    if count < 1_000:
        return str(count)
    value, suffix = (count / 1e3, "k") if count < 999_500 else (count / 1e6, "M")
    return f"{value:.{int(value < 9.95)}f}{suffix}"
