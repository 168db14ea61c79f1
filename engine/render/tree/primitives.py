"""The base class of a tree's layouts, with the node contents that they share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary
from xml.etree.ElementTree import Element

import numpy as np

from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import add_element, add_rect, add_text, format_translation
from gainscope.engine.render.svg.style import TEXT_COLOR
from gainscope.engine.render.svg.text import (
    estimate_text_width,
    sanitize_text,
    wrap_name,
    wrap_text,
)
from gainscope.engine.render.tree.colors import get_tree_colors
from gainscope.engine.tree.histograms import Histogram, compute_histograms
from gainscope.engine.tree.structure import Node, TreeStructure

DETAIL_COLOR = "#2f3745"
"""The color of small text, dark enough to be legible on any class's tint."""
DETAIL_FONT_SIZE = 10.5

_SPLIT_GAP = 4
"""The gap in a histogram between the bars on either side of the split."""

_histogram_cache: WeakKeyDictionary[TreeStructure, dict[str, Histogram]] = WeakKeyDictionary()


class EdgeRoute(NamedTuple):
    """An edge's SVG path data, and the anchor point of its label."""

    path: str
    label_x: float
    label_y: float
    label_anchor: Literal["start", "end"]


class NodeRenderer(ABC):
    """Measures, arranges and draws the nodes of `tree` in one layout."""

    corner_radius: int

    def __init__(self, tree: TreeStructure) -> None:
        self.tree = tree
        self.colors = get_tree_colors(tree)

    @abstractmethod
    def measure_node(self, node: Node) -> tuple[float, float]:
        """Return the node's width and height."""

    @abstractmethod
    def arrange_nodes(self, sizes: Mapping[str, tuple[float, float]]) -> dict[str, Box]: ...

    @abstractmethod
    def route_edge(self, parent: Box, child: Box) -> EdgeRoute: ...

    @abstractmethod
    def get_toggle_center(self, box: Box) -> tuple[float, float]:
        """Return the center of the collapse toggle, relative to the top left of `box`."""

    @abstractmethod
    def draw_contents(self, group: Element, node: Node, box: Box) -> None:
        """Draw into `group`, whose origin is the top left of `box`."""

    def wrap_heading(
        self, node: Node, max_width: float, font_size: float, max_lines: int
    ) -> list[str]:
        """Wrap a leaf's class or a split's question, truncating the column name first."""
        rule = node.split_rule
        if not rule:
            class_name = self.tree.class_names[node.majority_class]
            return wrap_text(class_name, max_width, font_size, max_lines)
        question = rule.format_question(self.tree.table)
        if estimate_text_width(question, font_size) <= max_width:
            return [sanitize_text(question)]
        condition = question.removeprefix(rule.column).strip()
        if max_lines == 1:
            name_width = max(max_width - estimate_text_width(condition, font_size), 0.4 * max_width)
            name = wrap_name(rule.column, name_width - font_size, font_size, 1)[0]
            return wrap_text(f"{name} {condition}", max_width, font_size, 1)
        if rule.levels:
            lines = wrap_text(question, max_width, font_size, max_lines)
            if lines[-1].endswith("?"):
                return lines
        lines = wrap_text(condition, max_width, font_size, max_lines - 1)
        return [*wrap_name(rule.column, max_width, font_size, max_lines - len(lines)), *lines]

    def draw_class_bar(self, parent: Element, node: Node, box: Box) -> None:
        """Divide `box` horizontally in proportion to the node's class counts."""
        left = box.left
        for count, color in zip(node.class_counts, self.colors, strict=True):
            if count:
                width = box.width * count / node.row_count
                add_rect(parent, Box(left, box.top, width, box.height), class_="mix", fill=color)
                left += width

    def draw_histogram(self, parent: Element, node: Node, box: Box) -> None:
        """Draw bars stacked by class, with a dashed line at the split and a pale missing bar."""
        translation = format_translation(box.left, box.top)
        group = add_element(parent, "g", class_="histogram", transform=translation)
        add_rect(group, Box(0, 0, box.width, box.height), rx=3, fill="#fff", fill_opacity=0.85)
        histogram = _get_histograms(self.tree)[node.key]
        counts, bottom = histogram.counts, box.height - 2
        pitch = min((box.width - 10) / len(counts), box.width / 6)
        width = pitch - min(pitch / 6, 1)
        lefts = (box.width - _SPLIT_GAP - pitch * len(counts)) / 2 + pitch * np.arange(len(counts))
        lefts[histogram.yes_bar_count :] += _SPLIT_GAP
        totals = counts.sum(axis=1, keepdims=True)
        # A nonempty bar is at least 1.2 pixels high.
        heights = counts * np.maximum((bottom - 2) / totals.max(), 1.2 / np.maximum(totals, 1))
        tops = bottom - heights.cumsum(axis=1)
        for class_index in np.flatnonzero(counts.any(axis=0)).tolist():
            bars = (
                f"M{lefts[bar]:.1f} {tops[bar, class_index]:.1f}h{width:.1f}"
                f"v{heights[bar, class_index]:.1f}h{-width:.1f}z"
                for bar in np.flatnonzero(counts[:, class_index])
            )
            add_element(group, "path", d="".join(bars), fill=self.colors[class_index])
        if histogram.missing_bar_index is not None:
            bar = Box(lefts[histogram.missing_bar_index], 1, width, bottom - 1)
            add_rect(group, bar, fill="#fff", opacity=0.45)
            add_text(
                group, "?", bar.center_x, 10, text_anchor="middle", font_size=9, font_weight=700
            )
        split_x = lefts[histogram.yes_bar_count] - _SPLIT_GAP / 2 - (pitch - width) / 2
        line = f"M{split_x:.1f} 0V{box.height:g}"
        add_element(group, "path", class_="cut", d=line, stroke=TEXT_COLOR, stroke_dasharray="3 2")


def _get_histograms(tree: TreeStructure) -> dict[str, Histogram]:
    """Return the histograms by node key. They scan all rows, so every redraw reuses them."""
    if tree not in _histogram_cache:
        _histogram_cache[tree] = compute_histograms(tree)
    return _histogram_cache[tree]
