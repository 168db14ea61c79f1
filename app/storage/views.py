"""Saved views, which every user of a server can open, rename and delete."""

from __future__ import annotations

import time
from dataclasses import dataclass

from gainscope.app.storage.database import Database
from gainscope.app.storage.naming import generate_id, make_unique_name
from gainscope.engine.core.errors import InputError

MAX_VIEWS = 1_000
MAX_NAME_LENGTH = 100
MAX_NOTE_LENGTH = 2_000

_DELETED_MESSAGE = "That view has been deleted."


@dataclass(frozen=True)
class SavedView:
    """A view's metadata, as the page lists it."""

    id: str
    name: str
    note: str
    author: str
    table: str
    saved: float
    """Unix time in seconds."""


class ViewStore:
    """Named snapshots. A snapshot is immutable, and saving never overwrites another view."""

    def __init__(self, database: Database, read_only: bool) -> None:
        self._database = database
        self._read_only = read_only

    def list_views(self) -> list[SavedView]:
        """Return all views, newest first."""
        query = "SELECT id, name, note, author, table_name, saved FROM views ORDER BY rowid DESC"
        return [SavedView(*row) for row in self._database.execute(query)]

    def get_snapshot(self, view_id: str) -> bytes:
        rows = self._database.execute("SELECT snapshot FROM views WHERE id = ?", view_id)
        if not rows:
            raise InputError(_DELETED_MESSAGE)
        return bytes(rows[0][0])

    def save_view(
        self, name: str, note: str, author: str, table_name: str, snapshot: bytes
    ) -> SavedView:
        """Add a view. If `name` is in use, the view gets a numeric suffix."""
        self._check_writable()
        name = _validate_name(name)
        note = _validate_length(note, MAX_NOTE_LENGTH, "note")
        author = _validate_length(author, MAX_NAME_LENGTH, "author")
        with self._database.transaction():
            existing_names = {row[0] for row in self._database.execute("SELECT name FROM views")}
            if len(existing_names) >= MAX_VIEWS:
                raise InputError(f"This server holds its limit of {MAX_VIEWS:,} views. Delete one.")
            self._database.check_capacity(len(snapshot))
            name = make_unique_name(name, existing_names)
            row = generate_id(), name, note, author, table_name, time.time()
            self._database.execute("INSERT INTO views VALUES (?, ?, ?, ?, ?, ?, ?)", *row, snapshot)
        return SavedView(*row)

    def rename_view(self, view_id: str, name: str) -> None:
        self._check_writable()
        name = _validate_name(name)
        with self._database.transaction():
            query = "SELECT 1 FROM views WHERE name = ? AND id != ?"
            if self._database.execute(query, name, view_id):
                raise InputError(f"Another view is called “{name}”. Choose a different name.")
            statement = "UPDATE views SET name = ? WHERE id = ?"
            if not self._database.execute_change(statement, name, view_id):
                raise InputError(_DELETED_MESSAGE)

    def delete_view(self, view_id: str) -> None:
        self._check_writable()
        self._database.execute("DELETE FROM views WHERE id = ?", view_id)

    def _check_writable(self) -> None:
        if self._read_only:
            raise InputError("This server is read-only, so its views cannot be changed.")


def _validate_name(name: str) -> str:
    if not name.strip():
        raise InputError("Give the view a name.")
    return _validate_length(name, MAX_NAME_LENGTH, "name")


def _validate_length(text: str, max_length: int, field_name: str) -> str:
    """Return `text` stripped, or raise `InputError` if that is longer than `max_length`."""
    if len(text := text.strip()) > max_length:
        raise InputError(f"A view's {field_name} can have at most {max_length:,} characters.")
    return text
