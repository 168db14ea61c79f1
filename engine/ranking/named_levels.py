"""The split search for many-valued columns: a few named levels against all the others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.ranking.information import compute_exact_splits
from gainscope.engine.ranking.pooling import LevelCounts, LevelPooling, argsort_levels
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import SplitKind, argmax_by_group

MAX_NAMED_LEVELS = 10
"""The maximum number of levels on the left of a many-valued column's split."""

MIN_LABEL_CLASS_FRACTION = 0.1
"""A label's named levels must hold this fraction of a class in which they are enriched."""

MIN_CONCENTRATED_FRACTION = 0.1
MIN_CONCENTRATED_RATIO = 3
"""A value is *concentrated* if it holds `MIN_CONCENTRATED_FRACTION` of the selection, that is this
multiple of its fraction of the other rows, and it is above chance as a split of its own."""


class NamedLevelSearch:
    """Finds the best split of each column in `levels`, all of which must be many-valued."""

    def __init__(
        self, levels: LevelCounts, pooling: LevelPooling, query: RankingQuery, batch_size: int
    ) -> None:
        self._levels, self._query, self._batch_size = levels, query, batch_size
        self._is_nameable = ~pooling.is_pool[levels.level_indices]
        self._is_missing = pooling.is_missing[levels.level_indices]
        self._nameable_counts = np.add.reduceat(self._is_nameable, levels.starts, dtype=np.intp)
        self._level_gains, self._level_split_info = self._score_sides(levels.counts)

    def find_best_splits(self, records: Array, is_label: Mask) -> Callable[[int], Array]:
        """Write each column's best split to `records`. `is_label` is `[column]`.

        Returns:
            A function from a column to the `level_indices` on the left of its split.
        """
        levels, query = self._levels, self._query
        self._store_missing_splits(records)
        orders = list(self._iter_orders())
        # Each item of `order` is the last level of one candidate, which has `lengths` levels.
        order, lengths = np.concatenate(orders, axis=1)
        first_items, last_items = np.zeros((2, len(records)), np.intp)
        if len(order):
            columns, items = levels.columns[order], np.arange(len(order))
            cumulative = np.cumulative_sum(levels.counts[..., order], axis=-1, include_initial=True)
            left = (cumulative[..., 1:] - cumulative[..., items + 1 - lengths]).astype(np.int32)
            total_gain, split_info = self._score_sides(left)
            costs = self._compute_costs(columns, lengths)
            is_allowed = query.satisfies_min_side(left.sum(axis=(0, 1)))
            is_allowed &= ~is_label[columns] | self._covers_a_class(left)
            net_gains = np.where(is_allowed, total_gain - costs, -np.inf)
            best = argmax_by_group(columns, net_gains, items, query.tie_tolerance)
            missing_gains = np.where(records["kind"], records["total_gain"], -np.inf)
            best = best[net_gains[best] > missing_gains[columns[best]] + query.tie_tolerance]
            improved = columns[best]
            records["kind"][improved], records["cost"][improved] = SplitKind.LEVELS, costs[best]
            records["total_gain"][improved] = total_gain[best]
            records["split_info"][improved] = split_info[best]
            records["left_counts"][improved] = left[..., best].sum(axis=0).T
            first_items[improved], last_items[improved] = best + 1 - lengths[best], best
        records["is_concentrated"][levels.columns[self._get_concentrated_mask()]] = True
        return lambda i: levels.level_indices[order[first_items[i] : last_items[i] + 1]]

    def _score_sides(self, left_counts: Array) -> list[Array]:
        totals = self._query.totals
        return compute_exact_splits.call_in_batches(self._batch_size, [left_counts], totals)

    def _covers_a_class(self, left_counts: Array) -> Mask:
        counts, class_sizes = left_counts.sum(axis=0), self._query.totals.sum(axis=0)[:, None]
        fractions = counts / np.maximum(class_sizes, 1)
        is_enriched = fractions > counts.sum(axis=0) / self._query.row_count
        return np.asarray((is_enriched & (fractions >= MIN_LABEL_CLASS_FRACTION)).any(axis=0))

    def _store_missing_splits(self, records: Array) -> None:
        levels = self._levels
        missing = np.flatnonzero(self._is_missing & self._query.satisfies_min_side(levels.sizes))
        columns = levels.columns[missing]
        records["kind"][columns] = SplitKind.MISSING
        records["total_gain"][columns] = self._level_gains[missing]
        records["split_info"][columns] = self._level_split_info[missing]
        records["left_counts"][columns] = levels.counts[..., missing].sum(axis=0).T

    def _iter_orders(self) -> Iterator[Array]:
        """Yield `[(level, 1-based rank), item]`: each column's leading levels in one order.

        The order by rate finds small pure levels, and the order by gain finds large ones.
        """
        levels, query = self._levels, self._query
        gains = np.round(self._level_gains / query.row_count, 12)
        for class_index in query.contrasted_classes:
            excess_rates = levels.compute_excess_rates(query.totals, class_index)
            for rates in (excess_rates, -excess_rates):
                if not len(indices := np.flatnonzero(self._is_nameable & (rates > 0))):
                    yield np.zeros((2, 0), np.intp)
                    continue
                columns = levels.columns[indices]
                ranks = np.arange(1, len(indices) + 1) - columns.searchsorted(columns)
                leading = np.flatnonzero(ranks <= MAX_NAMED_LEVELS)
                for keys in (gains, rates):
                    order = argsort_levels(columns, keys[indices])
                    yield np.array([indices[order[leading]], ranks[leading]])

    def _compute_costs(self, columns: Array, m: Array | int) -> Array:
        """Return `log2(C(k, m) * min(k, MAX_NAMED_LEVELS))` for `m` of `k` nameable levels."""
        k = self._nameable_counts[columns]
        log_subsets = (gammaln(k + 1) - gammaln(m + 1) - gammaln(k - m + 1)) / math.log(2)
        order_count = np.minimum(k, MAX_NAMED_LEVELS) * len(self._query.contrasted_classes)
        return np.asarray(log_subsets + np.log2(order_count))

    def _get_concentrated_mask(self) -> Mask:
        """Return `[level]`. Only a query of two classes has concentrated values."""
        levels, query = self._levels, self._query
        mask = np.zeros(len(levels.columns), bool)
        if query.totals.shape[1] == 2:
            class_sizes = np.maximum(query.totals.sum(axis=0), 1)
            rest, selected = levels.counts.sum(axis=0) / class_sizes[:, None]
            is_large = selected >= np.maximum(
                MIN_CONCENTRATED_FRACTION, MIN_CONCENTRATED_RATIO * rest
            )
            indices = np.flatnonzero(is_large & self._is_nameable & ~self._is_missing)
            costs = self._compute_costs(levels.columns[indices], 1)
            mask[indices] = self._level_gains[indices] > query.get_chance_threshold(costs)
        return mask


def get_accepted_label_mask(records: Array, query: RankingQuery) -> Mask:
    """Mark the `records` of labels that keep their split: those above chance, even if it is off."""
    tested = replace(query, options=replace(query.options, chance=True))
    is_above_chance = records["total_gain"] > tested.get_chance_threshold(records["cost"])
    return np.asarray(is_above_chance & (not query.options.textbook))
