"""PostgreSQL, read in a read-only transaction by the ADBC driver, which decodes COPY to Arrow."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.convert import try_parse_integers
from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.sources.addresses import Address
from gainscope.engine.sources.arrow_tables import collect_table, make_raw_table
from gainscope.engine.sources.databases import Relation, choose_statement, name_relations
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.request import ReadRequest

if TYPE_CHECKING:
    from adbc_driver_manager.dbapi import Cursor

_RELATIONS_QUERY = """
    SELECT nspname::text, relname::text, CASE relkind WHEN 'v' THEN 'view' ELSE 'table' END
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
    AND has_table_privilege(pg_class.oid, 'SELECT') ORDER BY relispartition, 1, 2
"""
_TRAILING_SEMICOLONS = re.compile(r";(?:[\s;]|--[^\n']*+)*+\Z")
_TYPE_NAME_KEY = b"POSTGRESQL:type"
_DECODED_TYPE_NAMES = frozenset(
    {"bool", "int2", "int4", "int8", "float4", "float8", "numeric", "text", "varchar"}
    | {"date", "time", "timestamp", "timestamptz", "interval"}
)
_CAST_TEMPLATES = {"money": "{}::numeric", "bpchar": "{}::text"}
_OUTPUT_TEXT_TEMPLATE = "nullif(format('%s', {}), '')"


def parse_database(address: Address, request: ReadRequest) -> RawTable:
    require_extra("databases", "adbc_driver_postgresql", "PostgreSQL")
    from adbc_driver_postgresql import dbapi

    try:
        with dbapi.connect(_format_url(address)) as connection, connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            statement = choose_statement(request, lambda: _list_relations(cursor), None)
            query = _TRAILING_SEMICOLONS.sub("", statement.sql)
            schema = cursor.adbc_execute_schema(query)
            cursor.execute(_wrap_query(query, schema))
            table = collect_table(cursor.fetch_record_batch(), request)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        # The driver adds its own status and the whole query to the server's message.
        message = re.sub(r"^.*?(ERROR: +|\[libpq\] )(.*ERROR: +)?", "", str(error), count=1)
        raise InputError(
            f"PostgreSQL reports: {message.partition('Query was:')[0].strip()}"
        ) from None
    arrays = list(map(_parse_numeric, table.columns))
    return make_raw_table(pa.table(arrays, names=schema.names), request)


def _format_url(address: Address) -> str:
    """Percent-encode every part, because libpq quotes a malformed one in its error message."""
    user_info = ":".join(
        quote(part, "") for part in (address.user, address.password) if part is not None
    )
    pairs = [pair.split("=", 1) for pair in (address.parameters or "").split("&") if pair]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("Each parameter of the URL must be NAME=VALUE. Write & in a value as %26.")
    parameters = "&".join("=".join(quote(unquote(part), "") for part in pair) for pair in pairs)
    return f"postgresql://{user_info and user_info + '@'}{address.host}{address.path}?{parameters}"


def _list_relations(cursor: Cursor) -> dict[str, Relation]:
    cursor.execute(_RELATIONS_QUERY)
    return name_relations(cursor.fetchall(), "public")


def _wrap_query(query: str, schema: pa.Schema) -> str:
    """Cast the columns that the driver would return as raw bytes, or `money` as cents."""
    if not schema:
        raise InputError("--query must be one SELECT statement.")
    aliases = [f"column_{index}" for index in range(len(schema))]
    type_names = [field.metadata[_TYPE_NAME_KEY].decode() for field in schema]
    expressions = [
        alias
        if type_name in _DECODED_TYPE_NAMES
        else _CAST_TEMPLATES.get(type_name, _OUTPUT_TEXT_TEMPLATE).format(alias)
        for alias, type_name in zip(aliases, type_names, strict=True)
    ]
    return f"SELECT {', '.join(expressions)} FROM (\n{query}\n) AS result ({', '.join(aliases)})"


def _parse_numeric(array: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parse `numeric`, which the driver returns as text. Integers over 64 bits stay text."""
    if not isinstance(array.type, pa.OpaqueType):
        return array
    text = array.cast(array.type.storage_type)
    if (integers := try_parse_integers(text)) is not None:
        return integers
    has_fraction = pc.any(pc.invert(pc.ascii_is_decimal(pc.ascii_ltrim(text, "-")))).as_py()
    return text.cast(pa.float64()) if has_fraction else text
