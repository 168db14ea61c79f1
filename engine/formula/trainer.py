"""The state of one formula search: its samples, its baseline scores and its evolution."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.formula import evaluation
from gainscope.engine.formula.evolution import SCREENING_ROWS, Evolution
from gainscope.engine.formula.expression import Expression
from gainscope.engine.formula.inputs import compute_std, make_input_node
from gainscope.engine.formula.model import DEFAULT_EDGES, MAX_EDGES, Formula
from gainscope.engine.formula.optimizer import MAX_TRAIN_ROWS, ScoredExpression, compile_kernel
from gainscope.engine.formula.result import Candidate, FormulaSearchResult
from gainscope.engine.formula.sample import Sample, sample_indices
from gainscope.engine.formula.shapes import Shape
from gainscope.engine.formula.target import (
    InputColumns,
    get_positive_class,
    get_target_values,
    suggest_inputs,
)
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.target.groups import GroupedRows
from gainscope.engine.target.holdout import TrainTestSplit

MAX_TEST_ROWS = 2 * MAX_TRAIN_ROWS


class Trainer:
    """Fits formulas on a sample of the training rows, and scores them on one of the test rows.

    The test rows reach only `evaluation`, and no decision depends on its scores. With
    `rank_inputs`, the inputs are the columns among `names` that the ranking suggests.
    """

    def __init__(
        self,
        target: AnalysisTarget,
        names: list[str],
        split: TrainTestSplit,
        *,
        seed: int,
        rank_inputs: bool,
    ) -> None:
        self.n_rounds = 0
        self._target, self._seed = target, int(seed)
        self._candidates: dict[Expression, Candidate] = {}
        self._values = values = get_target_values(target)
        table, is_logistic = target.table, not target.is_numeric
        train_rows, test_rows = split
        rng = np.random.default_rng(self._seed)
        rows = train_rows[sample_indices(values[train_rows], is_logistic, MAX_TRAIN_ROWS, rng)]
        # The test sample ignores `seed`, so that scores are comparable between searches.
        test_rng = np.random.default_rng(0)
        test_rows = test_rows[
            sample_indices(values[test_rows], is_logistic, MAX_TEST_ROWS, test_rng)
        ]

        base_rate = float(values[train_rows].mean()) if is_logistic else None
        self._center, self._scale = 0.0, 1.0
        if not is_logistic:
            self._center, self._scale = float(values[rows].mean()), compute_std(values[rows])
            if not self._scale:
                raise InputError(
                    f"{target.column!r} is constant in the sampled training rows. "
                    "Select its unusual rows instead."
                )
        names, near_duplicates = (
            _suggest_and_compile(target, names, rows) if rank_inputs else InputColumns(names)
        )
        self._excluded_columns = (*target.selected_on, *near_duplicates)
        frame = table.frame(rows, names)
        nodes = (make_input_node(frame[name], self._standardize_target(rows)) for name in names)
        self._inputs = [node for node in nodes if node]
        if not self._inputs:
            raise InputError("None of the columns varies among the rows to fit a formula on.")

        self._train_frame = frame
        self._train_sample = self._make_sample(frame, base_rate)
        screening_indices = sample_indices(values[rows], is_logistic, SCREENING_ROWS, rng)
        self._screening_sample = self._make_sample(frame.iloc[screening_indices], base_rate)
        self._test_frame = table.frame(test_rows, names)
        test_sample = self._make_sample(self._test_frame, None)
        self._linear_score = evaluation.evaluate_linear_model(self._train_sample, test_sample)
        self._tree_score = (
            evaluation.evaluate_classification_tree(table, values, rows, self._test_frame)
            if is_logistic
            else evaluation.evaluate_regression_tree(self._train_sample, test_sample)
        )

    def start_evolution(self, max_edges: int, max_columns: int) -> None:
        self._evolution = Evolution(
            self._screening_sample,
            self._train_sample,
            max_edges=max_edges,
            max_columns=max_columns,
            slot_count=DEFAULT_EDGES if max_edges <= DEFAULT_EDGES else MAX_EDGES,
            seed=self._seed,
        )

    def run_round(self, should_stop: Callable[[], bool]) -> bool:
        """Run one generation. Return False if no candidate was left to fit."""
        has_candidates = self._evolution.run_round(should_stop)
        self.n_rounds += 1
        return has_candidates

    def fit_shape(self, shape: Shape, should_stop: Callable[[], bool]) -> None:
        """Fit the parameters of `shape`, instead of searching over structures."""
        input_indices = {node.column: index for index, node in enumerate(self._inputs)}

        def to_expression(node: Shape | str) -> Expression:
            if isinstance(node, Shape):
                return Expression(node.function, [to_expression(child) for child in node.children])
            if node not in input_indices:
                raise InputError(f"{node!r} does not vary among the rows to fit a formula on.")
            return Expression(input_index=input_indices[node])

        expression = to_expression(shape)
        self.start_evolution(expression.size, expression.size)
        self._evolution.fit_shape(expression, should_stop)
        self.n_rounds = 1

    def get_result(self) -> FormulaSearchResult:
        """Return the current Pareto front, scoring only the formulas that are new to it."""
        front = self._evolution.get_pareto_front()
        self._candidates = {
            expression: self._candidates.get(expression) or self._make_candidate(expression)
            for expression in (scored.expression for scored in front)
        }
        return FormulaSearchResult(
            candidates=tuple(self._candidates.values()),
            chosen=len(front) - 1,
            linear=self._linear_score,
            tree=self._tree_score,
            above_chance=self._is_above_chance(front[-1]),
            train_row_count=self._train_sample.row_count,
            test_row_count=len(self._test_frame),
            n_rounds=self.n_rounds,
            expression_count=self._evolution.fitted_count,
            left_out=self._excluded_columns,
        )

    def _is_above_chance(self, scored: ScoredExpression) -> bool:
        """Compare the deviance that `scored` explains, over its design effect, with its size."""
        gain = self._train_sample.null_deviance - (scored.score - scored.complexity)
        if grouping := self._target.grouping:
            rows, formula = self._train_frame.index, self._candidates[scored.expression].formula
            predictions = np.zeros(len(self._values))
            predictions[rows] = formula.predict(self._train_frame)
            sample = GroupedRows(grouping.grouped_rows.groups, rows.to_numpy())
            gain /= sample.compute_design_effect(predictions, grouping.correlation)
        return bool(gain > scored.complexity)

    def _make_candidate(self, expression: Expression) -> Candidate:
        target = self._target
        root = expression if expression.children else Expression("linear", [expression])
        root = root.normalize_signs()
        formula = Formula(
            target.column,
            root.to_nodes(self._inputs, self._train_sample),
            float(root.weight * self._scale),
            float(root.bias * self._scale + self._center),
            get_positive_class(target),
        )
        actual = self._values[self._test_frame.index]
        predicted = formula.predict(self._test_frame)
        return Candidate(formula, evaluation.compute_score(actual, predicted, formula.is_logistic))

    def _standardize_target(self, rows: Array) -> Array:
        return np.asarray((self._values[rows] - self._center) / self._scale)

    def _make_sample(self, frame: pd.DataFrame, base_rate: float | None) -> Sample:
        return Sample(self._inputs, frame, self._standardize_target(frame.index), base_rate)


def _suggest_and_compile(target: AnalysisTarget, names: list[str], rows: Array) -> InputColumns:
    """Run `suggest_inputs` while the formula kernel compiles, which shortens a first search."""
    tasks: list[Callable[[], InputColumns | None]] = [
        partial(suggest_inputs, target, names, rows),
        partial(compile_kernel, DEFAULT_EDGES),
    ]
    inputs, _ = parallel_map(lambda task: task(), tasks)
    assert inputs is not None
    return inputs
