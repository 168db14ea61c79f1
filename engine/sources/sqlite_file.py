"""SQLite files. A value has its own type, whatever its column declares."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path
from types import NoneType

import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.convert import to_text
from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.decompression import check_size
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.sources.arrow_tables import (
    collect_batches,
    concatenate_arrays,
    concatenate_as_text,
)
from gainscope.engine.sources.databases import (
    BATCH_ROW_COUNT,
    Relation,
    choose_statement,
    interrupt_after_timeout,
    name_relations,
)
from gainscope.engine.sources.request import ReadRequest

_RELATIONS_QUERY = r"""
    SELECT 'main', name, type FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
    AND sql NOT LIKE 'CREATE VIRTUAL %' ORDER BY name
"""
_ISO_TIME_PATTERN = r"^(\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?)?$"
_MAX_LIMITED_VALUE_BYTES = 1 << 24


def list_tables(path: Path) -> list[str]:
    with _connect(path) as connection:
        return list(_list_relations(connection))


def parse_database(path: Path, request: ReadRequest) -> RawTable:
    with _connect(path) as connection, interrupt_after_timeout(request, connection.interrupt):
        statement = choose_statement(
            request,
            lambda: _list_relations(connection),
            lambda table: connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0],
        )
        if request.max_bytes is not None:
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_LIMITED_VALUE_BYTES)
        cursor = connection.execute(statement.sql)
        labels = [column[0] for column in cursor.description or ()]
        rows = cursor if request.max_bytes is None else _limit_rows(cursor, request.max_bytes)
        batches = collect_batches(
            (
                pa.record_batch(list(map(_convert_values, zip(*batch, strict=True))), labels)
                for batch in batched(rows, BATCH_ROW_COUNT)
            ),
            request,
            statement.row_count,
        )
    names = make_column_names(labels, statement.notes)
    columns, untyped_names = {}, set()
    for name in request.select_columns(names):
        index = names.index(name)
        chunks = [batch.column(index) for batch in batches] or [pa.nulls(0)]
        array = concatenate_arrays(chunks)
        # SQLite has no time type: by convention, times are ISO text.
        if array is None or pa.types.is_large_string(array.type) or _are_iso_times(array):
            array = concatenate_as_text(chunks)
            untyped_names.add(name)
        columns[name] = array
    row_count = sum(batch.num_rows for batch in batches)
    return RawTable(row_count, columns, statement.notes, is_typed=True, untyped_names=untyped_names)


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a connection that cannot write, or open any other file."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_TRUSTED_SCHEMA, False)
            connection.text_factory = to_text
            yield connection
    except sqlite3.Error as error:
        raise InputError(f"SQLite reports: {error}.") from None


def _list_relations(connection: sqlite3.Connection) -> dict[str, Relation]:
    return name_relations(connection.execute(_RELATIONS_QUERY).fetchall(), "main")


def _limit_rows(cursor: sqlite3.Cursor, max_bytes: int) -> Iterator[Sequence[object]]:
    """Check the size after each row, because a view can generate values of any length."""
    byte_count = 0
    for row in cursor:
        byte_count += sum(len(value) for value in row if type(value) in (str, bytes))
        check_size(byte_count, max_bytes)
        yield row


def _convert_values(values: Sequence[object]) -> pa.Array:
    """Return numbers, `string` for text, or `large_string` for a mixture that needs inference."""
    types = set(map(type, values)) - {NoneType}
    if types <= {int, float} or types == {str}:
        with suppress(pa.ArrowInvalid):  # An integer among floats may not convert exactly.
            return pa.array(values)
    texts = [None if value is None else to_text(value) for value in values]
    return pa.array(texts, pa.string() if types <= {str, bytes} else pa.large_string())


def _are_iso_times(array: pa.ChunkedArray) -> bool:
    return bool(
        pa.types.is_string(array.type)
        and pc.all(pc.match_substring_regex(array, _ISO_TIME_PATTERN)).as_py()
    )
