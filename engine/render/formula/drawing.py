"""The SVG drawing of a formula, for the page, exports and the report.

The page's script and style sheet depend on the classes, `data-node` and `data-level`.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gainscope.engine.formula.derived import get_node_letters
from gainscope.engine.formula.inputs import Category
from gainscope.engine.formula.model import Operation
from gainscope.engine.render.formula import marks
from gainscope.engine.render.formula.chart_types import ScatterChart, format_compact_number
from gainscope.engine.render.formula.charts import FormulaCharts
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import (
    add_element,
    add_rect,
    add_text,
    add_tooltip,
    create_svg,
    format_translation,
    serialize_svg,
)
from gainscope.engine.render.svg.legends import COLOR_BAR_HEIGHT
from gainscope.engine.render.svg.style import LINE_COLOR, MUTED_COLOR, TEXT_COLOR
from gainscope.engine.render.svg.text import estimate_text_width, truncate_label

FormulaView = Literal["charts", "graph"]

_MARGIN = 12
_COLUMN_GAP, _ROW_GAP, _WRAPPED_ROW_GAP = 48, 22, 36
_LEGEND_GAP = 10
_HEADER_HEIGHT = 26
_MAX_WIDTH = 1080
"""In a wider drawing, the output card wraps under the root node."""
_MAX_HEIGHT = 600
"""In a taller drawing, charts use `_SHORT_CARD_HEIGHT`."""
_TALL_CARD_HEIGHT, _SHORT_CARD_HEIGHT = 218, 152
_EDGE_COLOR = "#98a1b1"


class _Edge(NamedTuple):
    """An edge between two cards, by index."""

    source: int
    target: int
    weight: float


class FormulaDrawing:
    """Lays out a card for each node, one column to the left of its parent, and for the output.

    Attributes:
        cards: the box of each node and then of the output, in the order of `charts.charts`.
        frames: the plot area inside each card; empty in the `graph` view.
    """

    def __init__(self, charts: FormulaCharts, view: FormulaView = "charts") -> None:
        self.charts, self.view = charts, view
        self._formula = formula = charts.formula
        self._output_index = len(formula.nodes)
        # An edge comes after the edge that leaves its target.
        self._edges = [_Edge(self._output_index - 1, self._output_index, formula.weight)] + [
            _Edge(source, index, weight)
            for index, node in reversed(list(enumerate(formula.nodes)))
            if isinstance(node, Operation)
            for source, weight in zip(node.inputs, node.weights, strict=True)
        ]
        card_height = _TALL_CARD_HEIGHT
        self.cards = self._arrange_cards(card_height, wrap_output=False)
        if self.height > _MAX_HEIGHT:
            card_height = _SHORT_CARD_HEIGHT
            self.cards = self._arrange_cards(card_height, wrap_output=False)
        if self.width > _MAX_WIDTH and view == "charts":
            self.cards = self._arrange_cards(card_height, wrap_output=True)
        self.frames = (
            [self._get_frame(index) for index in range(len(self.cards))] if view == "charts" else []
        )

    @property
    def width(self) -> float:
        return max(card.right for card in self.cards)

    @property
    def height(self) -> float:
        return max(card.bottom for card in self.cards)

    def to_svg(self, *, for_page: bool = False, show_points: bool = True) -> str:
        """Return the markup.

        With `for_page`, there is no legend or background. Without `show_points`, charts show
        density cells instead of individual rows.
        """
        root = create_svg(f"Formula for {self._formula.target or 'the selection'}")
        for edge in self._edges:
            self._draw_edge(root, edge)
        for index in range(len(self.cards)):
            self._draw_card(root, index, show_points)
        width, height = self.width, self.height
        if self.view == "charts" and not for_page:
            legend = add_element(root, "g", transform=format_translation(0, height + _LEGEND_GAP))
            width = max(width, marks.draw_legend(legend, self.charts))
            height += _LEGEND_GAP + COLOR_BAR_HEIGHT
        return serialize_svg(root, width, height, margin=_MARGIN, is_opaque=not for_page)

    def render_legend(self) -> str:
        """Return the color bar as a separate SVG document."""
        root = create_svg("Colour bar")
        return serialize_svg(root, marks.draw_legend(root, self.charts), COLOR_BAR_HEIGHT)

    def _arrange_cards(self, card_height: int, *, wrap_output: bool) -> list[Box]:
        depths = {self._output_index: 0}
        for edge in self._edges:
            depths[edge.source] = depths[edge.target] + 1
        depths[self._output_index] = int(wrap_output)
        columns = defaultdict(list)
        for index in sorted(depths):
            columns[depths[index]].append(index)
        sizes = {index: self._measure_card(index, card_height) for index in depths}
        gaps = {
            depth: _WRAPPED_ROW_GAP if wrap_output and depth == 1 else _ROW_GAP for depth in columns
        }
        column_heights = {
            depth: sum(sizes[index][1] + gaps[depth] for index in indices) - gaps[depth]
            for depth, indices in columns.items()
        }
        cards, left = {}, 0.0
        for depth in sorted(columns, reverse=True):
            column_width = max(sizes[index][0] for index in columns[depth])
            top = (max(column_heights.values()) - column_heights[depth]) / 2
            for index in columns[depth]:
                width, height = sizes[index]
                if self.view == "graph" or not self._is_input(index):
                    width = column_width
                cards[index] = Box(left + column_width - width, top, width, height)
                top += height + gaps[depth]
            left += column_width + _COLUMN_GAP
        return [cards[index] for index in sorted(cards)]

    def _measure_card(self, index: int, card_height: int) -> tuple[float, float]:
        if self.view == "graph":
            title, detail = self._format_heading(index)
            text_width = max(estimate_text_width(title, 12), estimate_text_width(detail, 10.5))
            return float(np.clip(round(text_width + 22), 84, 170)), 58
        chart = self.charts.charts[index]
        if not isinstance(chart, ScatterChart):
            return 176, _HEADER_HEIGHT + 10 + float(np.clip(14 * len(chart), 40, 176))
        if self._is_input(index):
            return 156, 122
        return 192 + _measure_y_axis(chart), card_height

    def _get_frame(self, index: int) -> Box:
        card, chart = self.cards[index], self.charts.charts[index]
        top = _HEADER_HEIGHT + 2
        left, right, bottom = (
            (_measure_y_axis(chart), 12, 34) if isinstance(chart, ScatterChart) else (78, 42, 8)
        )
        return Box(
            card.left + left, card.top + top, card.width - left - right, card.height - top - bottom
        )

    def _is_input(self, index: int) -> bool:
        return index < self._output_index and not isinstance(self._formula.nodes[index], Operation)

    def _format_heading(self, index: int) -> tuple[str, str]:
        """Return a card's title, and its biases or kind of input."""
        formula = self._formula
        if index == self._output_index:
            link = "logistic, " if formula.is_logistic else ""
            title = "Output" if self.view == "charts" else formula.target or "selection"
            return title, f"{link}bias {format_compact_number(formula.bias)}"
        node = formula.nodes[index]
        if not isinstance(node, Operation):
            kind = f"{len(node.levels)} levels" if isinstance(node, Category) else "scaled"
            return node.column, kind
        biases = [sum(node.biases)] if node.function in ("add", "tanh") else node.biases
        label = "bias" if len(biases) == 1 else "biases"
        detail = f"{label} {', '.join(format_compact_number(bias) for bias in biases)}"
        return f"{get_node_letters(formula)[index]} · {node.function}", detail

    def _draw_edge(self, root: Element, edge: _Edge) -> None:
        source, target = self.cards[edge.source], self.cards[edge.target]
        if source.right > target.left:
            x, y0, y1 = target.center_x, source.bottom, target.top
            path, arrowhead = f"M{x:g} {y0:g}V{y1 - 4:g}", f"M{x:g} {y1:g}l-3.5 -6h7z"
            label_x, label_y = x + 26, (y0 + y1) / 2 - 4
        else:
            incoming = [other for other in self._edges if other.target == edge.target]
            x0, y0, x1 = source.right, source.center_y, target.left
            y1 = target.top + target.height * (incoming.index(edge) + 1) / (len(incoming) + 1)
            middle = (x0 + x1) / 2
            path = f"M{x0:g} {y0:g}C{middle:g} {y0:g} {middle - 6:g} {y1:g} {x1 - 5:g} {y1:g}"
            arrowhead = f"M{x1:g} {y1:g}l-6 -3.5v7z"
            label_x, label_y = middle - 3, (y0 + y1) / 2
        group = add_element(root, "g", class_="edge")
        add_element(group, "path", d=path, fill="none", stroke=_EDGE_COLOR, stroke_width=1.3)
        add_element(group, "path", d=arrowhead, fill=_EDGE_COLOR)
        _draw_weight(group, edge.weight, label_x, label_y)

    def _draw_card(self, root: Element, index: int, show_points: bool) -> None:
        card, is_input = self.cards[index], self._is_input(index)
        title, detail = self._format_heading(index)
        group = add_element(root, "g", class_="node", data_node=index, aria_label=title)
        fill = "#f8f9fb" if is_input else "#fff"
        stroke = TEXT_COLOR if index == self._output_index else LINE_COLOR
        add_rect(group, card, rx=8, class_="face", fill=fill, stroke=stroke)
        if self.view == "graph":
            heading = _draw_centered_heading(group, card, title, detail)
        else:
            heading = _draw_header(group, card, title, None if is_input else detail)
            chart, frame = self.charts.charts[index], self.frames[index]
            margin = frame.left - card.left
            if isinstance(chart, ScatterChart):
                marks.draw_scatter_chart(group, self.charts, chart, frame, margin, show_points)
            else:
                marks.draw_bar_chart(group, chart, frame, margin)
        add_tooltip(heading, f"{title}: {detail}")


