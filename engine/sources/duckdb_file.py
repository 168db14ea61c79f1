"""DuckDB files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.sources.arrow_tables import collect_table, make_raw_table
from gainscope.engine.sources.databases import (
    BATCH_ROW_COUNT,
    Relation,
    choose_statement,
    interrupt_after_timeout,
    name_relations,
    quote_identifier,
)
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.request import ReadRequest

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Qualified, because a macro or a view in the file could shadow an unqualified name.
_RELATIONS_QUERY = """
    SELECT table_schema, table_name, table_type FROM system.information_schema.tables
    ORDER BY table_schema, table_name
"""
_OPAQUE_TYPE_NAMES = ("BIT", "BIGNUM", "TIME WITH TIME ZONE")
_MIN_MEMORY_LIMIT_BYTES = 1 << 28


def list_tables(path: Path) -> list[str]:
    with _connect(path) as connection:
        return list(_list_relations(connection))


def parse_database(path: Path, request: ReadRequest) -> RawTable:
    with (
        _connect(path, request.query is not None, request.max_bytes) as connection,
        interrupt_after_timeout(request, connection.interrupt),
    ):
        statement = choose_statement(
            request,
            lambda: _list_relations(connection),
            lambda table: connection.execute(
                f"SELECT system.main.count_star() FROM {table}"
            ).fetchall()[0][0],
        )
        if statement.is_view and request.max_bytes is not None:
            # A view can list the server's paths and settings, or build values of any size.
            raise InputError(
                "An uploaded DuckDB file's views are not run. Choose one of its tables."
            )
        parsed = connection.extract_statements(statement.sql)
        # A read-only database still allows COPY, which writes files, and INSTALL.
        if [part.type.name for part in parsed] != ["SELECT"]:
            raise InputError("--query must be one SELECT statement.")
        # `execute` would hold the whole result in memory before any size check.
        reader = _cast_opaque_types(connection.sql(statement.sql)).to_arrow_reader(BATCH_ROW_COUNT)
        raw = make_raw_table(collect_table(reader, request, statement.row_count), request)
    raw.notes[:0] = statement.notes
    return raw


@contextmanager
def _connect(
    path: Path, allow_external_access: bool = False, max_bytes: int | None = None
) -> Iterator[DuckDBPyConnection]:
    """Open a read-only connection that never loads an extension.

    Without `allow_external_access`, the file's views and macros cannot reach any other file.
    """
    require_extra("databases", "duckdb", "A DuckDB file")
    import duckdb

    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": "",
    }
    if max_bytes is not None:
        config["memory_limit"] = f"{max(max_bytes, _MIN_MEMORY_LIMIT_BYTES)}B"
    path_literal = "'" + str(path.resolve()).replace("'", "''") + "'"
    try:
        # Connecting to `path` itself would share one configuration with all its other connections.
        with duckdb.connect(config=config) as connection:
            connection.execute(f"ATTACH {path_literal} AS source (READ_ONLY)")
            connection.execute("SET TimeZone = 'UTC'")
            if not allow_external_access:
                connection.execute("SET enable_external_access = false")
            connection.execute("USE source; SET lock_configuration = true")
            yield connection
    except duckdb.PermissionException:
        raise InputError(
            "The view reads data outside its database, which only --query may do."
        ) from None
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise InputError(f"DuckDB reports: {error}") from None


def _cast_opaque_types(relation: DuckDBPyRelation) -> DuckDBPyRelation:
    """Cast to text the types that would reach Arrow as raw bytes, or without their zone."""
    casts = ["::VARCHAR" if str(each) in _OPAQUE_TYPE_NAMES else "" for each in relation.types]
    if not any(casts):
        return relation
    expressions = (
        f"#{index + 1}{casts[index]} AS {quote_identifier(name)}"
        for index, name in enumerate(relation.columns)
    )
    return relation.project(", ".join(expressions))


def _list_relations(connection: DuckDBPyConnection) -> dict[str, Relation]:
    return name_relations(connection.execute(_RELATIONS_QUERY).fetchall(), "main")
