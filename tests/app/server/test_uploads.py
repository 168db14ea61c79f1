import gzip

import pytest

from gainscope.app.storage import uploads
from gainscope.app.storage.user import User
from gainscope.engine import InputError
from gainscope.engine.reading import AmbiguousFormatError, FileOptions
from tests.app.server.client import CSV, TOKEN_USER, Client, upload_file
from tests.polling import wait_until


def list_stored_filenames(server):
    return [path.name for path in server.catalog.uploads.directory.glob("*/*")]


def send_upload_headers(server, content_length):
    """Return the connection of an upload whose body has not been sent."""
    client = Client.with_token(server)
    connection = client.create_connection()
    headers = client.headers | {"Content-Length": str(content_length)}
    connection.request("POST", "/upload?name=large.csv", headers=headers)
    return connection


def test_imported_upload_persists_across_restart_with_its_options(start_server):
    with start_server() as server:
        options = FileOptions(header_rows=0)
        assert server.catalog.import_upload(upload_file(server), TOKEN_USER, options) == "sales.csv"
        assert server.catalog.import_upload(upload_file(server), TOKEN_USER) == "sales.csv (2)"
    catalog = start_server().catalog
    assert [catalog.open_table(name).n_rows for name in catalog.list_names()[-2:]] == [4, 3]


def test_failed_import_can_be_retried_without_another_upload(start_server):
    server = start_server()
    upload_id = upload_file(server, content=b"day,n\n01/02/2024,1\n03/04/2024,2\n")
    with pytest.raises(AmbiguousFormatError):
        server.catalog.import_upload(upload_id, TOKEN_USER)
    assert "sales.csv" not in server.catalog.list_names()
    name = server.catalog.import_upload(upload_id, TOKEN_USER, FileOptions(dates="day-first"))
    assert server.catalog.open_table(name).info("day").min.startswith("2024-02-01")


def test_import_error_omits_server_directory(start_server):
    server = start_server()
    with pytest.raises(InputError, match="empty") as error:
        server.catalog.import_upload(upload_file(server, content=b""), TOKEN_USER)
    assert str(server.settings.state_directory) not in str(error.value)


def test_only_the_owner_can_import_an_upload(start_server):
    server = start_server()
    with pytest.raises(InputError, match="no longer"):
        server.catalog.import_upload(upload_file(server), User("other"))


@pytest.mark.parametrize(
    ("filename", "expected"),
    [
        ("../../x.csv", "x.csv"),
        ("C:\\data\\größe.csv", "größe.csv"),
        ("..", "upload"),
        ("<b>\n.csv", "_b__.csv"),
        ("é" * 300 + ".csv", "é" * 98 + ".csv"),
    ],
)
def test_filename_is_sanitized(start_server, filename, expected):
    server = start_server()
    upload_file(server, filename)
    assert list_stored_filenames(server) == [expected]


def test_oversized_upload_is_rejected_before_its_body_is_sent(start_server):
    server = start_server()
    response = send_upload_headers(server, 2_000_000_001).getresponse()
    assert response.status == 413
    assert b"2,000 MB" in response.read()
    assert list_stored_filenames(server) == []


def test_upload_limit_applies_after_decompression(start_server):
    server = start_server(upload_limit=10_000)
    upload_id = upload_file(server, "large.csv.gz", gzip.compress(b"x\n" + b"1\n" * 100_000))
    with pytest.raises(InputError, match="limit"):
        server.catalog.import_upload(upload_id, TOKEN_USER)


def test_upload_is_streamed_to_disk_and_deleted_on_disconnect(start_server):
    server = start_server()
    connection = send_upload_headers(server, 500_000_000)
    connection.send(b"1" * 3_000_000)
    directory = server.catalog.uploads.directory
    wait_until(lambda: sum(path.stat().st_size for path in directory.glob("*/*")) > 2_000_000)
    connection.close()
    wait_until(lambda: not list(directory.iterdir()))


def test_disk_quota_persists_across_restart_until_table_is_removed(start_server):
    with start_server(disk_limit=len(CSV) + 5) as server:
        name = server.catalog.import_upload(upload_file(server), TOKEN_USER)
    server = start_server(disk_limit=len(CSV) + 5)
    client = Client.with_token(server)
    assert "--disk-limit" in client.upload_file("more.csv", CSV).parse_json()["error"]
    server.catalog.remove_table(name)
    assert list_stored_filenames(server) == []
    assert client.upload_file("more.csv", CSV).status == 200


def test_read_only_server_opens_uploads_but_rejects_changes(start_server):
    writable = start_server()
    name = writable.catalog.import_upload(upload_file(writable), TOKEN_USER)
    server = start_server(read_only=True)
    assert server.catalog.open_table(name).n_rows == 3
    assert Client.with_token(server).upload_file("more.csv", CSV).status == 403
    with pytest.raises(InputError, match="read-only"):
        server.catalog.remove_table(name)


def test_unimported_and_partial_uploads_expire(start_server, monkeypatch):
    server = start_server()
    server.catalog.import_upload(upload_file(server, "imported.csv"), TOKEN_USER)
    upload_file(server, "unread.csv")
    partial_file = server.catalog.uploads.directory / "killed" / "partial.csv"
    partial_file.parent.mkdir()
    partial_file.touch()
    server.catalog.uploads.delete_expired()
    assert len(list_stored_filenames(server)) == 3
    monkeypatch.setattr(uploads, "UNREAD_UPLOAD_LIFETIME_SECONDS", -5)
    server.catalog.uploads.delete_expired()
    assert list_stored_filenames(server) == ["imported.csv"]


@pytest.mark.parametrize(
    "settings",
    [{"allow_hosts": ["data.example"]}, {"prefix": "/team"}, {"trusted_proxies": ["127.0.0.1"]}],
)
def test_shared_server_has_no_private_uploads_or_token(start_server, settings):
    private = start_server()
    name = private.catalog.import_upload(upload_file(private), TOKEN_USER)
    shared = start_server(**settings)
    assert name not in shared.catalog.list_names()
    assert shared.access.token != private.access.token
