"""The colors of a scatterplot's rows, their mixture where rows overlap, and the legend."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec
import numpy as np

from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.row_groups import BASELINE, LEFT_OUT, REST, SELECTED, RowGroups
from gainscope.engine.core.column import Array
from gainscope.engine.render.svg.style import (
    BASELINE_COLOR,
    CATEGORICAL_COLORS,
    LEFT_OUT_COLOR,
    SELECTED_COLOR,
    SEQUENTIAL_COLORS,
)

REST_COLOR = "#98a1b1"
GROUP_COLORS = (REST_COLOR, SELECTED_COLOR, BASELINE_COLOR, LEFT_OUT_COLOR)
"""Indexed by group."""

FAINT_RATE = 0.1
"""A smaller positive rate is drawn halfway to this one, so that it is visible."""

_OTHERS_COLOR, _MISSING_COLOR = "#7d8798", "#3d3d3d"
_FADED_STRENGTH = 0.27
_FADED_BACKGROUND = 240


class ColorLegend(msgspec.Struct):
    """`swatches` are `(label, color)`. `ramp` is a color scale with `(fraction, text)` ticks."""

    column: str
    swatches: list[tuple[str, str]]
    ramp: list[str]
    ticks: tuple[tuple[float, str], ...]


def parse_colors(colors: Iterable[str]) -> Array:
    """Convert "#rrggbb" strings to an array of shape `(count, 3)`."""
    return np.array([list(bytes.fromhex(color[1:])) for color in colors], np.float32)


def format_colors(rgb: Array) -> list[str]:
    """Convert an array of shape `(count, 3)` to "#rrggbb" strings."""
    return [f"#{row.tobytes().hex()}" for row in np.round(rgb).astype(np.uint8)]


def to_rgba(rgb: Array, alpha: Array | float) -> Array:
    """Return uint8 of shape `(count, 4)`. `alpha` is from 0 to 1."""
    rgba = np.empty((len(rgb), 4), np.uint8)
    rgba[:, :3], rgba[:, 3] = rgb + 0.5, 255 * alpha + 0.5
    return rgba


def sum_colors(weights: Array, colors: Array) -> Array:
    """Return `weights.T @ colors` without BLAS, whose threads would compete with the ranking."""
    return np.asarray(np.einsum("gc,gm->cm", colors, weights).T)


def mix_groups(fractions: Array, colors: Array, faint_rate: float = FAINT_RATE) -> Array:
    """Return each mark's mean color, from `fractions[group, mark]` and `colors[group]`."""
    rgb = sum_colors(fractions, colors)
    selected = fractions[SELECTED]
    faint = np.flatnonzero((selected > 0) & (selected < faint_rate))
    weights = (faint_rate - selected[faint]) / 2 / (1 - selected[faint])
    rgb[faint] += weights[:, None] * (colors[SELECTED] - rgb[faint])
    return np.asarray(rgb)


def get_class_colors(classes: ColorClasses) -> list[str]:
    count = classes.value_count
    if classes.is_ordered:
        # The palest color is left out of a short scale, since it resembles a faded one.
        indices = np.linspace(count < 7, len(SEQUENTIAL_COLORS) - 1 - (count < 7), count)
        colors = [SEQUENTIAL_COLORS[index] for index in indices.round().astype(int)]
    else:
        colors = list(CATEGORICAL_COLORS[:count])
    return [*colors, _OTHERS_COLOR, _OTHERS_COLOR if classes.is_ordered else _MISSING_COLOR]


def get_class_palette(classes: ColorClasses, groups: RowGroups) -> Array:
    """Return RGB `[group, class]`. With a selection, the other rows are faded."""
    palette = np.tile(parse_colors(get_class_colors(classes)), (4, 1, 1))
    if groups.selected or groups.baseline:
        faded = [REST, LEFT_OUT, BASELINE] if groups.selected else [REST]
        palette[faded] = _FADED_BACKGROUND + _FADED_STRENGTH * (palette[faded] - _FADED_BACKGROUND)
    return palette


def make_color_legend(classes: ColorClasses) -> ColorLegend:
    *colors, others_color, missing_color = get_class_colors(classes)
    swatches = list(zip(classes.labels, colors, strict=False))
    if classes.other_count:
        swatches.append((f"{classes.other_count:,} more", others_color))
    if classes.has_missing:
        swatches.append(("missing", missing_color))
    return ColorLegend(classes.column, swatches, [] if classes.labels else colors, classes.ticks)
