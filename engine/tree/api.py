"""The entry points that fit a decision tree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import Progress, ignore_progress
from gainscope.engine.ranking import Measure
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, GroupBy, Where, resolve_target
from gainscope.engine.target.holdout import HeldOut, TrainTestSplit, split_named_rows
from gainscope.engine.tree.grower import GrowthOptions, TreeGrower
from gainscope.engine.tree.model import Tree


def fit_tree(
    table: Table,
    where: Where | None = None,
    *,
    target: str | None = None,
    within: Where | None = None,
    against: Where | None = None,
    held_out: HeldOut | None = None,
    measure: Measure = "gain_ratio",
    depth: int | None = None,
    min_leaf: int = 1,
    max_leaves: int | None = None,
    chance: bool = True,
    selected_on: Sequence[str] = (),
    use_selected_on: bool = False,
    left_out: Sequence[str] = (),
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
    progress: Progress | None = None,
) -> Tree:
    """Fit a decision tree that predicts the selected rows, or a target's classes.

    Args:
        where: the selected rows.
        target: a column of classes, instead of `where`. Rows where it is missing are excluded.
        within: the only rows in scope.
        against: the baseline rows, instead of all unselected rows. Rows in both are excluded.
        held_out: rows to evaluate on and exclude from training: like `where`, or row indices such
            as `[0, 50]` or "0, 50".
        measure: the score that chooses each split.
        depth: the maximum number of splits from the root to a leaf.
        min_leaf: the minimum row count of a leaf.
        max_leaves: the maximum leaf count: by default 32, or 4,096 with `depth` or no `chance`.
        chance: whether to stop where no split is above chance.
        selected_on: columns to exclude along with their near-duplicates, besides those that
            `where` and `against` use.
        use_selected_on: whether to allow all of those columns and their near-duplicates.
        left_out: further columns to exclude.
        group_by: as for `rank`. Groups are held out whole.
        include_unknown: as for `rank`.
        identifiers: as for `rank`. Identifiers are excluded.
        progress: receives the completed fraction, and may raise to cancel.
    """
    options = GrowthOptions(measure, depth, min_leaf, max_leaves, chance)
    analysis_target = resolve_target(
        table,
        where,
        column=target,
        within=within,
        against=against,
        selected_on=selected_on,
        left_out=left_out,
        group_by=group_by,
        include_unknown=include_unknown,
        identifiers=identifiers,
    )
    if use_selected_on:
        analysis_target = analysis_target.allow_selected_on()
    return fit_target_tree(analysis_target, options, held_out, progress)


def fit_target_tree(
    target: AnalysisTarget,
    options: GrowthOptions,
    held_out: HeldOut | None = None,
    progress: Progress | None = None,
) -> Tree:
    """Run `fit_tree` on a resolved target, which must have classes."""
    # The tree reads these arrays later, and they may be views of masks that the caller modifies.
    scope = None if target.scope is None else target.scope.copy()
    target = replace(target, values=target.values.copy(), scope=scope, given=())
    if held_out is None:
        split = TrainTestSplit(target.get_scope_rows(), np.zeros(0, np.intp))
    else:
        split = split_named_rows(target, held_out)
    _validate_train_rows(target, split.train_rows, has_held_out=held_out is not None)
    grower = TreeGrower(target, options)
    nodes = grower.grow_nodes(split.train_rows, progress or ignore_progress)
    return Tree(target, options, nodes, split, tuple(grower.near_duplicates))


def _validate_train_rows(target: AnalysisTarget, rows: Array, *, has_held_out: bool) -> None:
    class_counts = target.count_classes(rows)
    if np.count_nonzero(class_counts) > 1:
        return
    if target.column is not None:
        cause = f"{target.column!r} has fewer than two classes here"
    else:
        cause = "There are no rows to compare with" if class_counts[1] else "No rows are selected"
    qualifier = " apart from the held-out rows" if has_held_out else ""
    raise InputError(f"{cause}{qualifier}, so a tree has no classes to separate.")
