"""The public interface of a fitted tree."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import Progress, ignore_progress
from gainscope.engine.selection import Selection
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.target.holdout import TrainTestSplit
from gainscope.engine.tree.coercion import coerce_columns
from gainscope.engine.tree.evaluation import Evaluation, cross_validate, evaluate_trees
from gainscope.engine.tree.exports import build_node_records, format_case_sql
from gainscope.engine.tree.formatting import format_outline
from gainscope.engine.tree.grower import GrowthOptions
from gainscope.engine.tree.paths import Path, Row, trace_path
from gainscope.engine.tree.split_rules import build_selection
from gainscope.engine.tree.structure import Nodes, TreeStructure, route_rows

_NOTEBOOK_WIDTH = 900


class Tree(TreeStructure):
    """A decision tree, created by `fit_tree`. `TreeStructure` lists its attributes."""

    def __init__(
        self,
        target: AnalysisTarget,
        options: GrowthOptions,
        nodes: Nodes,
        split: TrainTestSplit,
        near_duplicates: tuple[str, ...],
    ) -> None:
        super().__init__(target, nodes, split, near_duplicates)
        self.options = options
        self._evaluation: Evaluation | None = None

    def __repr__(self) -> str:
        return f"<Tree of {len(self.leaves):,} leaves, grown on {len(self.train_rows):,} rows>"

    def __str__(self) -> str:
        return "\n".join(format_outline(self))

    def predict(self, rows: pd.DataFrame | Table) -> Array:
        """Return the majority class of each row's leaf."""
        class_indices = [leaf.majority_class for leaf in self.leaves]
        leaf_classes = pd.Index(self.classes).to_numpy()[class_indices]
        return np.asarray(leaf_classes[self._get_leaf_indices(rows)])

    def predict_proba(self, rows: pd.DataFrame | Table) -> Array:
        """Return `[row, class]`, the fraction of each class in each row's leaf."""
        fractions = np.array([np.divide(leaf.class_counts, leaf.row_count) for leaf in self.leaves])
        return np.asarray(fractions[self._get_leaf_indices(rows)])

    def path(self, row: Row, changes: Mapping[str, Any] | None = None) -> Path:
        """Return the decision path of `row` with `changes` applied. Omitted values are missing."""
        return trace_path(self, row, changes or {})

    def evaluate(self, progress: Progress | None = None) -> Evaluation:
        """Evaluate on the held-out rows or, if there are none, by cross-validation. Cached."""
        if self._evaluation is None:
            self._evaluation = (
                evaluate_trees(self.target, [(self.nodes, self.held_out_rows)], "named")
                if len(self.held_out_rows)
                else cross_validate(self.target, self.options, progress or ignore_progress)
            )
        return self._evaluation

    def get_node_selection(self, key: str) -> Selection:
        """Return the table's rows that reach a node, including rows not used in training."""
        return build_selection(self.get_decisions(key), self.table)

    def to_dot(self, path: Path | None = None) -> str:
        """Return Graphviz source, with `path` in bold."""
        from gainscope.engine.render.tree.dot import render_dot

        return render_dot(self, None if path is None else path.leaf)

    def to_svg(
        self, path: Path | None = None, layout: Literal["cards", "compact"] = "cards"
    ) -> str:
        """Return a standalone SVG document, with `path` highlighted."""
        from gainscope.engine.render.tree.drawing import TreeDrawing

        return TreeDrawing(self, layout).to_svg(None if path is None else path.leaf)

    def to_sql(self) -> str:
        """Return a `CASE` expression equivalent to `predict`, with one branch per leaf."""
        return format_case_sql(self)

    def to_frame(self) -> pd.DataFrame:
        """Return one row per node, in preorder."""
        records = build_node_records(self)
        split_points = pd.Series([record["split_point"] for record in records], dtype=object)
        return pd.DataFrame(records).assign(split_point=split_points)

    def _repr_svg_(self) -> str:
        from gainscope.engine.render.tree.drawing import TreeDrawing

        return TreeDrawing.fit_width(self, _NOTEBOOK_WIDTH).to_svg()

    def _get_leaf_indices(self, rows: pd.DataFrame | Table) -> Array:
        """Return each row's index into `leaves`."""
        if isinstance(rows, Table):
            rows = rows.frame(names=self.columns).reindex(range(rows.n_rows))
        if not isinstance(rows, pd.DataFrame):
            raise InputError(f"rows must be a DataFrame or a Table, not a {type(rows).__name__}.")
        columns = coerce_columns(self.table, self.columns, rows)
        routed = route_rows(self.nodes, columns.__getitem__, np.arange(len(rows)))
        rows_by_leaf = (node_rows for node, node_rows in routed if not node.split_rule)
        leaf_indices = np.empty(len(rows), np.intp)
        for leaf_index, leaf_rows in enumerate(rows_by_leaf):
            leaf_indices[leaf_rows] = leaf_index
        return leaf_indices
