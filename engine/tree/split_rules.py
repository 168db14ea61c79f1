"""A node's binary test, defined for every value, including those absent from training."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gainscope.engine.conditions import to_words
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Array, Column, Mask, Value
from gainscope.engine.ranking import Split
from gainscope.engine.selection import And, Levels, Missing, Not, Or, Range, Selection
from gainscope.engine.table import Table

_MAX_LISTED_LEVELS = 40


@dataclass(frozen=True, slots=True)
class SplitRule:
    """Tests whether a value is at most `threshold`, is one of `levels`, or is missing.

    Attributes:
        missing_is_yes: the result for a missing value. It follows the split if the node had missing
            values in training; otherwise it is the larger branch of a threshold, and no for levels.
        trained_with_missing: whether the node had missing values in training.
    """

    column: str
    kind: Literal["threshold", "levels", "missing"]
    threshold: Value | None = None
    levels: tuple[Value, ...] = ()
    missing_is_yes: bool = False
    trained_with_missing: bool = False

    @classmethod
    def from_split(cls, column: str, split: Split, left_count: int, right_count: int) -> SplitRule:
        """Convert a ranking's binary split, whose sides have the given row counts."""
        if split.kind == "missing":
            return cls(column, "missing", missing_is_yes=True, trained_with_missing=True)
        sides = [_get_disjuncts(side) for side in (split.left, split.right)]
        has_missing = [Missing(column) in side for side in sides]
        if split.kind == "threshold":
            missing_is_yes = has_missing[0] if any(has_missing) else left_count >= right_count
            threshold = split.split_points[0]
            return cls(column, "threshold", threshold, (), missing_is_yes, any(has_missing))
        levels = [
            tuple(level for clause in side if isinstance(clause, Levels) for level in clause.levels)
            for side in sides
        ]
        if Levels(column, levels[0], others=True) in sides[1]:
            return cls(column, "levels", None, levels[0], has_missing[0], any(has_missing))
        # The side with fewer levels becomes the yes branch, which keeps the text short.
        yes_side = int((len(levels[1]), right_count) < (len(levels[0]), left_count))
        kind: Literal["levels", "missing"] = "levels" if levels[yes_side] else "missing"
        return cls(column, kind, None, levels[yes_side], has_missing[yes_side], any(has_missing))

    def evaluate_rows(self, column: Column, rows: Array) -> Mask:
        """Return, for each index in `rows`, whether that row takes the yes branch."""
        column = column.take_rows(rows)
        if self.kind == "missing":
            return column.missing_mask
        if column.levels is not None:
            result_by_code = np.append(column.levels.isin(self.levels), self.missing_is_yes)
            return np.asarray(result_by_code[column.values])
        assert self.threshold is not None
        is_yes = column.compare_to_bound("<=", self.threshold)
        return is_yes | column.missing_mask if self.missing_is_yes else is_yes

    def format_question(self, table: Table, *, full: bool = False) -> str:
        """Return text such as "weight ≤ 2981.5?", mentioning missing values only if trained on.

        A list of levels is truncated as by `to_words` or, if `full`, after `_MAX_LISTED_LEVELS`.
        """
        if self.kind == "missing":
            return f"{self.column} is missing?"
        if self.kind == "threshold":
            text = to_words(Range(self.column, high=self.threshold), table)
        elif full and len(self.levels) > 1:
            info = table.info(self.column)
            *first, last = (format_value(level, info) for level in self.levels[:_MAX_LISTED_LEVELS])
            if len(self.levels) > _MAX_LISTED_LEVELS:
                last = f"{len(self.levels) - len(first):,} more"
            text = f"{self.column} = {', '.join(first)} or {last}"
        else:
            text = to_words(Levels(self.column, self.levels), table)
        mentions_missing = self.missing_is_yes and self.trained_with_missing
        return f"{text} or missing?" if mentions_missing else f"{text}?"


class Decision(NamedTuple):
    """A split rule and the branch taken."""

    split_rule: SplitRule
    is_yes: bool


def build_selection(decisions: Iterable[Decision], table: Table | None = None) -> Selection:
    """Return the rows that follow `decisions` (root first), with one clause per column.

    With a `table`, omit the missing-value clauses of its columns that have no missing values.
    """
    decisions_by_column: dict[str, list[Decision]] = {}
    for decision in decisions:
        decisions_by_column.setdefault(decision.split_rule.column, []).append(decision)
    return And.combine(
        *(
            _build_clause(name, column_decisions, table is None or table.info(name).missing > 0)
            for name, column_decisions in decisions_by_column.items()
        )
    )


def _build_clause(name: str, decisions: list[Decision], has_missing: bool) -> Selection:
    if any(rule.kind == "missing" and is_yes for rule, is_yes in decisions):
        return Missing(name)
    # A deeper split is always tighter than its ancestors, so the last one on each side suffices.
    bounds = {is_yes: rule.threshold for rule, is_yes in decisions if rule.kind == "threshold"}
    included = [rule.levels for rule, is_yes in decisions if rule.levels and is_yes]
    excluded = dict.fromkeys(
        level for rule, is_yes in decisions if not is_yes for level in rule.levels
    )
    clause: Selection = Not(Missing(name))
    if bounds:
        clause = Range(name, bounds.get(False), bounds.get(True), low_open=False in bounds)
    elif included:
        clause = Levels(name, tuple(level for level in included[-1] if level not in excluded))
    elif excluded:
        clause = Levels(name, tuple(excluded), others=True)
    includes_missing = all(rule.missing_is_yes == is_yes for rule, is_yes in decisions)
    return clause | Missing(name) if includes_missing and has_missing else clause


def _get_disjuncts(selection: Selection) -> tuple[Selection, ...]:
    return selection.parts if isinstance(selection, Or) else (selection,)
