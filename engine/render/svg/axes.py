"""Axes: grid lines, tick labels and titles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import add_element, add_text, format_translation
from gainscope.engine.render.svg.style import LINE_COLOR, MUTED_COLOR, TEXT_COLOR
from gainscope.engine.render.svg.text import (
    estimate_text_width,
    get_centered_baseline,
    truncate_label,
)

_MIN_LABEL_GAP = 2
_TITLE_OVERHANG = 12


@dataclass(frozen=True)
class AxisStyle:
    """Sizes are in pixels.

    Attributes:
        label_gap: the distance from the frame to the tick labels.
        label_overhang: how far an x tick label can extend beyond the frame's right edge.
        title_offset: the distance from the frame's bottom to the baseline of the x title.
    """

    label_size: float
    title_size: float
    label_gap: float
    label_overhang: float
    title_offset: float
    grid_color: str


class AxisLabels(NamedTuple):
    """An axis title, and `(fraction, text)` ticks. Of two that overlap, the earlier is drawn."""

    title: str
    ticks: Sequence[tuple[float, str]]
    max_label_width: float


def draw_axes(
    parent: Element, frame: Box, x: AxisLabels, y: AxisLabels, left_margin: float, style: AxisStyle
) -> None:
    """Draw both axes around `frame`. The y axis occupies `left_margin` pixels to its left."""
    group = add_element(parent, "g", class_="axes", fill=MUTED_COLOR)
    xs = draw_x_labels(group, frame, x, style)
    ys = _draw_y_labels(group, frame, y, style)
    grid = "".join(f"M{tick_x:.1f} {frame.top}V{frame.bottom}" for tick_x in xs)
    grid += "".join(f"M{frame.left} {tick_y:.1f}H{frame.right}" for tick_y in ys)
    add_element(group, "path", d=grid, stroke=style.grid_color)
    spines = f"M{frame.left} {frame.top}V{frame.bottom}H{frame.right}"
    add_element(group, "path", d=spines, stroke=LINE_COLOR, fill="none")

    size = style.title_size
    font = {"font_size": size, "text_anchor": "middle", "fill": TEXT_COLOR}
    title = truncate_label(x.title, frame.width + _TITLE_OVERHANG, size)
    add_text(
        group, title, frame.center_x, frame.bottom + style.title_offset, class_="x-title", **font
    )
    title = truncate_label(y.title, frame.height + _TITLE_OVERHANG, size)
    translation = format_translation(frame.left - left_margin + size + 3.5, frame.center_y)
    add_text(group, title, 0, 0, class_="y-title", transform=f"{translation} rotate(-90)", **font)


def draw_x_labels(parent: Element, frame: Box, axis: AxisLabels, style: AxisStyle) -> list[float]:
    """Draw the tick labels below `frame`, and return the x coordinates of their ticks."""
    size, baseline = style.label_size, frame.bottom + style.label_gap + 8
    texts = [truncate_label(text, axis.max_label_width, size) for _, text in axis.ticks]
    labels = (
        _TickLabel(frame.to_x(fraction), text, estimate_text_width(text, size))
        for (fraction, _), text in zip(axis.ticks, texts, strict=True)
    )
    visible = _select_visible_labels(labels, frame.left, frame.right)
    for x, text, width in visible:
        label_x = min(max(x, width / 2), frame.right + style.label_overhang - width / 2)
        add_text(parent, text, label_x, baseline, font_size=size, text_anchor="middle")
    return [label.coordinate for label in visible]


def _draw_y_labels(parent: Element, frame: Box, axis: AxisLabels, style: AxisStyle) -> list[float]:
    size, x = style.label_size, frame.left - style.label_gap
    labels = (
        _TickLabel(frame.to_y(fraction), truncate_label(text, axis.max_label_width, size), size)
        for fraction, text in axis.ticks
    )
    visible = _select_visible_labels(labels, frame.top, frame.bottom)
    for y, text, _ in visible:
        add_text(parent, text, x, get_centered_baseline(y, size), font_size=size, text_anchor="end")
    return [label.coordinate for label in visible]


class _TickLabel(NamedTuple):
    """A label centered on `coordinate`, covering `length` pixels along its axis."""

    coordinate: float
    text: str
    length: float


def _select_visible_labels(
    labels: Iterable[_TickLabel], low: float, high: float
) -> list[_TickLabel]:
    """Return the labels between `low` and `high` that do not overlap an earlier one."""
    visible: list[_TickLabel] = []
    for label in labels:
        if low - 0.5 <= label.coordinate <= high + 0.5 and all(
            abs(label.coordinate - other.coordinate)
            > (label.length + other.length) / 2 + _MIN_LABEL_GAP
            for other in visible
        ):
            visible.append(label)
    return visible
