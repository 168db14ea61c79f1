"""A time column as an axis: its order, clustering along it, and the columns that encode it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column
from gainscope.engine.derived import TimePart
from gainscope.engine.table import Table

MIN_NEIGHBOR_CORRELATION = 0.2
MIN_NEIGHBOR_LIFT = 3.0
_MIN_SAME_TIME_CORRELATION = 0.9
_MIN_Z_SCORE = 4.0
_MIN_BLOCK_COUNT = 20
_MAX_BLOCK_COUNT = 2**17
_SCALE_FACTOR = 4

_SAMPLE_TIME_COUNT = 512
_MAX_CALENDAR_VALUES = 366
_DATE_FIELDS = "year", "quarter", "month", "day", "day_of_year"
_CYCLE_FIELDS = "day_of_week", "minute"
_ZONE_OFFSET_HOURS = 0, -3, 3, -6, 6, -9, 9, -12, 12
"""A calendar column may be in local time beside a time column in UTC."""
_MIN_CALENDAR_AGREEMENT = 0.9
_MIN_HOUR_AGREEMENT = 0.45
"""Daylight saving time maps each UTC hour to two local hours."""
_UNIT_SECONDS = np.array([1e-9, 1e-6, 1e-3, 1, 60, 3_600, 86_400])

Encoding = Literal["date", "cycle"]
"""A `date` locates a row in the whole period; a `cycle`, such as the hour, in a day or a week."""


class TimeCodes(NamedTuple):
    """Each row's index among the sorted distinct times, and the row count of each index.

    The last index stands for a missing time.
    """

    codes: Array
    sizes: Array

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.sizes.nbytes


def get_time_codes(times: Column) -> TimeCodes:
    def compute_codes() -> TimeCodes:
        distinct, present_codes = np.unique(times.values[~times.missing_mask], return_inverse=True)
        codes = np.full(len(times.values), len(distinct))
        codes[~times.missing_mask] = present_codes
        return TimeCodes(codes, np.bincount(codes, minlength=len(distinct) + 1))

    return get_cached(times, "time codes", compute_codes)


def get_time_blocks(times: Column) -> TimeCodes:
    """Return `get_time_codes(times)`, with adjacent times merged if there are very many."""

    def compute_blocks() -> TimeCodes:
        codes, sizes = get_time_codes(times)
        step = len(sizes) // _MAX_BLOCK_COUNT + 1
        block_count = -(-(len(sizes) - 1) // step)
        blocks = np.where(times.missing_mask, block_count, codes // step).astype(np.int32)
        return TimeCodes(blocks, np.bincount(blocks, minlength=block_count + 1))

    return get_cached(times, "time blocks", compute_blocks)


def measure_time_clustering(counts: Array, sizes: Array) -> float:
    """Return the correlation of a class between neighboring times, or 0 if it is not clustered.

    `counts[block]` has the rows of the class, and `sizes[block]` all rows. Blocks are merged into
    longer and longer ones. The class is clustered if, at any scale, adjacent blocks are clearly
    correlated, or if it consists of whole blocks.
    """
    if not sizes.all():
        counts, sizes = counts[sizes > 0], sizes[sizes > 0]
    if not 0 < counts.sum() < sizes.sum() or len(sizes) < _MIN_BLOCK_COUNT:
        return 0.0
    rate = counts.sum() / sizes.sum()
    counts, sizes = counts.astype(float), sizes.astype(float)
    if sizes.mean() >= 2 and (pair_count := _sum_products(counts, sizes - 1)):
        correlation = (_sum_products(counts, counts - 1) / pair_count - rate) / (1 - rate)
        if correlation >= _MIN_SAME_TIME_CORRELATION:
            return float(correlation)
    while len(sizes) >= _MIN_BLOCK_COUNT:
        excesses = counts - rate * sizes
        product = _sum_products(excesses[1:], excesses[:-1])
        correlation = product / (_sum_products(sizes[1:], sizes[:-1]) * rate * (1 - rate))
        lift = 1 + correlation * (1 - rate) / rate
        is_significant = product * np.sqrt(len(sizes)) > _MIN_Z_SCORE * _sum_products(
            excesses, excesses
        )
        if is_significant and (
            correlation >= MIN_NEIGHBOR_CORRELATION or lift >= MIN_NEIGHBOR_LIFT
        ):
            return float(correlation)
        starts = np.arange(0, len(sizes), _SCALE_FACTOR)
        counts, sizes = np.add.reduceat(counts, starts), np.add.reduceat(sizes, starts)
    return 0.0


def _sum_products(first: Array, second: Array) -> float:
    # `@` would start BLAS threads, which compete with the ranking's.
    return float(np.einsum("i,i", first, second))


def find_time_encodings(table: Table, time_name: str, names: Sequence[str]) -> dict[str, Encoding]:
    """Return those of `names` that only say when a row is.

    They are all time columns and their parts, and columns that hold a calendar field of the column
    `time_name`, such as its month, or that count it in a standard unit, such as epoch seconds.
    """
    found: dict[str, Encoding] = {}
    for name in names:
        if isinstance(part := table.derivations.get(name), TimePart):
            found[name] = "date" if part.unit == "month" else "cycle"
        elif table.info(name).kind == "time":
            found[name] = "date"
    others = [name for name in names if name not in found and table.info(name).kind != "label"]
    times = table.get_column(time_name)
    sample = get_cached(times, "time sample", partial(_TimeSample, times))
    results = table.map_columns(_detect_encodings, others, sample)
    return found | {name: result for name, result in zip(others, results, strict=True) if result}


class _TimeSample:
    """All `rows` at a seeded sample of the distinct times, which row order does not affect.

    Attributes:
        time_indices: for each of `rows`, the index of its time in the sample.
        seconds: `[time]`, since the first.
        fields: for each calendar field, its codes `[time]`, its kind and its minimum agreement.
    """

    def __init__(self, times: Column) -> None:
        codes, sizes = get_time_codes(times)
        time_count = len(sizes) - 1
        sampled = np.random.default_rng(0).permutation(time_count)[:_SAMPLE_TIME_COUNT]
        self.rows = np.flatnonzero(np.isin(codes, sampled))
        _, first, self.time_indices = np.unique(
            codes[self.rows], return_index=True, return_inverse=True
        )
        local = pd.DatetimeIndex(times.to_series(self.rows[first])).tz_localize(None)
        self.seconds = np.asarray((local - local.min()).total_seconds())
        shifted = [local + np.timedelta64(hours, "h") for hours in _ZONE_OFFSET_HOURS]
        dates = [getattr(x, field) for x in shifted for field in _DATE_FIELDS]
        dates += [x.isocalendar().week for x in shifted]
        cycles = [getattr(x, field) for x in shifted for field in _CYCLE_FIELDS]
        self.fields: list[tuple[Array, Encoding, float]] = [
            *((pd.factorize(x)[0], "date", _MIN_CALENDAR_AGREEMENT) for x in dates),
            *((pd.factorize(x)[0], "cycle", _MIN_CALENDAR_AGREEMENT) for x in cycles),
            (pd.factorize(local.hour)[0], "cycle", _MIN_HOUR_AGREEMENT),
        ]
        self.digest = hashlib.sha256(self.rows.tobytes() + local.to_numpy().tobytes()).digest()
        self.nbytes = 2 * self.rows.nbytes + len(self.fields) * self.seconds.nbytes


def _detect_encodings(columns: list[Column], sample: _TimeSample) -> list[Encoding | None]:
    key = "time encoding", sample.digest
    return [get_cached(x, key, partial(_detect_encoding, x, sample)) for x in columns]


def _detect_encoding(column: Column, sample: _TimeSample) -> Encoding | None:
    is_present = ~column.missing_mask[sample.rows]
    values, time_indices = column.values[sample.rows][is_present], sample.time_indices[is_present]
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) < 2 or 2 * len(values) < len(sample.rows):
        return None
    if column.is_ordered and _is_time_count(values, sample.seconds[time_indices]):
        return "date"
    if len(distinct) > _MAX_CALENDAR_VALUES:
        return None
    time_count = len(sample.seconds)
    pairs, pair_sizes = np.unique(codes * time_count + time_indices, return_counts=True)
    pair_codes, pair_times = np.divmod(pairs, time_count)
    for field, encoding, min_agreement in sample.fields:
        # With few rows for each value, any two columns determine each other.
        value_count = int(field.max()) + 1
        if len(distinct) / 2 <= value_count <= min(2 * len(distinct), len(values) / 2):
            cells = pair_codes * value_count + field[pair_times]
            counts = np.bincount(cells, pair_sizes, len(distinct) * value_count)
            if _compute_agreement(counts.reshape(-1, value_count)) >= min_agreement:
                return encoding
    return None


def _is_time_count(values: Array, seconds: Array) -> bool:
    """Return True if `values` grow by one for each standard unit of `seconds`."""
    if not np.isfinite(values).all() or not np.ptp(seconds):
        return False
    steps = values.astype(float) - float(values.min())
    unit = _UNIT_SECONDS[abs(_UNIT_SECONDS * steps.max() / np.ptp(seconds) - 1).argmin()]
    return bool(np.ptp(steps * unit - seconds) <= 0.02 * np.ptp(seconds))


def _compute_agreement(counts: Array) -> float:
    """Return the lower of a contingency table's two Goodman-Kruskal lambdas."""
    lambdas = []
    for oriented in (counts, counts.T):
        modal_count = oriented.sum(axis=0).max()
        error_count = max(oriented.sum() - modal_count, 1)
        lambdas.append((oriented.max(axis=1).sum() - modal_count) / error_count)
    return float(min(lambdas))
