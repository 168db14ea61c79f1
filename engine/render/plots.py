"""Histograms as standalone SVG, and the style that they share with scatterplots."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from gainscope.engine.aggregates.histograms import Histogram
from gainscope.engine.core.column import Array
from gainscope.engine.render.svg.axes import AxisLabels, AxisStyle, draw_x_labels
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import (
    add_element,
    add_rect,
    add_text,
    add_tooltip,
    create_svg,
    serialize_svg,
)
from gainscope.engine.render.svg.style import (
    BASELINE_COLOR,
    LINE_COLOR,
    MUTED_COLOR,
    SELECTED_COLOR,
)
from gainscope.engine.render.svg.text import estimate_text_width, truncate_label

PLOT_STYLE = AxisStyle(
    label_size=11,
    title_size=13,
    label_gap=8,
    label_overhang=0,
    title_offset=40,
    grid_color="#e2e5eb",
)
_UNSELECTED_FILL = "#b4bbc8"
"""The color of unselected rows in opaque marks."""

_HISTOGRAM_WIDTH, _HISTOGRAM_HEIGHT = 280, 130
_HISTOGRAM_FRAME = Box(0, 28, _HISTOGRAM_WIDTH, 80)
_MAX_LABELED_LEVELS = 8


def render_histogram(name: str, histogram: Histogram) -> str:
    """Draw the selected rows beside the baseline or the rest, each normalized by its own total.

    `histogram.counts` are those of a `RowGroups`. Left-out rows are not drawn.
    """
    frame, bins = _HISTOGRAM_FRAME, histogram.bins
    selected, baseline, left_out = histogram.counts
    assert selected is not None
    rest = np.subtract(histogram.totals, selected) - (left_out or 0)
    counts = np.array([baseline or rest, selected], np.int64)
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    heights = frame.height * fractions / (fractions.max(initial=0) or 1)
    heights = np.where(fractions > 0, np.maximum(heights, 1), 0)

    root = create_svg(f"Histogram of {name}", "img")
    note = ", ".join(
        filter(None, [bins.note, "missing last" if bins.has_missing and bins.ticks else ""])
    )
    title_width = 0.94 * frame.width - estimate_text_width(note, PLOT_STYLE.label_size) - 8
    title = truncate_label(name, title_width, PLOT_STYLE.title_size)
    add_text(root, title, 0, 14, font_size=PLOT_STYLE.title_size)
    draw_note(root, note, frame.right, 14)
    pitch = frame.width / max(len(selected), 1)
    series = [
        ("others", BASELINE_COLOR if baseline else _UNSELECTED_FILL),
        ("selected", SELECTED_COLOR),
    ]
    for series_index, (series_name, color) in enumerate(series):
        for bin_index, label in enumerate(bins.labels):
            height = float(heights[series_index, bin_index])
            left = pitch * (bin_index + 0.08 + 0.42 * series_index)
            bar = add_rect(root, Box(left, frame.bottom - height, 0.42 * pitch, height), fill=color)
            add_tooltip(bar, f"{label}: {counts[series_index, bin_index]:,} {series_name}")
    add_element(root, "path", d=f"M0 {frame.bottom + 0.5}H{frame.right}", stroke=LINE_COLOR)
    labels = _get_histogram_labels(name, histogram, fractions[1] - fractions[0])
    draw_x_labels(add_element(root, "g", fill=MUTED_COLOR), frame, labels, PLOT_STYLE)
    return serialize_svg(root, _HISTOGRAM_WIDTH, _HISTOGRAM_HEIGHT)


def _get_histogram_labels(name: str, histogram: Histogram, enrichment: Array) -> AxisLabels:
    """Label a number's ticks, or each of a few levels, or the level of greatest `enrichment`."""
    bins, width = histogram.bins, _HISTOGRAM_FRAME.width
    bin_count = max(len(bins.labels), 1)
    if bins.ticks:
        return AxisLabels(name, [(edge / bin_count, text) for edge, text in bins.ticks], width)
    ticks = [((index + 0.5) / bin_count, text) for index, text in enumerate(bins.labels)]
    if bin_count <= _MAX_LABELED_LEVELS:
        return AxisLabels(name, ticks, get_max_level_width(width, bin_count))
    return AxisLabels(name, [ticks[enrichment.argmax()]], width / 2)


def get_max_level_width(axis_width: float, level_count: int) -> float:
    """Return a label width at which evenly spaced labels do not overlap."""
    return max(0.94 * (axis_width / max(level_count, 1) - 3), PLOT_STYLE.label_size)


def draw_note(parent: Element, text: str, right: float, baseline: float) -> None:
    size = PLOT_STYLE.label_size
    add_text(parent, text, right, baseline, text_anchor="end", fill=MUTED_COLOR, font_size=size)
