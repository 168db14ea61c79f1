"""Temporary files that the dashboard generates for one user to download."""

from __future__ import annotations

import io
import tempfile
import threading
import time
from collections.abc import Buffer, Callable
from pathlib import Path
from typing import BinaryIO

from gainscope.app.storage.naming import generate_id
from gainscope.app.storage.quota import DiskQuota
from gainscope.app.storage.user import User

DOWNLOAD_LIFETIME_SECONDS = 900
MAX_DOWNLOADS_PER_USER = 10
CHUNK_BYTES = 1 << 20


class DownloadFile(io.RawIOBase):
    """A download's content, in an unlinked temporary file that does not outlive the process."""

    def __init__(self, user: User, filename: str, directory: Path, quota: DiskQuota) -> None:
        self.user = user
        self.filename = filename
        self.size = 0
        self.expiry_time = 0.0
        """A value of `time.monotonic`."""
        self._quota = quota
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile(dir=directory)  # noqa: SIM115

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, data: Buffer) -> int:
        byte_count = memoryview(data).nbytes
        self._quota.reserve_bytes(byte_count)
        self.size += byte_count
        return self._file.write(data)

    def read_chunk(self, offset: int) -> bytes:
        """Return up to `CHUNK_BYTES` bytes from `offset`, and postpone the expiry."""
        with self._lock:
            self.postpone_expiry()
            self._file.seek(offset)
            return self._file.read(CHUNK_BYTES)

    def postpone_expiry(self) -> None:
        self.expiry_time = time.monotonic() + DOWNLOAD_LIFETIME_SECONDS

    def delete_content(self) -> None:
        with self._lock:
            self.close()
            self._quota.release_bytes(self.size)
            self._file.close()


class DownloadStore:
    """The unexpired downloads of all users. Thread-safe."""

    def __init__(self, directory: Path, quota: DiskQuota) -> None:
        self._directory = directory
        self._quota = quota
        self._downloads: dict[str, DownloadFile] = {}
        self._lock = threading.Lock()

    def create_download(
        self, user: User, filename: str, write: Callable[[BinaryIO], object]
    ) -> str:
        """Call `write` on a new file, and return the file's URL relative to the page."""
        download = DownloadFile(user, filename, self._directory, self._quota)
        try:
            with io.BufferedWriter(download, CHUNK_BYTES) as file:
                write(file)
        except BaseException:
            download.delete_content()
            raise
        download.postpone_expiry()
        download_id = generate_id()
        with self._lock:
            self._downloads[download_id] = download
            self._delete_oldest(user)
        return f"download/{download_id}"

    def get_download(self, download_id: str, user: User) -> DownloadFile | None:
        """Return the download, or None if it has expired or does not belong to `user`."""
        download = self._downloads.get(download_id)
        return download if download and download.user == user else None

    def delete_expired(self, now: float) -> None:
        """Delete the downloads that expire by `now`, a value of `time.monotonic`."""
        with self._lock:
            for download_id, download in list(self._downloads.items()):
                if download.expiry_time <= now:
                    self._downloads.pop(download_id).delete_content()

    def _delete_oldest(self, user: User) -> None:
        """Keep only the `MAX_DOWNLOADS_PER_USER` downloads of `user` that expire last."""
        download_ids = [key for key, download in self._downloads.items() if download.user == user]
        download_ids.sort(key=lambda key: self._downloads[key].expiry_time)
        for download_id in download_ids[:-MAX_DOWNLOADS_PER_USER]:
            self._downloads.pop(download_id).delete_content()
