"""Uploaded files, stored as `uploads/UPLOAD_ID/FILENAME` in the state directory."""

from __future__ import annotations

import os
import re
import shutil
import time
from pathlib import Path

from gainscope.app.storage.database import Database
from gainscope.app.storage.naming import generate_id
from gainscope.app.storage.quota import DiskQuota, format_megabytes
from gainscope.app.storage.user import User
from gainscope.engine.core.errors import InputError

UNREAD_UPLOAD_LIFETIME_SECONDS = 3600
"""How long an upload that no table refers to is kept, for a retry with other file options."""

MAX_UPLOAD_COUNT = 1_000

_MAX_FILENAME_BYTES = 200


class UploadStore:
    """The uploads of all users. A file enters the database only once it is complete."""

    def __init__(
        self, database: Database, quota: DiskQuota, max_bytes: int, read_only: bool
    ) -> None:
        """`max_bytes` limits one file."""
        self.max_bytes = max_bytes
        self.directory = quota.upload_directory
        self.directory.mkdir(0o700, exist_ok=True)
        self._database = database
        self._quota = quota
        self._read_only = read_only

    def check_writable(self) -> None:
        if self._read_only:
            raise InputError("This server is read-only, so its tables cannot be changed.")

    def begin_upload(self, filename: str, size: int) -> PendingUpload:
        """Reserve `size` bytes and open a file. The caller must commit or abort the result."""
        self.check_writable()
        if size > self.max_bytes:
            raise InputError(
                "The file is larger than this server's limit of "
                f"{format_megabytes(self.max_bytes)}. "
                "Start it with a larger --upload-limit, or name the file on the command line."
            )
        path = self.directory / generate_id() / _sanitize_filename(filename)
        # The write lock keeps other servers from claiming the same space.
        with self._database.transaction():
            if len(list(self.directory.iterdir())) >= MAX_UPLOAD_COUNT:
                raise InputError(
                    f"This server holds its limit of {MAX_UPLOAD_COUNT:,} uploads. Remove one."
                )
            self._quota.check_capacity(size)
            return PendingUpload(path, size, self._database)

    def get_path(self, upload_id: str, user: User | None = None) -> Path:
        """Return the file's path. If `user` is given, the upload must belong to that user."""
        query = "SELECT owner, filename FROM uploads WHERE id = ?"
        for owner_id, filename in self._database.execute(query, upload_id):
            if user is None or user.id == owner_id:
                return self.directory / upload_id / str(filename)
        raise InputError("That upload is no longer on the server. Open the file again.")

    def discard_upload(self, upload_id: str) -> None:
        """Delete the upload, unless a table refers to it."""
        self.check_writable()
        if self._database.execute_change(
            "DELETE FROM uploads WHERE id = ? AND id NOT IN (SELECT upload FROM tables)", upload_id
        ):
            shutil.rmtree(self.directory / upload_id, ignore_errors=True)

    def delete_expired(self) -> None:
        """Delete old uploads that no table refers to, and partial files left by a killed server."""
        if self._read_only:
            return
        cutoff_time = time.time() - UNREAD_UPLOAD_LIFETIME_SECONDS
        creation_times = dict(self._database.execute("SELECT id, created FROM uploads"))
        for directory in self.directory.iterdir():
            if directory.name in creation_times:
                if creation_times[directory.name] < cutoff_time:
                    self.discard_upload(directory.name)
            elif all(
                path.stat().st_mtime < cutoff_time for path in (directory, *directory.glob("*"))
            ):
                shutil.rmtree(directory, ignore_errors=True)


class PendingUpload:
    """A file that is still being received, which has its full `size` from the start."""

    def __init__(self, path: Path, size: int, database: Database) -> None:
        self._path = path
        self._size = size
        self._database = database
        try:
            path.parent.mkdir(0o700)
            path.touch(0o600)
            os.truncate(path, size)
            self.file = path.open("r+b")
        except OSError:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise

    def commit(self, user: User) -> str:
        """Sync the file to disk, record `user` as its owner, and return the upload ID."""
        with self.file:
            self.file.flush()
            os.fsync(self.file.fileno())
        upload_id = self._path.parent.name
        row = upload_id, user.id, self._path.name, self._size, time.time()
        self._database.execute("INSERT INTO uploads VALUES (?, ?, ?, ?, ?)", *row)
        return upload_id

    def abort(self) -> None:
        """Delete the file."""
        try:
            self.file.close()
        finally:
            shutil.rmtree(self._path.parent, ignore_errors=True)


def _sanitize_filename(filename: str) -> str:
    """Reduce the client's `filename` to one path component that is valid on any platform."""
    basename = re.split(r"[/\\]", filename)[-1]
    sanitized = "".join(
        char if char.isprintable() and char not in '<>:"|?*' else "_" for char in basename
    )
    # Truncate from the start, because the extension determines the file format.
    truncated = sanitized.encode()[-_MAX_FILENAME_BYTES:].decode(errors="ignore")
    return truncated.strip(". ") or "upload"
