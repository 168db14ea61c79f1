"""Conversion of pandas and Arrow data to columns, without copying where the dtype allows."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.formatting import format_count
from gainscope.engine.core.missing_tokens import MISSING_TOKENS
from gainscope.engine.core.notes import Note

LABEL_LEVEL_THRESHOLD = 20
TEXT_DTYPE = pd.StringDtype("pyarrow", na_value=np.nan)

_PLAIN_NUMBER = r"-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]\d+)?|-?inf"
_MAX_MISSING_TOKEN_COUNT = 16


def convert_frame(frame: pd.DataFrame, notes: list[Note] | None = None) -> list[Column]:
    """Convert every column, and append to `notes` for any text that is read as missing.

    The arrays may be shared, so `frame` must not be modified later.
    """
    columns = []
    for name, (_, series) in zip(deduplicate_names(frame.columns), frame.items(), strict=True):
        column = convert_series(name, series)
        numbers = _recover_numbers(column, series)
        if numbers and notes is not None:
            count = int(numbers.missing_mask.sum() - column.missing_mask.sum())
            text = f"numbers, with {format_count(count, 'placeholder')} read as missing."
            notes.append(Note(text, name))
        columns.append(numbers or column)
    return columns


def _recover_numbers(column: Column, series: pd.Series) -> Column | None:
    """Return `column` as numbers if only tokens such as "n/a" made it text.

    Digit strings qualify only if they are too many to be a scale, and none is zero-padded.
    """
    levels = column.levels
    if (
        levels is None
        or levels.dtype != TEXT_DTYPE
        or isinstance(series.dtype, pd.CategoricalDtype)
    ):
        return None
    head = levels[:_MAX_MISSING_TOKEN_COUNT].str.strip()
    if not head.str.fullmatch(_PLAIN_NUMBER).any():
        return None
    stripped = levels.str.strip()
    is_token = stripped.str.lower().isin(MISSING_TOKENS)
    if not is_token.any() or not stripped[~is_token].str.fullmatch(_PLAIN_NUMBER).all():
        return None
    if len(levels) <= LABEL_LEVEL_THRESHOLD and not any(map(_is_number, series.dropna().unique())):
        return None
    text = pa.array(stripped.to_numpy(), pa.string(), mask=is_token)
    rows = pa.array(column.values, mask=column.missing_mask)
    numbers = _convert_decimal_text(column.name, text.take(rows))
    return numbers if numbers.kind == "number" else None


def deduplicate_names(labels: Iterable[Any]) -> list[str]:
    """Convert `labels` to distinct names: a second `x` is `x (2)`, a blank third `column 3`."""
    base_names = [_format_label(label) or f"column {i}" for i, label in enumerate(labels, 1)]
    used_names = set(base_names)
    last_suffixes: dict[str, int] = {}
    names = []
    for base in base_names:
        name, count = base, last_suffixes.get(base, 0) + 1
        while count > 1 and (name := f"{base} ({count})") in used_names:
            count += 1
        last_suffixes[base] = count
        used_names.add(name)
        names.append(name)
    return names


def convert_series(name: str, series: pd.Series) -> Column:
    """Convert a series of any dtype. Durations become seconds, and periods their start time."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return Column(name, "number", _to_native_array(series.to_numpy()))
    if isinstance(dtype, pd.ArrowDtype):
        return convert_arrow_array(name, pa.array(series))
    if isinstance(dtype, pd.SparseDtype):
        return convert_series(name, pd.Series(np.asarray(series)))
    if isinstance(dtype, pd.CategoricalDtype):
        return make_categorical_column(name, series.array.codes, dtype.categories)
    if isinstance(dtype, pd.PeriodDtype):
        return convert_series(name, series.dt.to_timestamp())
    if dtype.kind in "iu":
        values = series.to_numpy(dtype.numpy_dtype, na_value=0)
        return make_integer_column(name, values, series.isna().to_numpy())
    if dtype.kind == "f":
        return Column(name, "number", series.to_numpy(dtype.numpy_dtype, na_value=np.nan))
    if dtype.kind == "m":
        return convert_series(name, series.dt.total_seconds())
    if dtype.kind == "M":
        ticks = np.ascontiguousarray(series.to_numpy(f"datetime64[{series.dt.unit}]"))
        return _make_time_column(name, ticks, series.dt.tz)
    if pd.api.types.is_object_dtype(dtype):
        return _convert_objects(name, series)
    return make_categorical_column(name, *pd.factorize(series, sort=True))


