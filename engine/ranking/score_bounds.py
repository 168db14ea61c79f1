"""The state of a top-k search: an upper bound and an estimate of each column's sort key.

A column's *sort key* is its score, times `BELOW_CHANCE_FACTOR` unless it is above chance, so that
one number gives the order. The *cutoff* is the sort key that a column needs to be in the top k.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.ranking.query import TIE_TOLERANCE, RankingQuery

Task = Callable[[], Array | None]
"""A unit of search that may run concurrently. It tightens bounds, or returns exact records."""

BELOW_CHANCE_FACTOR = 2.0**-60
ABOVE_CHANCE_CUTOFF = 1e-15
"""The cutoff that exactly the columns above chance reach."""
MAX_SCORE = 16.0
"""Exceeds every score. Bounds are clipped to it, so that those below chance stay under the rest."""

_CHANCE_SEPARATOR = ABOVE_CHANCE_CUTOFF / 10
_ESTIMATE_FACTOR = 0.98
"""Estimates are biased downward, because a cutoff that proves too high costs another round."""
_UNLIKELY_FRACTION = 0.9
"""A column whose estimate is at most this fraction of the cutoff is unlikely."""


class InitialTasks(NamedTuple):
    """A group's first round. Each of `dependent` waits for `independent`, so it is queued last."""

    independent: list[Task]
    dependent: list[Task]


def to_sort_keys(scores: Array, above_chance: Mask) -> Array:
    factors = np.where(above_chance, 1, BELOW_CHANCE_FACTOR)
    return np.asarray(np.minimum(scores, MAX_SCORE) * factors)


def compute_sort_keys(records: Array, query: RankingQuery) -> Array:
    """Return the sort keys of `records`, whose `score` field need not be set."""
    total_gain = np.maximum(records["total_gain"] - records["penalty"], 0)
    scores = query.compute_score(total_gain, records["split_info"])
    return to_sort_keys(scores, records["above_chance"])


def get_required_gain(
    cutoff: float, split_info: Array | float, chance_threshold: Array, query: RankingQuery
) -> Array:
    """Return the total gain that a split needs for its sort key to reach `cutoff`."""
    if cutoff > _CHANCE_SEPARATOR:
        gain = query.get_gain_for_score(cutoff, split_info)
        return np.asarray(np.maximum(chance_threshold, gain))
    gain = query.get_gain_for_score(cutoff / BELOW_CHANCE_FACTOR, split_info)
    return np.asarray(np.minimum(chance_threshold, gain))


def subtract_tolerance(sort_key: float, multiple: int = 1) -> float:
    """Lower `sort_key` by `multiple` tie tolerances, keeping it on the same side of chance."""
    if sort_key > _CHANCE_SEPARATOR:
        return max(sort_key - multiple * TIE_TOLERANCE, _CHANCE_SEPARATOR)
    return max(sort_key - multiple * TIE_TOLERANCE * BELOW_CHANCE_FACTOR, 0)


class ScoreBounds:
    """Arrays by shard index. Concurrent tasks write to disjoint columns.

    Attributes:
        upper_bounds: never less than the true sort key. Correctness depends only on this.
        estimates: the probable sort key; exact once evaluated. An error only costs time.
        refined_cutoffs: the cutoff at the column's last refinement, or infinity.
        is_unlikely: whether evaluation should only try to prove the column under the cutoff.
        is_evaluated: whether the column has its exact record.
    """

    def __init__(self, column_count: int) -> None:
        self.upper_bounds, self.estimates = np.zeros((2, column_count))
        self.refined_cutoffs = np.full(column_count, np.inf)
        flags = np.zeros((3, column_count), bool)
        self.is_unlikely, self.is_evaluated, self._survived_pruning = flags

    def estimate_cutoff(self, eligible_mask: Mask, limit: int, min_above_chance: int) -> float:
        """Return just under the `limit`-th best estimate, so that ties with it reach the cutoff.

        If `min_above_chance` estimates are above chance, the cutoff excludes the columns below it.
        """
        estimates, minimum = self.estimates[eligible_mask & (self.estimates > 0)], 0.0
        if len(above_chance := estimates[estimates > ABOVE_CHANCE_CUTOFF]) >= min_above_chance:
            estimates, minimum = above_chance, ABOVE_CHANCE_CUTOFF
        if len(estimates) < limit:
            return minimum
        cutoff = subtract_tolerance(float(np.partition(estimates, -limit)[-limit]), 3)
        return max(cutoff, ABOVE_CHANCE_CUTOFF) if cutoff >= _CHANCE_SEPARATOR else cutoff

    def get_pending_mask(self, cutoff: float) -> Mask:
        """Mark the unevaluated columns whose upper bound is positive and reaches `cutoff`."""
        may_reach = self.upper_bounds >= cutoff if cutoff else self.upper_bounds > 0
        return np.asarray(may_reach & ~self.is_evaluated)

    def update_bounds(
        self, shard_indices: Array, upper_bounds: Array, estimates: Array, cutoff: float = np.inf
    ) -> None:
        """Store new bounds. With a finite `cutoff`, they may ignore the splits under it."""
        self.estimates[shard_indices] = _ESTIMATE_FACTOR * np.minimum(estimates, upper_bounds)
        if cutoff != np.inf:
            upper_bounds = np.maximum(upper_bounds, subtract_tolerance(cutoff))
        self.upper_bounds[shard_indices] = upper_bounds
        self.refined_cutoffs[shard_indices] = cutoff

    def mark_unlikely(self, eligible_mask: Mask, cutoff: float) -> None:
        """Recompute `is_unlikely`. A column that once survived pruning is never unlikely again."""
        is_low = self.estimates <= _UNLIKELY_FRACTION * cutoff
        self.is_unlikely = eligible_mask & is_low & ~self._survived_pruning

    def prune_columns(self, shard_indices: Array, sort_keys: Array, cutoff: float) -> Mask:
        """Bound unlikely columns under `cutoff` if their `sort_keys` are. Return which survive."""
        survives = (sort_keys >= subtract_tolerance(cutoff)) & (sort_keys > 0)
        self._survived_pruning[shard_indices[survives]] = True
        self.upper_bounds[shard_indices[~survives]] = subtract_tolerance(cutoff)
        return np.asarray(survives)

    def mark_evaluated(self, shard_indices: Array, sort_keys: Array) -> None:
        self.estimates[shard_indices], self.is_evaluated[shard_indices] = sort_keys, True
