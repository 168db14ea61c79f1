"""Choosing the value that represents a threshold between two neighboring values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gainscope.engine.core.column import Column, Value

_MAX_EXACT_MIDPOINT = 2**52
"""Up to this magnitude, float64 represents the midpoint of two integers exactly."""
_TIME_UNITS: tuple[Any, ...] = ("D", "h", "m", "s", "ms", "us", "ns")


def choose_split_point(column: Column, lower: Any, upper: Any) -> Value:
    """Return `t` with `lower <= t < upper`, given two NumPy scalars from `column.values`.

    `t` is the midpoint, rounded to the fewest digits that move it by at most 1% of `upper - lower`.
    If no such value exists, it is `lower`.
    """
    if column.kind == "time":
        return column.decode_value(_choose_time_point(lower, upper))
    low, high = lower.item(), upper.item()
    if isinstance(low, int) and max(-low, high) > _MAX_EXACT_MIDPOINT:
        midpoint, distance = (low + high) // 2, high - low
    elif math.isinf(low) or math.isinf(high):
        return column.decode_value(lower)
    else:
        midpoint, distance = low / 2 + high / 2, min(high - low, 1e308)
    min_decimals = max(-math.floor(math.log10(distance)) - 1, -307)
    for decimals in range(min_decimals, min_decimals + 5):
        point = round(midpoint, decimals)
        is_close = abs(point - midpoint) <= distance / 100
        if is_close and low <= point < high and _is_below_after_cast(point, upper):
            is_integer = abs(point) < _MAX_EXACT_MIDPOINT and point == int(point)
            return int(point) if is_integer else point
    return column.decode_value(lower)


def _is_below_after_cast(point: float, upper: Any) -> bool:
    """Test `point < upper` for a reader that first casts `point` to the column's float type."""
    return bool(upper.dtype.kind != "f" or upper.dtype.type(point) < upper)


def _choose_time_point(lower: Any, upper: Any) -> Any:
    """Round the midpoint to the coarsest unit that moves it by at most 1% of `upper - lower`."""
    column_unit: Any = np.datetime_data(lower.dtype)[0]
    low, high = int(lower.astype(np.int64)), int(upper.astype(np.int64))
    point = midpoint = (low + high) // 2
    for unit in _TIME_UNITS:
        ticks = max(int(np.timedelta64(1, unit) // np.timedelta64(1, column_unit)), 1)
        point = (midpoint + ticks // 2) // ticks * ticks
        if 100 * abs(point - midpoint) <= high - low:
            break
    return np.datetime64(point, column_unit)
