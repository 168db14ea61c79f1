"""The tables that a session can open by name: served tables and uploaded tables."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import msgspec

from gainscope.app.storage.database import Database
from gainscope.app.storage.file_versions import FileVersion, get_file_version
from gainscope.app.storage.naming import make_unique_name
from gainscope.app.storage.uploads import UploadStore
from gainscope.app.storage.user import User
from gainscope.engine import read_table
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import Progress, ignore_progress
from gainscope.engine.reading import ColumnOverrides, FileOptions
from gainscope.engine.sources import LocalCopy, is_address, is_database_address, list_sheets
from gainscope.engine.table import Table

IDLE_TIMEOUT_SECONDS = 300
"""How long the catalog keeps an uploaded table in memory after it was last opened."""

_SHADOWED_SUFFIX = " (uploaded)"
"""Ends the listed name of an uploaded table that has the name of a served one."""


@dataclass(frozen=True)
class FileSource:
    """A path, URL or dataset name, with the arguments that `read_table` needs to read it."""

    path: str | Path | LocalCopy = field(repr=False)
    """A URL may hold a password."""
    options: FileOptions = FileOptions()  # noqa: RUF009
    overrides: ColumnOverrides | None = None
    max_bytes: int | None = None
    """The size limit after decompression. Set only for uploads."""
    query: str | None = None
    """Set only by whoever starts the server."""

    def with_options(self, options: FileOptions) -> FileSource:
        """Apply a session's `options`, unless that would run a query or contact a database."""
        if self.query is not None or is_database_address(self.path):
            return self
        return replace(self, options=options.with_defaults(self.options))

    def with_new_local_copy(self) -> FileSource:
        """For a remote file, return a source that downloads it once for all sets of options."""
        url = self.path.url if isinstance(self.path, LocalCopy) else self.path
        if is_address(url) and not is_database_address(url):
            return replace(self, path=LocalCopy(str(url)))
        return self

    def delete_local_copy(self) -> None:
        if isinstance(self.path, LocalCopy):
            self.path.close()

    def read_table(self, progress: Progress) -> Table:
        try:
            return read_table(
                self.path,
                self.options,
                query=self.query,
                overrides=self.overrides,
                max_bytes=self.max_bytes,
                progress=progress,
            )
        except InputError as error:
            # Messages about an upload must not reveal its directory on the server.
            if self.max_bytes is not None and type(error) is InputError:
                error.args = (str(error).replace(f"{Path(str(self.path)).parent}{os.sep}", ""),)
            raise


TableSource = Table | FileSource | str | Path


class _CacheEntry:
    """One table, read by the first caller. Concurrent callers wait and receive its progress."""

    def __init__(self, source: FileSource) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._progress_callbacks: list[Progress] = []
        self._weak_reference: Callable[[], Table | None] = lambda: None
        self.strong_reference: Table | None = None
        self.last_open_time = 0.0

    def open_table(
        self,
        progress: Progress,
        on_table_loaded: Callable[[Table], None],
        before_reading: Callable[[], None] | None = None,
    ) -> Table:
        self._progress_callbacks.append(progress)
        try:
            with self._lock:
                table = self._weak_reference()
                if table is None:
                    if before_reading:
                        before_reading()
                    table = self._source.read_table(self._notify_progress)
                    self._weak_reference = weakref.ref(table)
                    on_table_loaded(table)
                self.strong_reference = table
                self.last_open_time = time.monotonic()
                return table
        finally:
            self._progress_callbacks.remove(progress)

    def _notify_progress(self, fraction: float) -> None:
        for callback in list(self._progress_callbacks):
            callback(fraction)


