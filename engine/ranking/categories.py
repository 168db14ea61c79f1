"""The split search for categories and labels: some levels against the others."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.level_pooling import MAX_UNPOOLED_LEVELS
from gainscope.engine.core.parallel import CORE_COUNT, iter_row_chunks, memoize_once, parallel_map
from gainscope.engine.index.categories import CategoryGroup
from gainscope.engine.index.execution_plan import ExecutionPlan
from gainscope.engine.ranking.bound_kernels import estimate_branches
from gainscope.engine.ranking.counting import count_bins, count_row_bins, fill_cell_counts
from gainscope.engine.ranking.information import (
    compute_exact_branches,
    compute_exact_splits,
    get_error_bound,
)
from gainscope.engine.ranking.named_levels import (
    MAX_NAMED_LEVELS,
    NamedLevelSearch,
    get_accepted_label_mask,
)
from gainscope.engine.ranking.pooling import LevelCounts, LevelPooling, argsort_levels, get_pooling
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import (
    SplitKind,
    argmax_by_group,
    concatenate_records,
    make_empty_records,
)
from gainscope.engine.ranking.score_bounds import (
    InitialTasks,
    ScoreBounds,
    Task,
    compute_sort_keys,
    to_sort_keys,
)

_LEVEL_BATCH_SIZE = 2**15


class CategorySearch:
    """The `GroupSearch` for categories."""

    def __init__(
        self, group: CategoryGroup, query: RankingQuery, plan: ExecutionPlan, bounds: ScoreBounds
    ) -> None:
        self.shard_indices, self._group = group.shard_indices, group
        self._query, self._plan, self._bounds = query, plan, bounds
        self._bin_counts = np.empty((*query.totals.shape, len(group.bin_sizes)), np.int32)

    def make_count_tasks(self, requested_mask: Mask) -> list[Task]:
        return [self._count_all_cells]

    def make_bound_tasks(self) -> InitialTasks:
        count_all_cells = memoize_once(self._count_all_cells)

        def bound_all_columns() -> None:
            count_all_cells()
            self._bound_columns()

        return InitialTasks([count_all_cells], [bound_all_columns])

    def make_refine_tasks(self, group_indices: Array, cutoff: float) -> list[Task]:
        """Evaluate the columns, since a category has no tighter bound than the initial one."""
        return self.make_evaluate_tasks(group_indices, cutoff)

    def make_evaluate_tasks(self, group_indices: Array, cutoff: float) -> list[Task]:
        if not len(group_indices):
            return []
        starts = self._pooling.level_starts
        level_count = int((starts[group_indices + 1] - starts[group_indices]).sum())
        batch_size = max(_LEVEL_BATCH_SIZE * len(group_indices) // level_count, 1)

        def evaluate_in_batches(indices: Array) -> Array:
            batches = iter_row_chunks(len(indices), batch_size)
            return concatenate_records(
                [self._evaluate_columns(indices[x], cutoff) for x in batches]
            )

        # This is mostly NumPy, which takes the GIL too often to use more than half of the cores.
        task_count = min(math.ceil(len(group_indices) / batch_size), math.ceil(CORE_COUNT / 2))
        return [
            partial(evaluate_in_batches, group_indices[i::task_count]) for i in range(task_count)
        ]

    def _count_all_cells(self) -> None:
        group, key = self._group, weakref.ref(self._group)
        fill_cell_counts(self._bin_counts, self._query, self._count_cell, group.bin_sizes, key)

    def _count_cell(self, cell: int) -> Array:
        """Return `[bin]`, the rows of `cell`."""
        group, query, counts = self._group, self._query, []
        if group.planes:
            partitions = parallel_map(
                lambda planes: count_bins(planes, query, cell, self._plan), group.planes
            )
            start, stop = np.concatenate(partitions, axis=1).take(group.edge_indices)
            counts.append(stop - start)
        if unpacked_bin_count := len(group.bin_sizes) - group.edge_indices.shape[1]:
            counts.append(count_row_bins(group.row_bins, unpacked_bin_count, query, cell))
        return np.concatenate(counts)

    @cached_property
    def _pooling(self) -> LevelPooling:
        return get_pooling(self._group, self._query, self._plan, self._bin_counts)

    @cached_property
    def _level_counts(self) -> Array:
        return self._pooling.pool_counts(self._bin_counts)

    def _bound_columns(self) -> None:
        """Bound every column by the split with a branch for each level, which no split beats."""
        query, is_textbook = self._query, self._query.options.textbook
        terms = estimate_branches.call_in_batches(
            self._group.shape.candidate_batch_size, [self._level_counts], query.totals
        )
        total_gain, split_info = (
            np.add.reduceat(term, self._pooling.level_starts[:-1], dtype=float) for term in terms
        )
        chance_threshold = query.get_chance_threshold(0)
        max_gain = total_gain + get_error_bound(total_gain, query.row_count)
        max_scores = query.compute_score(max_gain, 0.999 * split_info if is_textbook else 0)
        estimates = upper_bounds = to_sort_keys(max_scores, max_gain >= chance_threshold)
        if not is_textbook:
            # A two-way split typically keeps 60% of that gain, and costs about one bit per level.
            # The limit on named levels reduces both in proportion.
            level_counts = np.diff(self._pooling.level_starts)
            fraction = np.minimum(2 * MAX_NAMED_LEVELS / level_counts, 1)
            net_gain = fraction * np.maximum(0.6 * total_gain - level_counts, 0)
            estimates = to_sort_keys(query.compute_score(net_gain, 1), net_gain > chance_threshold)
        self._bounds.update_bounds(self.shard_indices, upper_bounds, estimates)

    def _evaluate_columns(self, group_indices: Array, cutoff: float) -> Array:
        """Return exact records, except for unlikely columns that are under `cutoff`."""
        is_many_valued = self._pooling.is_many_valued[group_indices]
        batches = group_indices[is_many_valued], group_indices[~is_many_valued]
        return concatenate_records([self._evaluate_batch(x, cutoff) for x in batches if len(x)])

    def _evaluate_batch(self, group_indices: Array, cutoff: float) -> Array:
        """Evaluate columns of which either all or none are many-valued."""
        query, shard_indices = self._query, self.shard_indices[group_indices]
        levels = self._pooling.take_columns(self._level_counts, group_indices)
        records = make_empty_records(shard_indices, query.totals.shape[1])
        if len(levels.columns) == len(records):  # Every column has a single level.
            return records
        is_label = self._group.is_label[group_indices]
        if self._pooling.is_many_valued[group_indices[0]]:
            batch_size = self._group.shape.candidate_batch_size
            search = NamedLevelSearch(levels, self._pooling, query, batch_size)
            get_left_levels = search.find_best_splits(records, is_label)
        else:
            get_left_levels = self._find_best_prefixes(levels, records)
        if query.options.textbook:
            has_split = records["kind"] != SplitKind.NONE
            total_gain, records["split_info"] = self._score_branches(levels)
            records["kind"][has_split], records["cost"] = SplitKind.BRANCHES, 0
            records["total_gain"] = total_gain * has_split
            chance_thresholds = query.get_chance_threshold(records["cost"], levels.lengths)
        else:
            records["penalty"] = records["cost"] * (levels.lengths > MAX_UNPOOLED_LEVELS)
            chance_thresholds = query.get_chance_threshold(records["cost"])
        records["above_chance"] = records["total_gain"] > chance_thresholds
        if is_label.any():
            is_rejected = is_label & ~get_accepted_label_mask(records, query)
            class_count = query.totals.shape[1]
            records[is_rejected] = make_empty_records(shard_indices[is_rejected], class_count)
        is_unlikely = self._bounds.is_unlikely[shard_indices]
        is_kept = ~is_unlikely
        if is_unlikely.any():
            is_kept[is_unlikely] = self._bounds.prune_columns(
                shard_indices[is_unlikely], compute_sort_keys(records[is_unlikely], query), cutoff
            )
        has_levels = (records["kind"] == SplitKind.LEVELS) | (records["kind"] == SplitKind.BRANCHES)
        for column in np.flatnonzero(has_levels & is_kept).tolist():
            self._store_sides(records[column], group_indices[column], get_left_levels(column))
        return records if is_kept.all() else records[is_kept]

    def _score_branches(self, levels: LevelCounts) -> list[Array]:
        """Return the total gain and the split info, `[column]`, with a branch for each level."""
        terms = compute_exact_branches.call_in_batches(
            self._group.shape.candidate_batch_size, [levels.counts], self._query.totals
        )
        return [np.bincount(levels.columns, term, len(levels.starts)) for term in terms]

    def _find_best_prefixes(self, levels: LevelCounts, records: Array) -> Callable[[int], Array]:
        """Sort the levels by each class's rate in turn, and write the best prefix to `records`.

        Returns:
            A function from a column to the `level_indices` on the left of its split.
        """
        query, totals, columns = self._query, self._query.totals, levels.columns
        classes = query.contrasted_classes
        costs = self._pooling.prefix_costs.take(levels.level_indices) + math.log2(len(classes))
        # Each column's levels sum to `totals`, so one cumulative sum serves all columns. If it
        # overflows, the offsets wrap around equally.
        offsets = totals[..., None] * columns.astype(np.int32)

        orders: list[Array] = []
        best_net_gains = np.full(len(records), -np.inf)
        best_orders, last_levels = np.zeros((2, len(records)), np.intp)
        for class_index in classes:
            order = argsort_levels(columns, levels.compute_excess_rates(totals, class_index))
            left = levels.counts.take(order, axis=-1).cumsum(axis=-1, dtype=np.int32) - offsets
            total_gain, split_info = compute_exact_splits.call_in_batches(
                self._group.shape.candidate_batch_size, [left], totals
            )
            is_allowed = query.satisfies_min_side(left.sum(axis=(0, 1), dtype=np.int32))
            net_gains = np.where(is_allowed, total_gain - costs, -np.inf)
            best = argmax_by_group(columns, net_gains, levels.level_indices, query.tie_tolerance)
            improved = np.flatnonzero(net_gains[best] > best_net_gains + query.tie_tolerance)
            best = best[improved]
            best_net_gains[improved] = net_gains[best]
            best_orders[improved], last_levels[improved] = len(orders), best
            records["kind"][improved], records["cost"][improved] = SplitKind.LEVELS, costs[best]
            records["total_gain"][improved] = total_gain[best]
            records["split_info"][improved] = split_info[best]
            records["left_counts"][improved] = left[..., best].sum(axis=0).T
            orders.append(order)

        def get_left_levels(column: int) -> Array:
            order = orders[best_orders[column]]
            prefix = order[levels.starts[column] : last_levels[column] + 1]
            return np.asarray(levels.level_indices[prefix])

        return get_left_levels

    def _store_sides(self, record: np.void, group_index: int, left_levels: Array) -> None:
        """Set the fields `levels` and `missing_left`. A many-valued column has no right levels."""
        pooling, group = self._pooling, self._group
        bins = slice(*group.bin_starts[group_index : group_index + 2].tolist())
        codes, sizes = group.level_codes[bins], pooling.bin_sizes[bins]
        bin_levels, first_level = pooling.bin_levels[bins], pooling.level_starts[group_index]
        is_left_level = np.zeros(len(codes), bool)
        is_left_level[left_levels - first_level] = True
        named_bins = sizes[:-1].nonzero()[0]
        is_left = is_left_level[bin_levels[named_bins] - first_level]
        sides = [is_left] if pooling.is_many_valued[group_index] else [is_left, ~is_left]
        record["levels"] = tuple((codes[named_bins[x]], sizes[named_bins[x]]) for x in sides)
        record["missing_left"] = sizes[-1] and is_left_level[bin_levels[-1] - first_level]
