"""Parse dates and timestamps in ISO 8601 and in common regional formats."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array
from gainscope.engine.core.convert import to_numpy
from gainscope.engine.reading.options import DateOrder
from gainscope.engine.reading.raw import ArrowArray

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE_PATTERNS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d{4}-\d\d",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?[-/]\d\d?[-/]\d\d",
    r"\d\d\.\d\d\.\d\d",
    rf"{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?\d\d(?:\d\d)?",
    rf"{_MONTH}[-/ ](?:{_DAY},?[-/ ])?\d{{4}}",
    rf"\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?",
)
TIME_PATTERN = re.compile(
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{'|'.join(_DATE_PATTERNS)})"
    r"(?:(?:t|,? +)(?P<hour>[01]?\d|2[0-4])[:.](?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-5]\d|60)(?:[.,](?P<fraction>\d{1,9}))?)? ?(?P<meridiem>[ap]m)?"
    r" ?(?P<zone_name>z|utc|gmt)?"
    r"(?:(?P<offset_hours>[-+][012]\d):?(?P<offset_minutes>[0-5]\d)?)?)?$"
)
"""Valid in both Python's `re` and Arrow's RE2."""

_UNAMBIGUOUS_FORMATS = (
    *("%Y %m %d", "%Y %m"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%Y %b %d"),
)
_SHORT_DATE_FORMATS: dict[DateOrder, str] = {
    "day-first": "%d %m %y",
    "month-first": "%m %d %y",
    "year-first": "%y %m %d",
}
_SHORT_DATE = re.compile(r"(\d\d)[-/.](\d\d)[-/.](\d\d)")
_SEASON = re.compile(r"(\d{4})[-/](\d\d)")
_NANOSECOND_RANGE = np.array(["1678", "2262"], "datetime64[s]")


@dataclass(frozen=True)
class ParsedTimes:
    values: Array
    """One datetime64 per input string, or NaT where it does not parse. UTC if `zone` is set."""
    zone: str | None = None
    date_order: DateOrder | None = None
    """The order that the text determines, if any."""
    ambiguous_example: str | None = None
    """A date such as 01/02/2024, if every date is valid in more than one order."""
    has_mixed_zones: bool = False
    has_two_digit_years: bool = False


def parse_times(text: ArrowArray, default_order: DateOrder | None) -> ParsedTimes:
    """Parse normalized `text`. `default_order` applies unless the dates determine the order."""
    if (iso_values := _try_parse_iso(text)) is not None:
        return ParsedTimes(iso_values)
    groups = pc.extract_regex(text, TIME_PATTERN.pattern).flatten()
    date, hour, minute, second, fraction, meridiem, zone_name, offset_hours, offset_minutes = groups
    encoded_dates = pc.dictionary_encode(date.fill_null(""))
    dates = _parse_dates(encoded_dates.dictionary, default_order)

    hours, meridiem = _parse_integers(hour), to_numpy(pc.utf8_lower(meridiem.fill_null("")))
    hours = np.where(meridiem == "", hours, hours % 12 + 12 * (meridiem == "pm"))
    offsets = 60 * _parse_integers(pc.utf8_ltrim(offset_hours, "+-"))
    offsets += _parse_integers(offset_minutes)
    offsets[to_numpy(pc.starts_with(offset_hours, "-").fill_null(False))] *= -1
    seconds = 3600 * hours + 60 * (_parse_integers(minute) - offsets) + _parse_integers(second)
    values = dates.values[to_numpy(encoded_dates.indices)] + seconds.astype("timedelta64[s]")
    valid_mask = ~np.isnat(values)

    nanoseconds = _parse_integers(pc.utf8_rpad(fraction, 9, "0"))
    fits_nanoseconds = (np.searchsorted(_NANOSECOND_RANGE, values[valid_mask]) == 1).all()
    if fits_nanoseconds and (nanoseconds % 1000).any():
        values = values + nanoseconds.astype("timedelta64[ns]")
    else:
        values = values + (nanoseconds // 1000).astype("timedelta64[us]")

    zones = pc.binary_join_element_wise(zone_name, offset_hours, "").fill_null("")
    zoned_mask = to_numpy(pc.not_equal(zones, ""))[valid_mask]
    if not zoned_mask.any():
        return replace(dates, values=values)
    is_mixed = bool(not zoned_mask.all() or np.ptp(offsets[valid_mask]) > 0)
    zone = _format_zone(0 if is_mixed else int(offsets[valid_mask][0]))
    return replace(dates, values=values, zone=zone, has_mixed_zones=is_mixed)


def list_date_orders(date: str) -> list[DateOrder]:
    """Return the orders in which the ambiguous `date` is valid."""
    if not (match := _SHORT_DATE.fullmatch(date)):
        return ["day-first", "month-first"]
    fields = pd.Series([" ".join(match.groups())])
    return [
        order
        for order, date_format in _SHORT_DATE_FORMATS.items()
        if not np.isnat(_parse_formats(fields, date_format)[0])
    ]


def are_seasons(levels: ArrowArray) -> bool:
    """Return True if `levels` are pairs of consecutive years, such as 2008-09 and 2009-10."""
    matches = list(map(_SEASON.fullmatch, levels[:200].to_pylist()))
    return len(matches) > 1 and all(
        match and (int(match[1]) + 1) % 100 == int(match[2]) for match in matches
    )


def _try_parse_iso(text: ArrowArray) -> Array | None:
    """Cast ISO 8601 times without a zone directly. Return None if any value is not one."""
    try:
        # A failing cast is slow, so test a prefix first.
        text[:16].cast(pa.timestamp("us"))
        return to_numpy(text.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        return None


def _parse_dates(dates: ArrowArray, default_order: DateOrder | None) -> ParsedTimes:
    """Parse distinct `dates` that have no time of day. The order that parses more of them wins."""
    text = pc.replace_substring_regex(pc.utf8_lower(dates), r"(\d)(st|nd|rd|th)", r"\1")
    text = pc.replace_substring_regex(text, "([a-z]{3})[a-z]*", r" \1 ")
    fields = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, "[-/., ]+", " ")).to_pandas()
    unambiguous = _parse_formats(fields, *_UNAMBIGUOUS_FORMATS)
    remaining = fields.where(np.isnat(unambiguous))
    day_first = _parse_formats(remaining, "%d %m %Y", "%d %m %y")
    month_first = _parse_formats(remaining, "%m %d %Y", "%m %d %y")
    year_first = _parse_formats(remaining, "%y %m %d")

    order: DateOrder | None = None
    if margin := np.isnat(month_first).sum() - np.isnat(day_first).sum():
        order = "day-first" if margin > 0 else "month-first"
    selected = month_first if (order or default_order) == "month-first" else day_first
    valid_mask = ~np.isnat(selected)
    ambiguous_indices = np.flatnonzero(valid_mask & (day_first != month_first))
    is_ambiguous = not order and len(ambiguous_indices)
    example = dates[int(ambiguous_indices[0])].as_py() if is_ambiguous else None
    if default_order == "year-first" and np.isnat(year_first).sum() <= np.isnat(selected).sum():
        selected, order, example = year_first, default_order, None
    elif not default_order and valid_mask.any() and not np.isnat(year_first[valid_mask]).any():
        # 24-01-15 and 24-01-16 are more likely consecutive days than one day of consecutive years.
        first_date = dates[int(valid_mask.argmax())].as_py()
        is_narrower = np.ptp(year_first[valid_mask]) < np.ptp(selected[valid_mask])
        if _SHORT_DATE.fullmatch(first_date) and is_narrower:
            order, example = None, first_date
    values = np.where(np.isnat(unambiguous), selected, unambiguous)
    is_short = bool((~np.isnat(values) & ~fields.str.contains(r"\d{4}").to_numpy()).any())
    return ParsedTimes(
        values, date_order=order, ambiguous_example=example, has_two_digit_years=is_short
    )


def _parse_formats(fields: pd.Series, *date_formats: str) -> Array:
    """Parse each of `fields` with the first of `date_formats` that matches, or give NaT."""
    values = np.full(len(fields), "NaT", "datetime64[s]")
    for date_format in date_formats:
        if (pending := np.isnat(values) & fields.notna().to_numpy()).any():
            parsed = pd.to_datetime(fields[pending], format=date_format, errors="coerce")
            values[pending] = parsed.to_numpy()
    return values


def _parse_integers(digits: ArrowArray) -> Array:
    """Cast `digits` to int64, with 0 for null or empty strings."""
    return to_numpy(pc.utf8_lpad(digits.fill_null(""), 1, "0").cast(pa.int64()))


def _format_zone(offset_minutes: int) -> str:
    hours, minutes = divmod(abs(offset_minutes), 60)
    sign = "-" if offset_minutes < 0 else "+"
    return f"{sign}{hours:02}:{minutes:02}" if offset_minutes else "UTC"
