"""Write a selection as a pandas expression."""

from __future__ import annotations

import math
import re

import pandas as pd

from gainscope.engine.conditions.bounds import Bound, get_comparisons
from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.conditions.polygons import get_polygon_edges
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

_TIME_ACCESSORS: dict[TimeUnit, str] = {
    "hour": "hour",
    "weekday": "day_name()",
    "month": "month_name()",
}
_SCALES = {
    "linear": "{0}",
    "log": "np.log10({0}.where(lambda x: x > 0))",
    "symlog": "{0}.pipe(lambda x: np.sign(x) * np.log10(1 + x.abs()))",
}


def to_pandas(selection: Selection, table: Table) -> str:
    """Return a Python expression for a Boolean series that selects these rows of a frame `df`.

    The expression may refer to `pd` and `np`.
    """
    return _write_selection(selection, table)[0]


def _write_selection(selection: Selection, table: Table) -> tuple[str, bool]:
    """Return the expression, and whether it can be an operand without parentheses."""
    match selection:
        case Range(column=name):
            return _write_range(selection, table.info(name))
        case Levels(column=name):
            return _write_levels(selection, table.info(name))
        case Pattern(column=name):
            return _write_pattern(selection, table.info(name))
        case Missing(column=name):
            return f"{_write_series(table.info(name))}.isna()", True
        case Not(part=Missing(column=name)):
            return f"{_write_series(table.info(name))}.notna()", True
        case Not(part=part):
            # With nullable types a comparison may give NA, which `~` would leave as NA.
            has_missing = any(table.info(name).missing for name in part.columns())
            return f"~{_write_operand(part, table)}{'.fillna(False)' if has_missing else ''}", False
        case And(parts=()) | Or(parts=()):
            return f"pd.Series({isinstance(selection, And)}, df.index)", True
        case And(parts=parts) | Or(parts=parts):
            separator = " & " if isinstance(selection, And) else " | "
            return separator.join(_write_operand(part, table) for part in parts), False
        case Rows(rows=rows):
            return f"pd.Series(range(len(df)), df.index).isin({list(rows)})", True
        case Polygon():
            return _write_polygon(selection, table), True
    raise InputError(f"A {type(selection).__name__} selection cannot be written for pandas.")


def _write_operand(selection: Selection, table: Table) -> str:
    text, is_operand = _write_selection(selection, table)
    return text if is_operand else f"({text})"


def _write_series(info: ColumnInfo) -> str:
    if isinstance(part := info.derivation, TimePart):
        return f"df[{part.source!r}].dt.{_TIME_ACCESSORS[part.unit]}"
    return f"df[{info.name!r}]"


def _write_range(clause: Range, info: ColumnInfo) -> tuple[str, bool]:
    series = _write_series(info)
    predicates = [
        f"{series} {'==' if operator == '=' else operator} {_write_bound(bound, info)}"
        for operator, bound in get_comparisons(clause, info)
    ]
    if not predicates:
        return f"{series}.notna()", True
    return predicates[0] if len(
        predicates
    ) == 1 else f"({predicates[0]}) & ({predicates[1]})", False


def _write_levels(clause: Levels, info: ColumnInfo) -> tuple[str, bool]:
    series = _write_series(info)
    if len(clause.levels) == 1 and not clause.others:
        return f"{series} == {_write_literal(clause.levels[0])}", False
    membership = f"{series}.isin([{', '.join(map(_write_literal, clause.levels))}])"
    if not clause.others:
        return membership, True
    return f"{series}.notna() & ~{membership}" if info.missing else f"~{membership}", False


def _write_pattern(clause: Pattern, info: ColumnInfo) -> tuple[str, bool]:
    wildcards = {"%": ".*", "_": "."}
    tokens = re.findall(r"\\?.", clause.pattern, re.DOTALL)
    regex = "".join(wildcards.get(token) or re.escape(token[-1]) for token in tokens)
    flags = "(?is)" if clause.ignore_case else "(?s)"
    # `na` is chosen so that a missing value is false after the negation, if there is one.
    matches = f"{_write_series(info)}.str.fullmatch({flags + regex!r}, na={clause.negated})"
    return "~" * clause.negated + matches, not clause.negated


def _write_bound(bound: Bound, info: ColumnInfo) -> str:
    if isinstance(bound, pd.Timestamp):
        return f"pd.Timestamp({bound.isoformat(sep=' ')!r})"
    if info.dtype.kind == "f" and info.dtype.itemsize < 8:
        # pandas rounds a literal to the column's dtype, so its shortest representation is enough.
        shortest = float(str(info.dtype.type(bound)))
        bound = (
            shortest
            if round_to_dtype(shortest, info.dtype) == round_to_dtype(bound, info.dtype)
            else bound
        )
    return _write_literal(bound)


def _write_literal(value: Value) -> str:
    is_infinite = isinstance(value, float) and math.isinf(value)
    return f"float('{value}')" if is_infinite else repr(value)


def _write_polygon(polygon: Polygon, table: Table) -> str:
    """Write the even-odd test with the same arithmetic as `get_polygon_mask`."""
    crosses = "((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))"
    count = f"sum({crosses} for x0, y0, x1, y1 in {get_polygon_edges(polygon)})"
    x, y = _write_coordinate(polygon.x, table), _write_coordinate(polygon.y, table)
    return f"(lambda x, y: np.isfinite(x) & ({count} % 2 == 1))({x}, {y})"


def _write_coordinate(axis: Axis, table: Table) -> str:
    """Write the equivalent of `Axis.compute_coordinates`."""
    info = table.info(axis.column)
    series = _write_series(info)
    if info.kind == "time":
        epoch = f"pd.Timestamp('1970-01-01{' 00:00Z' if info.zone else ''}')"
        return f"({series} - {epoch}) / pd.Timedelta(milliseconds=1)"
    if info.kind != "number":
        levels = get_levels(table, axis.column)
        level_indices = ", ".join(f"{_write_literal(level)}: {i}" for i, level in enumerate(levels))
        series += f".map({{{level_indices}}})"
    scale = axis.scale if info.kind == "number" else "linear"
    return _SCALES[scale].format(f"{series}.astype('float64')")
