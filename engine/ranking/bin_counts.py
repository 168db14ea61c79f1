"""The histograms of some ordered columns, from which both thresholds and bands are found."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.index.ordered import OrderedGroup
from gainscope.engine.ranking.bound_kernels import bound_bins
from gainscope.engine.ranking.information import compute_exact_splits
from gainscope.engine.ranking.query import RankingQuery


class Candidates(NamedTuple):
    """Exactly scored splits. The last axis of every field is the candidate.

    Attributes:
        columns: indices into the columns of a `BinCounts`.
        left_counts: `[stratum, class, candidate]`.
        sorted_indices: `[2, candidate]`, as in a record.
    """

    columns: Array
    total_gain: Array
    split_info: Array
    left_counts: Array
    sorted_indices: Array
    missing_left: Array

    def take(self, indices: Array) -> Candidates:
        return Candidates(*(field.take(indices, -1) for field in self))

    @staticmethod
    def concatenate(batches: Sequence[Candidates]) -> Candidates:
        return Candidates(*(np.concatenate(field, -1) for field in zip(*batches, strict=True)))


class GainBounds(NamedTuple):
    """Float32 bounds for thresholds and for missing against present, from the bin counts alone.

    The first three fields are `[bin, column]` and the others `[column]`.

    Attributes:
        bin_upper_bounds: the raw maximum total gain of a threshold inside a bin or at its end.
        bin_split_info: a lower bound on the split info of those thresholds.
        edge_gains: the raw total gain of the threshold at a bin's end.
        pruning_bound: a bin whose upper bound is under this cannot hold the column's split.
        gain_lower_bound: for the total gain of the column's best split that is not a band.
        missing_upper_bound: for the total gain of missing against present; negative if that is
            not a candidate.
        sort_key_upper_bound: for the column's best split that is not a band.
        sort_key_estimate: the sort key if that split is at a bin's end.
    """

    bin_upper_bounds: Array
    bin_split_info: Array
    edge_gains: Array
    pruning_bound: Array
    gain_lower_bound: Array
    missing_upper_bound: Array
    sort_key_upper_bound: Array
    sort_key_estimate: Array


class BinCounts:
    """One query's counts for the columns `group_indices` of a group, renumbered from 0.

    Attributes:
        counts: `[stratum, class, edge + 1, column]`, each cell's part of `group.total_counts`.
        edge_counts: `[stratum, class, edge, column]`, the rows before each bin edge.
        missing_counts: `[stratum, class, column]`.
        missing_sizes: `[column]`, the missing rows in scope.
        threshold_costs: `[column]`, the log2 of the number of candidate thresholds.
    """

    def __init__(
        self, group: OrderedGroup, query: RankingQuery, counts: Array, group_indices: Array
    ) -> None:
        self.group, self.query, self.group_indices = group, query, group_indices
        self.counts = counts
        self.edge_counts, self.missing_counts = counts[:, :, :-1], counts[:, :, -1]
        self.missing_sizes = self.missing_counts.sum(axis=(0, 1))
        threshold_counts = (group.distinct_counts[group_indices] - 1) << (self.missing_sizes > 0)
        self.threshold_costs = np.log2(
            np.minimum(np.maximum(threshold_counts, 1), 2 * query.row_count)
        )

    def take_columns(self, columns: Array) -> BinCounts:
        """Return a subset of the columns, with their `bounds` if those are already computed."""
        counts = self.counts.take(columns, -1)
        subset = BinCounts(self.group, self.query, counts, self.group_indices[columns])
        if "bounds" in vars(self):
            subset.bounds = GainBounds(*(field.take(columns, -1) for field in self.bounds))
        return subset

    @cached_property
    def bounds(self) -> GainBounds:
        has_inner_boundary = self.group.has_inner_boundary.take(self.group_indices, axis=1)
        return self._compute_bounds(self.counts, has_inner_boundary, self.group.batch_size)

    def compute_coarse_bounds(self) -> GainBounds:
        """Compute looser bounds from the coarse bins. The columns must be one whole partition."""
        group, indices = self.group, self.group_indices
        counts = self.counts.take([*group.coarse_edges, -1], axis=2)
        has_inner_boundary = group.coarse_has_inner_boundary[:, indices[0] : indices[-1] + 1]
        return self._compute_bounds(counts, has_inner_boundary, len(indices))

    def _compute_bounds(
        self, counts: Array, has_inner_boundary: Array, batch_size: int
    ) -> GainBounds:
        query, cost = self.query, self.threshold_costs
        costs = np.array([cost, query.get_chance_threshold(cost)], np.float32)
        *by_bin, by_column = bound_bins.call_in_batches(
            batch_size, [counts, has_inner_boundary, costs], query.totals, query.kernel_parameters
        )
        return GainBounds(*by_bin, *by_column)

    def score_candidates(
        self, columns: Array, left_counts: Array, sorted_indices: Array, missing_left: Array
    ) -> Candidates:
        """Add the float64 total gain and split info to these fields of `Candidates`."""
        total_gain = split_info = np.zeros(0)
        if len(columns):
            total_gain, split_info = compute_exact_splits.call_in_batches(
                self.group.shape.candidate_batch_size, [left_counts], self.query.totals
            )
        return Candidates(
            columns, total_gain, split_info, left_counts, sorted_indices, missing_left
        )
