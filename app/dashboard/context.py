"""The services that one session's features share."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from gainscope.app.dashboard.overlays import Overlays
from gainscope.app.dashboard.plot_payloads import PlotResult
from gainscope.app.dashboard.publisher import Publisher
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.scheduler import Scheduler
from gainscope.app.dashboard.store import Store
from gainscope.app.dashboard.transport import Transport
from gainscope.app.dashboard.view_updater import ViewUpdater
from gainscope.app.state import State
from gainscope.app.state.pruning import format_pruning_notice, prune_state
from gainscope.app.storage.catalog import Catalog
from gainscope.app.storage.session_context import SessionContext
from gainscope.engine import Table
from gainscope.engine.report import Section


@dataclass
class PageContext:
    """Features cooperate through the state and through this object, never directly.

    Attributes:
        tab_names: the tabs on which some feature is shown.
        overlays: what the scatterplot highlights on behalf of another feature.
        plots: by plot name, a function that computes the plot on a worker, for export.
        report_sections: functions that build optional sections of the report on a worker.
        partial_results: functions that add a running job's displayed result to a state.
    """

    catalog: Catalog
    session: SessionContext
    transport: Transport
    publisher: Publisher
    scheduler: Scheduler
    store: Store
    view_updater: ViewUpdater
    tab_names: frozenset[str]
    overlays: Overlays = field(default_factory=Overlays)
    plots: dict[str, Callable[[ResolvedState], PlotResult]] = field(default_factory=dict)
    report_sections: list[Callable[[ResolvedState], Section | None]] = field(default_factory=list)
    partial_results: list[Callable[[ResolvedState], ResolvedState]] = field(default_factory=list)

    def apply_partial_results(self, resolved: ResolvedState) -> ResolvedState:
        """Return `resolved` as it is displayed. Use it for anything that is stored or exported."""
        for apply_result in self.partial_results:
            resolved = apply_result(resolved)
        return resolved

    def set_pruned_state(self, state: State, table: Table, removed_names: Collection[str]) -> None:
        """Set `state` without what depends on `removed_names`, and tell the user what that was."""
        pruned = prune_state(state, table, removed_names)
        self.store.set_state(pruned)
        if notice := format_pruning_notice(state, pruned):
            self.publisher.notify(notice)
