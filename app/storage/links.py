"""The encoded snapshots that the query arguments `link` and `tab` refer to."""

from __future__ import annotations

import hashlib
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from gainscope.app.storage.database import Database
from gainscope.app.storage.user import User
from gainscope.engine.core.errors import InputError

if TYPE_CHECKING:
    from gainscope.app.state.history import History

MAX_SESSION_SNAPSHOTS = 2_000
MAX_SESSION_SNAPSHOT_BYTES = 200_000_000
"""The limit on the total size of all session snapshots."""


class LinkStore:
    """Permanent shared links, and the latest snapshot of each recent session. Thread-safe."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending_encoders: dict[str, Callable[[], bytes]] = {}
        self._lock = threading.Lock()
        self.histories: dict[str, tuple[User, History]] = {}
        """The owner and undo history of each open session, by session key."""

    def create_link(self, snapshot: bytes) -> str:
        """Store `snapshot` permanently and return its link ID. Equal snapshots share one ID."""
        link_id = hashlib.sha256(snapshot).hexdigest()[:20]
        if not self._database.execute("SELECT 1 FROM links WHERE id = ?", link_id):
            self._database.check_capacity(len(snapshot))
            self._database.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", link_id, snapshot)
        return link_id

    def get_link_snapshot(self, link_id: str) -> bytes:
        rows = self._database.execute("SELECT snapshot FROM links WHERE id = ?", link_id)
        if not rows:
            raise InputError("This server does not know that link. Check that it was copied whole.")
        return bytes(rows[0][0])

    def queue_session_snapshot(
        self, session_key: str, encode_snapshot: Callable[[], bytes]
    ) -> None:
        """Replace the session's snapshot, deferring `encode_snapshot` until a flush or a read."""
        with self._lock:
            self._pending_encoders[session_key] = encode_snapshot

    def flush_session_snapshots(self) -> None:
        """Write the queued snapshots in one transaction. They are dequeued even if that fails."""
        with self._lock:
            encoders = dict(self._pending_encoders)
        if not encoders:
            return
        try:
            rows = [(key, time.time(), encode()) for key, encode in encoders.items()]
            with self._database.transaction():
                for row in rows:
                    self._database.execute("INSERT OR REPLACE INTO tabs VALUES (?, ?, ?)", *row)
        finally:
            # Snapshots that were queued during the write stay queued.
            with self._lock:
                self._pending_encoders = dict(self._pending_encoders.items() - encoders.items())

    def get_session_snapshot(self, session_key: str) -> bytes:
        if encode_snapshot := self._pending_encoders.get(session_key):
            return encode_snapshot()
        rows = self._database.execute("SELECT snapshot FROM tabs WHERE id = ?", session_key)
        if not rows:
            raise InputError(
                "This server no longer remembers that tab. Use Share for an address that lasts."
            )
        return bytes(rows[0][0])

    def prune_session_snapshots(self) -> None:
        """Delete the least recently written session snapshots that exceed either limit."""
        self._database.execute(
            """DELETE FROM tabs WHERE id IN (
                SELECT id FROM (
                    SELECT
                        id,
                        count(*) OVER newer AS snapshot_count,
                        sum(length(snapshot)) OVER newer AS total_bytes
                    FROM tabs WINDOW newer AS (ORDER BY saved DESC))
                WHERE snapshot_count > ? OR total_bytes > ?)""",
            MAX_SESSION_SNAPSHOTS,
            MAX_SESSION_SNAPSHOT_BYTES,
        )
