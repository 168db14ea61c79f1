"""Convert a column after type inference: mark values as missing, or cast it to another kind."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from gainscope.engine.core.column import Array, Column, Kind, Mask
from gainscope.engine.core.convert import make_categorical_column, to_numpy
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count
from gainscope.engine.core.progress import ignore_progress
from gainscope.engine.reading.inference.column_types import InferredColumn
from gainscope.engine.reading.inference.numbers import parse_numbers
from gainscope.engine.reading.inference.schema import infer_columns
from gainscope.engine.reading.inference.time_notations import normalize_times
from gainscope.engine.reading.inference.times import parse_times
from gainscope.engine.reading.options import AmbiguousFormatError, DecimalMark, FileOptions
from gainscope.engine.reading.raw import RawTable

_PLAIN_NUMBER = re.compile(r"-?\d+(\.(\d{1,2}|\d{4,}))?")
"""A number that reads the same under either decimal mark, if it is valid under both."""


def match_values(column: Column, values: Sequence[str], options: FileOptions) -> Mask:
    """Return the mask of rows equal to any of `values`. A value of another kind matches no row."""
    if column.levels is not None:
        if column.levels.dtype.kind in "iuf":
            numbers = Column("", "number", column.levels.to_numpy())
            level_mask = match_values(numbers, values, options)
        else:
            level_mask = column.levels.astype("str").isin(values)
        return np.append(level_mask, False)[column.values]
    mask = np.zeros(len(column.values), bool)
    for value in values:
        for text in _iter_spellings(value, column.kind, options):
            with suppress(ValueError, OverflowError):
                if (bound := _parse_bound(column, text)) is not None:
                    equal = column.compare_to_bound(">=", bound)
                    equal &= column.compare_to_bound("<=", bound)
                    mask |= equal
                    if equal.any():
                        break
    return mask


def _iter_spellings(value: str, kind: Kind, options: FileOptions) -> Iterator[str]:
    """Yield `value`, then the plain form of each way in which a file's cell `value` can be read."""
    yield value
    if options.is_version_1:
        return
    text = pa.array([value], pa.string())
    if kind == "time":
        times = parse_times(normalize_times(text, [value]), options.dates)
        if not np.isnat(times.values[0]) and (options.dates or not times.ambiguous_example):
            yield f"{times.values[0]}{'Z' if times.zone else ''}"
    elif not _PLAIN_NUMBER.fullmatch(value):
        # Without a known mark, "1,000" must not match every 1.
        marks: Sequence[DecimalMark] = (
            ["point"] if value.endswith(",000") else get_args(DecimalMark)
        )
        for mark in [options.decimal] if options.decimal else marks:
            if (number := parse_numbers(text, mark).values[0].as_py()) is not None:
                yield str(number)


def _parse_bound(column: Column, text: str) -> str | float | None:
    """Convert `text` for comparison with `column`. Return None if a time column gets no date."""
    if column.kind == "time":
        return text if "-" in text[4:] else None
    number = int(text) if text.lstrip("+-").isdecimal() else float(text)
    if column.values.dtype != np.float32:
        return number
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def match_declared(
    column: Column, values: Sequence[str], options: FileOptions, keep_text: bool
) -> Mask:
    """Return the mask of rows that `mark_missing` marks."""
    spellings = _add_equal_levels(column, values, options) if keep_text else values
    return match_values(column, spellings, options)


def mark_missing(
    inferred: InferredColumn, values: Sequence[str], options: FileOptions, keep_text: bool
) -> InferredColumn:
    """Mark the rows equal to `values` as missing.

    Unless `keep_text`, a text column whose remaining levels all parse becomes numbers or times.
    """
    column = inferred.column
    mask = match_declared(column, values, options, keep_text)
    if not mask.any():
        return inferred
    if column.levels is not None:
        codes = np.where(mask, -1, column.values)
        column = make_categorical_column(column.name, codes, column.levels)
        with suppress(AmbiguousFormatError):
            parsed = InferredColumn(column) if keep_text else _infer_levels(column, options, None)
            if parsed.column.is_ordered and not parsed.warnings and not column.missing_mask.all():
                column = parsed.column
                inferred = InferredColumn(column, inferred.notes + parsed.notes)
    elif column.values.dtype.kind in "iu":
        column = replace(column, explicit_missing_mask=mask | column.missing_mask)
    else:
        null = np.array("NaT" if column.kind == "time" else "nan", column.values.dtype)
        column = replace(column, values=np.where(mask, null, column.values))
    note = f"{format_count(int(mask.sum()), 'cell')} declared missing."
    return replace(inferred, column=column, notes=[*inferred.notes, note])


