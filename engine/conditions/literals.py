"""SQL literals, cast to a column's type by DuckDB's rules."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sqlglot import exp

from gainscope.engine.conditions.bounds import MAX_SAFE_INTEGER
from gainscope.engine.conditions.typed_values import parse_decimal, parse_timestamp
from gainscope.engine.core.column import (
    ColumnInfo,
    Value,
    round_to_dtype,
    to_json_scalar,
    to_timestamp,
)
from gainscope.engine.core.errors import InputError

LiteralType = Literal[
    "text", "boolean", "decimal", "double", "date", "time", "nanotime", "zoned", "precise text"
]
""""text" is cast to its column's type. So is "precise text", but it keeps microseconds."""

_DECIMAL_DIGITS = 38
_CASTS: dict[str, LiteralType] = {
    "DOUBLE": "double",
    "DATE": "date",
    "DATETIME": "time",
    "TIMESTAMP": "time",
    "TIMESTAMPNTZ": "time",
    "TIMESTAMP_NS": "nanotime",
    "TIMESTAMPTZ": "zoned",
}
_BOOLEAN_LITERALS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
_BOOLEAN_LITERALS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)


@dataclass(frozen=True)
class SqlLiteral:
    text: str
    type: LiteralType


def parse_literal(node: exp.Expr) -> SqlLiteral | None:
    """Return the literal that `node` represents, or `None` if it is not a supported literal."""
    node = node.unnest()
    if isinstance(node, exp.Boolean):
        return SqlLiteral("1" if node.this else "0", "boolean")
    if isinstance(node, exp.Literal):
        if node.is_string:
            return SqlLiteral(node.this, "text")
        is_double = "e" in node.this.lower() or len(node.this.replace(".", "")) > _DECIMAL_DIGITS
        return SqlLiteral(node.this, "double" if is_double else "decimal")
    if isinstance(node, exp.Neg) and not isinstance(node.this.unnest(), exp.Neg):
        inner = parse_literal(node.this)
        if inner and inner.type in ("decimal", "double"):
            return SqlLiteral(
                inner.text[1:] if inner.text[:1] == "-" else f"-{inner.text}", inner.type
            )
    if isinstance(node, exp.Cast) and isinstance(node.this, exp.Literal):
        literal_type = _CASTS.get(getattr(node.to.this, "name", ""))
        return SqlLiteral(node.this.this, literal_type) if literal_type else None
    return None


def unify_types(literals: list[SqlLiteral | None]) -> list[SqlLiteral | None]:
    """Promote `literals` that are compared together to the widest of their types."""
    types = {literal.type for literal in literals if literal}
    widening: dict[LiteralType, LiteralType] = {}
    if "double" in types:
        widening = {"text": "double", "decimal": "double"}
    elif types & {"time", "nanotime"}:
        widening = {"text": "nanotime" if "nanotime" in types else "precise text"}
    return [c and SqlLiteral(c.text, widening.get(c.type, c.type)) for c in literals]


def get_equal_range(literal: SqlLiteral, info: ColumnInfo) -> tuple[Value, Value]:
    """Return the least and greatest value of an ordered column that equal `literal` in DuckDB.

    They differ only if the comparison rounds the column, or if no value can be equal.
    """
    if info.kind == "time":
        text = _cast_to_timestamp(literal, info).isoformat(sep=" ")
        return text, text
    number = parse_decimal(literal.text, info.name)
    if info.dtype.kind == "f":
        nearest = (
            float(number) if literal.type == "double" else round_to_dtype(float(number), info.dtype)
        )
        return to_json_scalar(nearest), to_json_scalar(nearest)
    if literal.type == "double" or not number.is_finite() or number.adjusted() > _DECIMAL_DIGITS:
        return _get_integer_range(float(number))
    if number == int(number):
        return int(number), int(number)
    if literal.type == "text":
        raise InputError(f"{info.name!r} holds whole numbers. Write {literal.text} unquoted.")
    if not float(number).is_integer():
        return float(number), float(number)
    return math.ceil(number), math.floor(number)


def cast_to_level(literal: SqlLiteral, info: ColumnInfo, example: Value) -> Value:
    """Cast `literal` to the type of `example`, which is one of the column's levels."""
    if isinstance(example, str):
        if literal.type in ("boolean", "decimal", "double"):
            raise InputError(f"{info.name!r} holds text. Put the value in single quotes.")
        return literal.text
    if isinstance(example, bool) and literal.type in ("text", "boolean"):
        if literal.text.lower() not in _BOOLEAN_LITERALS:
            raise InputError(f"{info.name!r} holds TRUE and FALSE; {literal.text!r} is neither.")
        return _BOOLEAN_LITERALS[literal.text.lower()]
    number = parse_decimal(literal.text, info.name)
    if isinstance(example, bool) and number in (0, 1):
        return bool(number)
    is_integer = isinstance(example, int) and abs(number) <= 2**64 and number == int(number)
    return int(number) if is_integer else float(number)


def _get_integer_range(double: float) -> tuple[Value, Value]:
    """Return the least and greatest integer that round to the float64 `double`."""
    if not MAX_SAFE_INTEGER <= abs(double) <= 2**64:
        return to_json_scalar(double), to_json_scalar(double)
    integer = int(double)
    low = (integer + int(math.nextafter(double, -math.inf))) // 2
    high = -((-integer - int(math.nextafter(double, math.inf))) // 2)
    return low + (float(low) != double), high - (float(high) != double)


def _cast_to_timestamp(literal: SqlLiteral, info: ColumnInfo) -> pd.Timestamp:
    timestamp = parse_timestamp(literal.text, info)
    if timestamp.tz is not None and literal.type not in ("text", "zoned"):
        raise InputError("Write a time with an offset as TIMESTAMPTZ '…'.")
    unit = np.datetime_data(info.dtype)[0]
    if literal.type == "date":
        timestamp = timestamp.normalize()
    elif literal.type == "time" or (literal.type != "nanotime" and unit != "ns"):
        timestamp = timestamp.as_unit("us")
        if literal.type == "text" and not info.zone and unit != "us":
            # Text is cast to the column's unit, and ties round away from the epoch.
            ticks, step = int(timestamp.asm8.view(np.int64)), 1_000 if unit == "ms" else 1_000_000
            integer = (abs(ticks) + step // 2) // step * step
            timestamp = pd.Timestamp(np.datetime64(integer if ticks > 0 else -integer, "us"))
    return to_timestamp(timestamp, info.zone)
