"""What the server passes to the dashboard of one session (one browser tab)."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import BinaryIO

from gainscope.app.storage.downloads import DownloadStore
from gainscope.app.storage.links import LinkStore
from gainscope.app.storage.user import User
from gainscope.app.storage.views import ViewStore


@dataclass(frozen=True, kw_only=True)
class SessionContext:
    user: User
    query: Mapping[str, str]
    """The query arguments of the page's URL."""
    views: ViewStore
    links: LinkStore
    downloads: DownloadStore
    read_only: bool = False
    """Whether uploads and changes to saved views are rejected."""
    is_shared: bool = False
    """Whether other people can reach the server."""
    public_host: str | None = None
    """The host name to put in shared links, if not the one that the browser used."""

    def create_download(self, filename: str, write: Callable[[BinaryIO], object]) -> str:
        """Call `write` on a new file, and return a relative URL that only `user` can fetch.

        Blocks until `write` returns, and propagates its exceptions. The file is not seekable.
        """
        return self.downloads.create_download(self.user, filename, write)
