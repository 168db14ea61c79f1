"""The server's life cycle: its sockets, its thread and its periodic maintenance."""

from __future__ import annotations

import asyncio
import errno
import html
import itertools
import logging
import math
import os
import socket
import ssl
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import quote

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from gainscope import datasets
from gainscope.app.server.access import TICKET_LIFETIME_SECONDS
from gainscope.app.server.application import PageFactory, WebApplication
from gainscope.app.server.services import Services
from gainscope.app.server.settings import DEFAULT_PORT, WILDCARD_HOSTS, Settings
from gainscope.app.server.warmup import WarmUpQueue
from gainscope.app.storage.catalog import TableSource
from gainscope.app.storage.database import Database
from gainscope.engine.core.errors import InputError

_EXPIRY_INTERVAL_SECONDS = 30
_MAX_BODY_BYTES = 10_000
"""Enough for the login form. `UploadHandler` raises the limit for its own requests."""

logger = logging.getLogger(__name__)


class Server:
    """Serves from a background thread, from construction until `close`. A context manager."""

    def __init__(
        self,
        page_factory: PageFactory,
        settings: Settings,
        tables: Mapping[str, TableSource] | None = None,
    ) -> None:
        """Serve `tables` by name or, if there are none, the bundled datasets."""
        self.settings = settings
        tables = tables or {name: name for name in datasets.NAMES}
        ssl_context = _create_ssl_context(settings)
        with ExitStack() as cleanup:
            sockets = [cleanup.enter_context(listener) for listener in _bind_sockets(settings)]
            self.port: int = sockets[0].getsockname()[1]
            database = Database(settings.state_directory)
            cleanup.callback(database.close)
            self._warm_up_queue = WarmUpQueue()
            cleanup.callback(self._warm_up_queue.close)
            self.services = Services(settings, database, tables, self._warm_up_queue.submit_table)
            cleanup.callback(self.services.downloads.delete_expired, math.inf)
            self.catalog = self.services.catalog
            cleanup.callback(self.catalog.close)
            self.access = self.services.access
            self.application = WebApplication(self.services, page_factory)

            self._started: Future[None] = Future()
            self._stop_requested: Future[None] = Future()
            coroutine = self._serve_until_stopped(sockets, ssl_context)
            thread = threading.Thread(target=asyncio.run, args=[coroutine], daemon=True)
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(self._stop_requested.set_result, None)
            self._started.result()
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    @property
    def address(self) -> str:
        """The page's URL on this machine, without the token."""
        host = self.settings.host
        if host in WILDCARD_HOSTS:
            host = "::1" if host == "::" else "127.0.0.1"
        return self.get_address(host)

    @property
    def url(self) -> str:
        """`address` with the token, which signs a browser in."""
        return f"{self.address}?token={quote(self.access.token, safe='')}"

    def get_address(self, host: str) -> str:
        """Return the page's URL under the name `host`, without the token."""
        scheme = "https" if self.settings.tls_cert else "http"
        host = f"[{host}]" if ":" in host else host
        return f"{scheme}://{host}:{self.port}{self.settings.root_path}/"

    def open_browser(self) -> None:
        """Sign a browser in through a private redirect file: others can read command lines."""
        # A browser installed as a Snap can read neither hidden directories nor /tmp.
        is_home_writable = os.access(Path.home(), os.W_OK)
        directory = Path.home() if is_home_writable else self.settings.state_directory
        url = f"{self.address}?ticket={self.access.create_ticket()}"
        with tempfile.NamedTemporaryFile(
            "w", prefix="gainscope-open-", suffix=".html", dir=directory, delete=False
        ) as file:
            file.write('<!DOCTYPE html><meta http-equiv="refresh" ')
            file.write(f'content="0;url={html.escape(url)}">')
        path = Path(file.name)
        expiry = threading.Timer(TICKET_LIFETIME_SECONDS, path.unlink, kwargs={"missing_ok": True})
        expiry.daemon = True
        expiry.start()
        self._cleanup.callback(expiry.cancel)
        self._cleanup.callback(path.unlink, missing_ok=True)
        # `webbrowser.open` blocks while a text-mode browser is running.
        threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()

    def call_after_warm_up(self, callback: Callable[[], None]) -> None:
        """Call `callback` on another thread once all tables loaded so far are warmed up."""
        self._warm_up_queue.submit_callback(callback)

    def close(self) -> None:
        """Stop listening, end every session and close the database. Idempotent."""
        self._cleanup.close()

    async def _serve_until_stopped(
        self, sockets: list[socket.socket], ssl_context: ssl.SSLContext | None
    ) -> None:
        try:
            http_server = HTTPServer(
                self.application,
                ssl_options=ssl_context,
                max_body_size=_MAX_BODY_BYTES,
                body_timeout=60,
                chunk_size=1 << 20,
            )
            http_server.add_sockets(sockets)
            self.application.start_sessions()
        except Exception as error:
            return self._started.set_exception(error)
        self._started.set_result(None)
        stop_requested = asyncio.wrap_future(self._stop_requested)
        for second in itertools.count():
            delete_expired = second % _EXPIRY_INTERVAL_SECONDS == 0
            await asyncio.to_thread(self._run_maintenance, delete_expired)
            await asyncio.wait([stop_requested], timeout=1)
            if stop_requested.done():
                break
        http_server.stop()
        # Close HTTP first: a page that loses its WebSocket reloads if the server still responds.
        await http_server.close_all_connections()
        await self.application.stop_sessions()
        self._run_maintenance(delete_expired=False)

    def _run_maintenance(self, delete_expired: bool) -> None:
        try:
            self.services.links.flush_session_snapshots()
            if delete_expired:
                self.services.delete_expired()
        except Exception:
            logger.exception("Could not update the state directory")


def _bind_sockets(settings: Settings) -> list[socket.socket]:
    try:
        if settings.port is None:
            try:
                return bind_sockets(DEFAULT_PORT, settings.host)
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
        return bind_sockets(settings.port or 0, settings.host)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port or DEFAULT_PORT}: "
            f"{error.strerror}. Choose another --host or --port."
        ) from None


def _create_ssl_context(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_cert is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError as error:
        raise InputError(
            f"--tls-cert and --tls-key must name a matching certificate and key in PEM: {error}."
        ) from None
    return context