class Catalog:
    """Reads each table once and shares it between sessions. Thread-safe."""

    def __init__(
        self,
        served_tables: Mapping[str, TableSource],
        database: Database,
        uploads: UploadStore,
        on_table_loaded: Callable[[Table], None],
    ) -> None:
        """`on_table_loaded` is called for each table that enters memory, or is already there."""
        self.uploads = uploads
        self._database = database
        self._on_table_loaded = on_table_loaded
        self._served_tables: dict[str, Table | FileSource] = {}
        self._cache: dict[FileSource, _CacheEntry] = {}
        self._reload_lock = threading.Lock()
        self._reload_counts: Counter[str] = Counter()
        self._file_versions: dict[str, FileVersion] = {}
        self._table_versions: weakref.WeakKeyDictionary[Table, int | str | None] = (
            weakref.WeakKeyDictionary()
        )
        self._listeners: set[Callable[[], None]] = set()
        for name, source in served_tables.items():
            if isinstance(source, Table):
                self._served_tables[name] = source
                on_table_loaded(source)
            else:
                file_source = source if isinstance(source, FileSource) else FileSource(source)
                self._served_tables[name] = file_source.with_new_local_copy()

    def list_names(self) -> list[str]:
        """Return the names of the served tables, then of the uploaded tables, oldest first."""
        rows = self._database.execute("SELECT name FROM tables ORDER BY rowid")
        uploaded = (name + _SHADOWED_SUFFIX * (name in self._served_tables) for (name,) in rows)
        return list(dict.fromkeys([*self._served_tables, *uploaded]))

    def has_table(self, name: str) -> bool:
        return self._get_version(name) is not None

    def get_shadowed_name(self, name: str) -> str | None:
        """Return the listed name of an uploaded table that the served table `name` shadows."""
        is_shadowed = name in self._served_tables and self._find_upload(name)
        return name + _SHADOWED_SUFFIX if is_shadowed else None

    def get_outdated_reason(self, name: str, table: Table) -> str | None:
        """Return a message if `table`, opened as `name`, is no longer the current version."""
        version = self._get_version(name)
        if version is None:
            return (
                f"“{name}” was removed from the server. "
                "This tab shows a copy, which cannot be saved or shared."
            )
        if version != self._table_versions.get(table, version):
            return f"The server has a newer version of “{name}”. Reload to see it, save or share."
        return None

    def check_current(self, name: str, table: Table) -> None:
        if reason := self.get_outdated_reason(name, table):
            raise InputError(reason)

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after a table is added, reloaded or removed. Return the unsubscriber."""
        self._listeners.add(listener)
        return lambda: self._listeners.discard(listener)

    def is_uploaded(self, name: str) -> bool:
        return name not in self._served_tables and self.has_table(name)

    def open_table(
        self, name: str, progress: Progress | None = None, options: FileOptions | None = None
    ) -> Table:
        """Return the table, reading it if necessary. `options` override its registered options."""
        version, source = self._get_version(name), self._get_source(name)
        if isinstance(source, Table):
            return source
        check = partial(self._check_file_unchanged, name, source)
        table = self._open_source(source.with_options(options or FileOptions()), progress, check)
        self._table_versions.setdefault(table, version)
        return table

    def get_file_options(self, name: str, options: FileOptions) -> FileOptions:
        """Return the options that `open_table` reads with: `options` over the registered ones."""
        source = self._get_source(name) if self.has_table(name) else None
        return source.with_options(options).options if isinstance(source, FileSource) else options

    def can_reload(self, name: str) -> bool:
        """Return whether `name` is served from a source that can be read again."""
        return isinstance(self._served_tables.get(name), FileSource)

    def reload_table(
        self, name: str, progress: Progress | None = None, options: FileOptions | None = None
    ) -> Table:
        """Read a served file again, download its URL again, or run its query again.

        Later calls of `open_table` return the new rows. If reading fails, nothing changes.
        """
        with self._reload_lock:
            previous = self._served_tables.get(name)
            if not isinstance(previous, FileSource):
                raise InputError(f"{name!r} has no source that can be read again.")
            source = previous.with_new_local_copy()
            key = source.with_options(options or FileOptions())
            entry, file_version = _CacheEntry(key), get_file_version(source.path)
            if self._file_versions.get(name) and not file_version:
                raise InputError(f"The file of “{name}” is no longer on the server's disk.")
            table = entry.open_table(progress or ignore_progress, self._on_table_loaded)
            self._served_tables[name], self._file_versions[name] = source, file_version
            self._reload_counts[name] += 1
            self._table_versions[table] = self._reload_counts[name]
            for cached in list(self._cache):
                if replace(cached, options=previous.options) == previous:
                    del self._cache[cached]
            self._cache[key] = entry
            previous.delete_local_copy()
        self._notify_listeners()
        return table

    def list_sheets(self, name: str) -> list[str]:
        source = self._get_source(name)
        if isinstance(source, Table) or self._has_file_changed(name, source):
            return []
        return list_sheets(source.path, source.max_bytes)

    def list_upload_sheets(self, upload_id: str, user: User) -> list[str]:
        """Return the sheets of an upload that belongs to `user`, and need not be a table yet."""
        return list_sheets(self.uploads.get_path(upload_id, user), self.uploads.max_bytes)

    def import_upload(
        self,
        upload_id: str,
        user: User,
        options: FileOptions | None = None,
        progress: Progress | None = None,
    ) -> str:
        """Read an upload that belongs to `user`, register it as a table, and return its name.

        If reading fails, nothing is registered and the upload is kept for a retry.
        """
        self.uploads.check_writable()
        filename = self.uploads.get_path(upload_id, user).name
        options = options or FileOptions()
        self._open_source(self._get_upload_source(upload_id, options), progress)
        requested_name = f"{filename} · {options.sheet}" if options.sheet else filename
        key = upload_id, msgspec.json.encode(options).decode()
        with self._database.transaction():
            self.uploads.get_path(upload_id)  # Raises if it was discarded during the read.
            query = "SELECT name FROM tables WHERE (upload, options) = (?, ?)"
            if rows := self._database.execute(query, *key):
                return str(rows[0][0])
            name = make_unique_name(requested_name, set(self.list_names()))
            self._database.execute("INSERT INTO tables VALUES (?, ?, ?)", name, *key)
        self._notify_listeners()
        return name

    def remove_table(self, name: str) -> None:
        """Delete an uploaded table, and also its file if no other table refers to that."""
        self.uploads.check_writable()
        if name in self._served_tables:
            raise InputError(f"{name!r} was not uploaded, so it cannot be removed here.")
        if row := self._find_upload(name):
            stored_name, upload_id, _ = row
            statement = "DELETE FROM tables WHERE (name, upload) = (?, ?)"
            self._database.execute(statement, stored_name, upload_id)
            self.uploads.discard_upload(upload_id)
            self._notify_listeners()

    def evict_idle_tables(self, now: float) -> None:
        """Drop the strong references to idle tables, except served ones.

        An evicted table stays shared for as long as a session refers to it. `now` is a value of
        `time.monotonic`.
        """
        for source, entry in list(self._cache.items()):
            is_idle = now - entry.last_open_time > IDLE_TIMEOUT_SECONDS
            if is_idle and source not in self._served_tables.values():
                entry.strong_reference = None

    def close(self) -> None:
        """Delete the local copies of remote files."""
        for source in self._served_tables.values():
            if isinstance(source, FileSource):
                source.delete_local_copy()

    def _get_source(self, name: str) -> Table | FileSource:
        if name in self._served_tables:
            return self._served_tables[name]
        if not (row := self._find_upload(name)):
            raise InputError(f"This server has no table called {name!r}. Choose another.")
        _, upload_id, options_json = row
        options = msgspec.json.decode(options_json, type=FileOptions)
        return self._get_upload_source(upload_id, options)

    def _get_upload_source(self, upload_id: str, options: FileOptions) -> FileSource:
        path = self.uploads.get_path(upload_id)
        return FileSource(path, options, max_bytes=self.uploads.max_bytes)

    def _find_upload(self, name: str) -> tuple[str, str, str] | None:
        """Return the stored name, upload ID and options of the uploaded table listed as `name`."""
        query = "SELECT name, upload, options FROM tables WHERE name IN (?, ?) ORDER BY name DESC"
        rows = self._database.execute(query, name, name.removesuffix(_SHADOWED_SUFFIX))
        return rows[0] if rows else None

    def _get_version(self, name: str) -> int | str | None:
        """Return a served table's reload count, an uploaded table's upload ID, or else `None`."""
        if name in self._served_tables:
            return self._reload_counts[name]
        row = self._find_upload(name)
        return row[1] if row else None

    def _has_file_changed(self, name: str, source: FileSource) -> bool:
        """Return whether a served file differs from what it was when it was first read."""
        if name not in self._served_tables:
            return False
        file_version = get_file_version(source.path)
        if not self._file_versions.get(name):
            self._file_versions[name] = file_version
        return file_version != self._file_versions[name]

    def _check_file_unchanged(self, name: str, source: FileSource) -> None:
        if self._has_file_changed(name, source):
            raise InputError(
                f"The file of “{name}” has changed or gone since the server read it. "
                "Choose Reload in the table menu, then try again."
            )

    def _notify_listeners(self) -> None:
        for listener in list(self._listeners):
            listener()

    def _open_source(
        self,
        source: FileSource,
        progress: Progress | None,
        before_reading: Callable[[], None] | None = None,
    ) -> Table:
        entry = self._cache.setdefault(source, _CacheEntry(source))
        return entry.open_table(progress or ignore_progress, self._on_table_loaded, before_reading)
