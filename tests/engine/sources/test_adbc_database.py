"""SQLite's ADBC driver stands in for any that the user installs."""

import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest

from gainscope.engine import InputError, read_table
from tests.engine.sources.values import get_all_values, get_error_traceback


@pytest.fixture
def url(tmp_path, monkeypatch):
    library = files("adbc_driver_sqlite") / "libadbc_driver_sqlite.so"
    (tmp_path / "sqlite.toml").write_text(f"[Driver]\nshared = '{library}'\n")
    monkeypatch.setenv("ADBC_DRIVER_PATH", str(tmp_path))
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (1), (NULL)")
    return f"sqlite://{tmp_path}/shop.db"


def test_query_only_reads(url):
    for query in (
        "DROP TABLE t",
        "SELECT 1; DROP TABLE t",
        "WITH a AS (SELECT 1) DELETE FROM t RETURNING x",
    ):
        with pytest.raises(InputError, match="one SELECT"):
            read_table(url, query=query)
    assert get_all_values(read_table(url, query="SELECT * FROM t;")) == {"x": [1, None]}


def test_errors_show_no_secret(url):
    text = get_error_traceback(f"{url}?vfs=hunter2", query="SELECT 1")
    assert "shop.db?vfs=***" in text
    assert "hunter2" not in text


def test_absent_driver_or_query():
    with pytest.raises(InputError, match="ADBC driver 'absent' failed"):
        read_table("absent://127.0.0.1/shop", query="SELECT 1")
    with pytest.raises(InputError, match="needs --query"):
        read_table("absent://127.0.0.1/shop")
