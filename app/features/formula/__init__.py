"""The Formula tab: a search runs in a job, and its chosen formula is drawn and selected from."""

from __future__ import annotations

import threading
from collections import deque
from functools import lru_cache, partial
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from gainscope.app.dashboard.background import BackgroundResult, Outcome
from gainscope.app.dashboard.column_search import ColumnList, SearchText, list_columns
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.features.formula.payloads import (
    FormulaPayload,
    RenderedModel,
    describe_search,
    render_model,
    suggest_targets,
)
from gainscope.app.features.formula.search_job import (
    SearchRequest,
    format_changed_settings,
    run_search,
)
from gainscope.app.state import COLUMN_ROLE_FIELDS, SELECTION_FIELDS, State
from gainscope.app.state.formula import (
    MAX_LASSOED_MODELS,
    FormulaOptions,
    FormulaState,
    StoredSearch,
)
from gainscope.app.state.renaming import replace_aliases
from gainscope.app.state.selection_edits import SelectionMode
from gainscope.engine import InputError
from gainscope.engine.aggregates.gestures import MAX_PATH_POINTS
from gainscope.engine.formula.derived import find_required_models
from gainscope.engine.formula.target import is_formula_target
from gainscope.engine.render.formula import FormulaDrawing, FormulaView
from gainscope.engine.report import Section
from gainscope.engine.report.formula import make_formula_section

PathCoordinates = Annotated[
    list[Annotated[float, Meta(ge=-1e3, le=1e3)]], Meta(min_length=1, max_length=MAX_PATH_POINTS)
]

_NO_FORMULA_MESSAGE = "There is no formula to export yet."
_MAX_RECENT_SEARCHES = 64


class _Result(NamedTuple):
    payload: FormulaPayload
    rendered: RenderedModel | None = None
    stored: StoredSearch | None = None


