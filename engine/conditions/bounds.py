"""Range bounds, normalized so that DuckDB and pandas select the same rows as `Range.mask`.

Before comparing, both round the literal to the column's type, or the column to the literal's. The
bounds from `get_comparisons` give the same result either way.
"""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from gainscope.engine.core.column import ColumnInfo, Value, round_comparison, to_timestamp
from gainscope.engine.selection import Range

type Bound = int | float | pd.Timestamp

MAX_SAFE_INTEGER = 2**53
"""Every integer of smaller magnitude is exactly representable as a float64."""


def get_comparisons(clause: Range, info: ColumnInfo) -> list[tuple[str, Bound]]:
    """Return up to two (operator, bound) pairs that must all hold. Equal bounds give one `=`."""
    comparisons = []
    if clause.low is not None:
        comparisons.append(_normalize_bound(">" if clause.low_open else ">=", clause.low, info))
    if clause.high is not None:
        comparisons.append(_normalize_bound("<" if clause.high_open else "<=", clause.high, info))
    match comparisons:
        case [(">=", low), ("<=", high)] if low == high:
            return [("=", low)]
    return comparisons


def _normalize_bound(operator: str, value: Value, info: ColumnInfo) -> tuple[str, Bound]:
    if info.kind == "time":
        return _normalize_time_bound(operator, to_timestamp(value, info.zone), info)
    number = float(value) if isinstance(value, str) else value + 0
    if info.dtype.kind != "f":
        exact_as_integer = MAX_SAFE_INTEGER <= abs(number) <= 2**64
        return operator, int(number) if exact_as_integer else number
    operator, nearest = round_comparison(operator, number, info.dtype)
    keeps_literal = isinstance(number, float) and nearest != number and math.isfinite(nearest)
    return operator, number if keeps_literal or _is_safe_integer(number) else nearest


def _is_safe_integer(number: int | float) -> bool:
    return isinstance(number, int) and abs(number) < MAX_SAFE_INTEGER


def _normalize_time_bound(
    operator: str, timestamp: pd.Timestamp, info: ColumnInfo
) -> tuple[str, Bound]:
    """Rewrite a bound with nanoseconds to use `<=` or `>`, which are exact after truncation."""
    in_nanoseconds = np.datetime_data(info.dtype)[0] == "ns"
    if not timestamp.nanosecond or (in_nanoseconds and not info.zone):
        return operator, timestamp
    if operator in ("<", ">="):
        operator, timestamp = "<=" if operator == "<" else ">", timestamp - pd.Timedelta(1, "ns")
    return operator, timestamp if in_nanoseconds else timestamp.as_unit("us")
