"""Time a PostgreSQL query against `pandas.read_sql`, and a Polars frame against its pandas twin.

`read_table` includes building the ranking index, which `read_sql` does not. The server is started
in a temporary directory, and shares this machine's cores.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
import polars as pl
import sqlalchemy

from benchmarks.timing import time_call
from gainscope.engine import Table, read_table
from tests.engine.sources.postgresql_server import run_postgresql

ROW_COUNT = 1_000_000
QUERY = "SELECT * FROM orders"
CREATE_STATEMENT = f"""
    CREATE TABLE orders AS SELECT
        n::bigint AS id,
        (random() * 50000)::integer AS customer,
        CASE WHEN random() > 0.05 THEN (random() * 20)::integer END AS quantity,
        (random() * 1000)::numeric(10, 2) AS price,
        random() AS discount,
        CASE WHEN random() > 0.05 THEN random() * 40 END AS weight,
        timestamptz '2024-01-01 00:00Z' + random() * interval '365 days' AS ordered_at,
        random() < 0.1 AS is_returned,
        'region ' || (random() * 8)::integer AS region,
        'product ' || (random() * 2000)::integer AS product
    FROM generate_series(1, {ROW_COUNT}) n
"""


def time_interleaved(repeat_count: int, *functions: Callable[[], object]) -> list[float]:
    """Return each function's median seconds, over rounds that call each once."""
    rounds = [[time_call(function)[1] for function in functions] for _ in range(repeat_count)]
    return list(np.median(rounds, axis=0))


def compare_database_readers(url: str) -> pd.DataFrame:
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        for statement in "SELECT setseed(0)", CREATE_STATEMENT, "VACUUM orders":
            connection.exec_driver_sql(statement)
    frame, table = pd.read_sql(QUERY, engine), read_table(url, query=QUERY)
    pd.testing.assert_frame_equal(table.frame().astype(frame.dtypes), frame)
    seconds, pandas_seconds = time_interleaved(
        3, lambda: read_table(url, query=QUERY), lambda: pd.read_sql(QUERY, engine)
    )
    engine.dispose()
    print(
        f"PostgreSQL, {ROW_COUNT:,} × {len(table.names)}: read_table {seconds:.2f} s, "
        f"pandas.read_sql (SQLAlchemy, psycopg) {pandas_seconds:.2f} s, "
        f"{pandas_seconds / seconds:.1f} times as fast (target: 2)"
    )
    return frame


def compare_frames(frame: pd.DataFrame) -> None:
    polars_frame = pl.from_pandas(frame)
    assert Table(polars_frame).infos == Table(frame).infos
    seconds, pandas_seconds = time_interleaved(9, lambda: Table(polars_frame), lambda: Table(frame))
    print(
        f"The same rows: Table(polars_frame) {seconds * 1000:.0f} ms, "
        f"Table(pandas_frame) {pandas_seconds * 1000:.0f} ms, "
        f"{pandas_seconds / seconds:.2f} times as fast (target: 1)"
    )


if __name__ == "__main__":
    with run_postgresql() as server_url:
        orders = compare_database_readers(server_url)
    compare_frames(orders)
