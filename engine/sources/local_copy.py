"""A remote file that is downloaded once, and can then be read with any options."""

from __future__ import annotations

import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from gainscope.engine.sources.addresses import parse_address
from gainscope.engine.sources.http_download import download_file
from gainscope.engine.sources.request import ReadRequest
from gainscope.engine.sources.s3_download import download_objects


class LocalCopy:
    """The content of an http, https or s3 `url`, kept until `close` or garbage collection."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.address = parse_address(url)
        self.location: str | Path | None = None
        """The local file, directory or glob, once it is downloaded."""
        self._lock = threading.Lock()
        self._directory: TemporaryDirectory[str] | None = None

    def download_once(self, request: ReadRequest) -> str | Path:
        """Return `location`. Only the first successful call uses the network."""
        download = download_objects if self.address.scheme == "s3" else download_file
        with self._lock:
            if self.location is None:
                self._directory = TemporaryDirectory(prefix="gainscope-")
                self.location = download(self.address, Path(self._directory.name), request)
            return self.location

    def close(self) -> None:
        """Delete the copy. Idempotent."""
        if self._directory:
            self._directory.cleanup()
