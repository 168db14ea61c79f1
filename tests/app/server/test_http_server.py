import os
import socket
import sqlite3
import webbrowser
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from gainscope.app.server import http_server
from gainscope.app.storage.database import MIGRATIONS
from gainscope.engine import InputError
from tests.polling import wait_until


def test_default_port_in_use_falls_back_but_explicit_port_fails(start_server, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        monkeypatch.setattr(http_server, "DEFAULT_PORT", port)
        assert start_server(port=None).port != port
        with pytest.raises(InputError, match=f"port {port}"):
            start_server(port=port)
    assert start_server(port=None).port == port


def test_browser_is_opened_through_a_private_visible_file(start_server, monkeypatch, tmp_path):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    opened_urls = []
    monkeypatch.setattr(webbrowser, "open", opened_urls.append)
    with start_server() as server:
        server.open_browser()
        [url] = wait_until(lambda: opened_urls)
        assert server.access.token not in url
        redirect_file = Path(url2pathname(urlsplit(url).path))
        assert f"{server.address}?ticket=" in redirect_file.read_text()
        assert server.access.token not in redirect_file.read_text()
        assert (redirect_file.parent, redirect_file.name[0]) == (tmp_path, "g")
        assert redirect_file.stat().st_mode & 0o077 == 0
    assert not redirect_file.exists()


def test_state_directory_from_newer_version_is_rejected_unmodified(start_server, tmp_path):
    start_server().close()
    directory = tmp_path / "state" / "private"
    with closing(sqlite3.connect(directory / "gainscope.sqlite")) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")

    def read_contents():
        return {
            path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns)
            for path in directory.rglob("*")
        }

    expected = read_contents()
    with pytest.raises(InputError, match="newer version"):
        start_server()
    assert read_contents() == expected


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_state_directory_is_accessible_only_to_owner(start_server, tmp_path):
    start_server()
    directory = tmp_path / "state"
    assert {path.stat().st_mode & 0o077 for path in [directory, *directory.rglob("*")]} == {0}
