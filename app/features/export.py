"""The Export menu: rows, the ranking, plots and the report, as files."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import BinaryIO, Literal

from gainscope.app.dashboard.feature import Feature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.plot_payloads import Plot
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.selection_text import CodeLanguage, format_selection_code
from gainscope.engine import InputError
from gainscope.engine.findings import write_csv, write_rows
from gainscope.engine.findings.accounting import add_duplicate_column
from gainscope.engine.findings.exports import RowFormat
from gainscope.engine.render.scatter.drawing import render_scatter
from gainscope.engine.report import make_target_report
from gainscope.engine.report.sections import MAX_ROWS, format_reading_options
from gainscope.engine.selection import And

PlotName = Literal["scatter", "top_two"]

_MAX_FILENAME_STEM_LENGTH = 60


class PlotImage(Payload):
    svg: str
    filename: str


class ExportMenu(Feature):
    name = "export"

    @command("rows")
    def export_rows(self, resolved: ResolvedState, format: RowFormat) -> None:
        """Export the selected rows or, if there is no selection, all rows in scope."""
        rows = resolved.selected or resolved.focus
        mask = rows.mask if rows else None
        self._start_export(
            resolved,
            f"rows.{format}",
            lambda file: write_rows(resolved.user_table, mask, file, format),
        )

    @command("ranking")
    def export_ranking(self, resolved: ResolvedState) -> None:
        def write_ranking(file: BinaryIO) -> None:
            frame, findings = resolved.ranking.to_frame(), resolved.grouped_ranking
            write_csv(add_duplicate_column(frame, findings), file)

        self._start_export(resolved, "ranking.csv", write_ranking)

    @command("plot")
    def export_plot(self, resolved: ResolvedState, plot: PlotName) -> None:
        self._start_export(
            resolved,
            f"{plot.replace('_', '-')}.svg",
            lambda file: file.write(self._render_plot(resolved, plot).encode()),
        )

    @command("report")
    def export_report(self, resolved: ResolvedState, rows: bool = False) -> None:
        resolved = self.context.apply_partial_results(resolved)
        self._start_export(
            resolved,
            "report.html",
            lambda file: file.write(self._render_report(resolved, rows).encode()),
        )

    @query("svg")
    def get_plot_image(self, resolved: ResolvedState, plot: PlotName) -> PlotImage:
        """Return SVG for the browser to rasterize, since it has the fonts."""
        filename = _make_filename(resolved, f"{plot.replace('_', '-')}.png")
        return PlotImage(self._render_plot(resolved, plot), filename)

    @query("condition")
    def get_condition_code(self, resolved: ResolvedState, language: CodeLanguage) -> str:
        state = resolved.state
        clauses = [*state.focus, *([state.selection] if state.selection else [])]
        return format_selection_code(And.combine(*clauses), resolved, language)

    def _render_plot(self, resolved: ResolvedState, name: PlotName) -> str:
        plot = self.context.plots[name](resolved)
        if not isinstance(plot, Plot):
            raise InputError(f"That plot is empty. {plot.message}")
        return render_scatter(
            plot.view,
            plot.groups,
            plot.classes,
            outlines=plot.payload.outlines,
            cuts=plot.payload.cuts or ((), ()),
        )

    def _render_report(self, resolved: ResolvedState, include_rows: bool) -> str:
        state = resolved.state
        plot_names = ["top_two", "scatter"] if state.pair == "best_pair" else ["scatter"]
        plots = [self.context.plots[name](resolved) for name in plot_names]
        sections = [make_section(resolved) for make_section in self.context.report_sections]
        file_options = self.context.catalog.get_file_options(state.table or "", state.file_options)
        return make_target_report(
            resolved.target,
            changes=[
                *format_reading_options(file_options, resolved.source_table),
                *state.choices.format_lines(),
                *(f"{name} is called {alias}" for name, alias in state.names),
            ],
            measure=state.measure,
            fold=state.fold,
            title=state.table or "",
            plots=[(plot.payload.x, plot.payload.y) for plot in plots if isinstance(plot, Plot)],
            rows=MAX_ROWS if include_rows else 0,
            extra=[section for section in sections if section],
        )

    def _start_export(
        self, resolved: ResolvedState, suffix: str, write: Callable[[BinaryIO], object]
    ) -> None:
        self.scheduler.start_job(
            f"export {suffix}",
            lambda _: self.session.create_download(_make_filename(resolved, suffix), write),
            partial(self.publisher.publish, "download"),
        )


def _make_filename(resolved: ResolvedState, suffix: str) -> str:
    stem = re.sub(r"\W+", "-", PurePath(resolved.state.table or "").stem).strip("-")
    return f"{stem[:_MAX_FILENAME_STEM_LENGTH] or 'table'}-{suffix}"
