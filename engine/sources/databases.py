"""What all databases share: choosing a table, quoting its name and bounding an upload's time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.messages import quote_list, quote_text
from gainscope.engine.reading.sheets import make_sheet_note
from gainscope.engine.sources.request import ReadRequest

BATCH_ROW_COUNT = 10_000
LIMITED_READ_TIMEOUT_SECONDS = 300


class Relation(NamedTuple):
    """A table or a view."""

    identifier: str
    """Its quoted, qualified name."""
    is_view: bool


class Statement(NamedTuple):
    sql: str
    row_count: int | None
    """The size of the result, if it is known beforehand."""
    notes: list[Note]
    is_view: bool = False


def quote_identifier(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def name_relations(rows: Sequence[Sequence[str]], default_schema: str) -> dict[str, Relation]:
    """Index rows of (schema, name, `table_type`) by the name that the `sheet` option takes."""
    return {
        name if schema == default_schema else f"{schema}.{name}": Relation(
            quote_identifier(schema, name), table_type.upper() == "VIEW"
        )
        for schema, name, table_type in rows
    }


def choose_statement(
    request: ReadRequest,
    list_relations: Callable[[], Mapping[str, Relation]],
    count_rows: Callable[[str], int] | None,
) -> Statement:
    """Return the request's query, or one that reads the table that its `sheet` option names.

    With neither, the table with the most rows is read. A server passes no `count_rows`: its
    tables may be huge, so one of several must be named.
    """
    name = request.options.sheet
    if request.query is not None:
        if name is not None:
            raise InputError("Give --query or --sheet, not both.")
        if not request.query.strip():
            raise InputError("--query is empty.")
        return Statement(request.query, None, [])
    relations = list_relations()
    names = list(relations)
    if not names:
        raise InputError("The database has no tables.")
    if name is not None and name not in relations:
        raise InputError(
            f"There is no table {quote_text(name)} in the database. It has {quote_list(names, 20)}."
        )
    if name is None and len(names) > 1 and count_rows is None:
        raise InputError(
            f"The database has the tables {quote_list(names, 20)}. "
            "Name one with --sheet, or give --query."
        )
    # Counting a view would run it.
    row_counts = {
        candidate: count_rows(relations[candidate].identifier)
        for candidate in (names if name is None else [name])
        if count_rows and not relations[candidate].is_view
    }
    if name is None:
        name = max(row_counts, key=row_counts.__getitem__, default=names[0])
    notes = [make_sheet_note(name, names)] if count_rows and len(names) > 1 else []
    identifier, is_view = relations[name]
    return Statement(f"SELECT * FROM {identifier}", row_counts.get(name), notes, is_view)


@contextmanager
def interrupt_after_timeout(request: ReadRequest, interrupt: Callable[[], None]) -> Iterator[None]:
    """Bound the time of a read that has a size limit: an uploaded view may never return a row."""
    has_expired = threading.Event()

    def handle_timeout() -> None:
        has_expired.set()
        interrupt()

    timer = threading.Timer(LIMITED_READ_TIMEOUT_SECONDS, handle_timeout)
    timer.daemon = True
    if request.max_bytes is not None:
        timer.start()
    try:
        yield
    except Exception:
        if has_expired.is_set():
            raise InputError(
                f"Reading the database took more than {LIMITED_READ_TIMEOUT_SECONDS} seconds."
            ) from None
        raise
    finally:
        timer.cancel()
