"""What the browser receives for a formula search and its chosen formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.features.formula.search_job import get_target_spec
from gainscope.app.state import State
from gainscope.app.state.formula import StoredSearch
from gainscope.engine import Table
from gainscope.engine.aggregates.selection_shapes import get_outlines
from gainscope.engine.conditions import to_words
from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.formatting import format_count
from gainscope.engine.derived import add_derived_columns
from gainscope.engine.formula.derived import Model, TargetSpec, get_model_columns
from gainscope.engine.formula.printer import HTML, FormulaPrinter
from gainscope.engine.formula.result import format_score
from gainscope.engine.formula.shapes import format_shape
from gainscope.engine.formula.target import is_formula_target
from gainscope.engine.render.formula import FormulaCharts, FormulaDrawing, FormulaView
from gainscope.engine.render.formula.chart_types import RowTrace, ScatterChart
from gainscope.engine.render.formula.marks import get_point_coordinates, get_selected_paths
from gainscope.engine.render.svg.box import Box

_MAX_LISTED_LEVELS = 4
_MAX_SUGGESTED_TARGETS = 3
_TABLE_CHANGED_LABEL = (
    "Its columns have changed since this search, so its scores are gone. Search again."
)

type LassoOutline = tuple[int, list[float], list[float]]
"""A chart index, and x and y coordinates as fractions of that chart."""


class CandidatePayload(Payload):
    edges: int
    score: str
    shape: str


class FormulaPayload(Payload):
    """`options` has every field of `FormulaOptions`, and `examples` are suggested targets."""

    options: dict[str, object]
    has_selection: bool
    examples: list[str]
    error: str | None


class SearchPayload(FormulaPayload):
    """The payload if there is a formula.

    Attributes:
        subject: the text of the target that the formula was fitted to.
        is_final: False while the search is still running.
        stale_label: the question that the formula answers, if that is not the current one.
        chosen: an index into `candidates`.
        is_explained: whether the current selection is the formula's target.
        selected: otherwise, for each chart, the `(color, path)` pairs that draw the selection.
        row_markers: for each chart, the picked row's value as text and its coordinates.
    """

    subject: str
    is_final: bool
    stale_label: str | None
    measure: str
    candidates: list[CandidatePayload]
    chosen: int
    baselines: list[tuple[str, str]]
    above_chance: bool
    notes: list[str]
    equation: str
    symbols: list[str]
    is_explained: bool
    selected: list[list[tuple[str, str]]] | None
    lassos: list[LassoOutline]
    row: int | None
    row_markers: list[RowTrace] | None


class ViewPayload(Payload):
    svg: str
    cards: Sequence[Box]


class PlotsPayload(Payload):
    """What changes only with the formula. `frames` and `dots` have one item for each chart."""

    tag: str
    views: dict[FormulaView, ViewPayload]
    legend: str
    frames: Sequence[Box]
    dots: list[list[Array] | None]
    rows: list[int]
    n_rows: int


class RenderedModel(NamedTuple):
    charts: FormulaCharts
    subject: str
    plots: PlotsPayload


def suggest_targets(table: Table) -> list[str]:
    """Return the last and first two-class columns, then the first and last numeric ones."""
    infos = [info for info in table.infos if is_formula_target(table, info.name)]
    binary_names = [info.name for info in infos if info.distinct == 2]
    numeric_names = [info.name for info in infos if 2 < info.distinct < table.n_rows]
    names = [*binary_names[-1:], *binary_names[:1], *numeric_names[:1], *numeric_names[-1:]]
    return list(dict.fromkeys(names))[:_MAX_SUGGESTED_TARGETS]


def render_model(model: Model, table: Table, dependencies: tuple[Model, ...]) -> RenderedModel:
    """`dependencies` are the models whose derived columns the target of `model` uses."""
    table = add_derived_columns(table, model.source_columns, get_model_columns(dependencies))
    charts = FormulaCharts(model, table)
    return RenderedModel(charts, _format_subject(model.question, table), _render_plots(charts))


def describe_search(
    base: FormulaPayload, stored: StoredSearch, rendered: RenderedModel, resolved: ResolvedState
) -> SearchPayload:
    state, charts, row_index = resolved.state, rendered.charts, resolved.picked_row_index
    validated = stored.drop_stale_scores(resolved.user_table)
    result, target_spec = validated.search, stored.question
    printer = FormulaPrinter(result.formula, HTML)
    is_explained = target_spec.selection is not None and target_spec.selection == state.selection
    row_sets = None if is_explained else resolved.row_sets
    return SearchPayload(
        options=base.options,
        has_selection=base.has_selection,
        examples=base.examples,
        error=base.error,
        subject=rendered.subject,
        is_final=stored is state.formula.found,
        stale_label=_TABLE_CHANGED_LABEL
        if validated is not stored
        else _format_stale_label(target_spec, rendered, resolved),
        measure=result.measure,
        candidates=[
            CandidatePayload(
                candidate.formula.n_edges,
                format_score(candidate.score),
                format_shape(candidate.formula),
            )
            for candidate in result.candidates
        ],
        chosen=result.chosen,
        baselines=[(name, format_score(score)) for name, score in result.baselines.items()],
        above_chance=result.above_chance,
        notes=result.get_notes(),
        equation=printer.format_equation(),
        symbols=printer.format_notes(_MAX_LISTED_LEVELS),
        is_explained=is_explained,
        selected=_trace_selection(rendered, row_sets.selected.mask) if row_sets else None,
        lassos=_get_lasso_outlines(charts, state),
        row=row_index,
        row_markers=None if row_index is None else charts.trace_row(row_index),
    )


def _format_stale_label(
    fitted: TargetSpec, rendered: RenderedModel, resolved: ResolvedState
) -> str | None:
    """State the question that the formula for `fitted` answers, unless it is the current one."""
    current = get_target_spec(resolved.state)
    differences = {
        "target": fitted.target != current.target,
        "selection": current.selection not in (None, fitted.selection),
        "focus": fitted.focus != current.focus,
        "comparison": fitted.baseline != current.baseline,
    }
    changed = next((name for name, is_different in differences.items() if is_different), None)
    if changed is None:
        return None
    label = (
        f"This formula and its scores are for an earlier {changed}: "
        f"{rendered.subject} ({format_count(rendered.charts.n_rows, 'row')})."
    )
    return f"{label} The current selection is in orange." if changed == "selection" else label


def _format_subject(target_spec: TargetSpec, table: Table) -> str:
    selection, baseline = target_spec.selection, target_spec.baseline
    text = to_words(selection, table) if selection else target_spec.target or ""
    if baseline:
        text += f", against {to_words(baseline, table)}"
    return text + "".join(f", within {to_words(clause, table)}" for clause in target_spec.focus)


def _render_plots(charts: FormulaCharts) -> PlotsPayload:
    drawings = {view: FormulaDrawing(charts, view) for view in get_args(FormulaView)}
    frames = drawings["charts"].frames
    return PlotsPayload(
        tag=charts.model.tag,
        views={
            view: ViewPayload(drawing.to_svg(for_page=True), drawing.cards)
            for view, drawing in drawings.items()
        },
        legend=drawings["charts"].render_legend(),
        frames=frames,
        dots=[
            [coordinates.astype(np.float32) for coordinates in get_point_coordinates(chart, frame)]
            if isinstance(chart, ScatterChart)
            else None
            for chart, frame in zip(charts.charts, frames, strict=True)
        ],
        rows=charts.rows.tolist(),
        n_rows=charts.n_rows,
    )


def _trace_selection(rendered: RenderedModel, selected: Mask) -> list[list[tuple[str, str]]]:
    charts = rendered.charts
    return [
        get_selected_paths(charts, chart, frame, selected[charts.rows])
        if isinstance(chart, ScatterChart)
        else []
        for chart, frame in zip(charts.charts, rendered.plots.frames, strict=True)
    ]


def _get_lasso_outlines(charts: FormulaCharts, state: State) -> list[LassoOutline]:
    return [
        (
            index,
            chart.x.to_fraction(np.array(xs)).tolist(),
            chart.y.to_fraction(np.array(ys)).tolist(),
        )
        for index, chart in enumerate(charts.charts)
        if isinstance(chart, ScatterChart) and state.selection
        for xs, ys in get_outlines(charts.get_plot_frame(chart), state.selection)
    ]
