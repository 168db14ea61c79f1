import errno
import mimetypes
import sqlite3

import pytest

from gainscope.app.dashboard.messages import format_error
from gainscope.app.server import application
from gainscope.app.server.services import Services
from gainscope.app.storage import uploads
from gainscope.app.storage.rate_limit import RateLimit
from gainscope.engine import InputError
from tests.app.server.client import TOKEN_USER, Client


def test_partial_uploads_of_another_server_count_toward_the_disk_limit(start_server):
    first, second = (start_server(disk_limit=100).services.uploads for _ in range(2))
    pending = first.begin_upload("first.csv", 60)
    with pytest.raises(InputError, match="--disk-limit"):
        second.begin_upload("second.csv", 60)
    pending.abort()
    second.begin_upload("second.csv", 60).abort()


def test_upload_count_is_limited(start_server, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_COUNT", 2)
    client = Client.with_token(start_server())
    assert [client.upload_file("a.csv", b"x\n1\n").status for _ in range(3)] == [200, 200, 413]


def test_read_only_server_keeps_an_unread_upload(start_server):
    response = Client.with_token(start_server()).upload_file("a.csv", b"x\n1\n")
    upload_id = response.parse_json()["upload"]
    store = start_server(read_only=True).services.uploads
    with pytest.raises(InputError, match="read-only"):
        store.discard_upload(upload_id)
    assert store.get_path(upload_id, TOKEN_USER).read_bytes() == b"x\n1\n"


def test_requests_beyond_the_burst_are_refused(start_server, monkeypatch):
    monkeypatch.setattr(application, "REQUESTS_PER_SECOND", 0)
    monkeypatch.setattr(application, "REQUEST_BURST", 2)
    client = Client.with_token(start_server())
    assert [client.send_request("/assets/logo.svg").status for _ in range(3)] == [200, 200, 429]


def test_rate_limit_refills_up_to_its_burst():
    now = 0.0
    limit = RateLimit(rate=2, burst=3, get_time=lambda: now)
    counts = []
    for now in (0.0, 1.0, 100.0):  # noqa: B007
        counts.append(sum(limit.try_acquire() for _ in range(10)))
    assert counts == [3, 2, 3]


def test_full_disk_is_named_in_the_page_and_over_http(start_server, monkeypatch, tmp_path):
    connection = sqlite3.connect(tmp_path / "small.sqlite")
    connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(sqlite3.Error) as raised:
        connection.execute("CREATE TABLE views (snapshot BLOB)")
    connection.close()
    assert "disk is full" in format_error(raised.value)

    def fail_to_write(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Services, "create_session_context", fail_to_write)
    response = Client.with_token(start_server()).send_request("/")
    assert (response.status, "disk is full" in response.parse_json()["error"]) == (507, True)


def test_scripts_are_served_as_javascript_whatever_the_system_says(start_server):
    mimetypes.add_type("text/plain", ".js")
    client = Client.with_token(start_server())
    for path in ("/assets/core/dom.js", "/static/js/bokeh.min.js"):
        assert client.send_request(path).headers["Content-Type"] == "text/javascript"
