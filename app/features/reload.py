"""Reload, and the notice that the open table is no longer the server's version of it."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.scheduler import Job
from gainscope.app.state import State
from gainscope.app.state.pruning import drop_picked_rows, format_pruning_notice
from gainscope.engine import InputError, Table
from gainscope.engine.fingerprint import compute_fingerprint


class ReloadPayload(Payload):
    """`warning` says why the open table is outdated, if it is."""

    can_reload: bool
    warning: str | None


class TableReloader(ViewFeature[ReloadPayload]):
    name = "reload"
    watched_fields = ("table",)

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._unsubscribe = context.catalog.subscribe(
            partial(self.scheduler.post, self.invalidate_payload)
        )

    def compute_payload(self, resolved: ResolvedState) -> ReloadPayload:
        catalog, table_name = self.context.catalog, resolved.state.table or ""
        warning = catalog.get_outdated_reason(table_name, resolved.source_table)
        has_newer_version = warning is not None and catalog.has_table(table_name)
        return ReloadPayload(catalog.can_reload(table_name) or has_newer_version, warning)

    @command("start")
    def start_reload(self, resolved: ResolvedState) -> None:
        """Switch to the server's newer version if there is one, and otherwise read the source."""
        catalog, state = self.context.catalog, resolved.state
        table_name = state.table or ""

        def load_table(job: Job) -> tuple[Table, bool]:
            job.report_progress(None, table_name)
            is_outdated = catalog.get_outdated_reason(table_name, resolved.source_table)
            load = catalog.open_table if is_outdated else catalog.reload_table
            table = load(table_name, None, state.file_options)
            return table, compute_fingerprint(table) != compute_fingerprint(resolved.source_table)

        def load_state(job: Job) -> tuple[State, Table, bool]:
            table, has_changed = load_table(job)
            return _adapt_state(state, table) if has_changed else state, table, has_changed

        self.store.start_reload(load_state, partial(self._report_reload, state))

    def close(self) -> None:
        self._unsubscribe()

    def _report_reload(self, previous: State, has_changed: bool) -> None:
        outcome = "was read again" if has_changed else "has not changed"
        self.publisher.notify(f"“{previous.table}” {outcome}.")
        if notice := format_pruning_notice(previous, self.store.state):
            self.publisher.notify(notice)


def _adapt_state(state: State, table: Table) -> State:
    """Return as much of `state` as holds for a new version of its table."""
    for candidate in (drop_picked_rows(state), state.reset_analysis()):
        with suppress(InputError):
            ResolvedState(candidate, table)
            return candidate
    return State(table=state.table, file_options=state.file_options)
