"""Write a selection as a SQL `WHERE` expression."""

from __future__ import annotations

import math
import re
from functools import lru_cache

import numpy as np
import pandas as pd

from gainscope.engine.conditions.bounds import Bound, get_comparisons
from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.conditions.polygons import get_polygon_edges
from gainscope.engine.conditions.sql_names import get_sql_names
from gainscope.engine.core.column import ColumnInfo, Value, round_to_dtype
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.geometry import Axis
from gainscope.engine.derived import TimePart, TimeUnit
from gainscope.engine.selection import (
    And,
    Levels,
    Missing,
    Not,
    Or,
    Pattern,
    Polygon,
    Range,
    Rows,
    Selection,
)
from gainscope.engine.table import Table

ROW_INDEX_NAME = "rowid"
TIME_FUNCTIONS: dict[TimeUnit, str] = {"hour": "hour", "weekday": "dayname", "month": "monthname"}

# Keywords that DuckDB or sqlglot accept as a column name only in quotes.
_KEYWORDS = """
    all alter analyse analyze and anti any array as asc asof asymmetric at authorization between
    binary both by call case cast check collate collation column columns concurrently
    connect_by_root constraint create cross current_catalog current_date current_role current_schema
    current_time current_timestamp current_user default deferrable desc describe distinct do drop
    else end except execute explain false fetch for force foreign freeze from full generated glob
    grant group having if ilike in initially inner insert install intersect interval into is isnull
    join lambda lateral leading left like limit list localtime localtimestamp map natural not
    notnull null nullable object offset on only optimize or order outer overlaps partitioned_by
    pivot pivot_longer pivot_wider placing positional prepare primary qualify range references
    regexp release rename reset returning revoke right rlike rollback row savepoint select semi
    session_user show similar some struct summarize symmetric table tablesample then to trailing
    true try_cast tuple uncache union unique unpack unpivot using vacuum values variadic verbose
    when where window with xor
"""
_RESERVED = frozenset(_KEYWORDS.split())
_UNQUOTED_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SCALES = {
    "linear": "{0}",
    "log": "log10(CASE WHEN {0} > 0 THEN {0} END)",
    "symlog": "(sign({0}) * log10(1 + abs({0})))",
}
_FIXED_OFFSET = re.compile(r"(?:UTC)?([+-])(\d\d):(\d\d)")


def to_sql(selection: Selection, table: Table) -> str:
    """Return an expression that is true in DuckDB for exactly the rows of `selection`."""
    if new_names := get_sql_names(table):
        renamed = table.rename_columns(new_names)
        selection = selection.rename_columns(dict(zip(table.names, renamed.names, strict=True)))
        table = renamed
    return _write_selection(selection, table)[0]


@lru_cache(maxsize=65_536)
def quote_identifier(name: str) -> str:
    if _UNQUOTED_IDENTIFIER.fullmatch(name) and name.lower() not in _RESERVED:
        return name
    return '"' + name.replace('"', '""') + '"'


def write_column_sql(info: ColumnInfo) -> str:
    """Write a column reference: its name or, for a time part, the call that computes it."""
    if not isinstance(part := info.derivation, TimePart):
        return quote_identifier(info.name)
    time = quote_identifier(part.source)
    if offset := _FIXED_OFFSET.fullmatch(part.zone or ""):
        minutes = 60 * int(offset[2]) + int(offset[3])
        time = f"{time} AT TIME ZONE 'UTC' {offset[1]} INTERVAL '{minutes}' MINUTE"
    elif part.zone:
        time = f"{time} AT TIME ZONE {write_sql_literal(part.zone)}"
    return f"{TIME_FUNCTIONS[part.unit]}({time})"


def _write_selection(selection: Selection, table: Table) -> tuple[str, str]:
    """Return the expression and its top-level operator: "AND", "OR" or ""."""
    match selection:
        case Range(column=name):
            return _write_range(selection, table.info(name))
        case Levels(column=name):
            return _write_levels(selection, write_column_sql(table.info(name))), ""
        case Pattern(column=name):
            return _write_pattern(selection, write_column_sql(table.info(name))), ""
        case Missing(column=name):
            return f"{write_column_sql(table.info(name))} IS NULL", ""
        case Not(part=Missing(column=name)):
            return f"{write_column_sql(table.info(name))} IS NOT NULL", ""
        case Not(part=part):
            return f"({to_sql(part, table)}) IS NOT TRUE", ""
        case And(parts=()) | Or(parts=()):
            return ("TRUE" if isinstance(selection, And) else "FALSE"), ""
        case And(parts=parts) | Or(parts=parts):
            keyword = "AND" if isinstance(selection, And) else "OR"
            written = (_write_selection(part, table) for part in parts)
            texts = (text if inner in ("", keyword) else f"({text})" for text, inner in written)
            return f" {keyword} ".join(texts), keyword
        case Rows(rows=rows):
            return _write_rows(rows, table), ""
        case Polygon():
            return _write_polygon(selection, table), "AND"
    raise InputError(f"A {type(selection).__name__} selection cannot be written as SQL.")


