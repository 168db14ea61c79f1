"""The report's decision tree section."""

from __future__ import annotations

from gainscope.engine.render.tree.drawing import TreeDrawing
from gainscope.engine.report.markup import (
    MAX_CODE_LENGTH,
    Html,
    Section,
    join_html,
    render_collapsed_code,
    render_table,
    render_tag,
)
from gainscope.engine.tree import Tree
from gainscope.engine.tree.formatting import (
    format_confusion_matrix,
    format_evaluation,
    format_summary,
)

TREE_SECTION_TITLE = "Decision tree"

_FIGURE_WIDTH = 840


def make_tree_section(tree: Tree, subject: str | None = None) -> Section:
    """Show the drawing, held-out results and SQL. `subject` is the target's display text."""
    column = tree.target_column
    subject = subject or ("the selection" if column is None else f"“{column}”")
    evaluation, sql = tree.evaluate(), tree.to_sql()
    headings, rows = format_confusion_matrix(tree, evaluation)
    body = [
        render_tag("p", f"It explains {subject}: {format_summary(tree)}"),
        render_tag("figure", Html(TreeDrawing.fit_width(tree, _FIGURE_WIDTH).to_svg())),
        render_tag("p", format_evaluation(evaluation)),
        render_table(headings, rows, [False, *[True] * len(rows)]),
    ]
    if max(map(len, sql.splitlines())) <= MAX_CODE_LENGTH:
        body.append(render_collapsed_code("The leaves as SQL rules", sql))
    return Section(TREE_SECTION_TITLE, join_html(body))
