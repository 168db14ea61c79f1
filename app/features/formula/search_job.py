"""Running a formula search for one session without starving the others."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.scheduler import Job
from gainscope.app.state import COLUMN_ROLE_FIELDS, State, get_field_values
from gainscope.app.state.column_roles import compute_role_digest
from gainscope.app.state.formula import StoredSearch
from gainscope.engine import InputError
from gainscope.engine.core.parallel import CORE_COUNT
from gainscope.engine.formula import FormulaSearchResult, SearchOptions, fit_target_formula
from gainscope.engine.formula.derived import TargetSpec
from gainscope.engine.formula.target import is_regression_column
from gainscope.engine.target import AnalysisTarget

# A search occupies about one core. One beyond the limit is rejected rather than queued, because
# it would hold a job thread while it waited.
_SEARCH_SEMAPHORE = threading.BoundedSemaphore(max(2, CORE_COUNT // 2))
_ACQUIRE_TIMEOUT_SECONDS = 3
_MIN_PARTIAL_INTERVAL_SECONDS = 0.8


def get_target_spec(state: State) -> TargetSpec:
    """Return the target that a search of `state` would fit."""
    if (column := state.formula.options.target) is not None:
        return TargetSpec(column, focus=state.focus)
    return TargetSpec(None, state.selection, state.baseline, state.focus, not state.include_unknown)


def format_changed_settings(stored: StoredSearch, resolved: ResolvedState) -> str | None:
    """Return a label if the column roles, groups or `include_unknown` changed after `stored`."""
    state, fitted = resolved.state, stored.question
    if stored.role_digest not in (None, compute_role_digest(state)):
        return "This formula is for an earlier choice of groups or columns."
    has_unknown_rows = fitted.selection and resolved.target and resolved.target.unknown_count
    if has_unknown_rows and fitted.excludes_unknown == state.include_unknown:
        return "This formula counted the rows with no value differently."
    return None


@dataclass(frozen=True)
class SearchRequest:
    """The key of a search: two requests are equal if they have the same inputs."""

    inputs: tuple[object, ...]
    resolved: ResolvedState = field(compare=False)

    @classmethod
    def from_state(cls, resolved: ResolvedState) -> SearchRequest:
        state = resolved.state
        inputs = (
            resolved.user_table,
            get_target_spec(state),
            state.formula.options,
            get_field_values(state, COLUMN_ROLE_FIELDS),
        )
        return cls(inputs, resolved)


def run_search(
    resolved: ResolvedState,
    stop_event: threading.Event,
    job: Job,
    report_partial: Callable[[StoredSearch], None],
) -> StoredSearch:
    """Search until the budget is spent or `stop_event` is set, reporting improved candidates."""
    state = resolved.state
    options, target_spec = state.formula.options, get_target_spec(state)
    target = _resolve_target(resolved)
    search_options = SearchOptions(
        seconds=options.seconds,
        rounds=options.rounds,
        seed=options.seed,
        max_edges=options.max_edges,
        max_columns=options.max_columns,
        shape=options.shape.strip() or None,
    )
    next_report_time = 0.0
    reported_candidates: object = None

    def to_stored_search(result: FormulaSearchResult) -> StoredSearch:
        digest = compute_role_digest(state)
        return StoredSearch.from_result(result, target_spec, resolved.user_table, digest)

    def report_progress(fraction: float, best: FormulaSearchResult | None) -> None:
        nonlocal next_report_time, reported_candidates
        if best is None:
            job.report_progress(None, "Starting…")
            return
        job.report_progress(fraction, f"{best.expression_count:,} tried")
        if best.candidates != reported_candidates and time.monotonic() > next_report_time:
            next_report_time = time.monotonic() + _MIN_PARTIAL_INTERVAL_SECONDS
            reported_candidates = best.candidates
            report_partial(to_stored_search(best))

    if not _SEARCH_SEMAPHORE.acquire(timeout=_ACQUIRE_TIMEOUT_SECONDS):
        raise InputError("The server is busy with other searches. Try again in a moment.")
    try:
        result = fit_target_formula(
            target,
            search_options,
            progress=report_progress,
            should_stop=lambda: stop_event.is_set() or job.cancelled.is_set(),
        )
    finally:
        _SEARCH_SEMAPHORE.release()
    return to_stored_search(result)


def _resolve_target(resolved: ResolvedState) -> AnalysisTarget:
    options = resolved.state.formula.options
    if options.target is not None:
        is_numeric = is_regression_column(resolved.user_table, options.target)
        return resolved.resolve_column_target(options.target, numeric=is_numeric)
    if resolved.target is None:
        raise InputError("Select some rows first, or choose a column to explain.")
    return resolved.target.allow_selected_on() if options.use_selected_on else resolved.target
