"""Accounting of the disk space that uploads and downloads share."""

from __future__ import annotations

import threading
from contextlib import suppress
from pathlib import Path

from gainscope.engine.core.errors import InputError

MEGABYTE = 10**6


class DiskQuota:
    """A thread-safe limit on the files under `upload_directory` plus this process's downloads.

    Uploads are measured on disk, so partial ones and those of other servers count too.
    """

    def __init__(self, max_bytes: int, upload_directory: Path) -> None:
        self.max_bytes = max_bytes
        self.upload_directory = upload_directory
        self._download_bytes = 0
        self._lock = threading.Lock()

    def check_capacity(self, byte_count: int) -> None:
        """Raise `InputError` if `byte_count` more bytes would exceed `max_bytes`."""
        if self._measure_uploads() + self._download_bytes + byte_count > self.max_bytes:
            raise InputError(
                f"The server's {format_megabytes(self.max_bytes)} for uploads and downloads "
                "are used up. Remove an uploaded table, or start it with a larger --disk-limit."
            )

    def reserve_bytes(self, byte_count: int) -> None:
        """Count `byte_count` bytes of a download, or raise `InputError` if they do not fit."""
        with self._lock:
            self.check_capacity(byte_count)
            self._download_bytes += byte_count

    def release_bytes(self, byte_count: int) -> None:
        with self._lock:
            self._download_bytes -= byte_count

    def _measure_uploads(self) -> int:
        byte_count = 0
        for path in self.upload_directory.glob("*/*"):
            with suppress(FileNotFoundError):  # Deleted since it was listed.
                byte_count += path.stat().st_size
        return byte_count


def format_megabytes(byte_count: int) -> str:
    return f"{byte_count / MEGABYTE:,.10g} MB"
