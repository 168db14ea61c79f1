"""The scatterplot with automatic axes: the two highest-ranked columns, or the best pair."""

from __future__ import annotations

from typing import Literal

from gainscope.app.dashboard.background import BackgroundResult
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.plot import PlotFeature
from gainscope.app.dashboard.plot_payloads import PlotMessage, PlotResult
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import RANKING_FIELDS
from gainscope.engine.aggregates.axes import get_default_axis
from gainscope.engine.aggregates.selection_shapes import get_boundaries, get_rectangles
from gainscope.engine.findings import Pair, best_pair
from gainscope.engine.ranking import Attribute, NoRankingError
from gainscope.engine.render.svg.style import SELECTED_COLOR
from gainscope.engine.selection import And

_TOO_FEW_COLUMNS = PlotMessage("There are too few other columns to make a pair.")


class TopTwoPlot(PlotFeature):
    name = "top_two"
    tabs = ("explore",)
    watched_fields = (*RANKING_FIELDS, "fold", "pair", "row")

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._best_pair: BackgroundResult[object, Pair | None] = BackgroundResult(
            self.scheduler, "best_pair", lambda _: self.invalidate_payload()
        )

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        """Search for the best pair only while it is displayed."""
        state = resolved.state
        if resolved.selected and state.pair == "best_pair" and self.is_visible(state):
            self._best_pair.request(
                resolved.ranking_key,
                lambda job, _: best_pair(resolved.ranking, job.report_progress),
            )
        else:
            self._best_pair.cancel()

    def compute_payload(self, resolved: ResolvedState) -> PlotResult:
        if resolved.selected is None:
            return PlotMessage("The two columns that best separate a selection appear here.")
        if resolved.state.pair == "best_pair":
            return self._plot_best_pair(resolved)
        try:
            return self._plot_top_two(resolved)
        except NoRankingError as error:
            return PlotMessage(str(error))

    @command("pair")
    def set_pair_mode(self, pair: Literal["top_two", "best_pair"]) -> None:
        self.store.update_state(pair=pair, undoable=False)

    def _plot_best_pair(self, resolved: ResolvedState) -> PlotResult:
        outcome = self._best_pair.get_current(resolved.ranking_key)
        if outcome is None:
            return PlotMessage("Trying every pair of columns…", searching=True)
        if outcome.error:
            return PlotMessage(outcome.error)
        if (pair := outcome.value) is None:
            return _TOO_FEW_COLUMNS
        x, y = (get_default_axis(resolved.table, name) for name in (pair.x, pair.y))
        return self.compute_plot(
            resolved,
            self.get_view(resolved, x, y),
            note=f"{pair.summary} {pair.caveat}".strip(),
            chance=(not pair.axes_above_chance[0], not pair.axes_above_chance[1]),
        )

    def _plot_top_two(self, resolved: ResolvedState) -> PlotResult:
        attributes = _get_top_two_attributes(resolved)
        if not attributes:
            return _TOO_FEW_COLUMNS
        x, y = attributes[0], attributes[-1]
        x_axis, y_axis = (get_default_axis(resolved.table, each.name) for each in (x, y))
        view = self.get_view(resolved, x_axis, y_axis, (x.side, y.side))
        enriched_region = And.combine(*(each.side for each in attributes if each.side))
        is_significant = x.above_chance and y.above_chance
        shapes = (
            get_rectangles(view, enriched_region) if is_significant and not view.is_grid else []
        )
        return self.compute_plot(
            resolved,
            view,
            cuts=(
                get_boundaries(view.x, x.side) if x.side else [],
                get_boundaries(view.y, y.side) if y.side else [],
            ),
            areas=[(*shape, SELECTED_COLOR) for shape in shapes],
            chance=(not x.above_chance, not y.above_chance),
            note="Only one column is left to rank." if len(attributes) == 1 else None,
        )


def _get_top_two_attributes(resolved: ResolvedState) -> list[Attribute]:
    """Return the first two columns in the panel's order."""
    findings = resolved.grouped_ranking
    groups = [*findings.ranked, *findings.failed_shift_test]
    attributes = [group.representative for group in groups[:2]]
    if len(attributes) < 2:
        attributes += resolved.get_following_attributes(0, 2 - len(attributes))
    return attributes
