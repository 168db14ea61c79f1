"""One session's state, its undo history, and its resolution to a table and masks."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.scheduler import Job, JobCancelledError, Scheduler
from gainscope.app.state import State
from gainscope.app.state.history import History
from gainscope.app.state.selection_edits import SelectionMode, apply_clause
from gainscope.app.storage.catalog import Catalog
from gainscope.engine import InputError, Selection, Table

# The browser reads both names from the status message.
_RESOLVE_REQUEST = "state"
_OPEN_JOB = "opening"


class _Checkpoint(NamedTuple):
    state: State
    history: History


class Store:
    """Call its methods under the document lock.

    If resolving a state raises, the store calls `on_error(state, error)` and rolls back to the
    newest earlier state that resolves.

    Attributes:
        state: the newest requested state.
        resolved: the newest state that has been resolved, or `None` until a table is open.
    """

    def __init__(
        self,
        catalog: Catalog,
        scheduler: Scheduler,
        on_error: Callable[[State, BaseException], None],
    ) -> None:
        self._catalog = catalog
        self._scheduler = scheduler
        self._on_error = on_error
        self._listeners: list[Callable[[ResolvedState], None]] = []
        self._restore_listeners: list[Callable[[], None]] = []
        self._last_valid: _Checkpoint | None = None
        self._unverified: list[_Checkpoint] = []
        self._state_before_drag: State | None = None
        self._reloaded_table: Table | None = None
        """The new source table, until a state has been resolved on it."""
        self.state = self._create_default_state()
        self.resolved: ResolvedState | None = None
        self.history = History()

    @property
    def is_dragging(self) -> bool:
        return self._state_before_drag is not None

    @property
    def is_resolving(self) -> bool:
        return self._scheduler.has_request(_RESOLVE_REQUEST)

    @property
    def is_settled(self) -> bool:
        """Whether `resolved` has caught up with every change."""
        return not (self.is_resolving or self._scheduler.has_job(_OPEN_JOB))

    def subscribe(self, listener: Callable[[ResolvedState], None]) -> None:
        """Call `listener` with each newly resolved state, except during a drag."""
        self._listeners.append(listener)

    def subscribe_to_restore(self, listener: Callable[[], None]) -> None:
        """Call `listener` at the start of each `restore_state`, before the state is resolved."""
        self._restore_listeners.append(listener)

    def set_initial_state(self, state: State) -> None:
        """Set the state that is resolved when the browser connects."""
        self.state = state

    def set_state(self, state: State, *, undoable: bool = True) -> None:
        previous, self._state_before_drag = self._state_before_drag or self.state, None
        if undoable and state != previous and self.resolved:
            self.history.push(previous, state)
        self.state = state
        self._unverified.append(_Checkpoint(state, self.history.copy()))
        self._resolve_state()

    def restore_state(self, state: State, *, undoable: bool = True) -> None:
        """Set a stored state, such as a view or an undo step, which no pending result may edit."""
        for listener in self._restore_listeners:
            listener()
        self.set_state(state, undoable=undoable)

    def update_state(self, *, undoable: bool = True, **changes: object) -> None:
        """Replace some fields of the state."""
        self.set_state(replace(self.state, **changes), undoable=undoable)

    def switch_table(self, state: State) -> None:
        """Set a state of another table or sheet, keeping the current tab and measure."""
        self.set_state(replace(state, tab=self.state.tab, measure=self.state.measure))

    def open_table(self, table_name: str) -> None:
        """Switch to a table, with the column settings and formula that it last had."""
        self.switch_table(self.history.get_table_state(table_name) or State(table=table_name))

    def select(
        self,
        clause: Selection,
        mode: SelectionMode = "replace",
        *,
        is_dragging: bool = False,
        **changes: object,
    ) -> None:
        """Combine `clause` with the selection, and replace the fields in `changes`.

        Each step of a drag applies to the state before the drag, so the drag is one undo step.
        """
        previous = self._state_before_drag or self.state
        state = replace(apply_clause(previous, clause, mode), **changes)
        if is_dragging:
            self._state_before_drag, self.state = previous, state
            self._resolve_state()
        else:
            self.set_state(state)

    def pick_row(self, row_index: int | None) -> None:
        """Highlight one row, or none, in the plots, the tree and the formula."""
        row_count = self.resolved.user_table.n_rows if self.resolved else 0
        if row_index is not None and not 0 <= row_index < row_count:
            raise InputError(f"There is no row {row_index}: rows run from 0 to {row_count - 1}.")
        self.update_state(row=row_index, undoable=False)

    def start_reload(
        self,
        load_state: Callable[[Job], tuple[State, Table, bool]],
        on_reloaded: Callable[[bool], None],
    ) -> None:
        """Replace the source table by a new version of it.

        `load_state` runs in a job. It returns the state to show, the table, and whether the rows
        have changed. If they have, the undo steps are discarded, since they describe other rows.
        """

        def apply_result(result: tuple[State, Table, bool]) -> None:
            self.state, table, has_changed = result
            if has_changed:
                self.history.clear_steps()
            self._reloaded_table = table
            self._submit_resolution(table)
            on_reloaded(has_changed)

        self._scheduler.start_job(_OPEN_JOB, load_state, apply_result, is_blocking=True)

    def undo(self) -> None:
        if self.history.can_undo:
            self.restore_state(self.history.undo(self.state), undoable=False)

    def redo(self) -> None:
        if self.history.can_redo:
            self.restore_state(self.history.redo(self.state), undoable=False)

    def close(self) -> None:
        self.resolved = None

    def _create_default_state(self) -> State:
        return State(table=next(iter(self._catalog.list_names()), None))

    def _resolve_state(self) -> None:
        """Resolve `state` on a worker, first opening its table if that is not the open one."""
        state = self.state
        if (table_name := state.table) is None:
            return
        if self.resolved and self.resolved.state.source == state.source:
            self._scheduler.cancel_job(_OPEN_JOB)
            self._submit_resolution(self._reloaded_table or self.resolved.source_table)
            return

        previous = self.resolved

        def load_table(job: Job) -> Table:
            def report_progress(fraction: float) -> None:
                # Other sessions may be waiting for the same table, so loading is never interrupted.
                with suppress(JobCancelledError):
                    job.report_progress(fraction, table_name)

            job.report_progress(None, table_name)
            if previous and previous.state.table == table_name:
                # Other reading options must not bring in another version of the rows.
                self._catalog.check_current(table_name, previous.source_table)
            return self._catalog.open_table(table_name, report_progress, state.file_options)

        on_error = partial(self._roll_back, is_source_invalid=True)
        self._scheduler.start_job(
            _OPEN_JOB, load_table, self._submit_resolution, on_error, is_blocking=True
        )

    def _submit_resolution(self, source_table: Table) -> None:
        state = self.state
        self._scheduler.use_table_pools(source_table)
        self._scheduler.submit_request(
            _RESOLVE_REQUEST,
            lambda: ResolvedState(state, source_table, self.resolved),
            self._finish_resolution,
        )

    def _finish_resolution(self, future: Future[ResolvedState], is_latest: bool) -> None:
        if not is_latest or self._scheduler.has_job(_OPEN_JOB):
            return
        if error := future.exception():
            self._roll_back(error)
            return
        resolved = self.resolved = future.result()
        self._reloaded_table = None
        if self.is_dragging:
            return
        self.history.set_table_state(resolved.state, resolved.sheet_name)
        self._last_valid = _Checkpoint(resolved.state, self.history.copy())
        self._unverified.clear()
        for listener in self._listeners:
            listener(resolved)

    def _roll_back(self, error: BaseException, is_source_invalid: bool = False) -> None:
        rejected, self._state_before_drag = self.state, None
        self._on_error(rejected, error)
        # A state that was superseded before it was resolved may be valid, so it is tried next.
        self._unverified = [
            checkpoint
            for checkpoint in self._unverified
            if checkpoint.state != rejected
            and not (is_source_invalid and checkpoint.state.source == rejected.source)
        ]
        if checkpoint := self._unverified[-1] if self._unverified else self._last_valid:
            self.state, self.history = checkpoint.state, checkpoint.history.copy()
        elif rejected != State(table=rejected.table):
            self.state = State(table=rejected.table)
        else:
            self.state = self._create_default_state()
        if self.state != rejected:
            self._resolve_state()
