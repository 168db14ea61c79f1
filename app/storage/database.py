"""The state directory and its SQLite database."""

from __future__ import annotations

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gainscope.engine.core.errors import InputError

MAX_DATABASE_BYTES = 1_000_000_000
"""The database size above which no view or link is added."""

# One entry per schema version. Released entries never change: a new version appends an entry.
MIGRATIONS = [
    [
        "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE uploads (
            id TEXT PRIMARY KEY, owner TEXT NOT NULL, filename TEXT NOT NULL,
            size INTEGER NOT NULL, created REAL NOT NULL)""",
        """CREATE TABLE tables (
            name TEXT PRIMARY KEY, upload TEXT NOT NULL, options TEXT NOT NULL)""",
        """CREATE TABLE views (
            id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, note TEXT NOT NULL,
            author TEXT NOT NULL, table_name TEXT NOT NULL, saved REAL NOT NULL,
            snapshot BLOB NOT NULL)""",
        "CREATE TABLE links (id TEXT PRIMARY KEY, snapshot BLOB NOT NULL)",
        "CREATE TABLE tabs (id TEXT PRIMARY KEY, saved REAL NOT NULL, snapshot BLOB NOT NULL)",
    ],
    # The reader has changed since 0.1.0. Views on that release's uploads must keep their rows.
    ["UPDATE tables SET options = json_set(options, '$.reader_version', 1)"],
]


class Database:
    """A thread-safe connection. Other processes may use the same `directory` concurrently."""

    def __init__(self, directory: Path) -> None:
        """Create `directory` and the database if necessary, and migrate the schema."""
        self.directory = directory
        self._lock = threading.RLock()
        path = directory / "gainscope.sqlite"
        try:
            directory.parent.mkdir(0o700, parents=True, exist_ok=True)
            directory.mkdir(0o700, exist_ok=True)
            if not path.exists():
                path.touch(0o600)
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._migrate_schema()
            directory.chmod(0o700)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The state directory {directory} cannot be used: {error}. "
                "Choose another with --state."
            ) from None

    def execute(self, statement: str, *parameters: str | bytes | float) -> list[tuple[Any, ...]]:
        """Execute `statement` and return its rows. Outside a transaction it commits at once."""
        with self._lock:
            return self._connection.execute(statement, parameters).fetchall()

    def execute_change(self, statement: str, *parameters: str | bytes | float) -> int:
        """Execute an INSERT, UPDATE or DELETE, and return the number of rows that it changed."""
        with self._lock:
            return self._connection.execute(statement, parameters).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock for the `with` block, and commit its statements atomically."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def check_capacity(self, additional_bytes: int) -> None:
        """Raise `InputError` if `additional_bytes` would exceed `MAX_DATABASE_BYTES`."""
        [(used_bytes,)] = self.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        if used_bytes + additional_bytes > MAX_DATABASE_BYTES:
            raise InputError(
                "The server has reached its storage limit for views and links. Delete some views."
            )

    def get_secret(self, name: str) -> str:
        """Return the random value stored under `name`, generating it on first use."""
        self.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?)", name, secrets.token_hex(24))
        [(secret,)] = self.execute("SELECT value FROM secrets WHERE name = ?", name)
        return str(secret)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _migrate_schema(self) -> None:
        with self.transaction():
            [(stored_version,)] = self.execute("PRAGMA user_version")
            for version, statements in enumerate(MIGRATIONS[stored_version:], stored_version + 1):
                for statement in statements:
                    self.execute(statement)
                self.execute(f"PRAGMA user_version = {version}")
        if stored_version > len(MIGRATIONS):
            self.close()
            raise InputError(
                f"The state directory {self.directory} was written by a newer version of "
                "Gainscope. Upgrade, or choose another directory with --state."
            )
