"""Undo and redo."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from msgspec.structs import replace

from gainscope.app.state import State, get_field_values

MAX_UNDO_STEPS = 200

_LAYOUT_FIELDS = ("tab", "rule", "pair")
_COLUMN_VIEW_FIELDS = ("x", "y", "color", "row", "rows", "histograms", "detail")
_SCHEMA_FIELDS = ("table", "file_options", "choices", "names", "time_parts", "formula")
"""The fields that determine which columns exist."""


class _Step(NamedTuple):
    before: State
    after: State


class History:
    """The undo and redo stacks, and the column settings and formula of each table opened."""

    def __init__(self) -> None:
        self._undo_stack: deque[_Step] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo_stack: list[_Step] = []
        self._table_states: dict[tuple[str | None, str | None], State] = {}

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo_stack)

    def copy(self) -> History:
        history = History()
        history._undo_stack = self._undo_stack.copy()
        history._redo_stack = self._redo_stack.copy()
        history._table_states = self._table_states.copy()
        return history

    def push(self, before: State, after: State) -> None:
        """Add an undo step from `before` to `after`, and discard the redo steps."""
        self._undo_stack.append(_Step(before, after))
        self._redo_stack.clear()

    def undo(self, current: State) -> State:
        """Return `current` with the last step reverted, or unchanged if there is none."""
        if not self._undo_stack:
            return current
        before, after = self._undo_stack.pop()
        restored = _keep_view_settings(before, after, current)
        self._redo_stack.append(_Step(restored, current))
        return restored

    def redo(self, current: State) -> State:
        """Return `current` with the last undone step applied, or unchanged if there is none."""
        if not self._redo_stack:
            return current
        before, after = self._redo_stack.pop()
        restored = _keep_view_settings(after, before, current)
        self._undo_stack.append(_Step(current, restored))
        return restored

    def clear_steps(self) -> None:
        self._undo_stack.clear()
        self._redo_stack.clear()

    def set_table_state(self, state: State, sheet_name: str | None) -> None:
        """Record the column settings and the formula of `state`, under its table and its sheet."""
        table_state = replace(state.reset_analysis(), formula=state.formula)
        for key in ((state.table, sheet_name), (state.table, None)):
            self._table_states[key] = table_state

    def get_table_state(self, table_name: str, sheet_name: str | None = None) -> State | None:
        return self._table_states.get((table_name, sheet_name))


def _keep_view_settings(destination: State, origin: State, current: State) -> State:
    """Return `destination` with the view settings of `current`, except those that the step changed.

    Settings that refer to columns are kept only if the same columns exist.
    """
    names: tuple[str, ...] = _LAYOUT_FIELDS
    if get_field_values(destination, _SCHEMA_FIELDS) == get_field_values(current, _SCHEMA_FIELDS):
        names += _COLUMN_VIEW_FIELDS
    unchanged = (name for name in names if getattr(destination, name) == getattr(origin, name))
    return replace(destination, **{name: getattr(current, name) for name in unchanged})
