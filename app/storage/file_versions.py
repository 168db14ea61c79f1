"""Detecting that a served file has changed on disk, without reading it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from gainscope.engine.core.errors import InputError
from gainscope.engine.sources import LocalCopy, is_address
from gainscope.engine.sources.globs import is_glob, list_matches

type FileVersion = frozenset[tuple[Path, int, int]]
"""The path, size and modification time of each file of a source."""


def get_file_version(source: str | Path | LocalCopy) -> FileVersion:
    """Return the version of a file, directory or glob. It is empty if there is no local file."""
    if isinstance(source, LocalCopy) or is_address(source):
        return frozenset()
    with suppress(OSError, InputError):
        path = Path(source).expanduser()
        paths = list_matches(source) if is_glob(source) else [path, *path.rglob("*")]
        stats = {path: path.stat() for path in paths if path.is_file()}
        return frozenset((path, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items())
    return frozenset()
