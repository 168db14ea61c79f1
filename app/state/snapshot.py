"""The stored form of a state, shared by links, saved views and reloaded sessions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec

from gainscope.app.state import State
from gainscope.engine import InputError

type _JsonObject = dict[str, Any]

# Every release must open what earlier ones stored. A new field of `State` with a default needs no
# migration. For any other change, append a function that rewrites the previous version's JSON.
MIGRATIONS: list[Callable[[_JsonObject], _JsonObject]] = []
VERSION = 1 + len(MIGRATIONS)


class Snapshot(msgspec.Struct, frozen=True):
    """A state, and enough about its source table to detect that the table has changed."""

    version: int
    state: State
    fingerprint: str
    row_count: int = msgspec.field(name="rows")
    selected_count: int | None = msgspec.field(name="selected")

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, encoded: bytes) -> Snapshot:
        """Decode a snapshot of this or any earlier version."""
        fields = msgspec.json.decode(encoded)
        if fields["version"] > VERSION:
            raise InputError("This view was saved by a newer version of Gainscope. Upgrade it.")
        for migrate in MIGRATIONS[fields["version"] - 1 :]:
            fields = migrate(fields)
        return msgspec.convert(fields | {"version": VERSION}, cls)

    def format_change_warning(self, current: Snapshot) -> str | None:
        """Return a warning if the table of `current` is not the one that this was taken from."""
        if current.fingerprint == self.fingerprint:
            return None
        text = (
            f"The table “{self.state.table}” has changed since this view was saved, so the rows "
            "and the ranking may differ from what was seen then."
        )
        if current.row_count != self.row_count:
            text += f" It had {self.row_count:,} rows and now has {current.row_count:,}."
        old_count, new_count = self.selected_count, current.selected_count
        if old_count is not None and new_count not in (None, old_count):
            text += f" The selection had {old_count:,} rows and now has {new_count:,}."
        return text
