"""Recognizing a full disk, whichever library reports it."""

from __future__ import annotations

import errno
import sqlite3

DISK_FULL_MESSAGE = (
    "The server's disk is full, so that was not stored. Free some space, then try again."
)


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
