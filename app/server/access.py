"""Authentication, and the checks of a request's host and origin."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import socket
import time

import psutil
from tornado.httputil import HTTPServerRequest
from tornado.web import create_signed_value, decode_signed_value

from gainscope.app.server.settings import Settings, is_loopback, parse_host_name
from gainscope.app.storage.database import Database
from gainscope.app.storage.naming import generate_id
from gainscope.app.storage.user import User

COOKIE_LIFETIME_DAYS = 30
TICKET_LIFETIME_SECONDS = 300


class AccessControl:
    """Issues and verifies credentials: the token, signed cookies and single-use tickets."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.token = settings.token or database.get_secret("token")
        self._user_header = settings.user_header
        self._proxy_networks = settings.proxy_networks
        self._allowed_hosts = {parse_host_name(host) for host in settings.allow_hosts}
        if not is_loopback(settings.host):
            self._allowed_hosts |= {settings.host.lower(), *_get_local_host_names()}
        self._ticket_expiry_times: dict[str, float] = {}
        # The key depends on the token, so changing the token invalidates every cookie.
        secret = database.get_secret("key")
        self.signing_key = hmac.digest(secret.encode(), self.token.encode(), "sha256")
        # Cookies are not isolated by port, so each server on a host needs its own cookie name.
        self.cookie_name = f"gainscope-{hashlib.sha256(self.signing_key).hexdigest()[:8]}"

    def is_allowed_host(self, request: HTTPServerRequest) -> bool:
        """Check the `Host` header against the allowlist, which prevents DNS rebinding."""
        name = parse_host_name(request.headers.get("Host", ""))
        return bool(name) and (is_loopback(name) or name in self._allowed_hosts)

    def get_user(self, request: HTTPServerRequest) -> User | None:
        """Authenticate `request` by proxy header, cookie or bearer token, in that order."""
        if self._user_header and self._is_from_trusted_proxy(request):
            names = request.headers.get_list(self._user_header)
            if len(names) == 1 and names[0]:
                name = names[0].encode("latin-1").decode(errors="replace")
                return User(f"name:{name}", name)
        if cookie := request.cookies.get(self.cookie_name):
            user_id = decode_signed_value(
                self.signing_key, "user", cookie.value, COOKIE_LIFETIME_DAYS, min_version=2
            )
            if user_id:
                return User(user_id.decode())
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return User("token") if scheme == "Bearer" and self.is_valid_token(token) else None

    def is_valid_token(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(), self.token.encode())

    def create_cookie(self) -> bytes:
        """Return a signed cookie value that identifies a new user."""
        return create_signed_value(self.signing_key, "user", generate_id())

    def create_ticket(self) -> str:
        """Return a single-use substitute for the token, valid for `TICKET_LIFETIME_SECONDS`."""
        ticket = generate_id()
        self._ticket_expiry_times[ticket] = time.monotonic() + TICKET_LIFETIME_SECONDS
        return ticket

    def redeem_ticket(self, ticket: str) -> bool:
        """Invalidate `ticket`, and return whether it was valid."""
        expiry_time = self._ticket_expiry_times.pop(ticket, None)
        return expiry_time is not None and time.monotonic() < expiry_time

    def _is_from_trusted_proxy(self, request: HTTPServerRequest) -> bool:
        # `remote_ip` is the socket's peer address: the server never reads X-Forwarded-For.
        peer_address = ipaddress.ip_address(str(request.remote_ip))
        return any(peer_address in network for network in self._proxy_networks)


def is_https(request: HTTPServerRequest) -> bool:
    """Return whether the browser uses HTTPS. A forged header affects only its sender's cookie."""
    return "https" in (request.protocol, request.headers.get("X-Forwarded-Proto"))


def is_cross_site(request: HTTPServerRequest) -> bool:
    """Return whether another site's page sent `request`, other than by a GET navigation.

    Another port of the same host counts as another site, although it receives the same cookies.
    """
    origin = request.headers.get("Origin")
    if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
        return True
    if request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none"):
        return False
    return request.method != "GET" or request.headers.get("Sec-Fetch-Mode") != "navigate"


def _get_local_host_names() -> set[str]:
    """Return this machine's host names and IP addresses."""
    host_name = socket.gethostname().lower()
    ip_addresses = {
        address.address.partition("%")[0]
        for interface_addresses in psutil.net_if_addrs().values()
        for address in interface_addresses
        if address.family in (socket.AF_INET, socket.AF_INET6)
    }
    return {host_name, host_name.partition(".")[0], socket.getfqdn().lower(), *ip_addresses}
