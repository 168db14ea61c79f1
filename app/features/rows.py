"""The Rows tab: one page of rows and columns at a time, sorted on the server."""

from __future__ import annotations

import dataclasses
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from gainscope.app.dashboard.analyses import RULE_FIELDS, get_rule
from gainscope.app.dashboard.column_search import SearchText, find_matching_names
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state.rows import RowFilter
from gainscope.app.state.selection_edits import set_rows_selected
from gainscope.engine import Selection, Table
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.column import Kind
from gainscope.engine.core.formatting import truncate_text
from gainscope.engine.findings import NoRuleError, row_page

ROWS_PER_PAGE = 100
COLUMNS_PER_PAGE = 50

_MAX_CELL_LENGTH = 300

Index = Annotated[int, Meta(ge=0)]
RuleErrorKind = Literal["missed", "wrongly_included"]


class PageRange(Payload):
    start: int
    size: int
    total: int


class RowsPayload(Payload):
    """`indices`, `cells`, `selected` and `baseline` have one item for each row of the page."""

    filter: RowFilter
    filters: list[RowFilter]
    sort: str | None
    descending: bool
    rows: PageRange
    columns: PageRange
    search: str
    names: list[str]
    kinds: list[Kind]
    indices: list[int]
    cells: list[list[str | None]]
    selected: list[bool]
    baseline: list[bool]


@dataclasses.dataclass(frozen=True)
class _Pagination:
    """The current page, which is not part of links or undo steps.

    `table` and `order_key` identify the list of rows that the offsets refer to.
    """

    table: Table | None = None
    order_key: object = None
    row_offset: int = 0
    column_offset: int = 0
    search: str = ""


class _Result(NamedTuple):
    payload: RowsPayload
    pagination: _Pagination


class RowsTab(ViewFeature[_Result]):
    name = "rows"
    tabs = ("rows",)
    watched_fields = (*RULE_FIELDS, "rows")

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._pagination = _Pagination()

    def compute_payload(self, resolved: ResolvedState) -> _Result:
        view, table = resolved.state.rows, resolved.user_table
        filters = _get_available_filters(resolved)
        row_filter = view.shown if view.shown in filters else filters[0]
        subset = _get_filtered_rows(resolved, row_filter)
        pagination = self._get_pagination(resolved, row_filter)
        matches = find_matching_names(table.names, pagination.search)
        names = matches[pagination.column_offset :][:COLUMNS_PER_PAGE]
        sort_column = view.sort if view.sort in table else None
        page = row_page(
            table,
            subset.mask if subset else None,
            sort=sort_column,
            descending=view.descending and sort_column is not None,
            start=pagination.row_offset,
            size=ROWS_PER_PAGE,
            columns=names,
        )
        selected, baseline = resolved.selected, resolved.baseline
        payload = RowsPayload(
            filter=row_filter,
            filters=filters,
            sort=sort_column,
            descending=view.descending,
            rows=PageRange(page.start, ROWS_PER_PAGE, page.row_count),
            columns=PageRange(pagination.column_offset, COLUMNS_PER_PAGE, len(matches)),
            search=pagination.search,
            names=names,
            kinds=[table.info(name).kind for name in names],
            indices=page.row_indices.tolist(),
            cells=[
                [cell and truncate_text(cell, _MAX_CELL_LENGTH) for cell in row]
                for row in page.format_cells()
            ],
            selected=selected.mask[page.row_indices].tolist() if selected else [],
            baseline=baseline.mask[page.row_indices].tolist() if baseline else [],
        )
        return _Result(payload, pagination)

    def publish_payload(self, result: _Result) -> None:
        self._pagination = result.pagination
        self.publisher.publish(self.name, result.payload)

    @command("filter")
    def set_filter(self, filter: RowFilter) -> None:
        view = replace(self.store.state.rows, shown=filter)
        self.store.update_state(rows=view, tab="rows", undoable=False)

    @command("sort")
    def set_sort_order(self, column: str | None, descending: bool = False) -> None:
        view = replace(self.store.state.rows, sort=column, descending=descending)
        self.store.update_state(rows=view, undoable=False)

    @command("page")
    def set_page(self, row: Index | None = None, column: Index | None = None) -> None:
        """Set the offset of the first row, the first column, or both."""
        current = self._pagination
        self._pagination = dataclasses.replace(
            current,
            row_offset=current.row_offset if row is None else row,
            column_offset=current.column_offset if column is None else column,
        )
        self.invalidate_payload()

    @command("search")
    def search_columns(self, text: SearchText) -> None:
        self._pagination = dataclasses.replace(self._pagination, search=text, column_offset=0)
        self.invalidate_payload()

    @command("pick")
    def pick_rows(
        self, rows: Annotated[list[Index], Meta(max_length=ROWS_PER_PAGE)], on: bool
    ) -> None:
        """Add `rows` to the selection, or remove them if `on` is false."""
        state = self.store.state
        # Without a selection all rows are listed, and they should stay listed after the first pick.
        view = replace(state.rows, shown="all") if state.selection is None else state.rows
        selection = set_rows_selected(state.selection, rows, on)
        accepted = state.accepted if selection else ()
        self.store.update_state(selection=selection, rows=view, accepted=accepted)

    @command("select")
    async def select_rule_errors(self, resolved: ResolvedState, errors: RuleErrorKind) -> None:
        selection = await run_on_worker(_get_rule_errors, resolved, errors)
        view = replace(self.store.state.rows, shown="selected")
        self.store.select(selection, rows=view, baseline=None)

    def _get_pagination(self, resolved: ResolvedState, row_filter: RowFilter) -> _Pagination:
        """Return the current page, reset as far as the table or the row order has changed."""
        state, current = resolved.state, self._pagination
        # The selection is not in the key, so that picking rows does not return to the first page.
        order_key = (state.focus, row_filter, state.rows.sort, state.rows.descending)
        if current.table is not resolved.user_table:
            return _Pagination(resolved.user_table, order_key)
        if current.order_key != order_key:
            return dataclasses.replace(current, order_key=order_key, row_offset=0)
        return current


def _get_available_filters(resolved: ResolvedState) -> list[RowFilter]:
    """Return the filters that apply, with the default first."""
    if resolved.selected is None:
        return ["all"]
    with suppress(NoRuleError):
        if resolved.state.rule and get_rule(resolved):
            return ["selected", "all", "missed", "wrongly_included"]
    return ["selected", "all"]


def _get_filtered_rows(resolved: ResolvedState, row_filter: RowFilter) -> Subset | None:
    """Return the rows that pass `row_filter`, or `None` for all rows."""
    if row_filter == "all":
        return resolved.focus
    if row_filter == "selected":
        return resolved.selected
    return resolved.get_cached(
        row_filter, lambda: resolved.get_subset(_get_rule_errors(resolved, row_filter))
    )


def _get_rule_errors(resolved: ResolvedState, kind: RuleErrorKind) -> Selection:
    rule = get_rule(resolved)
    return rule.missed if kind == "missed" else rule.wrongly_included
