"""The `cards` layout: multi-line nodes, with the root at the top."""

from __future__ import annotations

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from gainscope.engine.core.formatting import format_count, format_percent
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import add_element, add_text
from gainscope.engine.render.svg.text import estimate_text_width, wrap_text
from gainscope.engine.render.tree.layout import VERTICAL_GAP, arrange_top_down
from gainscope.engine.render.tree.primitives import (
    DETAIL_COLOR,
    DETAIL_FONT_SIZE,
    EdgeRoute,
    NodeRenderer,
)
from gainscope.engine.tree.structure import Node

_PADDING = 9
_MIN_WIDTH, _MAX_WIDTH = 100, 176
_FONT_SIZE, _LINE_HEIGHT, _MAX_LINES = 13, 16, 3
_HISTOGRAM_HEIGHT = 32
_FOOTER_HEIGHT = 24


class CardRenderer(NodeRenderer):
    corner_radius = 9

    def measure_node(self, node: Node) -> tuple[float, float]:
        lines = self._get_heading_lines(node)
        height = 2 * _PADDING + _LINE_HEIGHT * len(lines) + _FOOTER_HEIGHT
        if node.split_rule:
            return _MAX_WIDTH, height + _HISTOGRAM_HEIGHT + 6
        footer = f"{format_count(node.row_count, 'row')}   {format_percent(node.purity)}"
        text_width = max(
            estimate_text_width(footer, DETAIL_FONT_SIZE),
            *(estimate_text_width(line, _FONT_SIZE) for line in lines),
        )
        return max(text_width + 2 * _PADDING, _MIN_WIDTH), height

    def arrange_nodes(self, sizes: Mapping[str, tuple[float, float]]) -> dict[str, Box]:
        return arrange_top_down(sizes)

    def route_edge(self, parent: Box, child: Box) -> EdgeRoute:
        corner_dx = 8 if child.center_x > parent.center_x else -8
        path = (
            f"M{parent.center_x:.1f} {parent.bottom:.1f}V{child.top - VERTICAL_GAP + 14:.1f}"
            f"H{child.center_x - corner_dx:.1f}q{corner_dx} 0 {corner_dx} 8V{child.top:.1f}"
        )
        label_x = child.center_x + 0.75 * corner_dx
        return EdgeRoute(path, label_x, child.top - 6, "start" if corner_dx > 0 else "end")

    def get_toggle_center(self, box: Box) -> tuple[float, float]:
        return box.width / 2, box.height

    def draw_contents(self, group: Element, node: Node, box: Box) -> None:
        width, bottom = box.width - 2 * _PADDING, box.height - _PADDING
        for index, line in enumerate(self._get_heading_lines(node)):
            y = _PADDING + 11 + index * _LINE_HEIGHT
            add_text(group, line, _PADDING, y, font_size=_FONT_SIZE, font_weight=600)
        count_text, fraction_text = format_count(node.row_count, "row"), format_percent(node.purity)
        if node.split_rule:
            top = bottom - _FOOTER_HEIGHT - _HISTOGRAM_HEIGHT
            self.draw_histogram(group, node, Box(_PADDING, top, width, _HISTOGRAM_HEIGHT))
            max_width = width - estimate_text_width(count_text, DETAIL_FONT_SIZE) - 2
            [fraction_text] = wrap_text(self._format_fraction(node), max_width, DETAIL_FONT_SIZE, 1)
        footer = add_element(group, "g", font_size=DETAIL_FONT_SIZE, fill=DETAIL_COLOR)
        add_text(footer, count_text, _PADDING, bottom - 10)
        add_text(footer, fraction_text, _PADDING + width, bottom - 10, text_anchor="end")
        self.draw_class_bar(group, node, Box(_PADDING, bottom - 5, width, 5))

    def _get_heading_lines(self, node: Node) -> list[str]:
        return self.wrap_heading(node, _MAX_WIDTH - 2 * _PADDING, _FONT_SIZE, _MAX_LINES)

    def _format_fraction(self, node: Node) -> str:
        """Format the fraction of selected rows or, for a target column, of the majority class."""
        class_index = 1 if self.tree.target_column is None else node.majority_class
        fraction = node.class_counts[class_index] / node.row_count
        return f"{format_percent(fraction)} {self.tree.class_names[class_index]}"