def convert_arrow_array(name: str, array: pa.Array | pa.ChunkedArray) -> Column:
    """Convert an Arrow array of any type. Lists and other nested values become JSON text."""
    arrow_type = array.type
    if pa.types.is_integer(arrow_type):
        missing_mask = to_numpy(array.is_null()) if array.null_count else None
        return make_integer_column(
            name, to_numpy(array if missing_mask is None else array.fill_null(0)), missing_mask
        )
    if pa.types.is_floating(arrow_type):
        return Column(name, "number", _to_native_array(to_numpy(array)))
    if pa.types.is_date(arrow_type):
        return convert_arrow_array(name, array.cast(pa.timestamp("s"), safe=False))
    if pa.types.is_decimal(arrow_type):
        return _convert_decimal_text(name, array.cast(pa.string()))
    if pa.types.is_timestamp(arrow_type) and arrow_type.tz:
        ticks = np.ascontiguousarray(to_numpy(array.cast(pa.timestamp(arrow_type.unit))))
        return _make_time_column(name, ticks, arrow_type.tz)
    if (
        arrow_type == pa.time64("ns")
        and (to_numpy(array.cast(pa.int64()).drop_null()) % 1000).any()
    ):
        # Python's `time` has no nanoseconds.
        return convert_arrow_array(name, array.cast(pa.string()))
    if pa.types.is_dictionary(arrow_type) and not pa.types.is_nested(arrow_type.value_type):
        return _convert_dictionary(name, array)
    if pa.types.is_nested(arrow_type):
        return _convert_objects(name, pd.Series(array.to_pylist(), dtype=object))
    return convert_series(name, array.to_pandas())


def make_integer_column(name: str, values: Array, missing_mask: Array | None) -> Column:
    return Column(
        name,
        "number",
        values,
        explicit_missing_mask=missing_mask
        if missing_mask is not None and missing_mask.any()
        else None,
    )


def make_categorical_column(name: str, codes: Array, levels: pd.Index) -> Column:
    """Build a category or a label from `codes`, which index `levels` (-1 is missing).

    Unused levels are removed. Unless all levels are finite numbers or Booleans, they become text.
    """
    used = np.zeros(len(levels) + 1, bool)
    used[codes] = True
    if not used[:-1].all():
        codes = remap_codes(codes, np.cumsum(used[:-1]) - 1)
        levels = levels[used[:-1]]
    if levels.dtype == object:
        levels = levels.infer_objects()
    if levels.dtype.kind in "biuf" and np.isfinite(values := levels.to_numpy()).all():
        levels = pd.Index(values)
    elif not isinstance(levels.dtype, pd.StringDtype):
        level_texts = np.array([to_text(level) for level in levels], object)
        new_codes, level_texts = pd.factorize(level_texts)
        codes, levels = remap_codes(codes, new_codes), pd.Index(level_texts, dtype="str")
    else:
        levels = levels.astype(TEXT_DTYPE)
    return make_coded_column(name, codes, levels)


def make_coded_column(name: str, codes: Array, levels: pd.Index) -> Column:
    """Build a category or a label from `levels` that are all used and are JSON scalars.

    It is a label if there are more than `LABEL_LEVEL_THRESHOLD` levels, and more than half as many
    as there are values.
    """
    is_label = len(levels) > LABEL_LEVEL_THRESHOLD and 2 * len(levels) > np.count_nonzero(
        codes >= 0
    )
    return Column(
        name, "label" if is_label else "category", codes.astype(np.int32, copy=False), levels
    )


def remap_codes(codes: Array, new_codes: Array) -> Array:
    """Replace each of `codes` by `new_codes[code]`, keeping -1 for missing."""
    return np.append(new_codes, -1).astype(np.int32).take(codes)


