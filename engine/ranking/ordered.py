"""The split search for numbers and times: missing against present, a threshold or a band."""

from __future__ import annotations

import weakref
from functools import cached_property, partial

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.parallel import memoize_once, split_batches
from gainscope.engine.index.execution_plan import ExecutionPlan
from gainscope.engine.index.ordered import OrderedGroup
from gainscope.engine.index.shape import COLUMN_BATCH_SIZE, GRID_BIN_COUNT
from gainscope.engine.ranking.bands import bound_band_scores, find_bands, select_best_bands
from gainscope.engine.ranking.bin_counts import BinCounts, Candidates, GainBounds
from gainscope.engine.ranking.counting import count_bins, fill_cell_counts
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import SplitKind, make_empty_records
from gainscope.engine.ranking.score_bounds import (
    ABOVE_CHANCE_CUTOFF,
    InitialTasks,
    ScoreBounds,
    Task,
    compute_sort_keys,
    get_required_gain,
    subtract_tolerance,
)
from gainscope.engine.ranking.thresholds import (
    find_best_thresholds,
    find_best_thresholds_exhaustively,
)

_MAX_COUNTS_PER_TASK = 2**20
"""Tasks are large, because threads that make many small NumPy calls contend for the GIL."""


class OrderedSearch:
    """The `GroupSearch` for ordered columns.

    It keeps two upper bounds for each column, one for its bands and one for its other candidates,
    so that refinement tightens only the one that reaches the cutoff.
    """

    def __init__(
        self, group: OrderedGroup, query: RankingQuery, plan: ExecutionPlan, bounds: ScoreBounds
    ) -> None:
        self.shard_indices, self._group = group.shard_indices, group
        self._query, self._plan, self._bounds = query, plan, bounds
        self._column_count = column_count = len(group.shard_indices)
        self._partition_width = width = len(group.planes[0])
        # [partition, stratum, class, edge + 1, column]
        shape = len(group.planes), *query.totals.shape, len(group.total_counts), width
        self._counts = np.empty(shape, np.int32)
        self._gain_lower_bounds, self._estimates = np.zeros((2, column_count))
        self._upper_bounds = np.full(column_count, np.inf)
        self._band_upper_bounds = np.full(column_count, np.inf if query.has_bands else 0)

    def make_count_tasks(self, requested_mask: Mask) -> list[Task]:
        partitions = np.unique(np.flatnonzero(requested_mask) // self._partition_width)
        return [partial(self._count_partition, i) for i in partitions.tolist()]

    def make_bound_tasks(self) -> InitialTasks:
        partitions = range(len(self._counts))
        if self._plan.coarse_bounds:
            return InitialTasks([partial(self._bound_partition, i) for i in partitions], [])
        tasks: list[Task] = [memoize_once(partial(self._count_partition, i)) for i in partitions]

        def bound_all_columns() -> None:
            for wait_for_counts in tasks:
                wait_for_counts()
            self._refine_columns(self._all_bin_counts.group_indices, 0)

        return InitialTasks(tasks, [bound_all_columns])

    def make_refine_tasks(self, group_indices: Array, cutoff: float) -> list[Task]:
        return [partial(self._refine_columns, x, cutoff) for x in self._split_tasks(group_indices)]

    def make_evaluate_tasks(self, group_indices: Array, cutoff: float) -> list[Task]:
        batches = self._split_tasks(group_indices)
        return [partial(self._evaluate_columns, batch, cutoff) for batch in batches]

    def _split_tasks(self, group_indices: Array) -> list[Array]:
        max_size = _MAX_COUNTS_PER_TASK // self._counts[0, ..., 0].size
        return split_batches(group_indices, COLUMN_BATCH_SIZE, max(max_size, COLUMN_BATCH_SIZE))

    def _count_partition(self, partition: int) -> None:
        group, width = self._group, self._partition_width
        total_counts = group.total_counts[:, partition * width : (partition + 1) * width]

        def count_cell(cell: int) -> Array:
            counts = count_bins(group.planes[partition], self._query, cell, self._plan)
            if len(counts) == len(total_counts):
                return counts
            # In a grid-only partition, all rows of a grid bin are in the first of its fine bins.
            step = group.shape.bin_count // GRID_BIN_COUNT
            return counts.repeat([1, *[step] * GRID_BIN_COUNT, 1], axis=0)

        key = weakref.ref(group), partition
        fill_cell_counts(self._counts[partition], self._query, count_cell, total_counts, key)

    def _get_bin_counts(self, group_indices: Array) -> BinCounts:
        """Return the counts of `group_indices`, which must be ascending and already counted."""
        if not self._plan.coarse_bounds:
            if len(group_indices) == self._column_count:
                return self._all_bin_counts
            return self._all_bin_counts.take_columns(group_indices)
        width = self._partition_width
        starts = group_indices.searchsorted(width * np.arange(1, len(self._counts)))
        counts = [
            partition.take(indices % width, -1)
            for partition, indices in zip(
                self._counts, np.split(group_indices, starts), strict=True
            )
        ]
        return BinCounts(self._group, self._query, np.concatenate(counts, axis=-1), group_indices)

    @cached_property
    def _all_bin_counts(self) -> BinCounts:
        counts = np.concatenate(self._counts, axis=-1)[..., : self._column_count]
        return BinCounts(self._group, self._query, counts, np.arange(self._column_count))

    def _store_bounds(self, group_indices: Array, bounds: GainBounds) -> None:
        """Store the leading columns of `bounds`. Any further columns are padding."""
        unpadded = slice(len(group_indices))
        self._gain_lower_bounds[group_indices] = bounds.gain_lower_bound[unpadded]
        self._estimates[group_indices] = bounds.sort_key_estimate[unpadded]
        self._upper_bounds[group_indices] = bounds.sort_key_upper_bound[unpadded]

    def _bound_partition(self, partition: int) -> None:
        """Count one partition, and bound its columns from their coarse bins."""
        self._count_partition(partition)
        padded_indices = partition * self._partition_width + np.arange(self._partition_width)
        indices = padded_indices[padded_indices < self._column_count]
        counts = BinCounts(self._group, self._query, self._counts[partition], padded_indices)
        bounds = counts.compute_coarse_bounds()
        self._store_bounds(indices, bounds)
        if self._query.has_bands:
            band_scores = bound_band_scores(counts, bounds.gain_lower_bound)
            self._band_upper_bounds[indices] = band_scores[: len(indices)]
        upper_bounds = np.maximum(self._upper_bounds[indices], self._band_upper_bounds[indices])
        self._bounds.update_bounds(
            self.shard_indices[indices], upper_bounds, self._estimates[indices]
        )

    def _refine_columns(self, group_indices: Array, cutoff: float) -> None:
        """Tighten the bounds that reach `cutoff`, from the counts in every bin."""
        shard_indices = self.shard_indices[group_indices]
        should_refine = self._upper_bounds[group_indices] >= cutoff
        if self._plan.skip_weak_refinement and 0 < cutoff < ABOVE_CHANCE_CUTOFF:
            # Bin counts prune few columns at such a cutoff, and evaluation computes them anyway.
            should_refine &= ~self._bounds.is_unlikely[shard_indices]
        if len(indices := group_indices[should_refine]):
            self._store_bounds(indices, self._get_bin_counts(indices).bounds)
        upper_bounds, estimates = self._upper_bounds[group_indices], self._estimates[group_indices]
        band_bounds = self._band_upper_bounds[group_indices]
        if len(columns := np.flatnonzero((band_bounds >= cutoff) & (band_bounds > 0))):
            indices = group_indices[columns]
            bands, _ = find_bands(
                self._get_bin_counts(indices), self._gain_lower_bounds[indices], cutoff
            )
            # Bands under the cutoff were skipped. Those below chance are never acceptable.
            skipped_bound = cutoff if cutoff > ABOVE_CHANCE_CUTOFF else 0
            self._band_upper_bounds[indices] = skipped_bound
            columns = columns[bands.columns]
            scores = self._query.compute_score(bands.total_gain, bands.split_info)
            np.maximum.at(upper_bounds, columns, scores)
            np.maximum.at(estimates, columns, scores)
            np.maximum.at(self._band_upper_bounds, group_indices[columns], scores)
        self._bounds.update_bounds(shard_indices, upper_bounds, estimates, cutoff)

    def _evaluate_columns(self, group_indices: Array, cutoff: float) -> Array:
        """Return exact records, except for unlikely columns, which are only tested for pruning."""
        query, counts = self._query, self._get_bin_counts(group_indices)
        shard_indices = self.shard_indices[group_indices]
        is_unlikely = self._bounds.is_unlikely[shard_indices]
        band_bounds = self._band_upper_bounds[group_indices]
        records = make_empty_records(shard_indices, query.totals.shape[1])
        if self._plan.exhaustive_search:
            missing_may_win = query.satisfies_min_side(counts.missing_sizes)
            thresholds = find_best_thresholds_exhaustively(counts)
        else:
            missing_bounds = counts.bounds.missing_upper_bound
            missing_may_win = missing_bounds + counts.threshold_costs >= counts.bounds.pruning_bound
            # Thresholds alone can prune a column only if no other candidate may reach the cutoff.
            required_gain = get_required_gain(cutoff, 0, query.get_chance_threshold(0), query)
            is_unlikely &= ~missing_may_win | (missing_bounds < required_gain)
            is_unlikely &= (band_bounds == 0) | (band_bounds < subtract_tolerance(cutoff))
            thresholds = find_best_thresholds(counts, is_unlikely, cutoff)

        # An earlier kind wins ties, and a band is compared with the best of the other two.
        update_records = partial(_update_records, records, query.tie_tolerance)
        if size := len(columns := np.flatnonzero(missing_may_win & ~is_unlikely)):
            left_counts = counts.missing_counts[..., columns]
            missing = counts.score_candidates(
                columns, left_counts, np.zeros((2, size), int), np.ones(size, bool)
            )
            update_records(SplitKind.MISSING, missing, np.zeros(size))
        update_records(SplitKind.THRESHOLD, thresholds, counts.threshold_costs[thresholds.columns])
        if len(columns := np.flatnonzero((band_bounds > 0) & ~is_unlikely)):
            subset = counts if len(columns) == len(records) else counts.take_columns(columns)
            bands, costs = find_bands(subset, records["total_gain"][columns])
            best = select_best_bands(bands, query)
            bands = bands._replace(columns=columns[bands.columns]).take(best)
            update_records(SplitKind.BAND, bands, costs[best])
        chance_thresholds = query.get_chance_threshold(records["cost"])
        records["above_chance"] = records["total_gain"] > chance_thresholds
        if not is_unlikely.any():
            return records
        sort_keys = compute_sort_keys(records, query)
        self._bounds.prune_columns(shard_indices[is_unlikely], sort_keys[is_unlikely], cutoff)
        return records[~is_unlikely]


def _update_records(
    records: Array, tolerance: float, kind: SplitKind, candidates: Candidates, costs: Array
) -> None:
    """Replace a record's split where its candidate has a higher `total_gain - cost`."""
    if not len(costs):
        return
    net_gains = np.where(records["kind"], records["total_gain"] - records["cost"], -np.inf)
    is_better = candidates.total_gain - costs >= net_gains[candidates.columns] + tolerance
    better = candidates.take(np.flatnonzero(is_better))
    columns = better.columns
    records["kind"][columns], records["cost"][columns] = kind, costs[is_better]
    records["total_gain"][columns] = better.total_gain
    records["split_info"][columns] = better.split_info
    records["left_counts"][columns] = better.left_counts.sum(axis=0).T
    records["sorted_indices"][columns] = better.sorted_indices.T
    records["missing_left"][columns] = better.missing_left
