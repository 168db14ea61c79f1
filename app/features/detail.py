"""The expanded row of the ranking: a table of values, or the selected rate along an axis."""

from __future__ import annotations

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from gainscope.app.dashboard.column_search import SearchText
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.histogram_cards import (
    WIDE_AXIS_LENGTH,
    HistogramCard,
    build_cards,
    get_zoom_window,
    push_zoom,
)
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import RANKING_FIELDS, State
from gainscope.app.state.histograms import DetailView, ValueSort
from gainscope.app.state.selection_edits import SelectionMode
from gainscope.engine import Selection
from gainscope.engine.aggregates.bins import BinOptions, Bins
from gainscope.engine.conditions import to_words
from gainscope.engine.core.formatting import truncate_text
from gainscope.engine.findings.described_side import get_enriched_side
from gainscope.engine.findings.values import (
    ValueQuery,
    ValueSummary,
    get_value_clause,
    get_value_page,
)
from gainscope.engine.ranking import NoRankingError

_PAGE_SIZE = 7
_ENLARGED_PAGE_SIZE = 100
_PANEL_AXIS_LENGTH = 42
_MAX_TEXT_LENGTH = 500


class ValueRow(Payload):
    """A `ValueSummary`. `text` is None for missing, and a NaN is encoded as null."""

    code: int
    text: str | None
    in_split: bool
    total: int
    left_out: int
    rows: int
    selected: int
    rate: float
    lift: float
    excess: float


class ValueTable(Payload):
    """The page of at most `size` values that begins at index `start` of the `found` matches."""

    values: list[ValueRow]
    start: int
    size: int
    found: int


class DetailPayload(Payload):
    """Either `table` or `card`. `split` is the text of the side that `card` marks."""

    column: str
    base_rate: float
    table: ValueTable | None = None
    card: HistogramCard | None = None
    split: str | None = None


class _Result(NamedTuple):
    payload: DetailPayload | None
    bins: Bins | None = None


class ColumnDetail(ViewFeature[_Result]):
    name = "detail"
    watched_fields = (*RANKING_FIELDS, "detail")

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._start = 0
        self._displayed = _Result(None)

    def is_visible(self, state: State) -> bool:
        return state.detail.column is not None and state.selection is not None

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        if not self.is_visible(resolved.state):
            self.invalidate_payload()  # The browser discards the payload of a hidden detail.

    def compute_payload(self, resolved: ResolvedState) -> _Result:
        view, table, row_sets = resolved.state.detail, resolved.user_table, resolved.row_sets
        if row_sets is None or view.column is None or view.column not in table:
            return _Result(None)
        payload = DetailPayload(view.column, row_sets.base_rate)
        side = _get_split_side(resolved, view.column)
        if table.info(view.column).kind in ("category", "label"):
            size = _ENLARGED_PAGE_SIZE if view.enlarged else _PAGE_SIZE
            query = ValueQuery(view.search, view.sort, view.descending, self._start, size)
            side_rows = resolved.get_subset(side) if side else None
            page = get_value_page(table, view.column, resolved.focus, row_sets, query, side_rows)
            rows = list(map(_build_value_row, page.values))
            payload.table = ValueTable(rows, page.start, size, page.match_count)
            return _Result(payload)
        options = BinOptions(
            is_fine=True,
            axis_length=WIDE_AXIS_LENGTH if view.enlarged else _PANEL_AXIS_LENGTH,
            window=get_zoom_window(resolved, view.zoom, view.column),
        )
        payload.card, bins = build_cards(
            resolved, [view.column], options, shows_rate=True, side=side
        )[0]
        payload.split = to_words(side, table, named=False) if side else None
        return _Result(payload, bins)

    def publish_payload(self, result: _Result) -> None:
        self._displayed = result
        self.publisher.publish(self.name, result.payload)

    @command("open")
    def set_column(self, resolved: ResolvedState, column: str | None) -> None:
        """Expand `column`, or collapse the detail if it is None."""
        self._start = 0
        name = None if column is None else resolved.user_table.info(column).name
        self.store.update_state(detail=DetailView(column=name), undoable=False)

    @command("enlarge")
    def set_enlarged(self, on: bool) -> None:
        self._update_view(enlarged=on)

    @command("search")
    def set_search(self, text: SearchText) -> None:
        self._update_view(search=text)

    @command("sort")
    def set_sort(self, sort: ValueSort, descending: bool) -> None:
        self._update_view(sort=sort, descending=descending)

    @command("page")
    def set_page(self, start: Annotated[int, Meta(ge=0)]) -> None:
        self._start = start
        self.invalidate_payload()

    @command("value")
    async def select_value(
        self,
        resolved: ResolvedState,
        column: str,
        code: int,
        mode: SelectionMode,
        rows: Literal["all", "selected"] = "all",
    ) -> None:
        """Select the rows with one value, or only those of them that count as selected."""
        clause: Selection = await run_on_worker(get_value_clause, resolved.user_table, column, code)
        state = resolved.state
        if rows == "selected" and state.selection:
            clause = state.selection & clause
            if state.baseline and resolved.target and resolved.target.overlap_count:
                clause -= state.baseline
        self.store.select(clause, mode)

    @command("focus")
    async def focus_on_value(self, resolved: ResolvedState, column: str, code: int) -> None:
        """Restrict the scope to one value, keep the selection, and collapse the detail."""
        clause = await run_on_worker(get_value_clause, resolved.user_table, column, code)
        self.store.update_state(focus=(*self.store.state.focus, clause), detail=DetailView())

    @command("select")
    def select_bins(self, column: str, first: int, last: int, mode: SelectionMode) -> None:
        if bins := self._get_displayed_bins(column):
            self.store.select(bins.select_range(first, last), mode)

    @command("zoom")
    def zoom_to_bins(self, column: str, first: int, last: int) -> None:
        if bins := self._get_displayed_bins(column):
            self._update_view(zoom=push_zoom(self.store.state.detail.zoom, bins, first, last))

    @command("zoom_out")
    def pop_zoom(self) -> None:
        self._update_view(zoom=self.store.state.detail.zoom[:-1])

    def _get_displayed_bins(self, column: str) -> Bins | None:
        payload, bins = self._displayed
        return bins if payload and payload.column == column else None

    def _update_view(self, **changes: object) -> None:
        self.set_page(0)
        self.store.update_state(detail=replace(self.store.state.detail, **changes), undoable=False)


def _build_value_row(summary: ValueSummary) -> ValueRow:
    text = None if summary.value is None else truncate_text(str(summary.value), _MAX_TEXT_LENGTH)
    return ValueRow(summary.code, text, *summary[2:])


def _get_split_side(resolved: ResolvedState, column: str) -> Selection | None:
    """Return the side of the split of `column` that the panel describes, if it is ranked."""
    target = resolved.target
    if not target or column not in target.candidates or column in target.selected_on:
        return None
    try:
        ranking = resolved.ranking
        return get_enriched_side(ranking, ranking.score_columns([column])[0]).selection
    except NoRankingError:
        return None
