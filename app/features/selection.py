"""The selection bar: clauses as chips, typed conditions, the focus and the baseline."""

from __future__ import annotations

from typing import Literal

from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.selection_text import format_selection_parts
from gainscope.app.state.selection_edits import (
    SelectionMode,
    get_children,
    get_clause,
    replace_clause,
)
from gainscope.engine import InputError, Selection, Table
from gainscope.engine.conditions import ConditionError, parse_condition, to_sql
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.conditions.typed_values import parse_typed_range
from gainscope.engine.core.column import ColumnInfo, Value
from gainscope.engine.findings.accounting import count_known_rows
from gainscope.engine.selection import And, Or, Polygon, Range, Rows

_MAX_CHIPS = 12


class Chip(Payload):
    """A clause, and its `path` of child indices within the selection."""

    text: list[str]
    path: list[int]
    editable: bool


class ChipGroup(Payload):
    join: Literal["and", "or", "not"]
    parts: list[Chip | ChipGroup]


class BaselinePayload(Payload):
    """`both` is how many of the baseline's `rows` are also selected.

    `compared` is the selected and the baseline rows that analyses count, if there is a selection.
    """

    text: list[str]
    rows: int
    both: int
    compared: tuple[int, int] | None = None


class SelectionPayload(Payload):
    """`rows` is `focus_rows` without those that are left out because the condition is unknown."""

    chips: Chip | ChipGroup | None
    rows: int
    focus_rows: int
    selected: int | None
    focus: list[list[str]]
    baseline: BaselinePayload | None = None


class EditResult(Payload):
    """Empty on success. `parts` is the text before, at and after the cause of `error`."""

    error: str | None = None
    parts: tuple[str, str, str] | None = None


class Bounds(Payload):
    low: str
    high: str
    low_open: bool
    high_open: bool


class RangeForm(Payload):
    column: str
    bounds: Bounds


class ConditionForm(Payload):
    text: str


class SelectionBar(ViewFeature[SelectionPayload]):
    name = "selection"

    def compute_payload(self, resolved: ResolvedState) -> SelectionPayload:
        state, table = resolved.state, resolved.table
        return SelectionPayload(
            chips=_build_chips(state.selection, table, []) if state.selection else None,
            rows=count_known_rows(resolved.target) if resolved.target else resolved.row_count,
            focus_rows=resolved.row_count,
            selected=resolved.selected.count if resolved.selected else None,
            focus=[format_selection_parts(clause, table) for clause in state.focus],
            baseline=_describe_baseline(resolved),
        )

    @query("clause")
    def get_clause_form(
        self, resolved: ResolvedState, path: list[int]
    ) -> RangeForm | ConditionForm:
        """Return the initial values of the editor for the clause at `path`."""
        clause = get_clause(resolved.state.selection, path)
        if not isinstance(clause, Range):
            return ConditionForm(to_sql(clause, resolved.table))
        info = resolved.table.info(clause.column)
        low, high = (_format_bound(bound, info) for bound in (clause.low, clause.high))
        return RangeForm(clause.column, Bounds(low, high, clause.low_open, clause.high_open))

    @command("condition")
    async def apply_condition(
        self,
        resolved: ResolvedState,
        text: str,
        mode: SelectionMode = "replace",
        path: list[int] | None = None,
    ) -> EditResult:
        """Select by a typed condition or, given `path`, replace that clause with it."""
        try:
            clause = await run_on_worker(parse_condition, text, resolved.table)
        except ConditionError as error:
            start, stop = error.start, error.stop
            return EditResult(error.reason, (text[:start], text[start:stop], text[stop:]))
        if path is None:
            self.store.select(clause, mode)
        else:
            self._replace_clause(path, clause)
        return EditResult()

    @command("bounds")
    def set_bounds(
        self,
        resolved: ResolvedState,
        path: list[int],
        low: str,
        high: str,
        low_open: bool,
        high_open: bool,
    ) -> EditResult:
        """Replace the range at `path`. A blank `low` or `high` is unbounded."""
        info = resolved.table.info(get_clause(resolved.state.selection, path).columns()[0])
        clause = parse_typed_range(info, low, high, low_open=low_open, high_open=high_open)
        self._replace_clause(path, clause)
        return EditResult()

    @command("remove")
    def remove_clause(self, path: list[int]) -> None:
        self._replace_clause(path, None)

    @command("clear")
    def clear_selection(self) -> None:
        self.store.update_state(selection=None, accepted=(), row=None)

    @command("invert")
    def invert_selection(self) -> None:
        if selection := self.store.state.selection:
            self.store.update_state(selection=~selection)

    @command("focus")
    def focus_on_selection(self, resolved: ResolvedState) -> None:
        state = self.store.state
        if resolved.selected and not resolved.selected.count:
            raise InputError("No rows are selected, so there is nothing to focus on.")
        if state.selection:
            focus = (*state.focus, state.selection)
            self.store.update_state(focus=focus, selection=None, accepted=())

    @command("unfocus")
    def truncate_focus(self, depth: int) -> None:
        self.store.update_state(focus=self.store.state.focus[:depth], accepted=())

    @command("pin")
    def pin_baseline(self) -> None:
        if selection := self.store.state.selection:
            self.store.update_state(baseline=selection, selection=None, accepted=())

    @command("unpin")
    def clear_baseline(self) -> None:
        self.store.update_state(baseline=None)

    @command("follow")
    def pick_row(self, row: int | None = None) -> None:
        self.store.pick_row(row)

    def _replace_clause(self, path: list[int], clause: Selection | None) -> None:
        state = self.store.state
        selection = replace_clause(get_clause(state.selection, []), path, clause)
        self.store.update_state(selection=selection, accepted=state.accepted if selection else ())


def _describe_baseline(resolved: ResolvedState) -> BaselinePayload | None:
    if not (resolved.state.baseline and resolved.baseline):
        return None
    row_sets = resolved.row_sets
    return BaselinePayload(
        text=format_selection_parts(resolved.state.baseline, resolved.table),
        rows=resolved.baseline.count,
        both=resolved.target.overlap_count if resolved.target else 0,
        compared=(row_sets.selected.count, row_sets.compared.count) if row_sets else None,
    )


def _build_chips(selection: Selection, table: Table, path: list[int]) -> Chip | ChipGroup:
    """A clause that reads as one phrase, or that has too many leaves, becomes a single chip."""
    parts = get_children(selection)
    is_one_phrase = (
        len(selection.columns()) == 1
        and not any(isinstance(part, Range) for part in parts[1:] or parts)
        and not any(map(get_children, parts))
    )
    if not parts or is_one_phrase or _count_leaves(selection) > _MAX_CHIPS:
        is_editable = not isinstance(selection, Polygon | Rows)
        return Chip(format_selection_parts(selection, table), path, is_editable)
    return ChipGroup(
        join="and" if isinstance(selection, And) else "or" if isinstance(selection, Or) else "not",
        parts=[_build_chips(part, table, [*path, index]) for index, part in enumerate(parts)],
    )


def _count_leaves(selection: Selection) -> int:
    return sum(map(_count_leaves, get_children(selection))) or 1


def _format_bound(bound: Value | None, info: ColumnInfo) -> str:
    if bound is None:
        return ""
    return str(bound) if info.zone else format_value(bound, info).replace("∞", "inf")
