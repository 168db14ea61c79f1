"""Every use of Tornado's undocumented API. `test_tornado_adapter.py` is its contract test."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tornado.http1connection import HTTP1Connection
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.routing import URLSpec
from tornado.web import Application, OutputTransform
from tornado.websocket import WebSocketHandler


def replace_routes(application: Application, routes: Sequence[URLSpec]) -> None:
    """Remove all routes that `application` was constructed with, and add `routes`."""
    application.wildcard_router.rules.clear()
    application.wildcard_router.add_rules(list(routes))


def add_header_hook(
    application: Application, update_headers: Callable[[HTTPHeaders], None]
) -> None:
    """Call `update_headers` on every response, whichever handler produces it."""

    class HeaderTransform(OutputTransform):
        def transform_first_chunk(
            self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
        ) -> tuple[int, HTTPHeaders, bytes]:
            update_headers(headers)
            return status_code, headers, chunk

    application.add_transform(HeaderTransform)


def set_body_limits(request: HTTPServerRequest, max_bytes: int, timeout: float) -> None:
    """Override the server's body size limit and timeout, in seconds, for a streamed `request`."""
    assert isinstance(request.connection, HTTP1Connection)
    request.connection.set_max_body_size(max_bytes)
    request.connection.set_body_timeout(timeout)


def abort_websocket(handler: WebSocketHandler) -> None:
    """Close the TCP connection of `handler` without a closing handshake."""
    if handler.ws_connection and handler.ws_connection.stream:
        handler.ws_connection.stream.close()
