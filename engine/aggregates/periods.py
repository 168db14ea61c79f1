"""Dividing times into calendar periods, and naming those periods."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gainscope.engine.aggregates import ticks
from gainscope.engine.core.column import Array

_MONTH_NAMES = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
_UNITS = ("Y", "M", "D", "m", "s", "ms", "us", "ns")
_DATE_UNITS = _UNITS[:3]


class Periods(NamedTuple):
    """Consecutive periods of local time. `edges[i]` separates `labels[i]` from `labels[i + 1]`."""

    edges: list[np.datetime64]
    labels: list[str]


def divide_into_periods(local_ends: tuple[np.datetime64, ...], step: ticks.TimeStep) -> Periods:
    """Return periods of length `step`, aligned to the calendar.

    Args:
        local_ends: the minimum, the first and last times to divide, and the maximum. Whatever
            precedes the period of the first time is one more period, and likewise after the last.
    """
    lowest, first, last, highest = map(step.get_index, local_ends)
    first, last = sorted((first, last))  # Local time decreases when daylight saving time ends.
    starts = [step.get_start(index) for index in range(first, last + 2)]
    edges = starts[1:-1]
    labels = [format_period(start, step.length) for start in starts[:-1]]
    if lowest < first:
        edges.insert(0, starts[0])
        labels.insert(0, f"before {format_instant(starts[0])}")
    if highest > last:
        edges.append(starts[-1])
        labels.append(f"from {format_instant(starts[-1])}")
    return Periods(edges, labels)


def list_instants(local_times: Array) -> Periods:
    """Return a period for each of the ascending `local_times`, named in their coarsest unit."""
    unit = next(u for u in _UNITS if (local_times.astype(f"M8[{u}]") == local_times).all())
    times = list(local_times.astype(f"M8[{unit}]"))
    return Periods(times[1:], list(map(format_instant, times)))


def format_instant(time: np.datetime64) -> str:
    """Format `time` to the precision of its unit: "June 2004" or "8 Feb 2013, 14:00"."""
    date, _, time_of_day = ticks.format_time(time).partition(" ")
    if time_of_day:
        return f"{' '.join(_get_date_parts(date, is_short=True))}, {time_of_day}"
    return " ".join(_get_date_parts(date, is_short=False))


def format_period(start: np.datetime64, length: int) -> str:
    """Name the `length` units from `start`: "June 2004", "4–10 Feb 2013" or "Apr–Jun 2004"."""
    unit = np.datetime_data(start.dtype)[0]
    if unit not in _DATE_UNITS:
        end = start + np.timedelta64(length, unit)  # type: ignore[call-overload]
        return f"{format_instant(start)}–{ticks.format_time(end).partition(' ')[2]}"
    if length == 1:
        return format_instant(start)
    last = start + np.timedelta64(length - 1, unit)  # type: ignore[call-overload]
    first_parts, last_parts = (_get_date_parts(str(end), is_short=True) for end in (start, last))
    while first_parts[-1] == last_parts[len(first_parts) - 1]:
        first_parts.pop()
    dash = "–" if len(first_parts) == 1 else " – "
    return " ".join(first_parts) + dash + " ".join(last_parts)


def _get_date_parts(iso_date: str, *, is_short: bool) -> list[str]:
    """Return the day, month and year of "2004-06-08", or those that a shorter date has."""
    year, *rest = iso_date[1:].split("-")
    month = [_MONTH_NAMES[int(number) - 1][: 3 if is_short else None] for number in rest[:1]]
    return [*(str(int(day)) for day in rest[1:]), *month, iso_date[0] + year]
