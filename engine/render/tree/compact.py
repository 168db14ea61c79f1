"""The `compact` layout for large trees: one-line nodes, with the root on the left."""

from __future__ import annotations

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from gainscope.engine.core.formatting import format_percent
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import add_element, add_text
from gainscope.engine.render.svg.text import estimate_text_width
from gainscope.engine.render.tree.layout import arrange_left_to_right
from gainscope.engine.render.tree.primitives import (
    DETAIL_COLOR,
    DETAIL_FONT_SIZE,
    EdgeRoute,
    NodeRenderer,
)
from gainscope.engine.tree.structure import Node

_PADDING = 8
_HEIGHT = 24
_FONT_SIZE, _BASELINE = 12, 14.5
_MAX_HEADING_WIDTH = 270
_HISTOGRAM_WIDTH = 52


class CompactRenderer(NodeRenderer):
    corner_radius = 6

    def measure_node(self, node: Node) -> tuple[float, float]:
        width = estimate_text_width(self._format_heading(node), _FONT_SIZE)
        width += estimate_text_width(_format_counts(node), DETAIL_FONT_SIZE)
        return width + 2 * _PADDING + 4 + (_HISTOGRAM_WIDTH if node.split_rule else 0), _HEIGHT

    def arrange_nodes(self, sizes: Mapping[str, tuple[float, float]]) -> dict[str, Box]:
        return arrange_left_to_right(sizes)

    def route_edge(self, parent: Box, child: Box) -> EdgeRoute:
        direction = 1 if child.center_y > parent.center_y else -1
        if child.left > parent.right:
            # An edge to a leaf starts at the parent's right side, and passes between other splits.
            x, y = parent.right, parent.center_y + 3 * direction
            start = (
                f"M{x:.1f} {y:.1f}C{x + 12:.1f} {y:.1f} {x + 4:.1f} {child.center_y:.1f} "
                f"{x + 16:.1f} {child.center_y:.1f}"
            )
        else:
            corner_dy, y = 6 * direction, parent.bottom if direction > 0 else parent.top
            start = (
                f"M{parent.left + 9:.1f} {y:.1f}V{child.center_y - corner_dy:.1f}"
                f"q0 {corner_dy} 6 {corner_dy}"
            )
        return EdgeRoute(f"{start}H{child.left:.1f}", child.left - 8, child.center_y - 4, "end")

    def get_toggle_center(self, box: Box) -> tuple[float, float]:
        return -1, box.height / 2

    def draw_contents(self, group: Element, node: Node, box: Box) -> None:
        right = box.width - _PADDING
        if node.split_rule:
            right -= _HISTOGRAM_WIDTH
            self.draw_histogram(group, node, Box(right + 5, 3, _HISTOGRAM_WIDTH, _HEIGHT - 6))
        heading = self._format_heading(node)
        add_text(group, heading, _PADDING, _BASELINE, font_size=_FONT_SIZE, font_weight=600)
        details = add_element(
            group, "g", font_size=DETAIL_FONT_SIZE, fill=DETAIL_COLOR, text_anchor="end"
        )
        add_text(details, _format_counts(node), right, _BASELINE)
        self.draw_class_bar(group, node, Box(_PADDING, _HEIGHT - 5, right - _PADDING, 2.5))

    def _format_heading(self, node: Node) -> str:
        return self.wrap_heading(node, _MAX_HEADING_WIDTH, _FONT_SIZE, 1)[0]


def _format_counts(node: Node) -> str:
    if node.split_rule:
        return f"{node.row_count:,}"
    return f"{format_percent(node.purity)} of {node.row_count:,}"
