"""The immutable value that ranking, rules, pairs, trees, formulas, plots and reports share."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Array, Mask, Value
from gainscope.engine.selection import Missing, Selection
from gainscope.engine.table import Table
from gainscope.engine.target.group_detection import GroupDetector
from gainscope.engine.target.group_keys import GroupKey, get_group_codes
from gainscope.engine.target.groups import GroupBy, GroupedRows, Grouping
from gainscope.engine.target.identifiers import find_identifiers
from gainscope.engine.target.near_duplicates import DuplicateDetector
from gainscope.engine.target.rows import ResolvedRows


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class AnalysisTarget:
    """What to explain, on which rows, from which columns. Created by `resolve_target`.

    Exactly one of `selection` and `column` is set. Every array has one element per table row, and
    may be shared, so none may be written to.

    Attributes:
        table: the table that conditions are evaluated on.
        candidates: a view of `table` with the columns that analyses consider. It includes
            `excluded_columns`, which a ranking scores but lists separately.
        values: each row's index into `classes`, or its float64 value for a numeric target.
            Undefined outside `labeled_mask`.
        classes: `(False, True)` for a selection, the distinct values of `column`, or empty for a
            numeric target.
        labeled_mask: the rows that have a class or a value, or None for all rows. It excludes rows
            where `column` is missing, rows in both or neither of `selection` and `baseline`, and
            `unknown` if `excludes_unknown` is set.
        scope: the rows that analyses count, or None for all rows: `labeled_mask` within `focus`.
        selected_on: the candidate columns that define `selection` or `baseline`.
        column: the name of the target column.
        selection: the `where` argument.
        baseline: the `against` argument.
        focus: the `within` argument.
        given: the accepted splits, on which rankings and pairs condition. Other analyses ignore it.
        overlap_count: the number of rows in `focus` that are in both `selection` and `baseline`.
        unknown: the rows that have a class only if an unknown condition counts as false, or None.
        unknown_count: the number of those rows in `focus`.
        excludes_unknown: whether those rows are unlabeled.
        group_by: the `group_by` argument. `grouping` is its result.
        identifier_overrides: for some column names, whether the column is an identifier.
    """

    table: Table
    candidates: Table
    values: Array
    classes: tuple[Value, ...]
    labeled_mask: Mask | None
    scope: Mask | None
    selected_on: tuple[str, ...]
    column: str | None
    selection: ResolvedRows | None
    baseline: ResolvedRows | None
    focus: ResolvedRows | None
    given: tuple[ResolvedRows, ...] = ()
    overlap_count: int = 0
    unknown: ResolvedRows | None = None
    unknown_count: int = 0
    excludes_unknown: bool = False
    group_by: GroupBy = "auto"
    identifier_overrides: Mapping[str, bool] = field(default_factory=dict)

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def excluded_columns(self) -> tuple[str, ...]:
        """The target column, selected-on columns and identifiers, which no model may use."""
        return tuple(dict.fromkeys((*self.defining_columns, *self.identifiers)))

    @property
    def defining_columns(self) -> tuple[str, ...]:
        """The target column and the selected-on columns."""
        return self.selected_on if self.column is None else (self.column, *self.selected_on)

    @cached_property
    def identifiers(self) -> tuple[str, ...]:
        """The candidate columns that identify rows, and so measure nothing."""
        return find_identifiers(self.candidates, self.identifier_overrides)

    @cached_property
    def grouping(self) -> Grouping | None:
        """The groups of dependent rows in scope, or None if the rows count as independent.

        `given` changes their correlation, but not their key.
        """
        key = self.group_by
        if isinstance(key, str):
            column = None if key == "auto" else key
            sources = [name for x in (self.selection, self.baseline) if x for name in x.columns]
            detector = GroupDetector(
                self.table, self.values, self.scope, self.identifier_overrides, sources
            )
            detected = None
            if column is None or self.table.info(column).kind == "time":
                detected = detector.detect_grouping(column)
            if detected and not self.given:
                return replace(detected, is_automatic=column is None)
            key = detected.key if detected else None if column is None else GroupKey(column)
        if key is None:
            return None
        rows = slice(None) if self.scope is None else self.get_scope_rows()
        bits = [split.mask[rows].view(np.uint8) << bit for bit, split in enumerate(self.given)]
        strata = np.sum(bits, axis=0, dtype=np.intp) if bits else None
        grouped_rows = GroupedRows(get_group_codes(self.table, key), rows, strata)
        correlation = grouped_rows.drop_missing().compute_correlations(self.values).intraclass
        return Grouping(key, correlation, self.group_by == "auto", grouped_rows)

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """The display text of each class."""
        if self.column is None:
            return ("not selected" if self.baseline is None else "baseline", "selected")
        info = self.table.info(self.column)
        names = tuple(format_value(value, info) for value in self.classes)
        if any(isinstance(value, str) for value in self.classes):
            return names
        # Without the prefix, a numeric class is indistinguishable from the row counts beside it.
        return tuple(f"{self.column} = {name}" for name in names)

    def get_scope_mask(self) -> Mask:
        """Return `scope`, with None expanded to all rows."""
        return np.ones(self.table.n_rows, bool) if self.scope is None else self.scope

    def get_scope_rows(self) -> Array:
        """Return the ascending indices of the rows in scope."""
        return np.arange(self.table.n_rows) if self.scope is None else np.flatnonzero(self.scope)

    def get_labeled_clauses(self) -> list[Selection]:
        """Return clauses whose conjunction matches `labeled_mask`. None of them is `focus`."""
        if self.selection is None:
            assert self.column is not None
            return [~Missing(self.column)] if self.table.info(self.column).missing else []
        clauses = []
        if self.baseline is not None:
            selection, baseline = self.selection.to_selection(), self.baseline.to_selection()
            clauses.append((selection - baseline) | (baseline - selection))
        if self.unknown is not None and self.excludes_unknown:
            clauses.append(~self.unknown.to_selection())
        return clauses

    def get_class_mask(self, class_index: int) -> Mask:
        """Return the rows in scope that have a class. For a selection, class 1 is selected."""
        mask: Mask = self.values == class_index
        if self.scope is not None:
            mask &= self.scope
        return mask

    def get_row_class(self, row_index: int) -> int | None:
        """Return a row's class index, even outside `focus`, or None if the row is unlabeled."""
        is_labeled = self.labeled_mask is None or self.labeled_mask[row_index]
        return int(self.values[row_index]) if is_labeled else None

    def count_classes(self, rows: Array) -> tuple[int, ...]:
        """Count each class among `rows`, which are indices of labeled rows."""
        return tuple(np.bincount(self.values[rows], minlength=len(self.classes)).tolist())

    def find_near_duplicates(self, names: Sequence[str]) -> list[str]:
        """Return those of `names` that are near-duplicates of a selected-on column.

        A model that used one would restate the selection. Each column is sampled on first use, so
        pass only the columns about to be used. Near-duplicates of the target column are findings,
        and are not returned.
        """
        if not self.selected_on or not names:
            return []
        detector = DuplicateDetector(self.table, [*self.selected_on, *names])
        return [
            name
            for name in names
            if any(detector.are_duplicates(name, source) for source in self.selected_on)
        ]

    def restrict_rows(self, mask: Mask) -> AnalysisTarget:
        """Return a copy whose scope is `mask`, which must be a subset of the current scope."""
        return replace(self, scope=mask)

    def restrict_columns(self, names: Container[str]) -> AnalysisTarget:
        """Return a copy whose candidates are the columns of `table` in `names`, plus `column`."""
        kept = [name for name in self.table.names if name in names or name == self.column]
        candidates = self.table.select_columns(kept)
        selected_on = tuple(name for name in self.selected_on if name in candidates)
        return replace(self, candidates=candidates, selected_on=selected_on)

    def pin_groups(self) -> AnalysisTarget:
        """Return a copy that keeps the key of `grouping` in any scope, without detection."""
        if not isinstance(self.group_by, str):
            return self
        return replace(self, group_by=self.grouping.key if self.grouping else None)

    def allow_selected_on(self) -> AnalysisTarget:
        """Return a copy that excludes neither selected-on columns nor their near-duplicates."""
        return replace(self, selected_on=())
