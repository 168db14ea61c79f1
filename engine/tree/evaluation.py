"""A tree's accuracy on rows that it was not trained on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.formatting import format_count
from gainscope.engine.core.progress import Progress, scale_progress
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.target.holdout import split_folds
from gainscope.engine.tree.grower import GrowthOptions, TreeGrower
from gainscope.engine.tree.structure import Nodes, route_rows

FOLD_COUNT = 5
MIN_SINGLE_FOLD_ROWS = 20_000
"""From this many rows, only the first fold is evaluated."""

EvaluationMethod = Literal["named", "folds", "fold"]

_METHOD_TEMPLATES = {
    "named": "{rows} held out from this tree",
    "folds": "{rows} in five folds, each predicted by a tree grown on the rest",
    "fold": "{rows} (a fifth), predicted by a tree grown without them",
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Results on the test rows.

    Attributes:
        confusion: row counts, indexed `[actual class, predicted class]`.
        baseline: the accuracy of always predicting the training rows' majority class.
        method: whether the test rows were named by the caller, all folds, or a single fold.
    """

    confusion: Array
    baseline: float
    method: EvaluationMethod

    @property
    def row_count(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.row_count)

    @property
    def observed_classes(self) -> list[int]:
        """The indices of the classes that are actual or predicted for some test row."""
        return list(map(int, np.flatnonzero((self.confusion + self.confusion.T).any(axis=0))))

    @property
    def method_text(self) -> str:
        return _METHOD_TEMPLATES[self.method].format(rows=format_count(self.row_count, "row"))


def evaluate_trees(
    target: AnalysisTarget, trials: Iterable[tuple[Nodes, Array]], method: EvaluationMethod
) -> Evaluation:
    """Sum the results of `trials`, each a tree's nodes and the indices of its test rows."""
    confusion = np.zeros((len(target.classes),) * 2, np.int64)
    baseline_correct_count = 0
    for nodes, test_rows in trials:
        for node, rows in route_rows(nodes, target.candidates.get_column, test_rows):
            if not node.split_rule:
                confusion[:, node.majority_class] += target.count_classes(rows)
        baseline_correct_count += target.count_classes(test_rows)[nodes[""].majority_class]
    return Evaluation(confusion, baseline_correct_count / int(confusion.sum()), method)


def cross_validate(
    target: AnalysisTarget, options: GrowthOptions, progress: Progress
) -> Evaluation:
    """Evaluate `options` by stratified cross-validation on the target's scope."""
    row_count = int(np.count_nonzero(target.get_scope_mask()))
    trial_count = 1 if row_count >= MIN_SINGLE_FOLD_ROWS else min(FOLD_COUNT, row_count)
    grower, trials = TreeGrower(target, options), []
    for fold, split in enumerate(islice(split_folds(target, FOLD_COUNT), trial_count)):
        fold_progress = scale_progress(progress, fold / trial_count, (fold + 1) / trial_count)
        trials.append((grower.grow_nodes(split.train_rows, fold_progress), split.test_rows))
    return evaluate_trees(target, trials, "fold" if trial_count == 1 else "folds")