def to_numpy(array: pa.Array | pa.ChunkedArray) -> Array:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def try_parse_integers(digits: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray | None:
    """Parse `digits` as int64 or uint64. Return `None` if neither can represent them all."""
    for arrow_type in (pa.int64(), pa.uint64()):
        try:
            # A failing cast of the whole array is slow, so try a short prefix first.
            digits[:16].cast(arrow_type)
            return digits.cast(arrow_type)
        except pa.ArrowInvalid:
            continue
    return None


def _make_time_column(name: str, ticks: Array, zone: Any) -> Column:
    """Build a time column, in UTC if a local time in `zone` would be outside years 1 to 9999."""
    zone_name = _get_zone_name(zone)
    if zone_name and len(present := ticks[~np.isnat(ticks)]):
        try:
            for extreme in (present.min(), present.max()):
                pd.Timestamp(extreme).tz_localize("UTC").tz_convert(zone_name).isoformat()
        except (OverflowError, NotImplementedError, ValueError):
            zone_name = "UTC"
    return Column(name, "time", ticks, zone=zone_name)


def _convert_dictionary(name: str, array: pa.Array | pa.ChunkedArray) -> Column:
    """Convert a dictionary array. Unlike pandas' categories, its values may repeat or be null."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks() if array.num_chunks != 1 else array.chunk(0)
    level_codes, levels = pd.factorize(array.dictionary.to_pandas())
    codes = to_numpy(array.indices.cast(pa.int64()).fill_null(-1))
    return make_categorical_column(name, remap_codes(codes, level_codes), levels)


def _convert_objects(name: str, series: pd.Series) -> Column:
    inferred_type = pd.api.types.infer_dtype(series, skipna=True)
    if inferred_type != "string":
        series = series.where(series.notna(), None)
        inferred_type = pd.api.types.infer_dtype(series, skipna=True)
    if inferred_type in ("integer", "decimal"):
        return _convert_decimal_text(
            name, pa.array([None if x is None else str(x) for x in series])
        )
    is_mixed = inferred_type.startswith("mixed")
    if inferred_type in ("floating", "empty") or (
        is_mixed and all(map(_is_number, series.dropna()))
    ):
        return Column(name, "number", series.to_numpy(np.float64, na_value=np.nan))
    if inferred_type == "boolean":
        return convert_series(name, series.astype("boolean"))
    if inferred_type in ("datetime", "datetime64", "date"):
        zones = {
            _get_zone_name(getattr(timestamp, "tzinfo", None)) for timestamp in series.dropna()
        }
        return convert_series(name, pd.to_datetime(series, utc=len(zones) > 1))
    if inferred_type in ("timedelta", "timedelta64"):
        return convert_series(name, pd.to_timedelta(series))
    if inferred_type == "string":
        with suppress(UnicodeError):
            return make_categorical_column(name, *pd.factorize(series, sort=True))
    return make_categorical_column(
        name, *pd.factorize(series.map(to_text, na_action="ignore"), sort=True)
    )


def _convert_decimal_text(name: str, text: pa.Array | pa.ChunkedArray) -> Column:
    """Convert decimal `text` to integers, to text if they exceed 64 bits, or else to floats."""
    if (integers := try_parse_integers(text)) is not None:
        return convert_arrow_array(name, integers)
    is_integral = pc.all(pc.match_substring_regex(text, r"^-?\d+$")).as_py()
    return convert_arrow_array(name, text if is_integral else text.cast(pa.float64()))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _to_native_array(values: Array) -> Array:
    """Return `values` contiguous and in native byte order, with floats as float32 or float64."""
    dtype = values.dtype.newbyteorder("=")
    if dtype.kind == "f":
        dtype = np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.ascontiguousarray(values, dtype)


def _get_zone_name(zone: Any) -> str | None:
    """Return a name for `zone` that pandas accepts, or "UTC" if it has none."""
    if zone is None:
        return None
    try:
        name = str(pa.timestamp("s", zone).tz)
        pd.Timestamp(0, tz=name)
    except (ValueError, KeyError, TypeError):
        return "UTC"
    return name


def _format_label(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(filter(None, (to_text(part) for part in parts if part is not None)))


def to_text(value: Any) -> str:
    """Convert `value` to text that is valid UTF-8, escaping invalid bytes and surrogates."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return str(value).encode(errors="backslashreplace").decode()