def _add_equal_levels(column: Column, values: Sequence[str], options: FileOptions) -> list[str]:
    """Extend `values` with numerically equal levels: "-200" adds "-200.0" and "-200,0".

    A fraction or a zero-padded code that is itself a level adds nothing: 3.1 is not 3.10.
    """
    levels = column.levels
    if levels is None or levels.dtype.kind in "biuf":
        return list(values)
    if options.is_version_1:
        numbers = pd.to_numeric(pd.Index(values).difference(levels), errors="coerce").dropna()
        return [*values, *levels[pd.to_numeric(levels, errors="coerce").isin(numbers)]]
    parsed = parse_numbers(pa.array(levels.to_numpy(), pa.string()), options.decimal)
    level_numbers = Column("", "number", to_numpy(parsed.values.cast(pa.float64(), safe=False)))
    equal_mask = match_values(level_numbers, [v for v in values if v not in levels], options)
    if not parsed.is_identifier:
        is_integer = level_numbers.values == np.trunc(level_numbers.values)
        equal_mask |= match_values(level_numbers, values, options) & is_integer
    return [*values, *levels[equal_mask]]


def cast_column(inferred: InferredColumn, kind: Kind, options: FileOptions) -> InferredColumn:
    """Convert a column to `kind`. Raise InputError if none of its values converts."""
    column = inferred.column
    if column.kind == kind:
        return inferred
    if kind in ("category", "label"):
        if column.is_ordered:
            codes, levels = pd.factorize(column.to_series(), sort=True)
            column = make_categorical_column(column.name, codes, levels)
        return replace(inferred, column=replace(column, kind=kind))
    if column.levels is not None:
        parsed = _infer_levels(column, options, kind)
        if not parsed.column.is_ordered:
            raise InputError(f"No value of {column.name!r} reads as a {kind}.")
        warnings = inferred.warnings + parsed.warnings
        return cast_column(
            replace(inferred, column=parsed.column, warnings=warnings), kind, options
        )
    if kind == "number":
        values = (column.values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        note = "times, read as seconds since 1970."
    else:
        values, note = _convert_numbers_to_times(column, options)
    column = Column(column.name, kind, values)
    return replace(inferred, column=column, notes=[*inferred.notes, note])


def _infer_levels(column: Column, options: FileOptions, kind: Kind | None) -> InferredColumn:
    """Run type inference on the text of a category or label, preferring `kind` if given."""
    levels = column.levels
    assert levels is not None
    if kind is None and levels.dtype.kind in "biuf":
        return InferredColumn(column)
    texts = (levels.astype(int) if levels.dtype == bool else levels).astype("str").tolist()
    cells = pa.array(texts, pa.string()).take(pa.array(column.values, mask=column.missing_mask))
    raw = RawTable(len(cells), {column.name: cells})
    return infer_columns(raw, options, {column.name: kind} if kind else {}, ignore_progress)[0]


def _convert_numbers_to_times(column: Column, options: FileOptions) -> tuple[Array, str]:
    """Return the times and a note. The range of the numbers determines their unit and epoch."""
    numbers = column.to_series().astype("float64")
    low, high, is_integral = numbers.min(), numbers.max(), (numbers.dropna() % 1 == 0).all()
    try:
        if is_integral and 1000 <= low <= high < 3000:
            times, description = _parse_digits(numbers, "%Y"), "years"
        elif is_integral and 1000_00_00 <= low <= high < 3000_00_00:
            times, description = _parse_digits(numbers, "%Y%m%d"), "year, month and day"
        elif is_integral and 1900e10 <= low <= high < 2200e10 and not options.is_version_1:
            times, description = _parse_digits(numbers, "%Y%m%d%H%M%S"), "year to second"
        elif is_integral and 1900e8 <= low <= high < 2200e8 and not options.is_version_1:
            times, description = _parse_digits(numbers, "%Y%m%d%H%M"), "year to minute"
        elif 0 <= low <= high < 100_000:
            milliseconds = (numbers * 86_400_000).round()
            times = pd.to_datetime(milliseconds, unit="ms", origin="1899-12-30")
            description = "a spreadsheet's days"
        else:
            unit = ("s", "ms", "us", "ns")[np.searchsorted([1e11, 1e14, 1e17], max(-low, high))]
            times, description = pd.to_datetime(column.to_series(), unit=unit), f"{unit} since 1970"
    except (ValueError, OverflowError):
        raise InputError(f"The numbers in {column.name!r} do not read as times.") from None
    return times.to_numpy(), f"numbers, read as {description}."


def _parse_digits(numbers: pd.Series, time_format: str) -> pd.Series:
    return pd.to_datetime(numbers.astype("Int64").astype("str"), format=time_format)
