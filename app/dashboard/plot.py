"""The base class of the two scatterplots: plotting, zooming, selecting and hovering."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.figures import create_scatter_figure
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.plot_payloads import (
    Plot,
    PlotPayload,
    PlotResult,
    RowTooltip,
    ShadedArea,
)
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state.selection_edits import SelectionMode
from gainscope.engine import InputError, Selection
from gainscope.engine.aggregates.axes import PlotAxis
from gainscope.engine.aggregates.axis_layout import AxisLayout, Window, make_axis_layout
from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.gestures import (
    make_box_selection,
    make_click_selection,
    make_lasso_selection,
)
from gainscope.engine.aggregates.row_groups import BASELINE, LEFT_OUT, SELECTED, RowGroups
from gainscope.engine.aggregates.scatter import GRID_HEIGHT, GRID_WIDTH, ScatterView, get_row_values
from gainscope.engine.aggregates.selection_shapes import get_outlines
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.formatting import format_count, format_percent
from gainscope.engine.core.geometry import Axis
from gainscope.engine.render.scatter.marks import Points, make_marks

_MAX_TOOLTIP_LABELS = 3

Point = tuple[float, float]


class PlotFeature(ViewFeature[PlotResult]):
    """A gesture is interpreted on the displayed view, even while a newer one is being computed."""

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._displayed_view: ScatterView | None = None
        self._zoomed_view: ScatterView | None = None
        self._frame_number = 0
        context.transport.mount_figure(self.name, create_scatter_figure(self.name))
        context.plots[self.name] = self.compute_payload

    def get_view(
        self,
        resolved: ResolvedState,
        x: Axis,
        y: Axis,
        splits: Sequence[Selection | None] = (None, None),
    ) -> ScatterView:
        """Return a view of `x` and `y`, which keeps the zoom if the axes have not changed."""
        pairs = zip((x, y), resolved.table.get_columns([x.column, y.column]), strict=True)
        plot_axes = [PlotAxis(axis, column, resolved.focus) for axis, column in pairs]
        zoomed = self._zoomed_view
        if zoomed and plot_axes == [zoomed.x.plot_axis, zoomed.y.plot_axis]:
            return zoomed
        return ScatterView.from_layouts(
            *map(partial(self._get_layout, resolved), plot_axes, splits)
        )

    def compute_plot(
        self,
        resolved: ResolvedState,
        view: ScatterView,
        *,
        classes: ColorClasses | None = None,
        highlight: Subset | None = None,
        areas: Sequence[ShadedArea] = (),
        cuts: tuple[Sequence[float], Sequence[float]] | None = None,
        chance: tuple[bool, bool] | None = None,
        note: str | None = None,
    ) -> Plot:
        """Aggregate the rows of `view`. Runs on a worker."""
        selection, row_index = resolved.state.selection, resolved.picked_row_index
        groups, aspect_ratio = _get_row_groups(resolved), view.aspect_ratio
        picked = view.locate_rows(np.array([] if row_index is None else [row_index], np.intp))
        x, y = view.x.plot_axis, view.y.plot_axis
        payload = PlotPayload(
            x=x.axis,
            y=y.axis,
            kinds=(x.column.kind, y.column.kind),
            window=view.window,
            zoomed=view is self._zoomed_view,
            ticks=_get_ticks(view, is_map=aspect_ratio is not None),
            image_size=(GRID_WIDTH, GRID_HEIGHT),
            marks=make_marks(view, groups, classes, highlight),
            picked=Points(picked.x, picked.y),
            aspect_ratio=aspect_ratio,
            outlines=get_outlines(view, selection) if selection else [],
            areas=areas,
            cuts=cuts,
            chance=chance,
            note=note,
        )
        return Plot(payload, view, groups, classes)

    def publish_payload(self, result: PlotResult) -> None:
        view, payload = (
            (result.view, result.payload) if isinstance(result, Plot) else (None, result)
        )
        displayed = self._displayed_view
        if not (view and displayed and (view.x, view.y) == (displayed.x, displayed.y)):
            self._frame_number += 1
            self._zoomed_view = None
        self._displayed_view = view
        self.publisher.publish(self.name, replace(payload, frame=self._frame_number))

    @command("zoom")
    def set_zoom(self, frame: int, window: Window | None) -> None:
        if self._displayed_view and frame == self._frame_number:
            self._zoomed_view = window and self._displayed_view.with_window(window)
            self.invalidate_payload()

    @command("lasso")
    def select_lasso(
        self, frame: int, xs: list[float], ys: list[float], mode: SelectionMode
    ) -> None:
        view = self._require_view(frame)
        self._select_shape(view, make_lasso_selection(view, xs, ys), mode)

    @command("box")
    def select_box(self, frame: int, box: Window, mode: SelectionMode) -> None:
        view = self._require_view(frame)
        self._select_shape(view, make_box_selection(view, box), mode)

    @command("pick")
    async def pick_point(
        self, resolved: ResolvedState, frame: int, point: Point, radius: Point, mode: SelectionMode
    ) -> RowTooltip | None:
        """Select the cell or the margin at `point`. Elsewhere, pick the nearest row, or none."""
        view = self._displayed_view
        if view and (clause := make_click_selection(view, *point)):
            self._select_shape(self._require_view(frame), clause, mode)
            return None
        tooltip = await run_on_worker(self.describe_point, resolved, point, radius)
        self.store.pick_row(tooltip.number if tooltip else None)
        return tooltip

    @query("row")
    def describe_point(
        self, resolved: ResolvedState, point: Point, radius: Point
    ) -> RowTooltip | None:
        """Describe the cell at `point`, or the nearest row within `radius`, in axis units."""
        view, table = self._displayed_view, resolved.table
        if not view or min(radius) <= 0:
            return None
        axis_names = (view.x.plot_axis.axis.column, view.y.plot_axis.axis.column)
        if not all(name in table for name in axis_names):
            return None
        if view.is_grid:
            return _describe_cell(view, point, _get_row_groups(resolved))
        row_index = view.find_nearest_row(*point, *radius)
        if row_index is None:
            return None
        labels = [info.name for info in resolved.user_table.infos if info.kind == "label"]
        names = list(dict.fromkeys([*labels[:_MAX_TOOLTIP_LABELS], *axis_names]))
        values = table.map_columns(get_row_values, names, row_index)
        cells = [
            (name, "missing" if value is None else format_value(value, table.info(name)))
            for name, value in zip(names, values, strict=True)
        ]
        title = cells.pop(0)[1] if labels else None
        return RowTooltip(title, row_index, cells)

    def _get_layout(
        self, resolved: ResolvedState, plot_axis: PlotAxis, split: Selection | None
    ) -> AxisLayout:
        """Order levels by rate, unless they are selected on: then they stay where they are."""
        selection, displayed = resolved.state.selection, self._displayed_view
        if not selection or plot_axis.axis.column not in selection.columns():
            return make_axis_layout(plot_axis, _get_row_groups(resolved), split)
        for layout in (displayed.x, displayed.y) if displayed else ():
            if layout.plot_axis == plot_axis:
                return layout
        return make_axis_layout(plot_axis)

    def _require_view(self, frame_number: int) -> ScatterView:
        if self._displayed_view is None or frame_number != self._frame_number:
            raise InputError("The plot changed while you were drawing. Draw the shape again.")
        return self._displayed_view

    def _select_shape(self, view: ScatterView, clause: Selection, mode: SelectionMode) -> None:
        """Also move the main scatterplot to the axes of `view`, so that the shape stays visible."""
        x, y = view.x.plot_axis, view.y.plot_axis
        if "label" in (x.column.kind, y.column.kind):
            self.store.select(clause, mode)
        else:
            self.store.select(clause, mode, x=x.axis, y=y.axis)


def _get_row_groups(resolved: ResolvedState) -> RowGroups:
    row_sets = resolved.row_sets
    return RowGroups.from_row_sets(row_sets) if row_sets else RowGroups(baseline=resolved.baseline)


def _get_ticks(view: ScatterView, *, is_map: bool) -> list[list[tuple[float, str]]]:
    """A map's ticks extend beyond the window, since the browser widens it to keep proportions."""
    left, right, bottom, top = view.window
    if not is_map:
        return [view.x.get_ticks(left, right, 10), view.y.get_ticks(bottom, top, 8)]
    radius = 1.5 * max(right - left, top - bottom)
    return [
        layout.get_ticks(center - radius, center + radius, 24)
        for layout, center in ((view.x, (left + right) / 2), (view.y, (bottom + top) / 2))
    ]


def _describe_cell(view: ScatterView, point: Point, groups: RowGroups) -> RowTooltip | None:
    x_band, y_band = view.x.find_band(point[0]), view.y.find_band(point[1])
    counts = view.count_cell(*point, groups)
    if not (x_band and y_band and counts.any()):
        return None
    cells = {
        view.x.plot_axis.axis.column: x_band.label,
        view.y.plot_axis.axis.column: y_band.label,
    }
    entries = list(cells.items())
    if groups.selected and (compared := groups.count_compared(counts)):
        rate = format_percent(counts[SELECTED] / compared, 1)
        entries.append(("Selected", f"{counts[SELECTED]:,} of {compared:,} ({rate})"))
    for name, group in (("In B", BASELINE), ("Left out", LEFT_OUT)):
        entries += [(name, f"{counts[group]:,}")] if counts[group] else []
    return RowTooltip(format_count(int(counts.sum()), "row"), None, entries)
