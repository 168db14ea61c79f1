"""A tree's nodes and training data, on which formatting, exports and decision paths depend."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.errors import InputError
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.target.holdout import TrainTestSplit
from gainscope.engine.tree.split_rules import Decision, SplitRule

StopReason = Literal["pure", "depth", "small", "chance", "alike", "leaves"]


@dataclass(frozen=True, slots=True)
class Node:
    """An internal node, which has a `split_rule`, or a leaf, which has a `stop_reason`.

    Attributes:
        key: the branches from the root, such as "ny" for no, then yes. The root's key is empty.
        class_counts: the number of training rows of each class.
        gain: the split's information gain, in bits per row.
    """

    key: str
    class_counts: tuple[int, ...]
    split_rule: SplitRule | None = None
    gain: float = 0.0
    stop_reason: StopReason | None = None

    @property
    def row_count(self) -> int:
        return sum(self.class_counts)

    @property
    def majority_class(self) -> int:
        """The index of the most frequent class; the lowest such index in a tie."""
        return self.class_counts.index(max(self.class_counts))

    @property
    def purity(self) -> float:
        return max(self.class_counts) / self.row_count


Nodes = dict[str, Node]
"""Nodes by key, in preorder with the yes branch first."""


class TreeStructure:
    """The data of a fitted tree.

    Attributes:
        target: what it predicts. Its scope is `train_rows` plus `held_out_rows`.
        table: the candidate columns.
        nodes: every node by its key, in preorder.
        classes: the possible predictions: `(False, True)` for a selection, or a target's values.
        columns: the names of the columns that its splits use.
        train_rows: the indices of the training rows.
        held_out_rows: the indices of the rows that the caller held out.
        near_duplicates: the near-duplicates of selected-on columns that training had to skip.
    """

    def __init__(
        self,
        target: AnalysisTarget,
        nodes: Nodes,
        split: TrainTestSplit,
        near_duplicates: tuple[str, ...],
    ) -> None:
        self.target, self.nodes, self.near_duplicates = target, nodes, near_duplicates
        self.train_rows, self.held_out_rows = split
        self.table, self.target_column = target.candidates, target.column
        self.classes, self.class_names = target.classes, target.class_names
        self.has_baseline = target.baseline is not None
        split_rules = (node.split_rule for node in nodes.values() if node.split_rule)
        self.columns = tuple(dict.fromkeys(split_rule.column for split_rule in split_rules))
        self.leaves = [node for node in nodes.values() if not node.split_rule]
        self.depth = max(map(len, nodes))

    def get_decisions(self, key: str) -> list[Decision]:
        """Return the split rule and the branch taken at each ancestor of a node, root first."""
        if key not in self.nodes:
            raise InputError(f"The tree has no node {key!r}.")
        split_rules = (self.nodes[key[:depth]].split_rule for depth in range(len(key)))
        return [
            Decision(split_rule, branch == "y")
            for split_rule, branch in zip(split_rules, key, strict=True)
            if split_rule
        ]


def route_rows(
    nodes: Nodes, get_column: Callable[[str], Column], rows: Array
) -> Iterator[tuple[Node, Array]]:
    """Yield each node in preorder, with the subset of the indices `rows` that reaches it."""
    pending_rows = {"": rows}
    for key, node in nodes.items():
        node_rows = pending_rows.pop(key)
        if node.split_rule:
            is_yes = node.split_rule.evaluate_rows(get_column(node.split_rule.column), node_rows)
            pending_rows[key + "y"] = node_rows.compress(is_yes)
            pending_rows[key + "n"] = node_rows.compress(~is_yes)
        yield node, node_rows
