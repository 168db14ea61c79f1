"""The decision path of one row. The fields of `Path` and `Step` are the command's JSON keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Column, Value
from gainscope.engine.core.convert import deduplicate_names
from gainscope.engine.core.errors import InputError
from gainscope.engine.table import Table
from gainscope.engine.tree.coercion import coerce_columns
from gainscope.engine.tree.formatting import format_prediction
from gainscope.engine.tree.split_rules import SplitRule
from gainscope.engine.tree.structure import TreeStructure

type Row = int | Mapping[str, Any] | Sequence[Any] | pd.Series | pd.DataFrame
"""A row index, values by column name, or one value per column except the target, in order."""


@dataclass(frozen=True, slots=True)
class Step:
    """One split on a path.

    Attributes:
        question: the split rule's display text.
        value: the row's value in `column`, or None if it is missing.
        value_words: the display text of `value`.
        answer: whether the row takes the yes branch.
    """

    question: str
    column: str
    value: Value | None
    value_words: str
    answer: bool

    def __str__(self) -> str:
        return f"{self.question} {'yes' if self.answer else 'no'} ({self.value_words})"


@dataclass(frozen=True, slots=True)
class Path:
    """The steps from the root to a leaf. Iteration yields the steps.

    Attributes:
        leaf: the leaf's key.
        prediction: the leaf's majority class.
        verdict: the display text of `prediction`, with the leaf's purity and row count.
        actual: the row's class name, if it is an unchanged, labeled row of the table.
    """

    steps: tuple[Step, ...]
    leaf: str
    prediction: Value
    verdict: str
    actual: str | None

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __str__(self) -> str:
        return "\n".join(self.format_lines())

    def format_lines(self) -> list[str]:
        lines = [f"{number}. {step}" for number, step in enumerate(self.steps, 1)]
        lines.append(f"Verdict: {self.verdict}")
        return lines if self.actual is None else [*lines, f"Actual: {self.actual}"]


def trace_path(tree: TreeStructure, row: Row, changes: Mapping[str, Any]) -> Path:
    columns = build_row_columns(tree, row, changes)
    node, steps = tree.nodes[""], []
    while node.split_rule:
        steps.append(_build_step(tree.table, node.split_rule, columns[node.split_rule.column]))
        node = tree.nodes[node.key + ("y" if steps[-1].answer else "n")]
    class_index = None
    if isinstance(row, int | np.integer) and not changes:
        class_index = tree.target.get_row_class(int(row))
    return Path(
        steps=tuple(steps),
        leaf=node.key,
        prediction=tree.classes[node.majority_class],
        verdict=format_prediction(tree, node),
        actual=None if class_index is None else tree.class_names[class_index],
    )


def build_row_columns(
    tree: TreeStructure, row: Row, changes: Mapping[str, Any]
) -> dict[str, Column]:
    """Return a one-row column for each of `tree.columns`. Omitted values are missing."""
    values = _get_row_values(tree, row)
    # Reject unknown names, since a misspelled column would silently count as missing.
    for name in [*changes, *(() if values.keys() >= set(tree.columns) else values)]:
        tree.table.info(name)
    values |= changes
    frame = pd.DataFrame({name: pd.Series([values.get(name)]) for name in tree.columns})
    return coerce_columns(tree.table, tree.columns, frame)


def _get_row_values(tree: TreeStructure, row: Row) -> dict[str, Any]:
    table = tree.table
    if isinstance(row, int | np.integer):
        if not 0 <= row < table.n_rows:
            raise InputError(f"There is no row {row}: rows run from 0 to {table.n_rows - 1}.")
        frame = table.frame(np.array([row]), tree.columns)
        return {name: series.iloc[0] for name, series in frame.items()}
    if isinstance(row, pd.DataFrame):
        if len(row) != 1:
            raise InputError(f"row must be a frame of exactly one row, not {len(row):,}.")
        cells = (series.iloc[0] for _, series in row.items())
        return dict(zip(deduplicate_names(row.columns), cells, strict=True))
    if isinstance(row, Mapping | pd.Series):
        return {str(name): value for name, value in row.items()}
    names = [name for name in table.names if name != tree.target_column]
    if isinstance(row, str) or len(row) != len(names):
        raise InputError(f"Give the row's values by name, or all {len(names):,} in column order.")
    return dict(zip(names, row, strict=True))


def _build_step(table: Table, split_rule: SplitRule, column: Column) -> Step:
    info = table.info(column.name)
    value = None if column.missing_mask[0] else column.decode_value(column.values[0])
    if value is None:
        is_fallback = split_rule.kind == "threshold" and not split_rule.trained_with_missing
        text = "missing, so it goes with the larger side" if is_fallback else "missing"
    else:
        text = format_value(value, info)
        if info.kind == "category" and value not in get_levels(table, info.name):
            text += ", a new level"
    is_yes = bool(split_rule.evaluate_rows(column, np.array([0]))[0])
    return Step(split_rule.format_question(table, full=True), column.name, value, text, is_yes)
