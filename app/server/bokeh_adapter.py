"""Every use of the Bokeh server's internal API. `test_bokeh_adapter.py` is its contract test.

Bokeh's own `Server` adds unauthenticated routes and lets any client attach to any session, so
this module builds on the classes underneath it.
"""

from __future__ import annotations

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from bokeh.application import Application
from bokeh.application.application import SessionContext as BokehSessionContext
from bokeh.application.handlers.function import FunctionHandler
from bokeh.document import Document
from bokeh.embed.server import server_html_page_for_session
from bokeh.protocol.message import Message
from bokeh.resources import Resources
from bokeh.server.tornado import BokehTornado
from bokeh.server.views.static_handler import StaticHandler
from bokeh.server.views.ws import WSHandler
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.routing import URLSpec
from tornado.websocket import WebSocketClosedError

from gainscope.app.server.tornado_adapter import abort_websocket, replace_routes
from gainscope.app.storage.session_context import SessionContext
from gainscope.app.storage.user import User

DISCONNECTED_SESSION_TIMEOUT_SECONDS = 120
"""How long a session stays in memory after its connection is lost."""

_PAGE_LOAD_TIMEOUT_SECONDS = 15
"""How long a session without a connection is assumed to be loading, and is safe from eviction."""

_SESSION_TOKEN_LIFETIME_SECONDS = 365 * 86_400
_GOING_AWAY_CLOSE_CODE = 1001

_session_logger = logging.getLogger("bokeh.server.contexts")


class BokehApplication(BokehTornado):
    """A Tornado application with one Bokeh session per page load, each owned by one user."""

    def __init__(
        self,
        build_document: Callable[[Document, SessionContext], object],
        get_user: Callable[[HTTPServerRequest], User | None],
        *,
        prefix: str,
        secret_key: bytes,
        routes: Sequence[URLSpec],
    ) -> None:
        """Serve only `routes`, whose patterns include `prefix`, the WebSocket and BokehJS."""
        self.session_contexts: dict[str, SessionContext] = {}
        self.sockets: set[SocketHandler] = set()
        self._build_document = build_document
        self._get_user = get_user
        super().__init__(
            Application(FunctionHandler(self._initialize_document)),
            prefix=prefix,
            secret_key=secret_key,
            sign_sessions=True,
            check_unused_sessions_milliseconds=2_000,
            unused_session_lifetime_milliseconds=DISCONNECTED_SESSION_TIMEOUT_SECONDS * 1_000,
            # Pings detect dead connections, and keep proxies from closing idle ones.
            websocket_ping_interval=30,
        )
        self._bokeh_context = self.applications["/"]
        socket_options = {"application_context": self._bokeh_context, "bokeh_websocket_path": "/ws"}
        bokeh_routes = [
            URLSpec(f"{re.escape(prefix)}/ws", SocketHandler, socket_options),
            URLSpec(f"{re.escape(prefix)}/static/(.*)", StaticHandler),
        ]
        replace_routes(self, [*routes, *bokeh_routes])

    def start_sessions(self) -> None:
        """Start session management on the running event loop."""
        self.initialize(IOLoop.current())
        self.start()
        _session_logger.addFilter(self._is_error_record)

    async def stop_sessions(self) -> None:
        """Close every WebSocket, which Bokeh would leave open, then destroy every session."""
        while self.sockets:
            for socket in list(self.sockets):
                socket.abort_connection()
            await asyncio.sleep(0.01)
        await self.stop_async()
        _session_logger.removeFilter(self._is_error_record)

    async def create_session_page(self, context: SessionContext) -> str:
        """Create a session for `context`, and return the HTML page that connects to it."""
        session_id = generate_session_id(self.secret_key, signed=True)
        token = generate_jwt_token(
            session_id, self.secret_key, signed=True, expiration=_SESSION_TOKEN_LIFETIME_SECONDS
        )
        self.session_contexts[session_id] = context
        try:
            session = await self.create_session_if_needed(
                self._bokeh_context, session_id, token=token
            )
        except BaseException:
            del self.session_contexts[session_id]
            raise
        resources = Resources(
            mode="server",
            root_url=f"{self.prefix}/",
            path_versioner=StaticHandler.append_version,
            components=["bokeh"],
        )
        document = session.document
        return server_html_page_for_session(
            session, resources, document.title, document.template, document.template_variables
        )

    def ensure_session_capacity(self, max_sessions: int) -> bool:
        """Return whether another session fits, evicting a disconnected one if necessary."""
        sessions = list(self._bokeh_context.sessions)
        expiring_count = sum(session.expiration_requested for session in sessions)
        if len(self.session_contexts) - expiring_count < max_sessions:
            return True
        for session in sessions:
            is_disconnected = not session.connection_count and not session.expiration_requested
            idle_seconds = session.milliseconds_since_last_unsubscribe / 1_000
            if is_disconnected and idle_seconds > _PAGE_LOAD_TIMEOUT_SECONDS:
                session.request_expiration()
                return True
        return False

    def authorize_socket(self, request: HTTPServerRequest) -> User | None:
        """Return the user of `request` if its session token names a live session of that user."""
        token = request.headers.get("Sec-WebSocket-Protocol", "").rpartition(",")[2].strip()
        user = self._get_user(request)
        is_owner = any(
            session.token == token and self.session_contexts[session.id].user == user
            for session in self._bokeh_context.sessions
        )
        return user if is_owner else None

    def _initialize_document(self, document: Document) -> None:
        assert document.session_context is not None
        document.on_session_destroyed(self._remove_session_context)
        self._build_document(document, self.session_contexts[document.session_context.id])

    def _remove_session_context(self, session: BokehSessionContext) -> None:
        self.session_contexts.pop(session.id, None)

    def _is_error_record(self, record: logging.LogRecord) -> bool:
        """Filter out the warning that a closed session is still busy: Bokeh frees it later.

        This is a bound method, so each running application adds and removes a filter of its own.
        """
        return record.levelno >= logging.ERROR


class SocketHandler(WSHandler):
    """The WebSocket of one session."""

    application: BokehApplication

    def check_origin(self, origin: str) -> bool:
        """Accept any `origin`: the application rejects cross-site requests before routing."""
        return True

    async def prepare(self) -> None:
        self.current_user = self.application.authorize_socket(self.request)
        if self.current_user is None:
            self.send_error(403)

    def open(self, *args: str) -> None:
        self.set_nodelay(True)
        self.application.sockets.add(self)
        super().open()

    async def send_message(self, message: Message[Any]) -> None:
        """Send `message`, without the warning that Bokeh logs if the socket has closed."""
        with suppress(WebSocketClosedError):
            await message.send(self)

    def abort_connection(self) -> None:
        abort_websocket(self)

    def on_close(self) -> None:
        self.application.sockets.discard(self)
        session = self.connection.session if self.connection else None
        super().on_close()
        if session and self.close_code == _GOING_AWAY_CLOSE_CODE:
            # The page was closed or reloaded, so it will not reconnect.
            session.request_expiration()
