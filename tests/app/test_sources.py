"""Databases, URLs and Arrow objects in the catalog, the commands, the server and `explore`."""

import asyncio
import gzip
import json
import sqlite3
from contextlib import closing

import duckdb
import msgspec
import polars as pl
import pytest

from benchmarks.session_client import SessionClient
from gainscope.app import explore
from gainscope.app.storage.catalog import Catalog, FileSource
from gainscope.app.storage.database import Database
from gainscope.app.storage.quota import DiskQuota
from gainscope.app.storage.uploads import UploadStore
from gainscope.app.storage.user import User
from gainscope.engine import InputError
from gainscope.engine.reading import FileOptions
from tests.commands import launch_server, run_command
from tests.engine.sources.postgresql_server import PASSWORD
from tests.engine.sources.servers import execute_statements, http_server, postgresql_url
from tests.polling import wait_until

__all__ = ["http_server", "postgresql_url"]

USER = User("owner")
CSV = b"x,y\n1,a\n2,b\n3,a\n"
SERIES_QUERY = "SELECT x, x > 30 AS y FROM generate_series(1, 40) x"


@pytest.fixture
def create_catalog(tmp_path):
    database = Database(tmp_path / "state")
    uploads = UploadStore(
        database, DiskQuota(10**7, tmp_path / "state" / "uploads"), max_bytes=10**7, read_only=False
    )
    return lambda **tables: Catalog(tables, database, uploads, lambda table: None)


def upload_content(catalog, name, content):
    upload = catalog.uploads.begin_upload(name, len(content))
    upload.file.write(content)
    return upload.commit(USER)


def test_url_is_downloaded_only_at_the_start_and_on_reload(create_catalog, http_server):
    http_server.files["/a.csv"] = CSV
    catalog = create_catalog(sales=f"http://{http_server.host}/a.csv")
    no_header = FileOptions(header_rows=0)
    assert catalog.open_table("sales").n_rows == 3
    assert catalog.open_table("sales", options=no_header).n_rows == 4
    assert catalog.list_sheets("sales") == []
    assert len(http_server.requests) == 1

    http_server.files["/a.csv"] += b"4,b\n"
    assert catalog.reload_table("sales").n_rows == 4
    assert catalog.open_table("sales", options=no_header).n_rows == 5
    assert len(http_server.requests) == 2

    del http_server.files["/a.csv"]
    with pytest.raises(InputError, match="404"):
        catalog.reload_table("sales")
    assert catalog.open_table("sales", options=FileOptions(skip_rows=0)).n_rows == 4
    catalog.close()


@pytest.mark.slow
def test_only_reload_runs_the_query_again(create_catalog, postgresql_url):
    execute_statements(
        postgresql_url, "CREATE TABLE a AS SELECT 1 AS x", "CREATE TABLE b AS SELECT 1 AS private"
    )
    by_query = FileSource(postgresql_url, query="SELECT * FROM a")
    catalog = create_catalog(query=by_query, table=FileSource(postgresql_url, FileOptions("a")))
    tables = {name: catalog.open_table(name) for name in ("query", "table")}
    execute_statements(postgresql_url, "INSERT INTO a VALUES (2)")
    for name, table in tables.items():
        assert catalog.open_table(name, options=FileOptions(sheet="b")) is table
        assert catalog.list_sheets(name) == []
        assert catalog.can_reload(name)
        reloaded = catalog.reload_table(name, options=FileOptions(sheet="b"))
        assert (reloaded.names, reloaded.n_rows) == (("x",), 2)
        assert catalog.open_table(name) is reloaded
    assert "analyst" not in repr(by_query)


def test_browser_cannot_name_a_url_or_a_query(create_catalog, http_server):
    catalog, url = create_catalog(), f"http://{http_server.host}/a.csv"
    with pytest.raises(InputError, match="no table called"):
        catalog.open_table(url)
    name = catalog.import_upload(upload_content(catalog, url, CSV), USER)
    assert not catalog.can_reload(name)
    assert http_server.requests == []
    assert msgspec.convert({"query": "SELECT 1"}, FileOptions) == FileOptions()


