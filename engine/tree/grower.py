"""Best-first tree growth. Each node takes the top split of a ranking over its own rows."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, replace

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import Progress
from gainscope.engine.ranking import Attribute, Measure, ScoringOptions, rank_target
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.tree.split_rules import SplitRule
from gainscope.engine.tree.structure import Node, Nodes, StopReason

MAX_DEPTH = 64
MAX_LEAVES = 4096
DEFAULT_MAX_LEAVES = 32

_DUPLICATE_BATCH_SIZE = 32
"""If the best column is a near-duplicate, this many top columns are tested before reranking."""


@dataclass(frozen=True, slots=True)
class GrowthOptions:
    """The split criterion and stopping rules. `fit_tree` documents each field."""

    measure: Measure = "gain_ratio"
    depth: int | None = None
    min_leaf: int = 1
    max_leaves: int | None = None
    chance: bool = True

    def __post_init__(self) -> None:
        for label, value, maximum in (
            ("The depth", self.depth_limit, MAX_DEPTH),
            ("The number of leaves", self.leaf_limit, MAX_LEAVES),
            ("The smallest leaf", self.min_leaf, 2**31),
        ):
            if not isinstance(value, int | np.integer) or not 1 <= value <= maximum:
                raise InputError(f"{label} is a whole number from 1 to {maximum:,}, not {value!r}.")

    @property
    def depth_limit(self) -> int:
        return MAX_DEPTH if self.depth is None else self.depth

    @property
    def leaf_limit(self) -> int:
        if self.max_leaves is not None:
            return self.max_leaves
        return DEFAULT_MAX_LEAVES if self.chance and self.depth is None else MAX_LEAVES


class TreeGrower:
    """Grows trees on subsets of one target's rows.

    Attributes:
        near_duplicates: the near-duplicates of selected-on columns found so far. Only columns at
            the top of a node's ranking are tested.
    """

    def __init__(self, target: AnalysisTarget, options: GrowthOptions) -> None:
        self._target = target.pin_groups() if options.chance else target
        self._options = options
        self._scoring = ScoringOptions(
            measure=options.measure, bands=False, chance=options.chance, min_side=options.min_leaf
        )
        self.near_duplicates: list[str] = []

    def grow_nodes(self, rows: Array, progress: Progress) -> Nodes:
        """Split the leaf with the highest total gain until none has a split, or the leaf limit."""
        nodes: Nodes = {}
        split_queue: list[tuple[float, str, Node, Array]] = []
        leaf_limit = min(self._options.leaf_limit, 2**self._options.depth_limit)
        finished_row_count = 0

        def add_leaf(key: str, node_rows: Array, leaf_count: int) -> None:
            nonlocal finished_row_count
            progress(max(len(nodes) / (2 * leaf_limit), finished_row_count / len(rows)))
            node = self._evaluate_node(key, node_rows, can_add_leaf=leaf_count < leaf_limit)
            # A queued node stays a leaf unless it is dequeued before the limit is reached.
            nodes[key] = Node(key, node.class_counts, stop_reason=node.stop_reason or "leaves")
            if node.split_rule:
                heapq.heappush(split_queue, (-node.gain * len(node_rows), key, node, node_rows))
            else:
                finished_row_count += len(node_rows)

        add_leaf("", rows, 1)
        for leaf_count in range(2, leaf_limit + 1):
            if not split_queue:
                break
            _, key, node, node_rows = heapq.heappop(split_queue)
            nodes[key] = node
            assert node.split_rule
            column = self._target.candidates.get_column(node.split_rule.column)
            is_yes = node.split_rule.evaluate_rows(column, node_rows)
            add_leaf(key + "y", node_rows.compress(is_yes), leaf_count)
            add_leaf(key + "n", node_rows.compress(~is_yes), leaf_count)
        preorder_keys = sorted(nodes, key=lambda key: [branch == "n" for branch in key])
        return {key: nodes[key] for key in preorder_keys}

    def _evaluate_node(self, key: str, rows: Array, *, can_add_leaf: bool) -> Node:
        """Return a node with its best split rule, or with the reason why it has none."""
        options, node = self._options, Node(key, self._target.count_classes(rows))
        if max(node.class_counts) == len(rows):
            return replace(node, stop_reason="pure")
        if len(key) >= options.depth_limit:
            return replace(node, stop_reason="depth")
        if len(rows) < 2 * options.min_leaf:
            return replace(node, stop_reason="small")
        if not can_add_leaf:
            return replace(node, stop_reason="leaves")
        best = self._find_best_attribute(rows)
        if best is None:
            reason: StopReason = "small" if options.min_leaf > 1 else "alike"
            return replace(node, stop_reason="chance" if options.chance else reason)
        assert best.split
        sizes = best.side_row_count, len(rows) - best.side_row_count
        left_count, right_count = sizes if best.side == best.split.left else sizes[::-1]
        split_rule = SplitRule.from_split(best.name, best.split, left_count, right_count)
        return replace(node, split_rule=split_rule, gain=best.gain)

    def _find_best_attribute(self, rows: Array) -> Attribute | None:
        """Return the best column on `rows` that is neither excluded nor a near-duplicate."""
        target = self._target
        scope = np.zeros(target.table.n_rows, bool)
        scope[rows] = True
        while True:
            skipped = (*target.selected_on, *self.near_duplicates)
            node_target = replace(target, scope=scope, selected_on=skipped)
            ranking = rank_target(node_target, self._scoring, shift_test=False)
            best = next(iter(ranking.best(1)), None)
            if best is None or not target.find_near_duplicates([best.name]):
                return best
            top_names = [attribute.name for attribute in ranking.best(_DUPLICATE_BATCH_SIZE)]
            self.near_duplicates += target.find_near_duplicates(top_names)
