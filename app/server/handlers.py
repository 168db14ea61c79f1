"""The base request handler, and the handlers for rejection, login, health checks and assets."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tornado.web import HTTPError, RequestHandler, StaticFileHandler, stream_request_body

from gainscope.app.server.access import COOKIE_LIFETIME_DAYS, is_https
from gainscope.app.server.services import Services
from gainscope.app.storage.disk_errors import DISK_FULL_MESSAGE, is_disk_full
from gainscope.app.storage.user import User

# An editable install is a tree of symbolic links, which `StaticFileHandler` does not follow.
_APP_DIRECTORY = Path(__file__).resolve().parent.parent
STATIC_DIRECTORY = _APP_DIRECTORY / "static"
TEMPLATE_DIRECTORY = _APP_DIRECTORY / "templates"

CREDENTIAL_ARGUMENTS = ("token", "ticket")


class BaseHandler(RequestHandler):
    """A handler that runs after the access checks in `WebApplication.find_handler`."""

    def initialize(self, services: Services) -> None:
        self.services = services

    @property
    def user(self) -> User:
        user = self.services.access.get_user(self.request)
        if user is None:
            raise HTTPError(403)
        return user

    def get_template_path(self) -> str:
        return str(TEMPLATE_DIRECTORY)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        _, error, _ = kwargs.get("exc_info", (None, None, None))
        if is_disk_full(error):
            self.send_error_message(507, DISK_FULL_MESSAGE)
        else:
            super().write_error(status_code, **kwargs)

    def send_error_message(self, status: int, message: str, show_login_form: bool = False) -> None:
        """Finish with `message`: as HTML for a browser or with the login form, else as JSON."""
        self.set_status(status)
        if show_login_form or "text/html" in self.request.headers.get("Accept", ""):
            self.render("login.html", message=message, sign_in=show_login_form)
        else:
            self.finish({"error": message})


@stream_request_body
class RejectionHandler(BaseHandler):
    """Responds with `status` and `message` before any of the request body is read."""

    def initialize(self, services: Services, message: str = "", status: int = 403) -> None:
        super().initialize(services)
        self._message = message
        self._status = status

    def prepare(self) -> None:
        self.send_error_message(self._status, self._message)

    def data_received(self, chunk: bytes) -> None:
        pass


class LoginHandler(BaseHandler):
    """Exchanges a token or ticket for a cookie, then redirects to the requested page."""

    def get(self) -> None:
        access = self.services.access
        token = self.get_argument("token", "")
        ticket = self.get_argument("ticket", "")
        has_credentials = access.is_valid_token(token) or access.redeem_ticket(ticket)
        if access.get_user(self.request):
            self._redirect_to_page()
        elif has_credentials:
            self._set_login_cookie()
            self._redirect_to_page()
        else:
            message = "That is not this server's token." if token else ""
            self.send_error_message(403, message, show_login_form=True)

    post = get

    def _set_login_cookie(self) -> None:
        self.set_cookie(
            self.services.access.cookie_name,
            self.services.access.create_cookie(),
            path=f"{self.services.settings.root_path}/",
            expires_days=COOKIE_LIFETIME_DAYS,
            httponly=True,
            samesite="Lax",
            secure=is_https(self.request),
        )

    def _redirect_to_page(self) -> None:
        """Redirect to the same URL without its credentials."""
        arguments = {
            name: values
            for name, values in self.request.query_arguments.items()
            if name not in CREDENTIAL_ARGUMENTS
        }
        query = f"?{urlencode(arguments, doseq=True)}" if arguments else ""
        self.redirect(f"{self.services.settings.root_path}/{query}", status=303)


class HealthHandler(RequestHandler):
    def get(self) -> None:
        self.set_header("Content-Type", "text/plain")
        self.finish("ok")

    head = get


class AssetHandler(StaticFileHandler):
    def set_extra_headers(self, path: str) -> None:
        # Asset URLs are not versioned, so browsers must revalidate them.
        self.set_header("Cache-Control", "private, no-cache")

    def compute_etag(self) -> None:
        """Validate by modification time only, because Tornado caches a file's first hash."""
