"""A paginated grid of histograms, whose bars select rows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from gainscope.app.dashboard.column_search import SearchText, find_matching_names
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
from gainscope.app.dashboard.scheduler import Job
from gainscope.app.state import SELECTION_FIELDS
from gainscope.app.state.selection_edits import SelectionMode
from gainscope.engine import Table
from gainscope.engine.aggregates.bins import DEFAULT_BIN_OPTIONS, BinOptions, Bins
from gainscope.engine.aggregates.histograms import compute_histograms, get_columns_to_precompute
from gainscope.engine.ranking import NoRankingError

MAX_PAGE_SIZE = 40


class HistogramsPayload(Payload):
    """The page that begins at index `start` of the `found` matching columns.

    `is_single` means that one column, enlarged or the only match of a search, fills the grid.
    """

    cards: list[HistogramCard]
    start: int
    found: int
    is_single: bool = False


class _Result(NamedTuple):
    payload: HistogramsPayload
    bins_by_column: dict[str, Bins]


class _Pagination(NamedTuple):
    search: str = ""
    start: int = 0
    size: int = 10


class HistogramGrid(ViewFeature[_Result]):
    name = "histograms"
    tabs = ("explore",)
    watched_fields = (*SELECTION_FIELDS, "histograms")

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._pagination = _Pagination()
        self._precomputed_table: Table | None = None
        self._displayed_bins: dict[str, Bins] = {}
        # The newest state outside a drag. Its ranking orders the columns until the drag ends.
        self._settled: ResolvedState | None = None

    def get_inputs(self, resolved: ResolvedState) -> object:
        settled = self._settled if resolved.state.histograms.ranked else None
        return super().get_inputs(resolved), settled and (settled.ranking_key, settled.state.fold)

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        """Bin a new table's columns in the background, since any may appear in the ranking."""
        self._settled, table = resolved, resolved.user_table
        if table is self._precomputed_table:
            return
        self._precomputed_table, self._displayed_bins = table, {}

        def precompute_bins(job: Job) -> None:
            for name in get_columns_to_precompute(table):
                job.report_progress()
                compute_histograms(table, [name], None)

        self.scheduler.start_job(self.name, precompute_bins)

    def close(self) -> None:
        self._settled = None

    def compute_payload(self, resolved: ResolvedState) -> _Result:
        table, view = resolved.user_table, resolved.state.histograms
        search, start, size = self._pagination
        matches: Sequence[str] = find_matching_names(table.names, search) if search else table.names
        start = min(start, max(len(matches) - 1, 0)) // size * size
        single_name = matches[0] if search and len(matches) == 1 else None
        if view.enlarged is not None and view.enlarged in table:
            single_name = view.enlarged
        names: Sequence[str]
        if single_name is not None:
            window = get_zoom_window(resolved, view.zoom, single_name)
            names, options = [single_name], BinOptions(True, WIDE_AXIS_LENGTH, window)
        else:
            if view.ranked and (settled := self._settled):
                top_count = len(table.names) if search else start + size
                matches = _sort_by_ranking(settled, matches, top_count)
            names, options = matches[start : start + size], DEFAULT_BIN_OPTIONS
        results = build_cards(resolved, names, options, shows_rate=view.rate)
        cards = [card for card, _ in results]
        payload = HistogramsPayload(cards, start, len(matches), single_name is not None)
        return _Result(payload, {card.name: bins for card, bins in results})

    def publish_payload(self, result: _Result) -> None:
        # Earlier bins are kept, since the browser holds its cards in place during a drag.
        self._displayed_bins |= result.bins_by_column
        self.publisher.publish(self.name, result.payload)

    @command("view")
    def set_page(
        self,
        search: SearchText,
        start: Annotated[int, Meta(ge=0)],
        size: Annotated[int, Meta(ge=1)],
    ) -> None:
        self._pagination = _Pagination(search, start, min(size, MAX_PAGE_SIZE))
        self.invalidate_payload()

    @command("select")
    def select_bins(
        self, column: str, first: int, last: int, mode: SelectionMode, live: bool = False
    ) -> None:
        """Select the displayed bins `first` to `last`, inclusive. `live` marks a drag step."""
        if bins := self._displayed_bins.get(column):
            self.store.select(bins.select_range(first, last), mode, is_dragging=live)

    @command("rate")
    def set_rate(self, on: bool) -> None:
        self._update_view(rate=on)

    @command("ranked")
    def set_ranking_order(self, on: bool) -> None:
        self._pagination = self._pagination._replace(start=0)
        self._update_view(ranked=on)

    @command("enlarge")
    def set_enlarged(self, column: str | None) -> None:
        self._update_view(enlarged=column, zoom=())

    @command("zoom")
    def zoom_to_bins(self, column: str, first: int, last: int) -> None:
        """Zoom to the displayed bins `first` to `last`. It enlarges `column`, for links."""
        if bins := self._displayed_bins.get(column):
            zoom = push_zoom(self.store.state.histograms.zoom, bins, first, last)
            self._update_view(enlarged=column, zoom=zoom)

    @command("zoom_out")
    def pop_zoom(self) -> None:
        self._update_view(zoom=self.store.state.histograms.zoom[:-1])

    def _update_view(self, **changes: object) -> None:
        view = replace(self.store.state.histograms, **changes)
        self.store.update_state(histograms=view, undoable=False)


def _sort_by_ranking(
    resolved: ResolvedState, names: Sequence[str], top_count: int
) -> Sequence[str]:
    """Sort `names`: the selected-on columns, then at least `top_count` in the panel's order.

    Near-duplicates follow all the findings. The columns that the panel does not rank keep their
    order, as all do if there is no ranking.
    """
    with suppress(NoRankingError):
        findings = resolved.grouped_ranking
        groups = (*findings.ranked, *findings.failed_shift_test)
        attributes = [
            *(group.representative for group in groups),
            *(duplicate for group in groups for duplicate in group.duplicates),
        ]
        if len(attributes) < top_count:
            attributes += resolved.get_following_attributes(0, top_count)
        selected_on = resolved.target.selected_on if resolved.target else ()
        ordered = [*selected_on, *(attribute.name for attribute in attributes)]
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(ordered))}
        return sorted(names, key=lambda name: ranks.get(name, len(ranks)))
    return names
