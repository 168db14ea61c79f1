"""The hour, weekday and month of a time column, as derived columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self, get_args
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gainscope.engine.core.cache import ENTRY_OVERHEAD_BYTES, Cache
from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.derived.base import DerivedColumn
from gainscope.engine.shard import AliasedShard, LocalShard, Shard
from gainscope.engine.table import Table, require_table

TimeUnit = Literal["hour", "weekday", "month"]

_UNITS: tuple[TimeUnit, ...] = get_args(TimeUnit)
# English in every locale, to match DuckDB and pandas.
_LEVEL_NAMES: dict[TimeUnit, list[str]] = {
    "weekday": pd.date_range("2024-01-01", periods=7).day_name().tolist(),
    "month": pd.date_range("2024-01-01", periods=12, freq="MS").month_name().tolist(),
}

_shard_caches: WeakKeyDictionary[Shard, Cache] = WeakKeyDictionary()


@dataclass(frozen=True)
class TimePart(DerivedColumn):
    """The `unit` of the time column `source`, in that column's time zone `zone`."""

    unit: TimeUnit
    zone: str | None

    @property
    def source(self) -> str:
        return self.sources[0]

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        """Name the part after its renamed source, unless `new_names` has a name for the part."""
        renamed = super().rename_columns(new_names)
        if self.name in new_names or renamed.source == self.source:
            return renamed
        return replace(renamed, name=_format_name(renamed.source, self.unit))

    def compute_column(self, table: Table) -> Column:
        return self.extract_from(table.get_column(self.source))

    def extract_from(self, times: Column) -> Column:
        """Compute this part of `times`: a number for the hour, and otherwise a category."""
        is_present = ~times.missing_mask
        local_times = pd.DatetimeIndex(times.to_series()).tz_localize(None)[is_present]
        if self.unit == "hour":
            hours = np.zeros(len(is_present), np.int8)
            hours[is_present] = local_times.hour
            missing_mask = None if is_present.all() else times.missing_mask
            return Column(self.name, "number", hours, explicit_missing_mask=missing_mask)
        ordinals = local_times.day_of_week if self.unit == "weekday" else local_times.month - 1
        occurs = np.bincount(ordinals) > 0
        codes = np.full(len(is_present), -1, np.int32)
        codes[is_present] = (occurs.cumsum() - 1)[ordinals]
        levels = pd.Index(_LEVEL_NAMES[self.unit])[np.flatnonzero(occurs)]
        return Column(self.name, "category", codes, levels)


def with_time_parts(table: Table) -> Table:
    """Return `table` followed by `t (hour)`, `t (weekday)` and `t (month)` for each time `t`.

    A part uses its source column's time zone. It is omitted if it is constant, or if another column
    has its name. Parts are computed once for all views of a table, renamed views included.
    """
    require_table(table)
    times = [info.name for info in table.infos if info.kind == "time"]
    result = table
    for shard, names in table.group_by_shard(times).items():
        if isinstance(shard, AliasedShard):
            base, aliases = shard.base, {shard.base_names[name]: name for name in names}
        else:
            base, aliases = shard, {name: name for name in names}
        cache = _shard_caches.setdefault(base, Cache(ENTRY_OVERHEAD_BYTES))
        if parts := cache.get_or_compute("time parts", partial(_submit_build, base)):
            result = _add_parts(result, parts, aliases)
    part_names = (name for time in times for name in get_time_part_names(time))
    return result.select_columns([*table.names, *(name for name in part_names if name in result)])


def get_time_part_names(source: str) -> list[str]:
    """Return the names that the parts of the time column `source` would have."""
    return [_format_name(source, unit) for unit in _UNITS]


def include_time_parts(names: Iterable[str], table: Table) -> tuple[str, ...]:
    """Return the distinct `names`, followed by those of their time parts that `table` has.

    A selection on a time column also determines its parts, so they count as selected on.
    """
    sources = dict.fromkeys(names)
    parts = (part for part in table.derivations.values() if isinstance(part, TimePart))
    return tuple(sources | {part.name: None for part in parts if part.source in sources})


def _format_name(source: str, unit: TimeUnit) -> str:
    return f"{source} ({unit})"


def _add_parts(table: Table, parts: Shard, aliases: Mapping[str, str]) -> Table:
    """Add those of `parts` whose source is a key of `aliases`, which gives its name in `table`."""
    new_infos: dict[str, ColumnInfo] = {}
    for info in parts.infos:
        part = info.derivation
        if isinstance(part, TimePart) and part.source in aliases:
            new_info = info.rename_columns({part.source: aliases[part.source]})
            name = new_info.name
            if name not in table or isinstance(table.derivations.get(name), TimePart):
                new_infos[info.name] = new_info
    if any(name != info.name for name, info in new_infos.items()):
        parts = AliasedShard(parts, new_infos)
    return table.with_shard(parts, {info.name for info in new_infos.values()})


def _submit_build(shard: Shard) -> Shard | None:
    """Build one shard of the parts of all time columns of `shard`, in the process that has it."""
    return shard.submit(_build_shard).result()


def _build_shard(shard: LocalShard) -> LocalShard | None:
    columns: dict[TimePart, Column] = {}
    for times in (column for column in shard.columns.values() if column.kind == "time"):
        for unit in _UNITS:
            part = TimePart(_format_name(times.name, unit), (times.name,), unit, times.zone)
            column = part.extract_from(times)
            values = column.values[~times.missing_mask]
            if (values != values[:1]).any():
                columns[part] = column
    return LocalShard(list(columns.values()), derivations=columns) if columns else None
