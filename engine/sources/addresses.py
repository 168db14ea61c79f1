"""Parse URLs. No message here quotes one, because it may hold a password or a signature."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from gainscope.engine.core.errors import InputError

SUPPORTED_ADDRESSES = "Give a path, or a URL that starts with https://, s3:// or postgresql://."

_FILE_SCHEMES = ("https", "http", "s3")
# `Path` reduces the two slashes to one.
_SCHEME = re.compile(r"\s*([A-Za-z][\w+.:-]+):/")
_CONNECTION_STRING = re.compile(r"(?i)(^|[\s;])(password|pwd)\s*=")
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d+)?"
_URL = re.compile(
    rf"[\w+]+://(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?(?P<host>{_HOST}(?:,{_HOST})*)"
    r"(?P<path>/[^?]*)?(?:\?(?P<parameters>.*))?"
)


@dataclass(frozen=True)
class Address:
    """The parts of a URL. Only `user` and `password` are percent-decoded."""

    scheme: str
    host: str
    """With the port, if there is one."""
    path: str
    user: str | None = field(repr=False)
    password: str | None = field(repr=False)
    parameters: str | None = field(repr=False)
    """The query string, after the question mark."""

    @property
    def name(self) -> str:
        """The file's or database's name, which is safe to display."""
        last_segment = re.split("[#;]", self.path)[0].rstrip("/").rpartition("/")[2]
        return unquote(last_segment) or self.host or self.scheme


def is_address(source: object) -> bool:
    """Return whether `source` is meant as a URL or a connection string, even a malformed one."""
    if not isinstance(source, str | Path):
        return False
    text = str(source)
    if not (_SCHEME.match(text) or _CONNECTION_STRING.search(text)):
        return False
    return "://" in text or not os.path.exists(text)  # noqa: PTH110 (`Path` raises on a long name)


def is_database_address(source: object) -> bool:
    return is_address(source) and parse_address(str(source)).scheme not in _FILE_SCHEMES


def parse_address(url: str) -> Address:
    """Split `url`. Raise InputError if it is malformed or its password's end is ambiguous."""
    scheme_match = _SCHEME.match(url)
    # SQLAlchemy's URLs name a Python driver after a plus sign.
    scheme = re.split("[+:]", scheme_match[1].lower())[0] if scheme_match else ""
    if scheme in ("", "jdbc"):
        raise InputError(f"Gainscope does not read connection strings. {SUPPORTED_ADDRESSES}")
    match = _URL.fullmatch(url.strip())
    is_database = scheme not in _FILE_SCHEMES
    # An @ after the host may end a password, part of which would be displayed as the host.
    if not match or (
        (is_database or match["user"] is not None) and "@" in url.strip()[match.end("host") :]
    ):
        raise InputError(
            f"The address is not of the form {scheme}://USER:PASSWORD@HOST:PORT/NAME. Write "
            "@, /, ? and # inside a name or a password as %40, %2F, %3F and %23."
        )
    user, password = (part and unquote(part) for part in (match["user"], match["password"]))
    scheme = "postgresql" if scheme == "postgres" else scheme
    return Address(scheme, match["host"], match["path"] or "", user, password, match["parameters"])
