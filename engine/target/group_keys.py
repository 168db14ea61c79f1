"""The columns that could divide the rows into groups. Nothing here depends on a selection."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
import pandas as pd

from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column, ColumnInfo
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count
from gainscope.engine.table import Table
from gainscope.engine.target.identifiers import has_measurement_name, split_words

TimeScale = Literal["month", "week", "day", "hour", "minute"]

MIN_GROUP_COUNT = 25
"""A column with fewer values is an explanation, and is never a candidate."""

_MIN_INTEGER_GROUP_COUNT = 100
_MAX_INTEGER_CANDIDATES = 12
"""In a table with more, the integer columns that are not named as keys are measurements."""
_MAX_TEXT_CANDIDATES = 50
"""Likewise for text columns, of which one would otherwise follow any selection by chance."""
_MAX_GROUP_FRACTION = 0.95
"""A candidate has at most this many groups per present row."""
_SAMPLED_PAIR_COUNT = 1 << 17
_KEY_NAME = re.compile(
    r"(.*?)(?:(?:^|[\W_]+)(?i:id|key|no|nr|num|number|code)|(?<=[a-z])(?:I[dD]|Key|No|Number))"
)
_COUNTER_WORD = re.compile(r"\b(date|month|week|day|hour|period|trial|round|cycle|[a-z]{1,2})$")
_TIME_UNITS = {"month": "M", "week": "W", "day": "D", "hour": "h", "minute": "m"}


class GroupKey(msgspec.Struct, frozen=True, omit_defaults=True):
    """Rows are in one group if they have the same value of `column`, at `time_scale` if it is set.

    A row with no value is a group of its own. Periods are in the column's time zone, and a week
    starts on Monday. This is a stored format.
    """

    column: str
    time_scale: TimeScale | None = None

    @property
    def text(self) -> str:
        return f"{self.column} ({self.time_scale})" if self.time_scale else self.column

    def rename_columns(self, new_names: Mapping[str, str]) -> GroupKey:
        return GroupKey(new_names.get(self.column, self.column), self.time_scale)

    def format_count(self, count: int) -> str:
        """Format `count` groups, as in "5,111 orders", "364 days" or "90 values of Zip Code"."""
        if self.time_scale:
            return format_count(count, self.time_scale)
        match, noun = _KEY_NAME.fullmatch(self.column), self.column.lower()
        if match and not noun.endswith("code"):
            noun = match[1].lower()
        if re.fullmatch(r"[a-z]{2,}[a-gj-rt-w]", noun):  # Its plural adds only "s".
            return format_count(count, noun)
        return f"{format_count(count, 'value')} of {self.column}"


@dataclass(frozen=True)
class GroupCandidate:
    """A key that automatic detection considers, and its number of groups in the whole table."""

    key: GroupKey
    count: int


@dataclass(frozen=True, eq=False)
class GroupCodes:
    """Each row's group index, in order of value, and the size of each group.

    The groups from `value_count` on are the rows with no value.
    """

    codes: Array
    sizes: Array
    value_count: int

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.sizes.nbytes


_candidate_cache: WeakKeyDictionary[Table, list[GroupCandidate]] = WeakKeyDictionary()
_pair_cache: WeakKeyDictionary[Table, dict[GroupKey, Array]] = WeakKeyDictionary()


def is_named_as_key(info: ColumnInfo) -> bool:
    """Return True for "Order ID" or "orderNo", but not a fractional "Mach number"."""
    extremes = (info.min, info.max) if info.kind == "number" else ()
    has_fractions = any(isinstance(x, float) and not x.is_integer() for x in extremes)
    return not has_fractions and _KEY_NAME.fullmatch(info.name) is not None


def validate_group_key(table: Table, key: GroupKey) -> None:
    info = table.info(key.column)
    if key.time_scale is not None and key.time_scale not in _TIME_UNITS:
        raise InputError(f"time_scale is one of {', '.join(_TIME_UNITS)}, not {key.time_scale!r}.")
    if key.time_scale and info.kind != "time":
        raise InputError(f"{key.column!r} is a {info.kind}, so it has no {key.time_scale}.")


def list_group_candidates(table: Table) -> list[GroupCandidate]:
    """Return the text, integer and time columns that have many values and some repeats."""
    if table not in _candidate_cache:
        _candidate_cache[table] = _find_candidates(table)
    return _candidate_cache[table]


def get_group_codes(table: Table, key: GroupKey) -> GroupCodes:
    return _get_codes(table.get_column(key.column), key.time_scale)


def get_sampled_pairs(table: Table, key: GroupKey) -> Array:
    """Return `[2, pair]`, independent random pairs of different rows in one group.

    A group of `m` rows is drawn in proportion to `m - 1`.
    """
    pairs_by_key = _pair_cache.setdefault(table, {})
    if key not in pairs_by_key:
        [pairs_by_key[key]] = table.map_columns(_get_pairs, [key.column], key.time_scale)
    return pairs_by_key[key]


def _find_candidates(table: Table) -> list[GroupCandidate]:
    infos = [i for i in table.infos if i.distinct >= MIN_GROUP_COUNT and not i.derivation]
    time_names = [info.name for info in infos if info.kind == "time"]
    periods = dict(zip(time_names, table.map_columns(_list_periods, time_names), strict=True))
    infos = [i for i in infos if i.kind == "time" or _has_repeats(i.distinct, i, table)]
    integer_names = {
        info.name
        for info in infos
        if info.kind == "number"
        and info.distinct >= _MIN_INTEGER_GROUP_COUNT
        and info.dtype.kind in "iu"
    }
    if len(integer_names) > _MAX_INTEGER_CANDIDATES:
        integer_names = set()
    integer_names = {name for name in integer_names if not _is_quantity_name(name)}
    text_names = {info.name for info in infos if info.kind in ("category", "label")}
    unnamed_keys = integer_names | (
        text_names if len(text_names) <= _MAX_TEXT_CANDIDATES else set()
    )
    candidates = []
    for info in infos:
        if info.kind == "time":
            candidates += [x for x in periods[info.name] if _has_repeats(x.count, info, table)]
        elif info.name in unnamed_keys or is_named_as_key(info):
            candidates.append(GroupCandidate(GroupKey(info.name), info.distinct))
    return candidates


def _is_quantity_name(name: str) -> bool:
    """Return True for a name such as "distance", which may name a route but is no key."""
    return has_measurement_name(name) and not _COUNTER_WORD.search(split_words(name))


def _has_repeats(group_count: int, info: ColumnInfo, table: Table) -> bool:
    return MIN_GROUP_COUNT <= group_count <= _MAX_GROUP_FRACTION * (table.n_rows - info.missing)


def _list_periods(columns: list[Column]) -> list[list[GroupCandidate]]:
    return [get_cached(column, "periods", partial(_count_periods, column)) for column in columns]


def _count_periods(column: Column) -> list[GroupCandidate]:
    """Count the groups at each scale, omitting a scale that has no more than a coarser one."""
    times = np.sort(column.values[~column.missing_mask])
    local_times = np.sort(_to_local_times(times, column.zone))
    candidates: list[GroupCandidate] = []
    for scale in (*get_args(TimeScale), None):
        values = _floor_times(local_times, scale) if scale else times
        count = 1 + int(np.count_nonzero(values[1:] != values[:-1]))
        if not candidates or count > candidates[-1].count:
            candidates.append(GroupCandidate(GroupKey(column.name, scale), count))
    return candidates


def _to_local_times(times: Array, zone: str | None) -> Array:
    if zone is None:
        return times
    return np.asarray(pd.DatetimeIndex(times, tz="UTC").tz_convert(zone).tz_localize(None))


def _floor_times(local_times: Array, scale: TimeScale) -> Array:
    if scale == "week":  # NumPy's weeks start on Thursday.
        local_times = local_times.astype("M8[D]") + np.timedelta64(3, "D")
    return local_times.astype(f"M8[{_TIME_UNITS[scale]}]").view(np.int64)


def _get_codes(column: Column, scale: TimeScale | None) -> GroupCodes:
    return get_cached(column, ("group codes", scale), partial(_encode_groups, column, scale))


def _encode_groups(column: Column, scale: TimeScale | None) -> GroupCodes:
    is_present = ~column.missing_mask
    values = column.values[is_present]
    if scale:
        values = _floor_times(_to_local_times(values, column.zone), scale)
    if column.levels is None:
        values = pd.factorize(values, sort=True)[0]
    else:  # The display order of the levels can depend on the order of the rows.
        values = column.levels.argsort().argsort()[values]
    value_count = int(values.max(initial=-1)) + 1
    codes = np.empty(len(is_present), np.intp)
    codes[is_present] = values
    codes[~is_present] = value_count + np.arange(len(codes) - len(values))
    return GroupCodes(codes, np.bincount(codes), value_count)


def _get_pairs(columns: list[Column], scale: TimeScale | None) -> list[Array]:
    return [
        get_cached(column, ("group pairs", scale), partial(_sample_pairs, column, scale))
        for column in columns
    ]


def _sample_pairs(column: Column, scale: TimeScale | None) -> Array:
    groups = _encode_groups(column, scale)
    row_count, rng = len(groups.codes), np.random.default_rng(0)
    rows_by_group = np.sort(groups.codes << 32 | np.arange(row_count)).astype(np.int32)
    rows = rng.integers(row_count, size=_SAMPLED_PAIR_COUNT, dtype=np.int32)
    codes = groups.codes[rows]
    partners = rows_by_group[groups.sizes.cumsum()[codes] - 1 - rng.integers(groups.sizes[codes])]
    return np.array([rows, partners]).compress(rows != partners, axis=1)
