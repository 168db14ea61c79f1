"""Converting a record's sorted indices and level codes to a split in the column's own values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gainscope.engine.core.column import Array, Column, Value, to_json_scalar
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import SplitKind
from gainscope.engine.ranking.split_points import choose_split_point
from gainscope.engine.selection import Levels, Missing, Not, Or, Range, Selection
from gainscope.engine.shard import LocalShard


@dataclass(frozen=True, slots=True)
class Split:
    """Two selections that partition the rows in scope.

    The left side is `x <= split_points[0]` for a threshold, `split_points[0] < x <=
    split_points[1]` for a band, and the missing rows for `missing`. A split of `branches` is scored
    with a branch for each level, and its sides are the best two-way split. The right side of a
    many-valued column is `Levels(..., others=True)`. A side has a clause for missing rows only if
    it contains some.
    """

    kind: Literal["missing", "threshold", "band", "levels", "branches"]
    left: Selection
    right: Selection
    split_points: tuple[Value, ...] = ()


def build_splits(shard: LocalShard, query: RankingQuery, records: Array) -> list[Split | None]:
    """Build the split of each record of `shard`, or None if it has none."""
    field_names = "shard_index", "kind", "sorted_indices", "missing_left", "levels"
    fields = (records[field].tolist() for field in field_names)
    return [_build_split(shard, query, *record) for record in zip(*fields, strict=True)]


def _build_split(
    shard: LocalShard,
    query: RankingQuery,
    shard_index: int,
    kind: SplitKind,
    sorted_indices: list[int],
    missing_left: bool,
    levels: tuple[tuple[Array, Array], ...],
) -> Split | None:
    if kind == SplitKind.NONE:
        return None
    name = shard.infos[shard_index].name
    if kind == SplitKind.MISSING:
        return Split("missing", Missing(name), Not(Missing(name)))
    column = shard.columns[name]
    missing = (Missing(name),) if _has_missing_in_scope(shard, shard_index, query) else ()
    left_missing, right_missing = (missing, ()) if missing_left else ((), missing)
    if kind in (SplitKind.LEVELS, SplitKind.BRANCHES):
        left, *listed_right = (_build_level_clauses(column, *side) for side in levels)
        named_levels = left[0].levels if left else ()
        right = listed_right[0] if listed_right else [Levels(name, named_levels, others=True)]
        sides = Or.combine(*left, *left_missing), Or.combine(*right, *right_missing)
        return Split("levels" if kind == SplitKind.LEVELS else "branches", *sides)

    group, group_index = shard.index.ordered_columns[shard_index]
    sorted_rows = group.get_sorted_rows(group_index)
    low = _find_split_point(column, sorted_rows, sorted_indices[0], query)
    below = Range(name, high=low)
    if kind == SplitKind.THRESHOLD:
        above = Range(name, low=low, low_open=True)
        sides = Or.combine(below, *left_missing), Or.combine(above, *right_missing)
        return Split("threshold", *sides, (low,))
    high = _find_split_point(column, sorted_rows, sorted_indices[1], query)
    outside = Or.combine(below, Range(name, low=high, low_open=True), *missing)
    return Split("band", Range(name, low, high, low_open=True), outside, (low, high))


def _build_level_clauses(column: Column, codes: Array, sizes: Array) -> list[Levels]:
    """Return at most one clause. It lists the largest levels first, as views truncate the list."""
    assert column.levels is not None
    values = column.levels.array.take(codes[np.argsort(-sizes, kind="stable")])
    levels = tuple(map(to_json_scalar, values.tolist()))
    return [Levels(column.name, levels)] if levels else []


def _has_missing_in_scope(shard: LocalShard, shard_index: int, query: RankingQuery) -> bool:
    info = shard.infos[shard_index]
    if not info.missing or query.covers_all_rows:
        return info.missing > 0
    if shard_index in shard.index.ordered_columns:
        group, group_index = shard.index.ordered_columns[shard_index]
        missing_rows = group.get_missing_rows(group_index)
    else:
        missing_rows = np.flatnonzero(shard.columns[info.name].missing_mask)
    return _find_first_in_scope(query, missing_rows) is not None


def _find_split_point(
    column: Column, sorted_rows: Array, sorted_index: int, query: RankingQuery
) -> Value:
    """Choose a value between the nearest rows in scope before and from `sorted_index`."""
    sides = sorted_rows[sorted_index - 1 :: -1], sorted_rows[sorted_index:]
    lower, upper = (column.values[_find_first_in_scope(query, rows)] for rows in sides)
    return choose_split_point(column, lower, upper)


def _find_first_in_scope(query: RankingQuery, rows: Array) -> int | None:
    """Return the first of `rows` that is in scope, testing geometrically growing ranges."""
    if query.covers_all_rows:
        return int(rows[0])
    start, stop = 0, 64
    while start < len(rows):
        is_in_scope = query.is_in_scope(rows[start:stop])
        if is_in_scope.any():
            return int(rows[start + is_in_scope.argmax()])
        start, stop = stop, 4 * stop
    return None
