"""`explore`: the dashboard for a data frame, from a notebook or a script."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from bokeh.document import Document
from msgspec.structs import replace
from tornado.template import Loader

from gainscope.app.dashboard.coordinator import Coordinator
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.page import create_page
from gainscope.app.server.handlers import TEMPLATE_DIRECTORY
from gainscope.app.server.http_server import Server
from gainscope.app.server.settings import Settings
from gainscope.app.state import State
from gainscope.app.state.column_roles import get_overridden_names
from gainscope.app.storage.catalog import Catalog
from gainscope.app.storage.naming import generate_id
from gainscope.app.storage.session_context import SessionContext
from gainscope.engine import InputError, Ranking, Selection, Table
from gainscope.engine.core.arrow_stream import ArrowStream
from gainscope.engine.core.column import Mask
from gainscope.engine.target import GroupBy, GroupKey, Where, to_selection
from gainscope.engine.target.group_keys import validate_group_key

_POLL_INTERVAL_SECONDS = 0.2


def explore(
    frame: pd.DataFrame | ArrowStream | Table,
    *,
    name: str = "frame",
    height: int = 760,
    port: int = 0,
    state: str | Path | None = None,
    show: bool = True,
    block: bool | None = None,
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
    left_out: Sequence[str] = (),
) -> Explorer:
    """Show `frame` in the dashboard: below the cell in a notebook, and otherwise in a browser.

    Args:
        name: the table's name in the page and in saved views.
        height: the height of the notebook output, in pixels.
        port: the port to listen on; 0 for any free port.
        state: the directory for saved views and uploads; by default, the user's data directory.
        show: whether to show the dashboard now.
        block: whether to wait until its last browser tab is closed. By default, true if `show` is
            true and the interpreter is not interactive.
        group_by: the page's initial setting, as for `rank`, except that a time column needs a
            `GroupKey` to be grouped by period. The remaining arguments are as for `rank`.
    """
    if not isinstance(frame, ArrowStream | Table):
        raise InputError(
            "explore takes a pandas DataFrame, or an object with the Arrow stream interface, "
            f"not a {type(frame).__name__}."
        )
    group_key = GroupKey(group_by) if isinstance(group_by, str) else group_by
    overrides = dict(identifiers or {})
    initial_state = State(
        table=name,
        use_groups=group_by is not None,
        group_key=None if group_by == "auto" else group_key,
        include_unknown=include_unknown,
        identifiers=tuple(column for column, value in overrides.items() if value),
        non_identifiers=tuple(column for column, value in overrides.items() if not value),
        left_out=(left_out,) if isinstance(left_out, str) else tuple(left_out),
    )
    explorer = Explorer(frame, name, port, state, initial_state)
    if show:
        explorer.show(height)
    if block or (block is None and show and not _is_interactive()):
        explorer.wait_until_closed()
    return explorer


class Explorer:
    """A running dashboard, whose properties reflect the browser tab that changed last.

    The properties remain readable after `close`.
    """

    def __init__(
        self,
        frame: pd.DataFrame | ArrowStream | Table,
        name: str,
        port: int,
        state: str | Path | None,
        initial_state: State,
    ) -> None:
        self._frame = frame.copy(deep=False) if isinstance(frame, pd.DataFrame) else None
        self._table = frame if isinstance(frame, Table) else Table(frame)
        for column in get_overridden_names(initial_state):
            self._table.info(column)
        if initial_state.group_key:
            validate_group_key(self._table, initial_state.group_key)
        self._resolved = ResolvedState(initial_state, self._table)
        self._coordinators: set[Coordinator] = set()
        self._pending_states: dict[Coordinator, State] = {}
        """The state from `select` that each session has yet to apply."""
        self._lock = threading.Lock()
        self._was_opened = False
        self._is_closed = False
        settings = Settings(host="localhost", port=port, state=state, embedded=True)
        self._server = Server(self._create_page, settings, {name: self._table})

    def __repr__(self) -> str:
        return "<Explorer, closed>" if self._is_closed else f"<Explorer at {self._server.address}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    @property
    def selection(self) -> Selection | None:
        """The page's selection, or None if nothing is selected."""
        return self._resolved.state.selection

    @property
    def mask(self) -> Mask:
        """One Boolean per row of the frame: whether the row is selected."""
        selected = self._resolved.selected
        return selected.mask.copy() if selected else np.zeros(self._table.n_rows, bool)

    @property
    def rows(self) -> pd.DataFrame:
        """The selected rows, with the frame's index and dtypes."""
        return self._table.frame(self.mask) if self._frame is None else self._frame.loc[self.mask]

    @property
    def ranking(self) -> Ranking:
        """The ranking in the side panel. Raises `NoRankingError` if nothing is selected."""
        return self._resolved.ranking

    def select(self, where: Where | None) -> None:
        """Select by a condition, a `Selection` or a mask, in every open tab. None clears."""
        previous = self._resolved
        if isinstance(where, pd.Series) and self._frame is not None:
            where = _align_mask(where, self._frame.index)
        selection = None if where is None else to_selection(previous.table, where)
        state = replace(previous.state, selection=selection, accepted=())
        resolved = ResolvedState(state, previous.source_table, previous)
        with self._lock:
            self._resolved = resolved
            self._pending_states = dict.fromkeys(self._coordinators, state)
            for coordinator in self._coordinators:
                coordinator.post(partial(self._apply_pending_state, coordinator))

    def show(self, height: int = 760) -> None:
        """Show the dashboard: below the cell in a notebook, and otherwise in a new browser tab."""
        # Notebooks save their output, so it contains a single-use ticket and never the token.
        address = f"{self._server.address}?ticket={self._server.access.create_ticket()}"
        if _is_notebook():
            template = Loader(str(TEMPLATE_DIRECTORY)).load("notebook.html")
            html = template.generate(
                address=address, height=height, id=generate_id(), port=self._server.port
            )
            # A console such as Spyder's or QtConsole runs no script, and may show no HTML.
            output = {"text/html": html.decode(), "text/plain": f"Open Gainscope at {address}"}
            sys.modules["IPython"].display.display(output, raw=True)
        else:
            print(f"If no browser opens, go to {address}", file=sys.stderr)
            self._server.open_browser()

    def wait_until_closed(self) -> None:
        """Block until the last browser tab is closed or Ctrl+C is pressed, then close."""
        with suppress(KeyboardInterrupt):
            while not self._is_closed and (self._coordinators or not self._was_opened):
                time.sleep(_POLL_INTERVAL_SECONDS)
        self.close()

    def close(self) -> None:
        """Stop the server. Idempotent."""
        self._is_closed = True
        self._server.close()

    def _create_page(self, document: Document, catalog: Catalog, session: SessionContext) -> None:
        coordinator = create_page(document, catalog, session)
        coordinator.store.subscribe(partial(self._on_state_resolved, coordinator))
        document.on_session_destroyed(lambda _: self._remove_coordinator(coordinator))
        with self._lock:
            if not session.query:
                coordinator.store.set_initial_state(self._resolved.state)
            self._coordinators.add(coordinator)
            self._was_opened = True

    def _apply_pending_state(self, coordinator: Coordinator) -> None:
        with self._lock:
            state = self._pending_states.pop(coordinator, None)
        if state:
            coordinator.store.set_state(state)

    def _on_state_resolved(self, coordinator: Coordinator, resolved: ResolvedState) -> None:
        with self._lock:
            # A session with a pending state is stale, and must not overwrite that selection.
            if resolved.source_table is self._table and coordinator not in self._pending_states:
                self._resolved = resolved

    def _remove_coordinator(self, coordinator: Coordinator) -> None:
        with self._lock:
            self._coordinators.discard(coordinator)
            self._pending_states.pop(coordinator, None)


def _align_mask(mask: pd.Series, index: pd.Index) -> pd.Series:
    """Return `mask` reordered to match `index`, as pandas' Boolean indexing does."""
    if mask.index.equals(index):
        return mask
    if not (mask.index.is_unique and index.isin(mask.index).all()):
        raise InputError("The mask's index does not match the frame's. Pass mask.to_numpy().")
    return mask.reindex(index)


def _get_ipython_shell() -> object:
    """Return the running IPython shell, or None. Never imports IPython."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _is_notebook() -> bool:
    shell = _get_ipython_shell()
    return hasattr(shell, "kernel") and not type(shell).__module__.startswith("spyder")


def _is_interactive() -> bool:
    return bool(_get_ipython_shell() or hasattr(sys, "ps1") or sys.flags.interactive)
