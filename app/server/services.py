"""The objects that all request handlers share."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

from gainscope.app.server.access import AccessControl
from gainscope.app.server.settings import Settings
from gainscope.app.storage.catalog import Catalog, TableSource
from gainscope.app.storage.database import Database
from gainscope.app.storage.downloads import DownloadStore
from gainscope.app.storage.links import LinkStore
from gainscope.app.storage.quota import DiskQuota
from gainscope.app.storage.session_context import SessionContext
from gainscope.app.storage.uploads import UploadStore
from gainscope.app.storage.user import User
from gainscope.app.storage.views import ViewStore
from gainscope.engine.table import Table


class Services:
    """One server's settings, access control and stores."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        tables: Mapping[str, TableSource],
        on_table_loaded: Callable[[Table], None],
    ) -> None:
        quota = DiskQuota(settings.disk_limit, database.directory / "uploads")
        self.settings = settings
        self.access = AccessControl(settings, database)
        self.uploads = UploadStore(database, quota, settings.upload_limit, settings.read_only)
        self.downloads = DownloadStore(database.directory, quota)
        self.catalog = Catalog(tables, database, self.uploads, on_table_loaded)
        self.views = ViewStore(database, settings.read_only)
        self.links = LinkStore(database)

    def create_session_context(self, user: User, query: Mapping[str, str]) -> SessionContext:
        return SessionContext(
            user=user,
            query=query,
            views=self.views,
            links=self.links,
            downloads=self.downloads,
            read_only=self.settings.read_only,
            is_shared=self.settings.is_shared,
            public_host=self.settings.public_host,
        )

    def delete_expired(self) -> None:
        """Apply the retention limits of every store."""
        self.catalog.evict_idle_tables(time.monotonic())
        self.downloads.delete_expired(time.monotonic())
        self.links.prune_session_snapshots()
        self.uploads.delete_expired()