class FormulaTab(ViewFeature[_Result]):
    """Partial results and errors stay in `_search`. A final result is stored in the state."""

    name = "formula"
    tabs = ("formula",)
    watched_fields = (*SELECTION_FIELDS, *COLUMN_ROLE_FIELDS, "formula", "row")

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._search: BackgroundResult[SearchRequest, StoredSearch] = BackgroundResult(
            self.scheduler, self.name, self._on_outcome
        )
        self._stop_event = threading.Event()
        self._previous: ResolvedState | None = None
        self._render_cached_model = lru_cache(maxsize=2)(render_model)
        self._displayed: RenderedModel | None = None
        self._recent_searches: deque[StoredSearch] = deque(maxlen=_MAX_RECENT_SEARCHES)
        """The results displayed lately. A lasso may end after its chart has been superseded."""
        self.store.subscribe_to_restore(self._discard_search)
        context.partial_results.append(self._apply_partial_result)
        context.report_sections.append(self._make_report_section)

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        """End the search if the source table changes. A table that is left keeps its result."""
        previous, self._previous = self._previous, resolved
        if previous is None or previous.source_table is resolved.source_table:
            return
        if previous.state.table != resolved.state.table:
            displayed = self._apply_partial_result(previous)
            self.store.history.set_table_state(displayed.state, previous.sheet_name)
        self._render_cached_model.cache_clear()
        self._recent_searches.clear()
        self._discard_search()

    def compute_payload(self, resolved: ResolvedState) -> _Result:
        outcome = self._search.get_current(SearchRequest.from_state(resolved))
        payload = FormulaPayload(
            options=asdict(resolved.state.formula.options),
            has_selection=resolved.selected is not None,
            examples=suggest_targets(resolved.user_table),
            error=outcome.error if outcome else None,
        )
        displayed = self._apply_partial_result(resolved)
        if not (stored := displayed.state.formula.found):
            return _Result(payload)
        try:
            rendered = self._render_search(stored, displayed)
        except InputError as error:
            message = payload.error or f"The formula no longer fits. {error}"
            return _Result(replace(payload, error=message))
        described = describe_search(payload, stored, rendered, resolved)
        stale_label = described.stale_label or format_changed_settings(stored, resolved)
        return _Result(replace(described, stale_label=stale_label), rendered, stored)

    def publish_payload(self, result: _Result) -> None:
        if result.rendered is not self._displayed:
            rendered = self._displayed = result.rendered
            self._recent_searches.extend([result.stored] if result.stored else [])
            self.publisher.publish("formula.plots", rendered.plots if rendered else None)
        self.publisher.publish(self.name, result.payload)

    @query("targets")
    def list_targets(self, resolved: ResolvedState, search: SearchText) -> ColumnList:
        return list_columns(
            resolved.user_table,
            search,
            lambda info: is_formula_target(resolved.user_table, info.name),
            lambda info: "2 classes" if info.distinct == 2 else "number",
        )

    @query("text")
    def format_formula(
        self, resolved: ResolvedState, form: Literal["text", "latex", "numpy"]
    ) -> str:
        if not (stored := self._get_displayed_formula(resolved.state).found):
            raise InputError(_NO_FORMULA_MESSAGE)
        result = stored.search
        return {"text": result.to_text, "latex": result.to_latex, "numpy": result.to_numpy}[form]()

    @query("svg")
    def export_svg(self, view: FormulaView) -> str:
        """Return the URL of a download."""
        if not (rendered := self._displayed):
            raise InputError(_NO_FORMULA_MESSAGE)
        markup = FormulaDrawing(rendered.charts, view).to_svg().encode()
        return self.session.create_download(f"formula-{view}.svg", lambda file: file.write(markup))

    @command("options")
    def update_options(self, changes: dict[str, object]) -> None:
        """Replace some fields of `FormulaOptions`, which apply to the next search."""
        formula = self.store.state.formula
        options = msgspec.convert(asdict(formula.options) | changes, FormulaOptions)
        self.store.update_state(formula=replace(formula, options=options), undoable=False)

    @command("search")
    def start_search(self, resolved: ResolvedState) -> None:
        self._search.clear()
        self._stop_event = threading.Event()
        self._search.start(
            SearchRequest.from_state(resolved), partial(run_search, resolved, self._stop_event)
        )
        self.invalidate_payload()

    @command("stop")
    def stop_search(self) -> None:
        """End the search early, and keep its best result."""
        self._stop_event.set()

    @command("choose")
    def choose_candidate(self, edges: int) -> None:
        """Choose the candidate with this number of edges. That ends a running search."""
        formula = self._get_displayed_formula(self.store.state)
        if not (stored := formula.found):
            return
        edge_counts = [candidate.formula.n_edges for candidate in stored.search.candidates]
        if edges in edge_counts:
            search = stored.search.choose(edge_counts.index(edges))
            self._store_formula(replace(formula, found=replace(stored, search=search)))

    @command("lasso")
    async def select_lasso(
        self,
        resolved: ResolvedState,
        tag: str,
        node: int,
        xs: PathCoordinates,
        ys: PathCoordinates,
        mode: SelectionMode = "replace",
    ) -> None:
        """Select by a path on the chart of `node`, in fractions of its width and height."""
        drawn_on = next((each for each in self._recent_searches if each.model.tag == tag), None)
        # The output's chart follows those of the nodes.
        if drawn_on is None or not 0 <= node <= len(drawn_on.search.formula.nodes):
            raise InputError("The formula changed while you were drawing. Draw the shape again.")
        displayed = self._apply_partial_result(resolved)
        rendered = await run_on_worker(self._render_search, drawn_on, displayed)
        charts, state = rendered.charts, self.store.state
        clause = charts.select_lasso(node, xs, ys)
        used_names = [*state.get_referenced_columns(), *clause.columns()]
        if stored := self._get_displayed_formula(state).found:
            used_names += stored.question.source_columns
        models = tuple(dict.fromkeys([*state.formula.lassoed, charts.model]))
        lassoed = find_required_models(used_names, models)
        if len(lassoed) > MAX_LASSOED_MODELS:
            raise InputError(
                f"A view can hold lassos on {MAX_LASSOED_MODELS} formulas. Remove some."
            )
        self.store.select(clause, mode, formula=replace(state.formula, lassoed=lassoed))

    def _get_displayed_formula(self, state: State) -> FormulaState:
        """Return `state.formula`, with the running search's best result if it has one."""
        outcome = self._search.get_latest()
        if not (outcome and outcome.value and outcome.key.resolved.state.source == state.source):
            return state.formula
        initial = outcome.key.resolved
        formula = replace(initial.state.formula, found=outcome.value)
        if initial.state.names != state.names:
            searched = replace(initial.state, formula=formula)
            formula = replace_aliases(searched, initial.source_table, dict(state.names)).formula
        assert formula.found
        # Its target may be a lasso on a model that has left the state since the search began.
        dependencies = find_required_models(formula.found.question.source_columns, formula.lassoed)
        lassoed = tuple(dict.fromkeys([*dependencies, *state.formula.lassoed]))
        return replace(state.formula, found=formula.found, lassoed=lassoed)

    def _apply_partial_result(self, resolved: ResolvedState) -> ResolvedState:
        return resolved.replace_formula(self._get_displayed_formula(resolved.state))

    def _render_search(self, stored: StoredSearch, resolved: ResolvedState) -> RenderedModel:
        model = stored.model
        dependencies = find_required_models(model.source_columns, resolved.state.formula.lassoed)
        return self._render_cached_model(model, resolved.user_table, dependencies)

    def _on_outcome(self, outcome: Outcome[SearchRequest, StoredSearch]) -> None:
        initial, state = outcome.key.resolved.state, self.store.state
        if outcome.is_final and outcome.value and initial.source == state.source:
            self._store_formula(self._get_displayed_formula(state))
        self.invalidate_payload()

    def _store_formula(self, formula: FormulaState) -> None:
        """Put `formula` in the state, and end the search."""
        self._discard_search()
        self.store.update_state(formula=formula)

    def _discard_search(self) -> None:
        self._search.clear()
        self.invalidate_payload()

    def _make_report_section(self, resolved: ResolvedState) -> Section | None:
        if not (stored := resolved.state.formula.found):
            return None
        try:
            rendered = self._render_search(stored, resolved)
        except InputError:
            return None
        result = stored.drop_stale_scores(resolved.user_table).search
        return make_formula_section(result, rendered.charts, rendered.subject)
