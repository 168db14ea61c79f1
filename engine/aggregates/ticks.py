"""Tick values and tick labels for numbers and times. Histograms use them as bin edges."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pandas as pd

Number = int | float

_MANTISSAS = (("1", "1.5", "2", "3", "5", "7"), ("1", "2", "5"), ("1", "3"), ("1",))
_FINE_MANTISSAS = ("1", "1.2", "1.5", "2", "2.5", "3", "4", "5", "6", "8")
_SUBSECOND = [(unit, n * m) for unit in ("ns", "us", "ms") for n in (1, 10, 100) for m in (1, 2, 5)]
_TIME_STEPS = [
    *_SUBSECOND,
    *((unit, n) for unit in ("s", "m") for n in (1, 2, 5, 10, 15, 30)),
    *(("h", n) for n in (1, 2, 3, 6, 12)),
    *(("D", n) for n in (1, 2, 7, 14)),
    *(("M", n) for n in (1, 2, 3, 6)),
    *(("Y", n * 10**power) for power in range(12) for n in (1, 2, 5)),
]
_SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3_600, "D": 86_400}
_SECONDS_PER_UNIT |= {"M": 2_629_746, "Y": 31_556_952}
_STEP_TOLERANCE = 1.1
"""The ratio by which a period may exceed its mean length, as a month of 31 days does."""
_MONDAY = 4
_SUFFIXES = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k"))


class TimeStep(NamedTuple):
    """`length` times a NumPy time `unit`. Weeks start on Mondays, and decades at round years."""

    unit: str
    length: int

    def get_index(self, time: np.datetime64) -> int:
        """Return the index of the period that contains `time`."""
        return (int(time.astype(f"M8[{self.unit}]").astype(np.int64)) - self._origin) // self.length

    def get_start(self, index: int) -> np.datetime64:
        start: np.datetime64 = np.datetime64(index * self.length + self._origin, self.unit)  # type: ignore[call-overload]
        return start

    @property
    def _origin(self) -> int:
        return {"Y": -1970, "D": _MONDAY}.get(self.unit, 0)


def get_linear_ticks(
    low: Number, high: Number, max_count: int, *, integers_only: bool = False
) -> list[Number]:
    """Return at most `max_count` evenly spaced round numbers from `low` to `high`."""
    first, last = Fraction(low), Fraction(high)
    if first >= last:
        return [low]
    min_step = (last - first) / (max_count - 1)
    power = Fraction(10) ** (Decimal(min_step.numerator) / min_step.denominator).adjusted()
    steps = [power * Fraction(m) for m in ("1", "2", "2.5", "5", "10")]
    step = next(
        (s for s in steps if s >= min_step and (not integers_only or s.denominator == 1)),
        Fraction(1),
    )
    multiples = range(math.ceil(first / step), math.floor(last / step) + 1)
    return list(
        dict.fromkeys(int(k * step) if integers_only else float(k * step) for k in multiples)
    )


def get_log_ticks(low: float, high: float, max_count: int, *, is_fine: bool = False) -> list[float]:
    """Return at most `max_count` round numbers from `low` > 0 to `high`, on a log scale."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for mantissas in (_FINE_MANTISSAS, *_MANTISSAS) if is_fine else _MANTISSAS:
        ticks = [v for p in powers for m in mantissas if low <= (v := float(f"{m}e{p}")) <= high]
        if len(ticks) <= max_count:
            break
    return ticks[:: math.ceil(len(ticks) / max_count) or 1]


def choose_time_step(
    low: np.datetime64, high: np.datetime64, max_count: int, min_gap: int = 1
) -> TimeStep:
    """Return the shortest round step of which at most `max_count` span `low` to `high`.

    It is no shorter than `min_gap`, which is in the unit of `low`.
    """
    resolution = _SECONDS_PER_UNIT[np.datetime_data(low.dtype)[0]]
    min_seconds = min_gap * resolution / _STEP_TOLERANCE
    for unit, length in _TIME_STEPS:
        if _SECONDS_PER_UNIT[unit] < resolution or _SECONDS_PER_UNIT[unit] * length < min_seconds:
            continue
        first, last = (int(end.astype(f"M8[{unit}]").astype(np.int64)) for end in (low, high))
        if last - first < length * max_count:
            break
    return TimeStep(unit, length)


def get_time_ticks(low: np.datetime64, high: np.datetime64, max_count: int) -> list[np.datetime64]:
    """Return at most `max_count` round times from `low` to `high`, in the unit of their step."""
    step = choose_time_step(low, high, max_count)
    first, last = step.get_index(low), step.get_index(high)
    # The period of `low` can start before the range of its unit, so compare in the step's unit.
    is_on_tick = step.get_start(first) == low.astype(f"M8[{step.unit}]") == low
    return [step.get_start(index) for index in range(first + (not is_on_tick), last + 1)]


def to_local_time(time: np.datetime64, zone: str | None) -> np.datetime64:
    """Convert a UTC `time` to the local time of `zone`."""
    if not zone:
        return time
    local: np.datetime64 = pd.Timestamp(time, tz="UTC").tz_convert(zone).tz_localize(None).asm8
    return local


def format_exact_number(number: Number) -> str:
    """Format without rounding. Thousands separators start at five digits, to spare years."""
    text = f"{number + 0:,}" if abs(number) >= 10_000 else str(number + 0)
    return text.removesuffix(".0").replace("-", "−", 1 if number < 0 else 0)


def format_number_ticks(numbers: Sequence[Number]) -> list[str]:
    """Format `numbers` with suffixes (20k, 1.5M) if that is exact for all of them."""
    labels = [
        format_exact_number(n) if abs(n) < 10_000 else _format_with_suffix(n) for n in numbers
    ]
    return labels if all(labels) else list(map(format_exact_number, numbers))


def _format_with_suffix(number: Number) -> str:
    for size, suffix in _SUFFIXES:
        if size <= abs(number) < min(10_000 * size, 10**15) and number % (size // 100) == 0:
            return format_exact_number(number / size) + suffix
    return ""


def format_time(time: np.datetime64) -> str:
    """Format `time` to the precision of its unit: "2020", "2020-03" or "2020-03-01 14:00"."""
    is_hour = np.datetime_data(time.dtype)[0] == "h"
    return str(time).replace("T", " ") + ":00" * is_hour


def format_time_ticks(times: list[np.datetime64]) -> list[str]:
    """Format `times`, omitting the date where it equals that of the previous tick."""
    parts = [format_time(time).partition(" ") for time in times]
    return [
        date
        if not time_of_day
        else time_of_day
        if i and parts[i - 1][0] == date
        else f"{date[5:]} {time_of_day}"
        for i, (date, _, time_of_day) in enumerate(parts)
    ]