def test_uploaded_database_has_sheets(create_catalog):
    catalog = create_catalog()
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE a AS SELECT 1 x; CREATE TABLE b AS SELECT 2 y")
        upload_id = upload_content(catalog, "shop.db", connection.serialize())
    assert catalog.list_upload_sheets(upload_id, USER) == ["a", "b"]
    name = catalog.import_upload(upload_id, USER)
    assert catalog.open_table(name, options=FileOptions(sheet="b")).names == ("y",)


def test_uploaded_database_cannot_read_other_files(create_catalog, tmp_path):
    (tmp_path / "private.csv").write_bytes(CSV)
    with duckdb.connect(tmp_path / "x.db") as connection:
        connection.execute(f"CREATE VIEW v AS FROM read_csv('{tmp_path}/private.csv')")
    catalog = create_catalog()
    upload_id = upload_content(catalog, "x.db", (tmp_path / "x.db").read_bytes())
    with pytest.raises(InputError, match="views are not run"):
        catalog.import_upload(upload_id, USER)


@pytest.mark.slow
def test_report_has_no_secret(postgresql_url, http_server):
    http_server.files["/a.csv"] = CSV
    signed_url = f"http://me:s3cret@{http_server.host}/a.csv?signature=s3cret"
    host_only_url = postgresql_url.removesuffix("/postgres") + "?dbname=postgres"
    for arguments in [signed_url], [host_only_url, "--query", SERIES_QUERY]:
        result = run_command("report", *arguments, "--where", "x > 2")
        assert "<html" in result.stdout
        assert "s3cret" not in result.output


@pytest.mark.slow
def test_server_shows_and_stores_no_secret(tmp_path, postgresql_url, http_server, monkeypatch):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (x)")
        http_server.files["/shop.db"] = connection.serialize()
    signed_url = f"http://me:s3cret@{http_server.host}/shop.db?signature=s3cret"
    (temp_directory := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp_directory))

    async def get_payloads(url):
        client = await SessionClient(url).connect()
        await client.send_command("header.tables")
        await client.send_command("views.save", name="First", note="", author="A")
        client.close()
        return client.payloads

    query = "SELECT 1 AS x UNION SELECT 2"
    with launch_server(tmp_path, postgresql_url, signed_url, "--query", query) as server:
        try:
            payloads = asyncio.run(get_payloads(server.stdout.readline().strip()))
        finally:
            server.terminate()
        output = "".join(server.communicate())
    assert payloads["tables"] == ["postgres", "shop.db"]
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"First" in stored
    assert "s3cret" in PASSWORD
    assert "s3cret" not in json.dumps(payloads) + output + stored.decode("latin-1")
    assert list(temp_directory.glob("gainscope-*")) == []


@pytest.mark.slow
def test_sigterm_during_a_read_leaves_no_temporary_file(tmp_path, monkeypatch):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(
            "CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) "
            "SELECT max(n) FROM r"
        )
        content = gzip.compress(connection.serialize())
    (temp_directory := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp_directory))

    async def start_reading(url):
        client = await SessionClient(url).connect()
        upload_id = await client.upload_file("endless.db.gz", content)
        task = asyncio.create_task(client.send_command("open_file.read", upload=upload_id))
        await asyncio.to_thread(wait_until, lambda: list(temp_directory.glob("*/gainscope-*/*")))
        task.cancel()

    with launch_server(tmp_path, "cars") as server:
        try:
            asyncio.run(start_reading(server.stdout.readline().strip()))
        finally:
            server.terminate()
    assert list(temp_directory.glob("gainscope-*")) == []


def test_explore_takes_a_polars_frame(tmp_path):
    with explore(pl.DataFrame({"x": range(40)}), show=False, state=tmp_path) as explorer:
        explorer.select("x >= 38")
        assert explorer.rows["x"].tolist() == [38, 39]
