"""Legends: swatches for classes, and a color bar for a scale."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import add_element, add_rect, add_text
from gainscope.engine.render.svg.style import MUTED_COLOR
from gainscope.engine.render.svg.text import estimate_text_width, truncate_label

COLOR_BAR_HEIGHT = 28

_SWATCH_FONT_SIZE = 11.5
_SWATCH_LINE_HEIGHT = 18
_BAR_WIDTH = 168.0
_BAR_TITLE_SIZE = 11
_BAR_LABEL_SIZE = 9.5


def draw_swatches(
    parent: Element, entries: Iterable[tuple[str, str]], left: float, baseline: float, width: float
) -> float:
    """Draw `(label, color)` entries in lines of up to `width`. Return the bottom coordinate."""
    group = add_element(parent, "g", class_="legend", font_size=_SWATCH_FONT_SIZE)
    x, y = left, baseline
    for label, color in entries:
        entry_width = estimate_text_width(label, _SWATCH_FONT_SIZE) + 26
        if x > left and x + entry_width > left + width:
            x, y = left, y + _SWATCH_LINE_HEIGHT
        add_rect(group, Box(x, y - 9, 10, 10), rx=2, fill=color)
        add_text(group, label, x + 15, y)
        x += entry_width
    return y + 4


def draw_color_bar(
    parent: Element, title: str, colors: Sequence[str], ticks: Iterable[tuple[float, str]]
) -> float:
    """Draw `colors` with `(fraction, text)` ticks, at the origin. Return the total width.

    Segment `i` has the class `shade-i`.
    """
    title = truncate_label(title, 150, _BAR_TITLE_SIZE)
    add_text(parent, title, 0, 17, font_size=_BAR_TITLE_SIZE, fill=MUTED_COLOR)
    bar = Box(0.94 * estimate_text_width(title, _BAR_TITLE_SIZE) + 14, 4, _BAR_WIDTH, 8)
    step = bar.width / len(colors)
    for index, color in enumerate(colors):
        # Segments overlap slightly, which hides antialiasing seams.
        segment = Box(bar.left + index * step, bar.top, step + 0.4, bar.height)
        add_rect(parent, segment, fill=color, class_=f"shade-{index}")
    for fraction, text in ticks:
        label = truncate_label(text, 80, _BAR_LABEL_SIZE)
        x = bar.to_x(fraction)
        add_text(parent, label, x, 23, font_size=_BAR_LABEL_SIZE, text_anchor="middle")
    return bar.right + 16
