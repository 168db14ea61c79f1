"""The levels that categories have in scope, with each column's rare levels pooled into one."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.level_pooling import MAX_UNPOOLED_LEVELS, MIN_LEVEL_ROWS
from gainscope.engine.index.categories import MISSING_CODE, RARE_CODE, CategoryGroup
from gainscope.engine.index.execution_plan import ExecutionPlan
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import is_run_start

_pooling_cache: WeakKeyDictionary[CategoryGroup, dict[bool, LevelPooling]] = WeakKeyDictionary()


class LevelCounts(NamedTuple):
    """The levels of some columns, in the order of `LevelPooling`.

    Attributes:
        columns: `[level]`, the level's column, numbered from 0 among these columns.
        level_indices: `[level]`, its index in the `LevelPooling`.
        counts: `[stratum, class, level]`.
        sizes: `[level]`, its rows in scope.
        starts, lengths: `[column]`, the range of the column's levels in these arrays.
    """

    columns: Array
    level_indices: Array
    counts: Array
    sizes: Array
    starts: Array
    lengths: Array

    def compute_excess_rates(self, totals: Array, class_index: int) -> Array:
        """Return `[level]`, a class's rate less that expected from the level's strata."""
        rates = self.counts[:, class_index].sum(axis=0) / self.sizes
        stratum_rates = totals[:, class_index] / np.maximum(totals.sum(axis=1), 1)
        if len(totals) == 1:
            return np.asarray(rates - stratum_rates)
        expected_rates = stratum_rates @ self.counts.sum(axis=1) / self.sizes
        return np.asarray(np.round(rates - expected_rates, 12))


class LevelPooling:
    """The mapping from a group's bins to levels. It depends on the scope, not on the classes.

    A level is a non-empty bin, or all rare bins of a column. The missing bin is never pooled.
    Levels are ordered by column, then by descending size, then by name.

    Attributes:
        bin_sizes: `[bin]`, the rows in scope.
        bin_levels: `[bin]`, the level of each non-empty bin.
        level_starts: `[column + 1]`, each column's first level, then the total number of levels.
        level_sizes: `[level]`, the rows in scope.
        is_many_valued: `[column]`, whether its rare bins are pooled.
        is_pool, is_missing: `[level]`.
        prefix_costs: `[level]`; at a column's `m`-th level, the cost of a split with `m` levels on
            its left.
    """

    def __init__(self, group: CategoryGroup, bin_sizes: Array, pool_rare_levels: bool) -> None:
        self.bin_sizes, self.bin_levels = bin_sizes, np.zeros(len(bin_sizes), np.intp)
        columns = np.arange(len(group.columns)).repeat(np.diff(group.bin_starts))
        is_named = (bin_sizes > 0) & (group.level_codes != MISSING_CODE)
        named_counts = np.add.reduceat(is_named, group.bin_starts[:-1], dtype=np.int32)
        has_many_levels = (named_counts > MAX_UNPOOLED_LEVELS) | group.is_label
        self.is_many_valued = has_many_levels & pool_rare_levels
        is_rare = (bin_sizes < MIN_LEVEL_ROWS) | (group.level_codes == RARE_CODE)
        rare_bins = np.flatnonzero(is_named & is_rare & self.is_many_valued[columns])
        # A column's first rare bin represents its pool, which determines its order among ties.
        pool_starts = np.flatnonzero(is_run_start(columns[rare_bins]))
        sizes = bin_sizes.copy()
        sizes[rare_bins] = 0
        sizes[rare_bins[pool_starts]] = np.add.reduceat(bin_sizes[rare_bins], pool_starts)
        bins = np.flatnonzero(sizes > 0)
        self._level_bins = bins[((columns[bins] << 32) - sizes[bins]).argsort(kind="stable")]
        self.bin_levels[self._level_bins] = np.arange(len(bins))
        self._rare_bins, self._pool_starts = rare_bins, pool_starts
        self._pool_levels = self.bin_levels[rare_bins[pool_starts]]
        pool_lengths = np.diff(pool_starts, append=len(rare_bins))
        self.bin_levels[rare_bins] = self._pool_levels.repeat(pool_lengths)
        self.level_starts = bins.searchsorted(group.bin_starts)
        self.level_sizes = sizes[self._level_bins]
        self.is_missing = group.level_codes[self._level_bins] == MISSING_CODE
        self.is_pool = np.zeros(len(bins), bool)
        self.is_pool[self._pool_levels] = True
        self.prefix_costs = _compute_prefix_costs(self.level_starts, columns[bins])

    def pool_counts(self, bin_counts: Array) -> Array:
        """Convert `[stratum, class, bin]` to `[stratum, class, level]`."""
        counts: Array = bin_counts.take(self._level_bins, axis=-1)
        if len(self._rare_bins):
            rare_counts = bin_counts.take(self._rare_bins, axis=-1)
            counts[..., self._pool_levels] = np.add.reduceat(rare_counts, self._pool_starts, -1)
        return counts

    def take_columns(self, level_counts: Array, group_indices: Array) -> LevelCounts:
        """Extract the columns `group_indices` from the result of `pool_counts`."""
        first_levels = self.level_starts[group_indices]
        lengths = self.level_starts[group_indices + 1] - first_levels
        columns, starts = np.arange(len(lengths)).repeat(lengths), lengths.cumsum() - lengths
        indices = np.arange(len(columns)) + (first_levels - starts).repeat(lengths)
        counts, sizes = level_counts.take(indices, axis=-1), self.level_sizes.take(indices)
        return LevelCounts(columns, indices, counts, sizes, starts, lengths)


def get_pooling(
    group: CategoryGroup, query: RankingQuery, plan: ExecutionPlan, bin_counts: Array
) -> LevelPooling:
    """Return the pooling for the scope of `query`, given its `bin_counts[stratum, class, bin]`."""
    pool_rare_levels = not query.options.textbook
    if not (plan.cache_pooling and query.covers_all_rows):
        return LevelPooling(group, bin_counts.sum(axis=(0, 1), dtype=np.int32), pool_rare_levels)
    cached = _pooling_cache.setdefault(group, {})
    if pool_rare_levels not in cached:
        cached[pool_rare_levels] = LevelPooling(group, group.bin_sizes, pool_rare_levels)
    return cached[pool_rare_levels]


def argsort_levels(columns: Array, rates: Array) -> Array:
    """Sort stably by `columns`, which must be ascending, then by descending `rates` in [-1, 1]."""
    fraction_bits = 61 - int(columns[-1]).bit_length()
    keys: Array = (columns << fraction_bits + 2) - (rates * 2.0**fraction_bits).astype(np.int64)
    return keys.argsort(kind="stable")


def _compute_prefix_costs(level_starts: Array, columns: Array) -> Array:
    """Return `log2(C(k, m) * (k - 1))` for the `m`-th of each column's `k` levels."""
    k, m = np.diff(level_starts)[columns], np.arange(1, len(columns) + 1) - level_starts[columns]
    log_factorials = np.append(0, np.cumsum(np.log2(np.arange(1, k.max() + 1))))
    log_subsets = log_factorials[k] - log_factorials[m] - log_factorials[k - m]
    return np.asarray(log_subsets + np.log2(np.maximum(k - 1, 1)))
