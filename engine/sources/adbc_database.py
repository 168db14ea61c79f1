"""Other databases, through the installed ADBC driver that has the name of the URL's scheme."""

from __future__ import annotations

import re
from contextlib import suppress
from urllib.parse import quote, unquote

import pyarrow as pa
import sqlglot
from sqlglot import TokenType

from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.sources.addresses import SUPPORTED_ADDRESSES, parse_address
from gainscope.engine.sources.arrow_tables import collect_table, make_raw_table
from gainscope.engine.sources.databases import choose_statement
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.request import ReadRequest

_WRITE_TOKENS = frozenset(
    {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.MERGE, TokenType.INTO}
)


def parse_database(url: str, request: ReadRequest) -> RawTable:
    """Run the request's query in a transaction that is never committed."""
    driver = parse_address(url).scheme
    if request.query is None:
        raise InputError(
            f"A {driver}:// address needs --query and an ADBC driver of that name. "
            f"{SUPPORTED_ADDRESSES}"
        )
    query = choose_statement(request, dict, None).sql
    _require_select(query)
    require_extra("databases", "adbc_driver_manager", "A database URL")
    from adbc_driver_manager import dbapi

    try:
        with dbapi.connect(driver, url) as connection, connection.cursor() as cursor:
            cursor.execute(query)
            return make_raw_table(collect_table(cursor.fetch_record_batch(), request), request)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        message = _redact_secrets(str(error), url)
        raise InputError(f"The ADBC driver {driver!r} failed: {message}") from None


def _require_select(query: str) -> None:
    """Reject a statement that writes, because few drivers have a read-only mode."""
    types: list[TokenType] = []
    with suppress(sqlglot.TokenError):
        types = [token.token_type for token in sqlglot.tokenize(query)]
    first_type = next((each for each in types if each != TokenType.L_PAREN), None)
    is_select = first_type in (TokenType.SELECT, TokenType.WITH) and _WRITE_TOKENS.isdisjoint(types)
    if not is_select or TokenType.SEMICOLON in types[:-1]:
        raise InputError("--query must be one SELECT statement.")


def _redact_secrets(message: str, url: str) -> str:
    """Remove the password and every parameter's value, which a driver may quote in any form."""
    address = parse_address(url)
    values = [pair.partition("=")[2] for pair in (address.parameters or "").split("&")]
    decoded = [address.password or "", *map(unquote, values)]
    secrets = {*values, *decoded, *(quote(value, "") for value in decoded)} - {""}
    message = re.sub(r"://\S*@", "://***@", message)
    for secret in sorted(secrets, key=len, reverse=True):
        message = message.replace(secret, "***")
    return message
