"""A formula's requirements on an `AnalysisTarget`, its train/test split, and its input columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import batched, chain, zip_longest
from typing import NamedTuple

import numpy as np

from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count
from gainscope.engine.ranking import ScoringOptions, rank_target
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, resolve_target
from gainscope.engine.target.holdout import (
    HeldOut,
    TrainTestSplit,
    split_every_fourth_row,
    split_named_rows,
)

MAX_INPUTS = 64
"""The maximum number of input columns in one search."""
SELECTION_CLASSES = ("others", "selected")
"""The class names of a formula whose target is a selection."""

_MIN_ROWS = 12
_MIN_CLASS_ROWS = 4


class InputColumns(NamedTuple):
    """The input columns of a search, and the near-duplicates that were rejected as inputs."""

    names: list[str]
    near_duplicates: tuple[str, ...] = ()


def is_formula_target(table: Table, name: str) -> bool:
    """Return True if the column `name` has two classes or is a non-constant number."""
    info = table.info(name)
    return info.distinct == 2 or (info.kind == "number" and info.distinct > 2)


def is_regression_column(table: Table, name: str | None) -> bool:
    """Return the `numeric` argument of `resolve_target` for a formula that predicts `name`.

    Raises:
        InputError: if a formula cannot predict that column.
    """
    if name is None:
        return False
    info = table.info(name)
    if not is_formula_target(table, name):
        raise InputError(
            f"A formula explains a number or two classes, and {name!r} is a {info.kind} with "
            f"{format_count(info.distinct, 'different value')}. "
            "Choose another column, or select the rows of interest."
        )
    return info.distinct > 2


def get_target_values(target: AnalysisTarget) -> Array:
    """Return a float64 for each table row: its number or class index, or NaN outside the scope."""
    return np.where(target.get_scope_mask(), target.values, np.float64(np.nan))


def get_positive_class(target: AnalysisTarget) -> str | None:
    """Return `Formula.positive`: the name of class 1, or None for regression."""
    if target.is_numeric:
        return None
    if target.column is None:
        return SELECTION_CLASSES[1]
    return format_value(target.classes[1], target.table.info(target.column))


def split_train_test(target: AnalysisTarget, held_out: HeldOut | None) -> TrainTestSplit:
    """Hold out `held_out` or every fourth row, and check that the rest suffice for fitting."""
    _validate_rows(target, target.get_scope_rows())
    if held_out is None:
        split = split_every_fourth_row(target)
        if target.grouping is None:
            return split
    else:
        split = split_named_rows(target, held_out)
    _validate_rows(target, split.train_rows, " apart from the held-out rows")
    return split


def _validate_rows(target: AnalysisTarget, rows: Array, qualifier: str = "") -> None:
    if len(rows) < _MIN_ROWS:
        raise InputError(f"A formula needs {_MIN_ROWS} rows; there are {len(rows)}{qualifier}.")
    if target.is_numeric:
        values = target.values[rows]
        if values.min() == values.max():
            raise InputError(f"{target.column!r} never varies here{qualifier}.")
    elif min(class_counts := target.count_classes(rows)[:2]) < _MIN_CLASS_ROWS:
        raise InputError(
            f"A formula needs {_MIN_CLASS_ROWS} rows on each side, and {class_counts[1]:,} of "
            f"{len(rows):,} are {get_positive_class(target)}{qualifier}."
        )


def get_candidate_inputs(target: AnalysisTarget) -> list[str]:
    """Return the candidate columns that are neither excluded, labels nor constants."""
    excluded = set(target.excluded_columns)
    infos = target.candidates.infos
    return _require_inputs([i.name for i in infos if i.is_informative and i.name not in excluded])


def suggest_inputs(target: AnalysisTarget, names: Sequence[str], rows: Array) -> InputColumns:
    """Choose up to `MAX_INPUTS` of `names`, skipping near-duplicates of selected-on columns.

    The columns that rank above chance on `rows` come first.
    """
    inputs: list[str] = []
    near_duplicates: list[str] = []
    # Testing a column is expensive, so a wide table is tested only until enough inputs are found.
    for batch in batched(dict.fromkeys([*_rank_inputs(target, names, rows), *names]), MAX_INPUTS):
        rejected = target.find_near_duplicates(batch)
        near_duplicates += rejected
        inputs += [name for name in batch if name not in rejected]
        if len(inputs) >= MAX_INPUTS:
            break
    return InputColumns(_require_inputs(inputs[:MAX_INPUTS]), tuple(near_duplicates))


def _rank_inputs(target: AnalysisTarget, names: Sequence[str], rows: Array) -> list[str]:
    """Return the best of `names` that rank above chance on `rows`, possibly with repeats.

    A numeric target is ranked twice, for its top and bottom quartiles, and the results alternate.
    That also finds the factors of a product, which change the variance but not the mean.
    """
    scope = np.zeros(target.table.n_rows, bool)
    scope[rows] = True
    values = target.values
    if target.is_numeric:
        low, high = np.quantile(values[rows], [0.25, 0.75])
        masks = [values >= high if high == values[rows].max() else values > high, values <= low]
    else:
        masks = [values == 1]
    candidates = target.candidates.select_columns(names)
    group_by = target.pin_groups().group_by

    def rank_mask(mask: Array) -> list[str]:
        mask_target = resolve_target(
            target.table,
            mask,
            within=scope,
            candidates=candidates,
            group_by=group_by,
            identifiers=target.identifier_overrides,
        )
        ranking = rank_target(mask_target, ScoringOptions(), shift_test=False)
        return [attribute.name for attribute in ranking.best(MAX_INPUTS)]

    rankings = [rank_mask(mask) for mask in masks if 0 < np.count_nonzero(mask[rows]) < len(rows)]
    return [name for name in chain(*zip_longest(*rankings)) if name is not None]


def _require_inputs(names: list[str]) -> list[str]:
    if not names:
        raise InputError(
            "No column is left to build a formula from, apart from labels, constants, "
            "identifiers, and those that were selected on or tell the same story."
        )
    return names
