"""Convert new rows, from a frame or typed text, to the column kinds that a tree was trained on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.conditions.typed_values import parse_decimal
from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.core.convert import convert_series, deduplicate_names
from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.level_matching import match_levels
from gainscope.engine.table import Table


def coerce_columns(table: Table, names: Sequence[str], frame: pd.DataFrame) -> dict[str, Column]:
    """Return the columns `names` of `frame`, each converted to the kind that it has in `table`."""
    indices = {name: index for index, name in enumerate(deduplicate_names(frame.columns))}
    if absent := [name for name in names if name not in indices]:
        raise InputError(f"The tree splits on {absent[0]!r}, but the rows have no such column.")
    return {
        name: _coerce_series(table, table.info(name), frame.iloc[:, indices[name]])
        for name in names
    }


def _coerce_series(table: Table, info: ColumnInfo, series: pd.Series) -> Column:
    series = convert_series(info.name, series).to_series()
    if info.kind in ("category", "label"):
        codes, distinct_values = pd.factorize(series)
        levels = match_levels(get_levels(table, info.name), distinct_values)
        return Column(info.name, "category", codes, pd.Index(levels, object))
    try:
        series = _to_numbers(series) if info.kind == "number" else _to_times(series, info.zone)
    except (ValueError, TypeError, OverflowError):
        text = repr(series.iloc[0]) if len(series) == 1 else "some of these values"
        raise InputError(f"{info.name!r} holds {info.kind}s; cannot read {text} as one.") from None
    return convert_series(info.name, series)


def _to_numbers(series: pd.Series) -> pd.Series:
    if series.dtype.kind in "fiu":
        return series
    # Unlike `pd.to_numeric`, Python rounds decimals correctly and keeps large integers exact.
    numbers = pd.Series(pd.array([_parse_number(value) for value in series.tolist()]))
    return numbers if numbers.dtype.kind in "fiu" else numbers.astype("Float64")


def _parse_number(value: Any) -> int | float | None:
    if pd.isna(value):
        return None
    try:
        return int(str(value))
    except ValueError:
        if not isinstance(value, str) or value.strip().lower() == "nan":
            return float(value)
        return float(parse_decimal(value, ""))


def _to_times(series: pd.Series, zone: str | None) -> pd.Series:
    """Convert to times in `zone`. An ambiguous local time resolves to its first occurrence."""
    if series.dtype.kind in "fiu" and series.notna().any():
        raise TypeError
    if series.dtype.kind != "M":
        series = pd.to_datetime(series.astype(object), format="ISO8601")
    if series.dt.tz is not None:
        return series.dt.tz_convert(zone)
    is_dst = np.ones(len(series), bool)
    return series.dt.tz_localize(zone, ambiguous=is_dst, nonexistent="shift_forward")