def _write_range(clause: Range, info: ColumnInfo) -> tuple[str, str]:
    name = write_column_sql(info)
    predicates = [
        f"{name} {op} {_write_bound(bound, info)}" for op, bound in get_comparisons(clause, info)
    ]
    return " AND ".join(predicates) or f"{name} IS NOT NULL", "AND" if len(predicates) > 1 else ""


def _write_levels(clause: Levels, name: str) -> str:
    if not clause.levels:
        return f"{name} IS NOT NULL" if clause.others else "FALSE"
    literals = ", ".join(map(write_sql_literal, clause.levels))
    if len(clause.levels) == 1:
        return f"{name} {'<>' if clause.others else '='} {literals}"
    return f"{name} {'NOT IN' if clause.others else 'IN'} ({literals})"


def _write_pattern(clause: Pattern, name: str) -> str:
    operator = "NOT " * clause.negated + ("ILIKE" if clause.ignore_case else "LIKE")
    escape = " ESCAPE '\\'" if "\\" in clause.pattern else ""
    return f"{name} {operator} {write_sql_literal(clause.pattern)}{escape}"


def _write_rows(rows: tuple[int, ...], table: Table) -> str:
    if any(name.lower() == ROW_INDEX_NAME for name in table.names):
        raise InputError(
            f"SQL cannot select rows by index here, because a column is called {ROW_INDEX_NAME!r}."
            " Export the rows instead."
        )
    return f"{ROW_INDEX_NAME} IN ({', '.join(map(str, rows))})" if rows else "FALSE"


def write_sql_literal(level: Value) -> str:
    """Write `level` as a SQL literal."""
    if isinstance(level, str):
        return "'" + level.replace("'", "''") + "'"
    if isinstance(level, bool):
        return "TRUE" if level else "FALSE"
    return _write_number(level)


def _write_bound(bound: Bound, info: ColumnInfo) -> str:
    if isinstance(bound, pd.Timestamp):
        kind = "TIMESTAMPTZ" if info.zone else "TIMESTAMP_NS" if bound.nanosecond else "TIMESTAMP"
        return f"{kind} '{bound.isoformat(sep=' ')}'"
    if info.dtype.kind == "f" and info.dtype.itemsize < 8 and math.isfinite(bound):
        # DuckDB rounds a decimal to float32 correctly only while its digits fit in one.
        nearest = round_to_dtype(bound, info.dtype)
        text = str(np.float32(bound)) if isinstance(bound, float) else str(bound)
        fits = "e" not in text and abs(int(text.replace(".", ""))) <= 2**24
        return text.removesuffix(".0") if fits else _write_double(nearest)
    return _write_number(bound)


def _write_number(number: int | float) -> str:
    text = repr(number)
    if isinstance(number, int):
        return text
    # DuckDB reads digits without an exponent as a decimal, and may round a long one wrongly.
    return (
        text.removesuffix(".0")
        if len(text) <= 16 and math.isfinite(number)
        else _write_double(number)
    )


def _write_double(number: float) -> str:
    text = repr(float(number))
    if not math.isfinite(number):
        return f"CAST('{text}' AS DOUBLE)"
    return text if "e" in text else f"{text}e0"


def _write_polygon(polygon: Polygon, table: Table) -> str:
    """Write the even-odd test with the same arithmetic as `get_polygon_mask`."""
    edges = get_polygon_edges(polygon)
    if not edges:
        return "FALSE"
    x, y = _write_coordinate(polygon.x, table), _write_coordinate(polygon.y, table)
    prefix = ""
    while re.search(rf"\b{prefix}([xy][01]|edges)\b", f"{x} {y}", re.IGNORECASE):
        prefix += "_"
    x0, y0, x1, y1 = (prefix + name for name in ("x0", "y0", "x1", "y1"))
    values = ", ".join(f"({', '.join(map(_write_double, edge))})" for edge in edges)
    return (
        f"isfinite({x}) AND (SELECT count(*) FROM (VALUES {values}) "
        f"AS {prefix}edges({x0}, {y0}, {x1}, {y1}) WHERE ({y0} > {y}) <> ({y1} > {y}) "
        f"AND {x} < {x0} + ({y} - {y0}) * ({x1} - {x0}) / ({y1} - {y0})) % 2 = 1"
    )


def _write_coordinate(axis: Axis, table: Table) -> str:
    """Write the equivalent of `Axis.compute_coordinates`."""
    info = table.info(axis.column)
    name = write_column_sql(info)
    if info.kind == "time":
        exact = np.datetime_data(info.dtype)[0] == "ns" and not info.zone
        return f"(epoch_ns({name}) / 1e6)" if exact else f"(epoch_us({name}) / 1e3)"
    if info.kind == "number":
        return _SCALES[axis.scale].format(f"CAST({name} AS DOUBLE)")
    levels = get_levels(table, axis.column)
    cases = " ".join(f"WHEN {write_sql_literal(level)} THEN {i}" for i, level in enumerate(levels))
    return f"CASE {name} {cases} END" if levels else "CAST(NULL AS DOUBLE)"
