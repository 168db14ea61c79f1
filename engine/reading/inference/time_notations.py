"""Time notations beyond `TIME_PATTERN`: logs, compact forms, explicit formats, times of day."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.inference.times import TIME_PATTERN, ParsedTimes, parse_times
from gainscope.engine.reading.raw import ArrowArray

_COMPACT_DATE = r"((?:19|20)\d\d)([01]\d)([0-3]\d)"
_FULL_DATE = r"(\d{4})[-/.:](\d\d)[-/.:](\d\d)"
_CLOCK = r"\d\d?:\d\d:\d\d"
_ZONE = r"(?: ?(?:Z|UTC|GMT))?(?: ?[-+]\d\d(?::?\d\d)?)?"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # [Mon Mar 04 10:00:00 2024]
        (rf"^\[(.*{_CLOCK}.*)\]$", r"\1"),
        # 20141013T000000, 20141013_000000.25Z
        (
            rf"^{_COMPACT_DATE}[T:_ -](\d\d)(\d\d)(\d\d)((?:[.,]\d+)?{_ZONE})$",
            r"\1-\2-\3 \4:\5:\6\7",
        ),
        # 20180101:0000. After "-" or "_", four digits are more often a serial number.
        (rf"^{_COMPACT_DATE}[T: ](\d\d)(\d\d)({_ZONE})$", r"\1-\2-\3 \4:\5\6"),
        # 20171223-22:15:29
        (rf"^{_COMPACT_DATE}[T:_ -](\d\d?:\d\d)", r"\1-\2-\3 \4"),
        # 2005-06-03-15.42.50.675872, 2017-05-16_13-53-08, 2024:03:04 10:00:00
        (rf"^{_FULL_DATE}[T:_ -](\d\d)[-.](\d\d)[-.](\d\d)", r"\1-\2-\3 \4:\5:\6"),
        (rf"^{_FULL_DATE}[:_ -](\d\d:\d\d)", r"\1-\2-\3 \4"),
        # 04/Mar/2024:10:00:00 +0000, 04MAR2024:10:00:00
        (r"^(\d\d?[-/]?[A-Za-z]{3}[-/]?\d{4}):(\d\d:)", r"\1 \2"),
        # Mon Mar 04 10:00:00 2024, Mon Mar  4 10:00:00 +0000 2024
        (
            rf"^(?:[A-Za-z]{{3}} )?([A-Za-z]{{3}}) +(\d\d?) ({_CLOCK}(?:\.\d+)?{_ZONE}) (\d{{4}})$",
            r"\1 \2 \4 \3",
        ),
        # 2024.03.01., 2024. 3. 1., 2024年3月1日
        (r"^(\d{4})[.年년] ?(\d\d?)[.月월] ?(\d\d?)[.日일]( |$)", r"\1-\2-\3\4"),
        # 1. 3. 2024, 01.03.2024.
        (r"^(\d\d?)\. ?(\d\d?)\. ?(\d{4})\.?( |$)", r"\1.\2.\3\4"),
        # 2017-12-23 22:15:29:606
        (rf"( {_CLOCK}):(\d{{3}})$", r"\1.\2"),
        # 2024-03-04 10:00:00 +0100 CET
        (rf"({_CLOCK}(?:\.\d+)? [-+]\d{{4}}) [A-Z]{{3,4}}$", r"\1"),
    )
]
"""Applied in order. Each is valid in both Python's `re` and Arrow's RE2."""

_YEAR = re.compile(r"\d{4}")
_TIME_OF_DAY = re.compile(r"(?i)\d\d?:\d\d:\d\d([.,]\d+)?( ?[ap]m)?")
_TIME_OF_DAY_NAME = re.compile(r"(?i)time|zeit|heure|hora|ora|tijd|tid")
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(date|day|datum|fecha|timestamp)(?![a-z])|(?-i:[a-z]Date)")
_SERIAL_RANGE = (25_569, 54_789)
"""The years 1970 to 2049."""

_MAX_TIME_OF_DAY_LEVELS = 96


def normalize_time(cell: str) -> str:
    """Rewrite `cell` so that `TIME_PATTERN` matches it, if it has one of the known notations."""
    for pattern, replacement in _REWRITES if _YEAR.search(cell) else ():
        cell = pattern.sub(replacement, cell)
    return cell


def normalize_times(text: ArrowArray, sample: list[str]) -> ArrowArray:
    """Apply to `text` those rewrites of `normalize_time` that change a cell of `sample`."""
    sample = [cell for cell in sample if not TIME_PATTERN.match(cell)]
    for pattern, replacement in _REWRITES:
        rewritten = [pattern.sub(replacement, cell) for cell in sample]
        if rewritten != sample:
            text, sample = pc.replace_substring_regex(text, pattern.pattern, replacement), rewritten
    return text


def parse_formatted_times(text: ArrowArray, time_format: str) -> ParsedTimes:
    """Parse `text` with the `strptime` format `time_format`. Times with an offset become UTC."""
    cells, is_zoned = text.to_pandas(), "%z" in time_format.lower()
    try:
        times = pd.to_datetime(cells, format=time_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"The time format {time_format!r} is invalid: {error}.") from None
    if re.fullmatch("(%[YymdHMSj])+", time_format):
        # strptime accepts unpadded fields, so "%Y%m%d" alone would match the number 201411.
        times = times.where(times.dt.strftime(time_format) == cells)
    return ParsedTimes(times.dt.tz_localize(None).to_numpy(), "UTC" if is_zoned else None)


def may_be_serial_dates(column: Column) -> bool:
    """Return True if the name and the range of `column` suggest days since 1900."""
    if column.kind != "number" or not _DATE_NAME.search(column.name):
        return False
    values = column.values[~column.missing_mask]
    return bool(
        len(values) and values.min() >= _SERIAL_RANGE[0] and values.max() < _SERIAL_RANGE[1]
    )


def is_time_of_day(column: Column) -> bool:
    """Return True if `column` has clock times that are too many to be useful as levels."""
    levels = column.levels
    return (
        levels is not None
        and (column.kind == "label" or len(levels) > _MAX_TIME_OF_DAY_LEVELS)
        and _TIME_OF_DAY_NAME.search(column.name) is not None
        and all(_TIME_OF_DAY.fullmatch(str(level)) for level in levels[:: len(levels) // 8 + 1])
    )


def combine_date_and_time(dates: Column, times: Column) -> Array | None:
    """Return the sum of both columns, or None unless every time is valid and has a plain date."""
    assert times.levels is not None
    if dates.kind != "time" or dates.zone or (dates.missing_mask & ~times.missing_mask).any():
        return None
    days = dates.values.astype("datetime64[D]")
    if ((days != dates.values) & ~dates.missing_mask).any():
        return None
    levels = pa.array(times.levels.to_numpy(), pa.string())
    parsed = parse_times(pc.binary_join_element_wise("1970-01-01", levels, " "), None)
    if parsed.zone or np.isnat(parsed.values).any():
        return None
    offsets = parsed.values.astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(days + np.append(offsets, np.timedelta64("NaT", "us"))[times.values])
