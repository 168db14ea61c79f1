import gzip
import sqlite3
import sys
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from gainscope.engine import InputError, read_table
from gainscope.engine.sources import databases, list_sheets, sqlite_file
from tests.engine.sources.values import (
    TYPES_QUERY,
    assert_types_survive,
    get_all_values,
    get_values,
)

SCHEMA = '''
    CREATE TABLE "a ""b""" (x INTEGER); INSERT INTO "a ""b""" VALUES (7);
    CREATE TABLE orders (id BIGINT, item TEXT);
    INSERT INTO orders VALUES (9223372036854775807, '007'), (NULL, 'NA'), (2, NULL);
    CREATE VIEW small AS SELECT * FROM orders WHERE id = 2;
'''
RECURSIVE_VIEW = """
    CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION ALL SELECT n + 1 FROM r)
"""


def create_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script.replace("::BIGINT", ""))
    return path


def create_duckdb(path, script):
    with duckdb.connect(path, config={"autoinstall_known_extensions": False}) as connection:
        connection.execute(script)
    return path


@pytest.fixture(params=[create_sqlite, create_duckdb])
def create_database(request, tmp_path):
    return lambda script: request.param(tmp_path / "it's a #1?.db", script)


def test_tables_are_chosen_like_sheets(create_database):
    path = create_database(SCHEMA)
    assert list_sheets(path) == ['a "b"', "orders", "small"]
    table = read_table(path)
    assert get_all_values(table) == {"id": [2**63 - 1, None, 2], "item": ["007", "NA", None]}
    assert table.typed_notes[0].sheet_name == "orders"
    assert get_all_values(read_table(path, sheet='a "b"')) == {"x": [7]}
    assert read_table(path, sheet="small").n_rows == 1
    with pytest.raises(InputError, match="There is no table"):
        read_table(path, sheet="orders WHERE id = 2")


def test_query(create_database):
    path = create_database(SCHEMA)
    table = read_table(path, query="SELECT id, id FROM orders WHERE id < 5; -- small")
    assert list(get_all_values(table).values()) == [[2], [2]]
    for query, message in ("SELECT typo FROM orders", "typo"), ("SELECT 1 AS x WHERE 0", "no rows"):
        with pytest.raises(InputError, match=message):
            read_table(path, query=query)
    with pytest.raises(InputError, match="not both"):
        read_table(path, query="SELECT 1", sheet="orders")


def test_query_cannot_write(create_database, tmp_path):
    path = create_database(SCHEMA)
    content, output = path.read_bytes(), tmp_path / "output"
    for query in (
        "DELETE FROM orders RETURNING id",
        "SELECT 1; DROP TABLE orders",
        f"ATTACH '{output}' AS other",
        f"VACUUM INTO '{output}'",
        f"COPY orders TO '{output}'",
    ):
        with pytest.raises(InputError):
            read_table(path, query=query)
    assert path.read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


def test_endless_sqlite_view_meets_the_size_limit_or_the_timeout(tmp_path, monkeypatch):
    silent_view = RECURSIVE_VIEW.replace("endless", "silent")
    script = f"{RECURSIVE_VIEW} SELECT n FROM r; {silent_view} SELECT max(n) FROM r"
    path = create_sqlite(tmp_path / "x.db", script)
    with pytest.raises(InputError, match="limit"):
        read_table(path, sheet="endless", max_bytes=1_000_000)
    monkeypatch.setattr(databases, "LIMITED_READ_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(InputError, match="took more than"):
        read_table(path, sheet="silent", max_bytes=1_000_000)


def test_compressed_and_truncated_files(create_database, tmp_path):
    content = create_database(SCHEMA).read_bytes()
    (tmp_path / "copy.gz").write_bytes(gzip.compress(content))
    assert read_table(tmp_path / "copy.gz").n_rows == 3
    (tmp_path / "cut").write_bytes(content[:5000])
    with pytest.raises(InputError, match="reports"):
        read_table(tmp_path / "cut")


@pytest.mark.parametrize("batch_row_count", [1, 100])
def test_sqlite_values_of_mixed_types(tmp_path, monkeypatch, batch_row_count):
    monkeypatch.setattr(sqlite_file, "BATCH_ROW_COUNT", batch_row_count)
    path = create_sqlite(
        tmp_path / "mixed",
        """CREATE TABLE t (a, b, day, digits, blob); INSERT INTO t VALUES
        (1, 1, '2024-01-31 10:30:00', '10', x'ff'), (2.5, '', NULL, '20', 'text'),
        (NULL, 3, '2024-02-01 00:00:00', '30', NULL)""",
    )
    assert get_all_values(read_table(path)) == {
        "a": [1, 2.5, None],
        "b": [1, None, 3],
        "day": [pd.Timestamp("2024-01-31 10:30"), None, pd.Timestamp("2024-02-01")],
        "digits": ["10", "20", "30"],
        "blob": ["\\xff", "text", None],
    }


def test_duckdb_types_survive_in_any_schema(tmp_path):
    script = f"CREATE SCHEMA sales; CREATE TABLE sales.t AS {TYPES_QUERY}"
    assert_types_survive(read_table(create_duckdb(tmp_path / "x.db", script), sheet="sales.t"))


def test_duckdb_types_that_arrow_lacks_are_text(tmp_path):
    script = "CREATE TABLE t AS SELECT 1 a, '101'::BIT b, 7::BIGNUM c, '10:00:00+01'::TIMETZ d"
    table = read_table(create_duckdb(tmp_path / "x.db", script))
    assert get_all_values(table) == {"a": [1], "b": ["101"], "c": ["7"], "d": ["10:00:00+01"]}


def test_uploaded_duckdb_table_meets_the_size_limit_and_its_views_are_not_run(tmp_path):
    script = "CREATE TABLE t AS FROM range(1000000); CREATE VIEW v AS FROM duckdb_databases()"
    path = create_duckdb(tmp_path / "x.db", script)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(path, sheet="t", max_bytes=1_000_000)
    with pytest.raises(InputError, match="views are not run"):
        read_table(path, sheet="v", max_bytes=1_000_000)


@pytest.mark.parametrize(
    "script",
    [
        "CREATE VIEW v AS FROM read_csv('{path}')",
        "CREATE VIEW v AS FROM '{path}'",
        "CREATE VIEW v AS FROM glob('{path}')",
        "CREATE MACRO m() AS TABLE FROM read_text('{path}'); CREATE VIEW v AS FROM m()",
    ],
)
def test_only_a_query_lets_duckdb_read_other_files(tmp_path, script):
    private_path = tmp_path / "private.csv"
    private_path.write_text("word\nconfidential\n")
    path = create_duckdb(tmp_path / "x.db", script.format(path=private_path))
    with pytest.raises(InputError, match="outside its database"):
        read_table(path)
    assert read_table(path, query="FROM v").n_rows == 1


def test_duckdb_never_loads_extensions(tmp_path):
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    table = read_table(create_duckdb(tmp_path / "x.db", SCHEMA), query=query)
    assert get_values(table, "value") == ["false", "false"]


def test_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    path = create_duckdb(tmp_path / "x.db", SCHEMA)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match=r'uv sync --extra databases.*install "\.\[databases\]"'):
        read_table(path)
