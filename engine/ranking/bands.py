"""Finding the best band, `a < x <= b`, of ordered columns.

Every band on the grid is considered. That is exhaustive for a column of up to `GRID_BIN_COUNT`
values. In any other, a *fine* column, the best of them are seeds for `refine_bands`.
"""

from __future__ import annotations

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.index.shape import GRID_BIN_COUNT
from gainscope.engine.kernels.kernel import pad_last_axis
from gainscope.engine.ranking.band_ends import CLIMB, BandSeeds, refine_bands
from gainscope.engine.ranking.bin_counts import BinCounts, Candidates
from gainscope.engine.ranking.bound_kernels import BAND_EDGES, bound_bands, screen_bands
from gainscope.engine.ranking.information import get_error_bound
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import argmax_by_group

MIN_BAND_GAIN_FACTOR = 1.5
"""An imperfect band needs this multiple of the gain of its column's best other candidate."""

MIN_SEED_GAIN_FACTOR = 1.2
"""The best band on the grid needs this multiple to be a seed."""

MIN_BIN_GAIN_FACTOR = 0.5
"""The best band of one grid bin needs this multiple to be a seed."""


def bound_band_scores(counts: BinCounts, other_gains: Array) -> Array:
    """Return `[column]`, an upper bound on the score of an acceptable band; 0 if there is none.

    `other_gains[column]` must not exceed the total gain of the best other candidate.
    """
    query = counts.query
    any_gain, narrow_gain, wide_split_info, bin_count, mixed_bin_count, max_bin_size = bound_bands(
        counts.counts, query.totals
    )
    chance_thresholds = query.get_chance_threshold(_get_pair_costs(bin_count - 1))
    min_gains = np.maximum(chance_thresholds, _get_min_gains(other_gains, query))
    gains = np.array([narrow_gain, any_gain])
    gains *= gains >= min_gains
    scores = query.compute_score(gains[0]), query.compute_score(gains[1], wide_split_info)
    may_have_seed = (
        (any_gain >= np.maximum(chance_thresholds, MIN_SEED_GAIN_FACTOR * other_gains))
        | (narrow_gain >= np.maximum(chance_thresholds, MIN_BIN_GAIN_FACTOR * other_gains))
        | (mixed_bin_count <= 2)
    )
    # `any_gain` has a branch for each of the two bins that hold a band's ends. Each end divides
    # one branch in two, which adds at most one bit for each of its rows.
    fine_gains = any_gain + 2.0 * max_bin_size
    fine_scores = query.compute_score(fine_gains * (may_have_seed & (fine_gains >= min_gains)))
    return np.where(_get_fine_mask(counts), fine_scores, np.maximum(*scores))


def find_bands(
    counts: BinCounts, other_gains: Array, cutoff: float = 0
) -> tuple[Candidates, Array]:
    """Return up to a few acceptable bands for each column, including its best, and their costs.

    A band is acceptable if it is above chance, and is perfect or has `MIN_BAND_GAIN_FACTOR` times
    `other_gains[column]`. Lower `other_gains` return a superset. Bands that score under `cutoff`
    may be omitted or replaced by others.
    """
    query, grid, is_fine = counts.query, _Grid(counts), _get_fine_mask(counts)
    min_gains = _get_min_gains(other_gains, query)
    grid_min_gains = np.array(
        [
            np.where(is_fine, MIN_SEED_GAIN_FACTOR * other_gains, min_gains),
            np.where(is_fine, MIN_BIN_GAIN_FACTOR * other_gains, np.inf),
        ]
    )
    bands, sizes = grid.find_best_bands(grid_min_gains, cutoff * ~is_fine)
    is_seed = is_fine[bands.columns]
    climbing = np.array([bands.columns, *sizes, np.full(len(is_seed), CLIMB)])[:, is_seed]
    bands = bands.take(np.flatnonzero(~is_seed))

    end_counts = np.minimum(counts.group.distinct_counts[counts.group_indices], query.row_count) - 1
    costs = np.where(is_fine, _get_pair_costs(end_counts), grid.costs)
    chance_thresholds = query.get_chance_threshold(costs)
    may_be_perfect = query.max_total_gain > np.maximum(
        chance_thresholds, other_gains + query.tie_tolerance
    )
    seeds = np.hstack([climbing, *grid.find_class_spans(is_fine & may_be_perfect)])
    if seeds.size:
        seeds = np.unique(seeds, axis=1)
        refined = refine_bands(counts, BandSeeds(seeds[0], seeds[1:3], seeds[3]))
        bands = Candidates.concatenate([bands, refined])
    min_gains = np.maximum(min_gains - query.tie_tolerance, chance_thresholds)
    bands = bands.take(np.flatnonzero(bands.total_gain > min_gains[bands.columns]))
    return bands, costs[bands.columns]


def select_best_bands(bands: Candidates, query: RankingQuery) -> Array:
    """Return the index of each column's band of highest gain. Ties go to the lowest ends."""
    low, high = bands.sorted_indices.astype(np.int64)
    return argmax_by_group(bands.columns, bands.total_gain, low << 32 | high, query.tie_tolerance)


