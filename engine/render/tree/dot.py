"""Renders a decision tree in Graphviz's DOT language."""

from __future__ import annotations

from gainscope.engine.core.formatting import format_count
from gainscope.engine.render.svg.text import wrap_text
from gainscope.engine.render.tree.colors import get_tree_colors, tint_color
from gainscope.engine.tree.formatting import format_class_counts
from gainscope.engine.tree.structure import TreeStructure

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_LABEL_WIDTH_EM = 30
_MAX_LINES_PER_TEXT = 12


def render_dot(tree: TreeStructure, highlighted_key: str | None = None) -> str:
    """Return a DOT graph, with the path from the root to node `highlighted_key` in bold."""
    lines = [
        "digraph tree {",
        "  ordering=out;",
        '  node [shape=box, style="filled,rounded", fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    colors = get_tree_colors(tree)
    for key, node in tree.nodes.items():
        if node.split_rule:
            heading = node.split_rule.format_question(tree.table, full=True)
        else:
            heading = tree.class_names[node.majority_class]
        label = "\\n".join(
            line.translate(_ESCAPES)
            for text in (
                heading,
                format_count(node.row_count, "row"),
                format_class_counts(tree, node),
            )
            for line in wrap_text(text, _LABEL_WIDTH_EM, 1, _MAX_LINES_PER_TEXT)
        )
        color = colors[node.majority_class]
        fill = tint_color(color, node.purity, len(tree.classes))
        is_highlighted = highlighted_key is not None and highlighted_key.startswith(key)
        bold = ", penwidth=3" if is_highlighted else ""
        lines.append(f'  n_{key} [label="{label}", fillcolor="{fill}", color="{color}"{bold}];')
        if key:
            answer = "yes" if key[-1] == "y" else "no"
            lines.append(f'  n_{key[:-1]} -> n_{key} [label=" {answer}"{bold}];')
    return "\n".join([*lines, "}", ""])
