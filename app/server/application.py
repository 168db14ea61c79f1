"""The routes, and the access checks that precede all of them."""

from __future__ import annotations

import logging
import mimetypes
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from bokeh.document import Document
from tornado.httputil import HTTPHeaders, HTTPMessageDelegate, HTTPServerRequest
from tornado.routing import URLSpec
from tornado.web import RedirectHandler, RequestHandler

from gainscope.app.server.access import is_cross_site
from gainscope.app.server.bokeh_adapter import BokehApplication
from gainscope.app.server.handlers import (
    CREDENTIAL_ARGUMENTS,
    STATIC_DIRECTORY,
    AssetHandler,
    HealthHandler,
    LoginHandler,
    RejectionHandler,
)
from gainscope.app.server.services import Services
from gainscope.app.server.sessions import PageHandler
from gainscope.app.server.tornado_adapter import add_header_hook
from gainscope.app.server.transfers import DownloadHandler, UploadHandler
from gainscope.app.storage.catalog import Catalog
from gainscope.app.storage.rate_limit import RateLimit
from gainscope.app.storage.session_context import SessionContext
from gainscope.app.storage.user import User

PageFactory = Callable[[Document, Catalog, SessionContext], object]
"""Fills the Bokeh document of a new session. The return value is ignored."""

REQUESTS_PER_SECOND = 500
REQUEST_BURST = 10_000
"""The limit for each user. One page load makes about a hundred requests."""

_MAX_RATE_LIMITED_USERS = 10_000

logger = logging.getLogger(__name__)


class WebApplication(BokehApplication):
    def __init__(self, services: Services, page_factory: PageFactory) -> None:
        self._services = services
        self._get_rate_limit: Callable[[User], RateLimit] = lru_cache(_MAX_RATE_LIMITED_USERS)(
            lambda _: RateLimit(REQUESTS_PER_SECOND, REQUEST_BURST)
        )
        # The Windows registry may map these to text/plain, which browsers refuse to run.
        mimetypes.add_type("text/javascript", ".js")
        mimetypes.add_type("text/css", ".css")
        root_pattern = re.escape(services.settings.root_path)
        dependencies = {"services": services}
        super().__init__(
            lambda document, context: page_factory(document, services.catalog, context),
            services.access.get_user,
            prefix=services.settings.root_path,
            secret_key=services.access.signing_key.hex().encode(),
            routes=[
                URLSpec(f"{root_pattern}/", PageHandler, dependencies),
                URLSpec(f"{root_pattern}/upload", UploadHandler, dependencies),
                URLSpec(rf"{root_pattern}/download/(\w+)", DownloadHandler, dependencies),
                URLSpec(
                    f"{root_pattern}/assets/(.*)", AssetHandler, {"path": str(STATIC_DIRECTORY)}
                ),
            ],
        )
        add_header_hook(self, self._set_security_headers)

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> HTTPMessageDelegate:  # type: ignore[override]
        """Check access and route `request`, after its headers arrive and before its body."""
        access, root_path = self._services.access, self._services.settings.root_path
        # Load balancers use arbitrary host names, so the health check precedes the host check.
        if request.path in ("/healthz", f"{root_path}/healthz"):
            return self.get_handler_delegate(request, HealthHandler)
        if not access.is_allowed_host(request):
            return self._reject_request(
                request, "This host name is not allowed. Add it with --allow-host."
            )
        if is_cross_site(request):
            return self._reject_request(request, "Requests from other sites are refused.")
        if request.path == root_path:
            return self.get_handler_delegate(request, RedirectHandler, {"url": f"{root_path}/"})
        user = access.get_user(request)
        is_authenticated = user is not None
        if request.path == f"{root_path}/" and _is_login_request(request, is_authenticated):
            return self.get_handler_delegate(request, LoginHandler, {"services": self._services})
        if user is None:
            return self._reject_request(
                request, "You are not signed in. Open the dashboard again to sign in."
            )
        if not self._get_rate_limit(user).try_acquire():
            return self._reject_request(request, "Too many requests. Wait a moment.", 429)
        return super().find_handler(request, **kwargs)

    def log_request(self, handler: RequestHandler) -> None:
        """Log only internal errors, and omit the query string, which may contain the token."""
        if handler.get_status() == 500:
            logger.error("%s %r failed", handler.request.method, handler.request.path)

    def _reject_request(
        self, request: HTTPServerRequest, message: str, status: int = 403
    ) -> HTTPMessageDelegate:
        arguments = {"services": self._services, "message": message, "status": status}
        return self.get_handler_delegate(request, RejectionHandler, arguments)

    def _set_security_headers(self, headers: HTTPHeaders) -> None:
        frame_ancestors = (
            "'self' http://localhost:* http://127.0.0.1:*"
            if self._services.settings.embedded
            else "'none'"
        )
        # Bokeh's page has inline scripts and styles, and compiles its callbacks from strings.
        headers["Content-Security-Policy"] = (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; object-src 'none'; "
            f"base-uri 'none'; form-action 'self'; frame-ancestors {frame_ancestors}"
        )
        headers["X-Content-Type-Options"] = "nosniff"
        headers["Referrer-Policy"] = "same-origin"
        headers.setdefault("Cache-Control", "no-store")
        headers.pop("Server", None)


def _is_login_request(request: HTTPServerRequest, is_authenticated: bool) -> bool:
    """Return whether a request for the page submits credentials or needs the login form."""
    if request.method == "GET":
        has_credentials = any(name in request.query_arguments for name in CREDENTIAL_ARGUMENTS)
        return has_credentials or not is_authenticated
    return request.method == "POST"
