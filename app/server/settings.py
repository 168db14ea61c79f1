"""The server's configuration and limits."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from gainscope.app.storage.quota import MEGABYTE
from gainscope.engine.core.errors import InputError

DEFAULT_PORT = 5006
WILDCARD_HOSTS = ("0.0.0.0", "::", "")
MIN_TOKEN_LENGTH = 16

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `gainscope serve`, validated. Sizes are in bytes."""

    host: str = "127.0.0.1"
    port: int | None = 0
    """0 binds any free port. None binds `DEFAULT_PORT`, or a free port if that is in use."""
    state: str | Path | None = None
    """The parent of `state_directory`. Defaults to the user's data directory."""
    token: str | None = field(default=None, repr=False)
    allow_hosts: Sequence[str] = ()
    prefix: str = ""
    user_header: str | None = None
    trusted_proxies: Sequence[str] = ()
    tls_cert: Path | None = None
    tls_key: Path | None = None
    read_only: bool = False
    embedded: bool = False
    """Whether a page on a loopback origin, such as a notebook, may embed this one in a frame."""
    upload_limit: int = 2_000 * MEGABYTE
    disk_limit: int = 20_000 * MEGABYTE
    tab_limit: int = 100

    def __post_init__(self) -> None:
        if self.token is not None and len(self.token) < MIN_TOKEN_LENGTH:
            raise InputError(f"The token must have at least {MIN_TOKEN_LENGTH} characters.")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", self.root_path, re.ASCII):
            raise InputError(f"The prefix {self.prefix!r} must be a plain path such as /gainscope.")
        if self.user_header and not self.proxy_networks:
            raise InputError("--user-header needs --trusted-proxy, the address that may set it.")
        if self.tls_key and not self.tls_cert:
            raise InputError("--tls-key needs --tls-cert.")

    @property
    def root_path(self) -> str:
        """The normalized `prefix`: empty, or with a leading slash and no trailing slash."""
        return f"/{self.prefix.strip('/')}".rstrip("/")

    @property
    def proxy_networks(self) -> list[Network]:
        try:
            return [ipaddress.ip_network(proxy) for proxy in self.trusted_proxies]
        except ValueError as error:
            raise InputError(f"--trusted-proxy takes an address or a network: {error}.") from None

    @property
    def is_shared(self) -> bool:
        """Whether other people can reach the server, directly or through a proxy."""
        is_proxied = bool(self.allow_hosts or self.trusted_proxies or self.root_path)
        return is_proxied or not is_loopback(self.host)

    @property
    def public_host(self) -> str | None:
        """The host name for remote clients if `host` is a wildcard address, otherwise None."""
        if self.host not in WILDCARD_HOSTS:
            return None
        return parse_host_name(self.allow_hosts[-1]) if self.allow_hosts else socket.gethostname()

    @property
    def state_directory(self) -> Path:
        """The subdirectory `shared` or `private`, so a shared server never reads private state."""
        parent = self.state or platformdirs.user_data_path("gainscope", appauthor=False)
        return Path(parent).expanduser().absolute() / ("shared" if self.is_shared else "private")


def parse_host_name(host: str) -> str:
    """Return `host` in lowercase without its scheme and port, or "" if it is malformed."""
    try:
        return urlsplit(host if "://" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
