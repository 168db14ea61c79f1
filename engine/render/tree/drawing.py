"""The SVG drawing of a decision tree, for the page, exports and the report.

The page's script and style sheet depend on the classes, `data-node` and `data-edge`.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal
from xml.etree.ElementTree import Element

from gainscope.engine.core.formatting import format_count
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
from gainscope.engine.render.svg.legends import draw_swatches
from gainscope.engine.render.svg.style import TEXT_COLOR
from gainscope.engine.render.svg.text import sanitize_text
from gainscope.engine.render.tree.cards import CardRenderer
from gainscope.engine.render.tree.colors import tint_color
from gainscope.engine.render.tree.compact import CompactRenderer
from gainscope.engine.render.tree.primitives import DETAIL_COLOR, DETAIL_FONT_SIZE
from gainscope.engine.tree.formatting import (
    STOP_REASON_TEXTS,
    format_class_counts,
    format_prediction,
)
from gainscope.engine.tree.structure import Node, TreeStructure

TreeLayout = Literal["cards", "compact"]

_MARGIN = 16
_MIN_LEGEND_WIDTH = 360
_MIN_LEGIBLE_SCALE = 0.7
_MAX_DESCRIBED_CLASSES = 8


class TreeDrawing:
    """The layout of `tree`, without the descendants of the nodes whose keys are `collapsed`.

    Attributes:
        nodes, boxes: each visible node and its rectangle, by key.
    """

    def __init__(
        self, tree: TreeStructure, layout: TreeLayout = "cards", collapsed: Collection[str] = ()
    ):
        self.tree, self.layout, self._collapsed = tree, layout, set(collapsed)
        self._renderer = CardRenderer(tree) if layout == "cards" else CompactRenderer(tree)
        self.nodes: dict[str, Node] = {}
        for key, node in tree.nodes.items():
            if not key or (key[:-1] in self.nodes and key[:-1] not in self._collapsed):
                self.nodes[key] = node
        sizes = {key: self._renderer.measure_node(node) for key, node in self.nodes.items()}
        self.boxes = self._renderer.arrange_nodes(sizes)
        self.width = max(box.right for box in self.boxes.values())
        self.height = max(box.bottom for box in self.boxes.values())

    @classmethod
    def fit_width(cls, tree: TreeStructure, width: float) -> TreeDrawing:
        """Use the `cards` layout if it is legible when scaled to `width`, otherwise `compact`."""
        drawing = cls(tree)
        return drawing if drawing.min_size[0] <= width else cls(tree, "compact")

    @property
    def min_size(self) -> tuple[float, float]:
        """The smallest width and height at which the drawing is legible."""
        return _MIN_LEGIBLE_SCALE * self.width, _MIN_LEGIBLE_SCALE * self.height

    def to_svg(self, highlighted_key: str | None = None, *, for_page: bool = False) -> str:
        """Return the markup, highlighting the path from the root to node `highlighted_key`.

        With `for_page`, there is no legend, tooltip or background, and every split has a toggle.
        """

        def is_highlighted(key: str) -> bool:
            return highlighted_key is not None and highlighted_key.startswith(key)

        root = create_svg(f"Decision tree of {self.tree.target_column or 'the selection'}")
        # Highlighted edges are drawn last, over the segments that they share with others.
        for key in sorted(list(self.nodes)[1:], key=is_highlighted):
            self._draw_edge(root, key, is_highlighted(key))
        for key, node in self.nodes.items():
            group = self._draw_node(root, node, is_highlighted(key))
            if not for_page:
                add_tooltip(group, *describe_node(self.tree, node))
            if node.split_rule and (for_page or key in self._collapsed):
                self._draw_toggle(group, key)
        width, height = self.width, self.height
        if not for_page:
            width = max(width, _MIN_LEGEND_WIDTH)
            height = draw_swatches(root, self._get_legend_entries(), 0, height + 32, width)
        return serialize_svg(root, width, height, margin=_MARGIN, is_opaque=not for_page)

    def _draw_edge(self, root: Element, key: str, is_highlighted: bool) -> None:
        """Draw the edge into node `key`."""
        group = add_element(root, "g", class_="edge" + " lit" * is_highlighted, data_edge=key)
        route = self._renderer.route_edge(self.boxes[key[:-1]], self.boxes[key])
        color, width = (TEXT_COLOR, 2.5) if is_highlighted else ("#a3abba", 1.25)
        add_element(group, "path", d=route.path, fill="none", stroke=color, stroke_width=width)
        add_text(
            group,
            "yes" if key[-1] == "y" else "no",
            route.label_x,
            route.label_y,
            text_anchor=route.label_anchor,
            font_size=DETAIL_FONT_SIZE,
            fill=DETAIL_COLOR,
            font_weight=700 if is_highlighted else 400,
        )

    def _draw_node(self, root: Element, node: Node, is_highlighted: bool) -> Element:
        box, color = self.boxes[node.key], self._renderer.colors[node.majority_class]
        classes = "node question" if node.split_rule else "node leaf"
        classes += " collapsed" * (node.key in self._collapsed) + " lit" * is_highlighted
        translation = format_translation(box.left, box.top)
        group = add_element(root, "g", class_=classes, data_node=node.key, transform=translation)
        add_rect(
            group,
            Box(0, 0, box.width, box.height),
            class_="face",
            rx=self._renderer.corner_radius,
            fill=tint_color(color, node.purity, len(node.class_counts)),
            stroke=TEXT_COLOR if is_highlighted else color,
            stroke_width=2.5 if is_highlighted else 1,
        )
        self._renderer.draw_contents(group, node, box)
        return group

    def _draw_toggle(self, group: Element, key: str) -> None:
        """Draw a circled plus sign on a collapsed node, and a minus sign on an expanded one."""
        translation = format_translation(*self._renderer.get_toggle_center(self.boxes[key]))
        toggle = add_element(group, "g", class_="joint", transform=translation)
        add_element(toggle, "circle", r=6.5, fill="#fff", stroke="#7d8798")
        sign = "M-3 0h6M0-3v6" if key in self._collapsed else "M-3 0h6"
        add_element(toggle, "path", d=sign, stroke=TEXT_COLOR)

    def _get_legend_entries(self) -> list[tuple[str, str]]:
        """Return the name and color of each class that has training rows."""
        counts = self.tree.nodes[""].class_counts
        classes = zip(self.tree.class_names, self._renderer.colors, counts, strict=True)
        return [(name, color) for name, color, count in classes if count]


def describe_node(tree: TreeStructure, node: Node) -> list[str]:
    """Return the untruncated lines of a node's tooltip."""
    class_counts = format_class_counts(tree, node, _MAX_DESCRIBED_CLASSES)
    counts = f"{format_count(node.row_count, 'row')}: {class_counts}"
    if node.split_rule:
        question = node.split_rule.format_question(tree.table, full=True)
        lines = [question, counts, f"Gain: {node.gain:.3g} bits"]
    else:
        stop_reason = STOP_REASON_TEXTS[node.stop_reason or "pure"]
        lines = [format_prediction(tree, node), counts, stop_reason]
    return [sanitize_text(line) for line in lines]