def _measure_y_axis(chart: ScatterChart) -> int:
    """Return the width of the y axis's title and tick labels."""
    widths = (estimate_text_width(text, marks.LABEL_SIZE) for _, text in chart.y.ticks)
    return round(22 + min(max(max(widths, default=0), 12), 56))


def _draw_weight(parent: Element, weight: float, x: float, y: float) -> None:
    texts = [format_compact_number(weight, digits) for digits in (3, 2, 1)]
    text = next((text for text in texts if len(text.lstrip("−")) <= 5), texts[-1])
    width = estimate_text_width(text, marks.LABEL_SIZE) + 5
    box = Box(x - width / 2, y - 7, width, 14)
    add_rect(parent, box, rx=7, fill="#fff", stroke=LINE_COLOR, stroke_width=0.7)
    add_tooltip(marks.draw_centered_label(parent, text, x, y, "weight"), f"Weight {weight:.6g}")


def _draw_centered_heading(parent: Element, card: Box, title: str, detail: str) -> Element:
    """Draw `title` over `detail`, and return the title's element."""
    x, title = card.center_x, truncate_label(title, card.width - 24, 12)
    heading = add_text(
        parent, title, x, card.top + 25, font_size=12, text_anchor="middle", font_weight=600
    )
    detail = truncate_label(detail, card.width - 14, 10.5)
    add_text(
        parent, detail, x, card.top + 41, font_size=10.5, text_anchor="middle", fill=MUTED_COLOR
    )
    return heading


def _draw_header(parent: Element, card: Box, title: str, detail: str | None) -> Element:
    """Draw `title` at the top left and `detail` at the top right; return the title's element."""
    y, max_width = card.top + 17, card.width - 26
    text = truncate_label(title, max_width, 11.5)
    heading = add_text(parent, text, card.left + 10, y, font_size=11.5, font_weight=600)
    if detail:
        text = truncate_label(detail, max_width - estimate_text_width(title, 11.5), 10)
        add_text(
            parent, text, card.right - 10, y, font_size=10, text_anchor="end", fill=MUTED_COLOR
        )
    return heading
