"""Write a selection as a short English phrase for display."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pandas as pd

from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.core.column import ColumnInfo, Value, round_to_dtype, to_timestamp
from gainscope.engine.core.formatting import format_count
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

_MAX_LISTED_LEVELS = 3
_HEAD_LENGTH, _TAIL_LENGTH = 40, 24


def to_words(
    selection: Selection, table: Table, *, named: bool = True, shorten: bool = True
) -> str:
    """Describe `selection`, as in "weight > 2981.5" or "origin ≠ USA".

    With `shorten`, a list of most of a column's levels is replaced by "not" and the others. Long
    lists are truncated. With `named=False`, a selection on one column omits the column name:
    "> 2981.5 or missing".
    """
    if shorten:
        selection = _shorten_selection(selection, table)
    return _write_selection(selection, table, named or len(selection.columns()) > 1)


def format_value(value: Value, info: ColumnInfo) -> str:
    """Format a `value` of the column `info` exactly, with no redundant digits."""
    if info.kind == "time":
        timestamp = to_timestamp(value, info.zone).tz_localize(None)
        return _format_timestamp(timestamp)
    if info.kind == "number":
        number = float(value) if isinstance(value, str) else value
        is_stored = info.dtype.kind == "f" and round_to_dtype(number, info.dtype) == number
        text = str(info.dtype.type(number) if is_stored and isinstance(number, float) else number)
        return text.removesuffix(".0").replace("inf", "∞")
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    if not text or text != text.strip():
        text = f"“{text}”"
    if len(text) <= _HEAD_LENGTH + _TAIL_LENGTH:
        return text
    # Long levels often differ only at the end.
    start, end = (
        re.sub(r" \S{0,8}$", "", text[:_HEAD_LENGTH]),
        re.sub(r"^\S{0,8} ", "", text[-_TAIL_LENGTH:]),
    )
    return f"{start}…{end}"


def _write_selection(selection: Selection, table: Table, named: bool) -> str:
    match selection:
        case Range(column=name):
            return _write_range(selection, table.info(name), named)
        case Levels(column=name):
            return _write_levels(selection, table.info(name), named)
        case Missing(column=name):
            return f"{name} is missing" if named else "missing"
        case Not(part=Missing(column=name)):
            return _write_range(Range(name), table.info(name), named)
        case Not(part=part):
            return f"not ({_write_selection(part, table, named)})"
        case Or(parts=(Range(name, None, high, _, True), Range(other, low, None, True))) if (
            name == other and low == high and low is not None
        ):
            return f"{name} " * named + f"≠ {format_value(low, table.info(name))}"
        case Or(parts=(Levels(name, _, True) as rest, Missing(other))) if name == other:
            return f"{_write_selection(rest, table, named)} (missing rows included)"
        case Or(parts=(*present, Missing(column=name))) if present and selection.columns() == (
            name,
        ):
            return f"{_write_selection(Or.combine(*present), table, named)} or missing"
        case And(parts=parts) | Or(parts=parts):
            return _write_junction(parts, isinstance(selection, And), table, named)
        case Pattern(column=name, pattern=pattern, negated=negated):
            text = f"like {format_value(pattern, table.info(name))}"
            return f"{name} " * named + "not " * negated + text
        case Rows(rows=rows):
            return format_count(len(rows), "picked row")
        case Polygon(x=x, y=y):
            return f"lasso on {x.column} × {y.column}"
    return " and ".join(selection.columns())


def _write_junction(
    parts: Sequence[Selection], is_conjunction: bool, table: Table, named: bool
) -> str:
    if not parts:
        return "all rows" if is_conjunction else "no rows"
    separator, other_separator = (" and ", " or ") if is_conjunction else (" or ", " and ")
    texts = [_write_selection(part, table, named) for part in parts[: 2 * _MAX_LISTED_LEVELS]]
    texts = [f"({text})" if other_separator in text and len(parts) > 1 else text for text in texts]
    if len(parts) > len(texts):
        texts.append(f"{len(parts) - len(texts):,} more")
    return separator.join(texts)


def _write_range(clause: Range, info: ColumnInfo, named: bool) -> str:
    name = f"{info.name} " if named else ""
    high_operator, low_operator = "<" if clause.high_open else "≤", ">" if clause.low_open else "≥"
    low, high = (None if v is None else format_value(v, info) for v in (clause.low, clause.high))
    if low is None and high is None:
        return f"{name}is present" if named else "present"
    if low is None or high is None:
        return f"{name}{high_operator} {high}" if low is None else f"{name}{low_operator} {low}"
    if low == high and not (clause.low_open or clause.high_open):
        return f"{name}= {low}"
    if named:
        return f"{low} {'<' if clause.low_open else '≤'} {name}{high_operator} {high}"
    return f"{low_operator} {low}, {high_operator} {high}"


def _shorten_selection(selection: Selection, table: Table) -> Selection:
    match selection:
        case Levels():
            return _shorten_levels(selection, table)
        case And(parts=parts) | Or(parts=parts):
            return type(selection).combine(*(_shorten_selection(part, table) for part in parts))
    return selection


def _shorten_levels(clause: Levels, table: Table) -> Levels:
    """Return an equivalent clause on the column's other levels, if there are fewer of those."""
    if len(clause.levels) <= max(table.info(clause.column).distinct / 2, 1):
        return clause
    listed, all_levels = set(clause.levels), get_levels(table, clause.column)
    if not listed.issubset(all_levels):
        return clause
    unlisted = tuple(level for level in all_levels if level not in listed)
    return Levels(clause.column, unlisted, not clause.others)


def _write_levels(clause: Levels, info: ColumnInfo, named: bool) -> str:
    if not clause.levels:
        return _write_range(Range(info.name), info, named) if clause.others else "no rows"
    if clause.others and len(clause.levels) == 1 and isinstance(clause.levels[0], bool):
        clause = Levels(clause.column, (not clause.levels[0],))
    listed_levels = (
        clause.levels
        if len(clause.levels) <= _MAX_LISTED_LEVELS + 1
        else clause.levels[:_MAX_LISTED_LEVELS]
    )
    texts = [format_value(level, info) for level in listed_levels]
    if len(clause.levels) > len(listed_levels):
        texts.append(f"{len(clause.levels) - len(listed_levels):,} more")
    enumeration = f"{', '.join(texts[:-1])} or {texts[-1]}" if len(texts) > 1 else texts[0]
    if named:
        return f"{info.name} {'≠' if clause.others else '='} {enumeration}"
    return f"not {enumeration}" if clause.others else enumeration


def _format_timestamp(timestamp: pd.Timestamp) -> str:
    text: str = timestamp.isoformat(sep=" ")
    if "." in text:
        return text.rstrip("0")
    return text.removesuffix(":00").removesuffix(" 00:00")
