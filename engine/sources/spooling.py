"""Copy a file object to disk, where the parsers can read it more than once."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Protocol, runtime_checkable

from gainscope.engine.reading.decompression import copy_stream
from gainscope.engine.sources.request import ReadRequest

_MAX_NAME_LENGTH = 60


@runtime_checkable
class FileObject(Protocol):
    """An open file, in binary or text mode."""

    def read(self, size: int, /) -> bytes | str: ...


class _ProgressReader:
    """Encodes text as UTF-8, and reports the fraction of `total_bytes` that has been read."""

    def __init__(self, stream: FileObject, request: ReadRequest, total_bytes: int | None) -> None:
        self._stream, self._progress, self._total_bytes = stream, request.progress, total_bytes
        self._byte_count = 0

    def read(self, size: int) -> bytes:
        block = self._stream.read(size)
        data = block.encode() if isinstance(block, str) else block
        self._byte_count += len(data)
        self._progress(self._byte_count / self._total_bytes if self._total_bytes else 0)
        return data


def spool_stream(
    stream: FileObject, path: Path, request: ReadRequest, total_bytes: int | None = None
) -> None:
    """Copy the rest of `stream` to `path`, within the request's size limit."""
    copy_stream(_ProgressReader(stream, request, total_bytes), path, request.max_bytes)  # type: ignore[arg-type]


def make_spool_path(directory: Path, name: str) -> Path:
    """Return a path in `directory` that keeps the suffix of `name`, which is a format hint."""
    return directory / (re.sub(r"[^\w.-]", "_", name[-_MAX_NAME_LENGTH:]).strip(".") or "input")
