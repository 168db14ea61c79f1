"""Download an https:// or http:// address."""

from __future__ import annotations

import base64
import string
from http.client import HTTPException, responses
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import Request, build_opener

from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.decompression import check_size
from gainscope.engine.sources.addresses import Address
from gainscope.engine.sources.request import ReadRequest
from gainscope.engine.sources.spooling import make_spool_path, spool_stream

_TIMEOUT_SECONDS = 60


def download_file(address: Address, directory: Path, request: ReadRequest) -> Path:
    """Download `address` into `directory`. Errors never quote the URL or the server's text."""
    path = make_spool_path(directory, address.name)
    try:
        with build_opener().open(_make_http_request(address), timeout=_TIMEOUT_SECONDS) as response:
            expected_bytes: int | None = response.length
            check_size(expected_bytes or 0, request.max_bytes)
            spool_stream(response, path, request, expected_bytes)
    except HTTPError as error:
        error.close()
        cause = f"the server answered {error.code} {responses.get(error.code, '')}".strip()
    except OSError as error:
        cause = str(error.reason if isinstance(error, URLError) else error)
    except (HTTPException, UnicodeError) as error:
        cause = f"the request or its response is invalid ({type(error).__name__})"
    else:
        # `read` reports no error if the connection closes early.
        if expected_bytes in (None, path.stat().st_size):
            return path
        cause = "the connection closed before the end of the file"
    raise InputError(f"Cannot download {address.name!r} from {address.host}: {cause}.")


def _make_http_request(address: Address) -> Request:
    target = address.path + ("" if address.parameters is None else f"?{address.parameters}")
    url = f"{address.scheme}://{address.host}{quote(target, string.punctuation)}"
    http_request = Request(url, headers={"User-Agent": "gainscope"})
    if address.user is not None:
        credentials = base64.b64encode(f"{address.user}:{address.password or ''}".encode())
        # A redirect may lead to another host, which must not receive the password.
        http_request.add_unredirected_header("Authorization", f"Basic {credentials.decode()}")
    return http_request
