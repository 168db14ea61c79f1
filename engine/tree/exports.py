"""Export a tree as SQL, or as one record per node."""

from __future__ import annotations

from typing import TypedDict

from gainscope.engine.conditions import to_sql
from gainscope.engine.conditions.sql_writer import write_sql_literal
from gainscope.engine.core.column import Value
from gainscope.engine.core.formatting import format_count, format_percent
from gainscope.engine.tree.split_rules import build_selection
from gainscope.engine.tree.structure import Node, StopReason, TreeStructure

NodeRecord = TypedDict(
    "NodeRecord",
    {
        "node": str,
        "question": str | None,
        "attribute": str | None,
        "split_point": Value | None,
        "gain": float | None,
        "rows": int,
        "class": Value,
        "purity": float,
        "counts": list[int],
        "stop": StopReason | None,
        "condition": str,
    },
)
"""A row of `Tree.to_frame`. docs/reference.md documents the keys."""


def format_node_sql(tree: TreeStructure, key: str) -> str:
    """Return the SQL condition for reaching a node, valid for any table with these columns."""
    return to_sql(build_selection(tree.get_decisions(key)), tree.table)


def format_case_sql(tree: TreeStructure) -> str:
    lines = ["-- One rule a leaf. Every row, even with missing values, meets exactly one.", "CASE"]
    for leaf in tree.leaves:
        prediction = write_sql_literal(tree.classes[leaf.majority_class])
        comment = f"{format_percent(leaf.purity)} of {format_count(leaf.row_count, 'row')}"
        lines.append(f"  WHEN {format_node_sql(tree, leaf.key)}")
        lines.append(f"    THEN {prediction}  -- {comment}")
    return "\n".join([*lines, "END", ""])


def build_node_records(tree: TreeStructure) -> list[NodeRecord]:
    """Return one record per node, in preorder."""
    return [_build_node_record(tree, node) for node in tree.nodes.values()]


def _build_node_record(tree: TreeStructure, node: Node) -> NodeRecord:
    split_rule = node.split_rule
    return {
        "node": node.key,
        "question": split_rule.format_question(tree.table, full=True) if split_rule else None,
        "attribute": split_rule.column if split_rule else None,
        "split_point": split_rule.threshold if split_rule else None,
        "gain": node.gain if split_rule else None,
        "rows": node.row_count,
        "class": tree.classes[node.majority_class],
        "purity": node.purity,
        "counts": list(node.class_counts),
        "stop": node.stop_reason,
        "condition": format_node_sql(tree, node.key),
    }