class _Grid:
    """The counts at the grid's edges.

    Attributes:
        costs: `[column]`, the cost of a band on the grid.
    """

    def __init__(self, counts: BinCounts) -> None:
        self._counts, self._query = counts, counts.query
        self._step = counts.group.shape.bin_count // GRID_BIN_COUNT
        self._edge_counts = counts.edge_counts[:, :, :: self._step]
        self._sizes = sizes = self._edge_counts.sum(axis=(0, 1), dtype=np.int32)
        self._is_end = (sizes[1:] > sizes[:-1]) & (sizes[1:] < sizes[-1])
        self.costs = _get_pair_costs(self._is_end.sum(axis=0))

    def find_best_bands(self, min_gains: Array, cutoffs: Array) -> tuple[Candidates, Array]:
        """Return each column's best band, then its best band of one bin, and their ends' sizes.

        They must be above chance and reach `min_gains[(any band, one bin), column]`. Where the
        best scores under `cutoffs[column]`, another or none may be returned.
        """
        counts, query, sizes = self._counts, self._query, self._sizes
        chance_thresholds = query.get_chance_threshold(self.costs)
        min_gains = np.maximum(min_gains - query.tie_tolerance, chance_thresholds)
        rows, columns = self._screen_in_batches(min_gains, cutoffs)
        # The rows after those of `BAND_EDGES` are the single bins.
        is_bin = rows >= BAND_EDGES.shape[1]
        bins = rows - BAND_EDGES.shape[1]
        low, high = np.where(is_bin, [bins, bins + 1], BAND_EDGES.take(rows, axis=1, mode="clip"))
        has_low_end = np.where(is_bin, sizes[low, columns] > 0, self._is_end[low - 1, columns])
        is_valid = has_low_end & self._is_end[high - 1, columns]
        is_valid &= query.satisfies_min_side(sizes[high, columns] - sizes[low, columns])
        rows, columns, low, high, is_bin = (x[is_valid] for x in (rows, columns, low, high, is_bin))

        inside = self._edge_counts[:, :, high, columns] - self._edge_counts[:, :, low, columns]
        edges = np.array([low, high])
        sorted_indices = counts.group.edges[self._step * edges, counts.group_indices[columns]]
        scored = counts.score_candidates(columns, inside, sorted_indices, np.zeros(len(low), bool))
        groups = is_bin * len(cutoffs) + columns
        best = argmax_by_group(groups, scored.total_gain, rows, query.tie_tolerance)
        best = best[scored.total_gain[best] > min_gains.take(groups[best])]
        return scored.take(best), sizes[edges[:, best], columns[best]]

    def find_class_spans(self, column_mask: Mask) -> list[Array]:
        """Return `[(column, low size, high size, class), seed]` for each of two classes.

        A span is the range of bins that holds all rows of a class. It is a seed if all of its
        bins but the first and the last hold nothing else.
        """
        totals, spans = self._query.totals, []
        if totals.shape[1] != 2:
            return []
        by_class, columns = self._edge_counts.sum(axis=0), np.arange(len(column_mask))
        for class_index, class_size in enumerate(totals.sum(axis=0).tolist()):
            own, other = by_class[class_index], by_class[1 - class_index]
            low = np.minimum((own == 0).sum(axis=0) - 1, GRID_BIN_COUNT - 1)
            high = np.minimum((own < class_size).sum(axis=0), GRID_BIN_COUNT)
            is_seed = column_mask & (own[-1] == class_size)
            is_seed &= other[high - 1, columns] <= other[low + 1, columns]
            sizes = self._sizes[[low, high], columns]
            spans.append(np.array([columns, *sizes, np.full(len(low), class_index)])[:, is_seed])
        return spans

    def _screen_in_batches(self, min_gains: Array, cutoffs: Array) -> Array:
        """Return `[(row, column), match]`, the true elements of `screen_bands`."""
        query = self._query
        batch_size = min(self._counts.group.batch_size, 128 if query.totals.size == 2 else 16)
        min_gains = np.minimum(min_gains, 2 * query.max_total_gain + 1)
        min_gains = min_gains - get_error_bound(min_gains, query.row_count)
        min_gain_per_bit = cutoffs * query.row_count * query.denominator[0]
        limits = np.vstack([min_gains, min_gain_per_bit], dtype=np.float32)

        def screen_batch(start: int) -> Array:
            batch = slice(start, start + batch_size)
            may_reach = screen_bands(
                pad_last_axis(self._edge_counts[..., batch], batch_size),
                pad_last_axis(limits[:, batch], batch_size, np.inf),
                query.totals,
            )
            band_matches, bin_matches = map(np.flatnonzero, may_reach)
            matches = np.append(band_matches, bin_matches + may_reach[0].size)
            rows, columns = np.divmod(matches, batch_size)
            return np.array([rows, columns + start])

        return np.hstack([screen_batch(i) for i in range(0, len(cutoffs), batch_size)])


def _get_fine_mask(counts: BinCounts) -> Mask:
    return np.asarray(counts.group.distinct_counts[counts.group_indices] > GRID_BIN_COUNT)


def _get_min_gains(other_gains: Array, query: RankingQuery) -> Array:
    return np.asarray(np.minimum(MIN_BAND_GAIN_FACTOR * other_gains, query.max_total_gain))


def _get_pair_costs(end_counts: Array) -> Array:
    """Return the log2 of the number of pairs among `end_counts` possible ends."""
    return np.asarray(np.log2(np.maximum(end_counts * (end_counts - 1) / 2, 1)))
