"""The scatterplot whose axes the user chooses."""

from __future__ import annotations

from typing import Literal

from gainscope.app.dashboard.analyses import get_scatter_axes
from gainscope.app.dashboard.column_search import ColumnList, SearchText, list_columns
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.overlays import Overlays
from gainscope.app.dashboard.plot import PlotFeature
from gainscope.app.dashboard.plot_payloads import PlotMessage, PlotResult
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import SELECTION_FIELDS
from gainscope.engine import Table
from gainscope.engine.aggregates.axes import get_default_axis, is_plottable
from gainscope.engine.aggregates.color_classes import get_color_classes
from gainscope.engine.aggregates.selection_shapes import get_rectangles
from gainscope.engine.core.geometry import Axis, Scale

AxisName = Literal["x", "y"]


class ScatterPlot(PlotFeature):
    name = "scatter"
    tabs = ("explore", "tree")
    watched_fields = (*SELECTION_FIELDS, "x", "y", "color", "row", "identifiers", "non_identifiers")

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._source_table: Table | None = None

    def get_inputs(self, resolved: ResolvedState) -> object:
        return super().get_inputs(resolved), self.context.overlays

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        if resolved.source_table is not self._source_table:
            self._source_table, self.context.overlays = resolved.source_table, Overlays()

    def compute_payload(self, resolved: ResolvedState) -> PlotResult:
        axes, overlays = get_scatter_axes(resolved), self.context.overlays
        if not axes:
            return PlotMessage("This table has no column that can be plotted.")
        view = self.get_view(resolved, *axes)
        areas = [
            (*shape, region.color)
            for region in overlays.regions
            for shape in get_rectangles(view, region.selection)
        ]
        highlight = resolved.get_subset(overlays.highlight) if overlays.highlight else None
        color, classes = resolved.state.color, None
        if color is not None and color in resolved.table:
            classes = get_color_classes(resolved.table.get_column(color), resolved.focus)
        return self.compute_plot(resolved, view, classes=classes, highlight=highlight, areas=areas)

    @query("columns")
    def list_plottable_columns(self, resolved: ResolvedState, search: SearchText) -> ColumnList:
        return list_columns(resolved.user_table, search, is_plottable, lambda info: info.kind)

    @query("color_columns")
    def list_color_columns(self, resolved: ResolvedState, search: SearchText) -> ColumnList:
        return list_columns(resolved.user_table, search, lambda _: True, lambda info: info.kind)

    @command("color")
    def set_color_column(self, resolved: ResolvedState, column: str | None) -> None:
        """Color the rows by `column`, or for `None` by whether they are selected."""
        name = None if column is None else resolved.user_table.info(column).name
        self.store.update_state(color=name, undoable=False)

    @command("plot")
    async def plot_column(
        self, resolved: ResolvedState, column: str, side: AxisName | None = None
    ) -> None:
        """Put `column` on the axis `side`. By default, put it on x unless it is already plotted."""
        if axes := await run_on_worker(_choose_axes, resolved, column, side):
            tab = self.store.state.tab if self.is_visible(self.store.state) else "explore"
            self.store.update_state(x=axes[0], y=axes[1], tab=tab, undoable=False)

    @command("scale")
    async def set_scale(self, resolved: ResolvedState, side: AxisName, scale: Scale) -> None:
        if axes := await run_on_worker(get_scatter_axes, resolved):
            x, y = axes
            x, y = (Axis(x.column, scale), y) if side == "x" else (x, Axis(y.column, scale))
            self.store.update_state(x=x, y=y, undoable=False)


def _choose_axes(
    resolved: ResolvedState, column: str, side: AxisName | None
) -> tuple[Axis, Axis] | None:
    """Return the axes with `column` on `side`. If it was on the other axis, the two are swapped."""
    axes, table = get_scatter_axes(resolved), resolved.table
    if not axes or not is_plottable(table.info(column)):
        return None
    x, y = axes
    if side == "y":
        return y if x.column == column else x, get_default_axis(table, column)
    if side == "x" or column not in (x.column, y.column):
        return get_default_axis(table, column), x if y.column == column else y
    return axes
