"""Restoring the state of a link, a saved view, or the session before a reload."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import Feature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import State
from gainscope.app.state.snapshot import Snapshot
from gainscope.app.storage.naming import generate_id
from gainscope.engine import InputError
from gainscope.engine.fingerprint import compute_fingerprint


class _Comparison(NamedTuple):
    """A warning that a snapshot's table has changed, or another table that it was taken from."""

    warning: str | None = None
    matching_table: str | None = None


class SessionRestorer(Feature):
    """Each page load stores its state under a new session ID, which goes into the page's URL.

    So a duplicated tab, or a URL that is passed on, never overwrites the original's state.
    """

    name = "restore"

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._session_id = generate_id()
        self._unchecked_snapshot: Snapshot | None = None
        """The snapshot being restored, until its fingerprint is compared with the table's."""
        try:
            self._unchecked_snapshot = self._load_requested_snapshot()
        except InputError as error:
            self.publisher.notify_error(error)
        if self._unchecked_snapshot:
            self.store.set_initial_state(self._unchecked_snapshot.state)

    @command("view")
    def open_view(self, id: str) -> None:
        self._unchecked_snapshot = Snapshot.decode(self.session.views.get_snapshot(id))
        self.store.restore_state(self._unchecked_snapshot.state)

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        links = self.session.links
        links.queue_session_snapshot(self._session_id, lambda: resolved.create_snapshot().encode())
        if self._session_id not in links.histories:
            self.publisher.publish("address", f"?tab={self._session_id}")
        links.histories[self._session_id] = self.session.user, self.store.history
        expected, self._unchecked_snapshot = self._unchecked_snapshot, None
        if expected and expected.state.table == resolved.state.table:
            self.scheduler.start_job(
                self.name,
                lambda _: self._compare_tables(expected, resolved),
                partial(self._apply_comparison, resolved.state),
            )

    def on_state_rejected(self, state: State, error: BaseException) -> bool:
        """Try a snapshot that does not fit a served table on the upload of the same name."""
        expected = self._unchecked_snapshot
        shadowed_name = self.context.catalog.get_shadowed_name(state.table or "")
        if not (expected and expected.state == state and shadowed_name):
            return False
        self.scheduler.post(partial(self._open_on_table, expected, shadowed_name))
        return True

    def close(self) -> None:
        self.session.links.histories.pop(self._session_id, None)

    def _load_requested_snapshot(self) -> Snapshot | None:
        """Return the snapshot that the URL's query names, if any."""
        loaders = {
            "link": self.session.links.get_link_snapshot,
            "view": self.session.views.get_snapshot,
            "tab": self._load_previous_session,
        }
        for key, load_snapshot in loaders.items():
            if key in self.session.query:
                return Snapshot.decode(load_snapshot(self.session.query[key]))
        return None

    def _load_previous_session(self, session_id: str) -> bytes:
        # A browser requests the new page before it closes the old, so that history still exists.
        user, history = self.session.links.histories.get(session_id, (None, None))
        if history and user == self.session.user:
            self.store.history = history.copy()
        return self.session.links.get_session_snapshot(session_id)

    def _compare_tables(self, expected: Snapshot, resolved: ResolvedState) -> _Comparison:
        catalog, state = self.context.catalog, resolved.state
        warning = expected.format_change_warning(resolved.create_snapshot())
        if warning and (shadowed_name := catalog.get_shadowed_name(state.table or "")):
            with suppress(InputError):
                table = catalog.open_table(shadowed_name, None, state.file_options)
                if compute_fingerprint(table) == expected.fingerprint:
                    return _Comparison(matching_table=shadowed_name)
        return _Comparison(warning=warning)

    def _apply_comparison(self, state: State, comparison: _Comparison) -> None:
        if comparison.matching_table and self.store.state == state:
            self.store.update_state(table=comparison.matching_table, undoable=False)
        elif comparison.warning:
            self.publisher.notify(comparison.warning, is_error=True)

    def _open_on_table(self, snapshot: Snapshot, table_name: str) -> None:
        state = replace(snapshot.state, table=table_name)
        self._unchecked_snapshot = replace(snapshot, state=state)
        self.store.set_state(state)
