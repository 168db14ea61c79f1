"""A state resolved against its table: the user's columns, the masks and the analysis target."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Hashable
from typing import Any

from msgspec.structs import replace

from gainscope.app.state import COLUMN_ROLE_FIELDS, RANKING_FIELDS, State, get_field_values
from gainscope.app.state.formula import FormulaState
from gainscope.app.state.snapshot import VERSION, Snapshot
from gainscope.engine import InputError, Selection, Table
from gainscope.engine.aggregates.row_sets import RowSets
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.cache import Cache
from gainscope.engine.core.notes import get_sheet_name
from gainscope.engine.derived import add_derived_columns, with_time_parts
from gainscope.engine.findings import Findings, collect_findings
from gainscope.engine.findings.accounting import get_row_sets
from gainscope.engine.fingerprint import compute_fingerprint
from gainscope.engine.formula.derived import get_model_columns
from gainscope.engine.ranking import Attribute, NoRankingError, Ranking, ScoringOptions, rank_target
from gainscope.engine.selection import And
from gainscope.engine.target import (
    AnalysisTarget,
    GroupBy,
    ResolvedRows,
    resolve_rows,
    resolve_target,
)
from gainscope.engine.target.identifiers import find_identifiers

_LARGE_TABLE_CELLS = 2_000_000
_TOP_COUNT = 30
_LARGE_TABLE_TOP_COUNT = 12
_ROW_CACHE_BYTES = 256 << 20
_RESULT_CACHE_BYTES = 64 << 20


class _Memo:
    """Named values, each reused from `previous` if it was computed there from equal inputs."""

    def __init__(self, previous: _Memo | None) -> None:
        self._entries: dict[str, tuple[object, Any]] = {}
        # Only the entries are kept, so that states do not form a chain that is never freed.
        self._previous_entries = previous._entries if previous else {}

    def get_or_compute[T](self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        entry = self._previous_entries.get(name)
        self._entries[name] = entry if entry and entry[0] == inputs else (inputs, compute())
        value: T = self._entries[name][1]
        return value

    def release_previous(self) -> None:
        self._previous_entries = {}


class ResolvedState:
    """Everything that a view is computed from. It is immutable, so any thread may read it.

    The constructor is slow, and reuses whatever `previous` computed from the same inputs. Members
    that raise or need the ranking are lazy.

    Attributes:
        source_table: the table as it was read, which all sessions share.
        user_table: `source_table` with this user's overrides, aliases and time parts.
        table: `user_table` and the model outputs that the state uses. Evaluate clauses on it.
        ranked_table: `user_table` without the left-out columns.
        focus: the rows in scope, or `None` for all rows.
        selected: the selected rows within `focus`, or `None` if there is no selection.
        baseline: the baseline rows within `focus`, or `None` if there is no baseline.
        target: the selection as every analysis sees it, or `None` if there is no selection.
        ranking_key: equal between two states if they have the same ranking.
    """

    def __init__(
        self, state: State, source_table: Table, previous: ResolvedState | None = None
    ) -> None:
        self.state = state
        self.source_table = source_table
        memo = _Memo(previous._memo if previous else None)
        self._memo: _Memo = memo
        user_table = self.user_table = _build_user_table(state, source_table, memo)
        absent_names = [name for name in state.get_displayed_columns() if name not in user_table]
        self.table = memo.get_or_compute(
            "table", (user_table, absent_names), lambda: self._add_model_columns(absent_names)
        )
        self.ranked_table = memo.get_or_compute(
            "ranked table", (user_table, state.left_out), lambda: user_table.without(state.left_out)
        )

        self.focus: Subset | None = None
        focus_clause = And.combine(*state.focus) if state.focus else None
        self._focus_rows, self.focus = self._resolve_clause("focus", focus_clause)
        selected_rows, self.selected = self._resolve_clause("selection", state.selection)
        baseline_rows, self.baseline = self._resolve_clause("baseline", state.baseline)
        self._selected_rows, self._baseline_rows = selected_rows, baseline_rows

        self.ranking_key = (user_table, get_field_values(state, RANKING_FIELDS))
        self._row_cache = memo.get_or_compute(
            "row cache",
            (self.selected, self.baseline, state.include_unknown),
            lambda: Cache(_ROW_CACHE_BYTES),
        )
        self._result_cache = memo.get_or_compute(
            "result cache", self.ranking_key, lambda: Cache(_RESULT_CACHE_BYTES)
        )
        self.target = memo.get_or_compute(
            "target",
            (
                (selected_rows, baseline_rows, self.focus, self.ranked_table),
                get_field_values(state, ("accepted", "include_unknown", *COLUMN_ROLE_FIELDS)),
            ),
            self._resolve_target,
        )
        memo.release_previous()

    @property
    def row_count(self) -> int:
        """The number of rows in scope."""
        return self.focus.count if self.focus else self.table.n_rows

    @property
    def sheet_name(self) -> str | None:
        return get_sheet_name(self.source_table.typed_notes)

    @property
    def picked_row_index(self) -> int | None:
        """`state.row`, if the table has such a row."""
        index = self.state.row
        return index if index is not None and 0 <= index < self.table.n_rows else None

    @property
    def row_sets(self) -> RowSets | None:
        """The selected, compared and left-out rows, or `None` if there is no selection."""
        if (target := self.target) is None:
            return None
        return self._row_cache.get_or_compute("row sets", lambda: get_row_sets(target))

    @property
    def top_count(self) -> int:
        """How many top columns each gesture ranks: for a large table, only the visible ones."""
        cell_count = self.user_table.n_rows * len(self.user_table.names)
        return _LARGE_TABLE_TOP_COUNT if cell_count > _LARGE_TABLE_CELLS else _TOP_COUNT

    @property
    def ranking(self) -> Ranking:
        """Raises `NoRankingError` if no rows or all rows are selected."""
        if (target := self.target) is None:
            raise NoRankingError("Select some rows first.")
        options = ScoringOptions(self.state.measure)
        return self.get_cached("ranking", lambda: rank_target(target, options))

    @property
    def grouped_ranking(self) -> Findings:
        """The top of the ranking, with near-duplicates grouped if `state.fold` is set."""
        return self.get_cached(("grouped ranking", self.state.fold), self._group_ranking)

    @property
    def group_by(self) -> GroupBy:
        """The engine's `group_by` argument. A key whose column is absent is detected instead."""
        key = self.state.group_key
        if not self.state.use_groups:
            return None
        return key if key and key.column in self.user_table else "auto"

    @property
    def identifier_names(self) -> frozenset[str]:
        """The identifiers of `user_table`, after this user's overrides."""
        return frozenset(find_identifiers(self.user_table, self._get_identifier_overrides()))

    def get_attributes(self, start: int, stop: int) -> list[Attribute]:
        """Return the slice `[start:stop]` of the full ranking without its label columns."""
        label_names = {info.name for info in self.ranked_table.infos if info.kind == "label"}
        return self._slice_ranking(label_names, start, stop)

    def get_following_attributes(self, start: int, stop: int) -> list[Attribute]:
        """Return a slice of the columns that `grouped_ranking` has as chance or lower ranked."""
        unranked = self.grouped_ranking.unranked
        names = {*unranked.get("chance", ()), *unranked.get("lower_ranked", ())}
        return self._slice_ranking(
            set(self.ranked_table.names) - names, start, min(stop, len(names))
        )

    def get_subset(self, selection: Selection) -> Subset:
        """Return the rows in scope that match `selection`."""
        return self._restrict_to_focus(resolve_rows(self.table, selection))

    def get_cached[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value once for all consecutive states that have the same `ranking_key`."""
        return self._result_cache.get_or_compute(key, compute)

    def resolve_column_target(self, column: str, *, numeric: bool = False) -> AnalysisTarget:
        """Return a target of `column` in place of the selection, with the same focus."""
        return resolve_target(
            self.table,
            column=column,
            numeric=numeric,
            within=self._focus_rows,
            candidates=self.user_table.without(set(self.state.left_out) - {column}),
            group_by=self.group_by,
            identifiers=self._get_identifier_overrides(),
        )

    def replace_formula(self, formula: FormulaState) -> ResolvedState:
        """Return a copy with `formula`, which must have every model in `state.formula.lassoed`."""
        resolved = copy.copy(self)
        resolved.state = replace(self.state, formula=formula)
        return resolved

    def create_snapshot(self) -> Snapshot:
        """The first call for a table reads all of its values, so call it on a worker."""
        return Snapshot(
            version=VERSION,
            state=self.state,
            fingerprint=compute_fingerprint(self.source_table),
            row_count=self.source_table.n_rows,
            selected_count=self.selected.count if self.selected else None,
        )

    def _add_model_columns(self, names: list[str]) -> Table:
        definitions = get_model_columns(self.state.formula.lassoed) if names else []
        return add_derived_columns(self.user_table, names, definitions)

    def _resolve_clause(
        self, name: str, clause: Selection | None
    ) -> tuple[ResolvedRows | None, Subset | None]:
        """Return the rows that match `clause`, in the whole table and within `focus`."""
        if clause is None:
            return None, None
        rows = self._memo.get_or_compute(
            name, (self.user_table, clause), lambda: resolve_rows(self.table, clause)
        )
        subset = self._memo.get_or_compute(
            f"{name} in focus", (rows, self.focus), lambda: self._restrict_to_focus(rows)
        )
        return rows, subset

    def _restrict_to_focus(self, rows: ResolvedRows) -> Subset:
        return Subset(rows.mask & self.focus.mask if self.focus else rows.mask)

    def _resolve_target(self) -> AnalysisTarget | None:
        if self._selected_rows is None:
            return None
        return resolve_target(
            self.table,
            self._selected_rows,
            within=self._focus_rows,
            against=self._baseline_rows,
            given=self.state.accepted,
            candidates=self.ranked_table,
            group_by=self.group_by,
            include_unknown=self.state.include_unknown,
            identifiers=self._get_identifier_overrides(),
        )

    def _get_identifier_overrides(self) -> dict[str, bool]:
        overrides = dict.fromkeys(self.state.identifiers, True)
        overrides |= dict.fromkeys(self.state.non_identifiers, False)
        return {name: value for name, value in overrides.items() if name in self.user_table}

    def _slice_ranking(self, skipped: Collection[str], start: int, stop: int) -> list[Attribute]:
        """Slice the ranking without the columns in `skipped`. Near the top, few are scored."""
        ranking, depth = self.ranking, stop
        while depth <= max(10 * self.top_count, len(ranking) // 20):
            top = ranking.get_top_k(depth)
            if len(kept := [each for each in top if each.name not in skipped]) >= stop:
                return kept[start:stop]
            if len(top) < depth:
                break
            depth *= 2
        attributes = self.get_cached("all attributes", ranking.attributes)
        return [each for each in attributes if each.name not in skipped][start:stop]

    def _group_ranking(self) -> Findings:
        ranking = self.ranking
        # If few columns beat chance, the same search also finds those that are shown instead.
        ranking.get_top_k(self.top_count, min_above_chance=2)
        return collect_findings(ranking, self.top_count, fold=self.state.fold)


def _build_user_table(state: State, source_table: Table, memo: _Memo) -> Table:
    overrides = state.choices
    converted = memo.get_or_compute(
        "converted",
        (source_table, overrides),
        lambda: overrides.restrict_to_columns(source_table).apply_to_table(source_table),
    )
    renamed = memo.get_or_compute(
        "renamed", (converted, state.names), lambda: _apply_aliases(converted, dict(state.names))
    )
    if not state.time_parts:
        return renamed
    return memo.get_or_compute("time parts", renamed, lambda: with_time_parts(renamed))


def _apply_aliases(table: Table, aliases: dict[str, str]) -> Table:
    """Rename the columns in `aliases` that `table` has; an ignored column keeps its entry."""
    aliases = {name: alias for name, alias in aliases.items() if name in table}
    if not aliases:
        return table
    try:
        return table.rename_columns(aliases)
    except InputError as error:
        message = "A new name is that of another column of the file. Reset the changes."
        raise InputError(message) from error
