"""Scoring one shard's columns: all of them, or only those needed to determine the top k."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from itertools import chain
from typing import Protocol

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.index import Index
from gainscope.engine.index.ordered import OrderedGroup
from gainscope.engine.ranking.categories import CategorySearch
from gainscope.engine.ranking.information import compute_exact_scores
from gainscope.engine.ranking.ordered import OrderedSearch
from gainscope.engine.ranking.query import TIE_TOLERANCE, RankingQuery
from gainscope.engine.ranking.records import concatenate_records, make_empty_records
from gainscope.engine.ranking.score_bounds import (
    InitialTasks,
    ScoreBounds,
    Task,
    compute_sort_keys,
)

_MIN_SCORE = 1e-15
"""A smaller score is rounding error, and is reported as 0."""

_REFINEMENT_FACTOR = 0.9
"""Refinement uses this fraction of the cutoff, because its results may lower the cutoff."""


class GroupSearch(Protocol):
    """One query's search in one group of columns. Tasks from one call may run concurrently."""

    shard_indices: Array

    def make_count_tasks(self, requested_mask: Mask) -> list[Task]:
        """Count at least the columns in `requested_mask`, which is by group index."""

    def make_bound_tasks(self) -> InitialTasks:
        """Count every column, and give it an upper bound and an estimate."""

    def make_refine_tasks(self, group_indices: Array, cutoff: float) -> list[Task]:
        """Tighten the bounds of counted columns. Splits under `cutoff` may be ignored."""

    def make_evaluate_tasks(self, group_indices: Array, cutoff: float) -> list[Task]:
        """Return the records of counted columns; unlikely ones may instead be pruned or retried."""


def score_shard(
    index: Index,
    query: RankingQuery,
    requested_mask: Mask,
    limit: int | None,
    selected_on_mask: Mask,
    min_above_chance: int = 0,
) -> Array:
    """Return exact records of the requested columns, in no order. Masks are by shard index.

    With a `limit`, columns outside the best `limit` may be omitted, and so may all columns below
    chance if `min_above_chance` are above it. Requested columns in `selected_on_mask` are always
    returned, and count toward neither number.
    """
    search = _ShardSearch(index, query, requested_mask)
    eligible_mask = requested_mask & ~selected_on_mask
    if limit is None or index.plan.exhaustive_search or np.count_nonzero(eligible_mask) <= limit:
        search.evaluate_all()
        return search.collect_records()
    required_mask = requested_mask & selected_on_mask
    search.evaluate_top_k(eligible_mask, required_mask, limit, min_above_chance)
    return search.collect_records()


class _ShardSearch:
    """Runs the tasks of all groups concurrently, one round at a time."""

    def __init__(self, index: Index, query: RankingQuery, requested_mask: Mask) -> None:
        self._index, self._query, self._requested_mask = index, query, requested_mask
        self._bounds = bounds = ScoreBounds(len(requested_mask))
        self._records: list[Array] = []
        # Categories come first, so that their NumPy work overlaps the ordered columns' kernels.
        self._searches: list[GroupSearch] = [
            OrderedSearch(group, query, index.plan, bounds)
            if isinstance(group, OrderedGroup)
            else CategorySearch(group, query, index.plan, bounds)
            for group in reversed(index.groups)
            if requested_mask[group.shard_indices].any()
        ]

    def evaluate_all(self) -> None:
        self._run_tasks(
            search.make_count_tasks(self._requested_mask[search.shard_indices])
            for search in self._searches
        )
        self._evaluate_columns(self._requested_mask, 0)

    def evaluate_top_k(
        self, eligible_mask: Mask, required_mask: Mask, limit: int, min_above_chance: int
    ) -> None:
        """Evaluate `required_mask`, and every eligible column that may be in the best `limit`.

        The loop ends when no unevaluated column's upper bound reaches the cutoff. Estimates never
        exceed upper bounds, so the cutoff then comes from exact sort keys alone.
        """
        bounds = self._bounds
        initial = [search.make_bound_tasks() for search in self._searches]
        self._run_tasks([*(x.independent for x in initial), *(x.dependent for x in initial)])
        while True:
            cutoff = bounds.estimate_cutoff(eligible_mask, limit, min_above_chance)
            pending_mask = bounds.get_pending_mask(cutoff) & eligible_mask
            if (pending_mask & (bounds.refined_cutoffs > cutoff)).any():
                cutoff *= _REFINEMENT_FACTOR
                self._mark_unlikely(eligible_mask, cutoff)
                pending_mask = bounds.get_pending_mask(cutoff) & eligible_mask
                self._refine_columns(pending_mask & (bounds.refined_cutoffs > cutoff), cutoff)
            elif (pending_mask := pending_mask | required_mask & ~bounds.is_evaluated).any():
                self._mark_unlikely(eligible_mask, cutoff)
                self._evaluate_columns(pending_mask, cutoff)
            else:
                return

    def collect_records(self) -> Array:
        """Return the evaluated records with their scores."""
        query = self._query
        arrays = self._records or [make_empty_records(np.zeros(0, np.intp), query.totals.shape[1])]
        records = concatenate_records(arrays)
        splits = np.array([records["total_gain"], records["penalty"], records["split_info"]])
        [scores] = compute_exact_scores.call_in_batches(
            self._index.shape.candidate_batch_size, [splits], query.totals, query.denominator
        )
        scores = np.where(abs(scores - 1) < TIE_TOLERANCE, 1, scores * (scores >= _MIN_SCORE))
        records["score"], records["gain_ratio"], records["gain"] = scores
        return records

    def _mark_unlikely(self, eligible_mask: Mask, cutoff: float) -> None:
        if self._index.plan.prune_unlikely:
            self._bounds.mark_unlikely(eligible_mask, cutoff)

    def _refine_columns(self, mask: Mask, cutoff: float) -> None:
        self._run_tasks(
            search.make_refine_tasks(np.flatnonzero(mask[search.shard_indices]), cutoff)
            for search in self._searches
        )

    def _evaluate_columns(self, mask: Mask, cutoff: float) -> None:
        self._run_tasks(
            search.make_evaluate_tasks(np.flatnonzero(mask[search.shard_indices]), cutoff)
            for search in self._searches
        )

    def _run_tasks(self, task_lists: Iterable[list[Task]]) -> None:
        tasks, parallel = list(chain(*task_lists)), not self._index.plan.single_threaded
        for records in parallel_map(operator.call, tasks, parallel=parallel):
            if records is not None and len(records):
                self._records.append(records)
                sort_keys = compute_sort_keys(records, self._query)
                self._bounds.mark_evaluated(records["shard_index"], sort_keys)
