"""Moving the ends of bands from the grid to exact value boundaries.

A *size* identifies a boundary within its column: it is the number of rows in scope before it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.index.shape import GRID_BIN_COUNT
from gainscope.engine.ranking.bin_counts import BinCounts, Candidates
from gainscope.engine.ranking.records import argmax_by_group, is_run_start
from gainscope.engine.ranking.thresholds import list_boundaries

_MAX_COUNTS_PER_BATCH = 2**21
_SCANNED_GRID_BINS = 4

CLIMB = -1
"""In `BandSeeds.classes`, a seed whose ends move for as long as the gain rises."""


class BandSeeds(NamedTuple):
    """Bands on the grid, from which exact bands are found. The last axis is the seed.

    Attributes:
        columns: indices into the columns of a `BinCounts`.
        sizes: `[2, seed]`, of the low and the high end.
        classes: the class whose rows the band must contain exactly, or `CLIMB`.
    """

    columns: Array
    sizes: Array
    classes: Array


def refine_bands(counts: BinCounts, seeds: BandSeeds) -> Candidates:
    """Return the exact band of each of `seeds` that has one. There must be at least one seed."""
    scanned_rows = counts.group.shape.padded_row_count * _SCANNED_GRID_BINS // GRID_BIN_COUNT
    batch_size = max(_MAX_COUNTS_PER_BATCH // (scanned_rows * counts.query.totals.size), 1)
    batches = [
        _EndSearch(counts, BandSeeds(*(x[..., i : i + batch_size] for x in seeds))).find_bands()
        for i in range(0, len(seeds.columns), batch_size)
    ]
    return Candidates.concatenate(batches)


class _EndSearch:
    """Lists the boundaries in each end's *window*: the non-empty grid bin on either side of it."""

    def __init__(self, counts: BinCounts, seeds: BandSeeds) -> None:
        self._counts, self._seeds = counts, seeds
        edge_sizes = counts.edge_counts[..., seeds.columns].sum(axis=(0, 1))
        grid_sizes = edge_sizes[:: counts.group.shape.bin_count // GRID_BIN_COUNT, None]
        self._present_sizes = present_sizes = edge_sizes[-1]
        starts = np.where(grid_sizes < seeds.sizes, grid_sizes, 0).max(axis=0)
        stops = np.where(grid_sizes > seeds.sizes, grid_sizes, present_sizes).min(axis=0)
        is_in_window = (edge_sizes[:-1, None] >= starts) & (edge_sizes[1:, None] <= stops)
        bins, seed_indices = np.nonzero(
            is_in_window.any(axis=1) & (np.diff(edge_sizes, axis=0) > 0)
        )
        scanned = np.unique([seeds.columns[seed_indices], bins], axis=1)

        columns, sorted_indices, left_counts = list_boundaries(counts, *scanned)
        keys = self._to_keys(columns, left_counts.sum(axis=(0, 1)))
        order = keys.argsort(kind="stable")
        order = order[is_run_start(keys[order])]
        self._keys, self._columns = keys[order], columns[order]
        self._sorted_indices, self._left_counts = sorted_indices[order], left_counts[..., order]
        # A band leaves present rows on both sides. Windows are half-open ranges of boundaries.
        self._window_starts = self._find_boundaries(np.maximum(starts, 1))
        self._window_stops = self._find_boundaries(np.minimum(stops + 1, present_sizes))

    def find_bands(self) -> Candidates:
        seeds = self._seeds
        ends = self._find_boundaries(seeds.sizes)
        self._climb_ends(ends, np.flatnonzero(seeds.classes == CLIMB))
        is_found = seeds.classes == CLIMB
        for class_index in np.unique(seeds.classes[~is_found]).tolist():
            indices = np.flatnonzero(seeds.classes == class_index)
            ends[:, indices], is_found[indices] = self._enclose_class(indices, class_index)
        return self._score_bands(ends[:, is_found])

    def _to_keys(self, columns: Array, sizes: Array) -> Array:
        return np.asarray(columns * (self._counts.query.row_count + 1) + sizes)

    def _find_boundaries(self, sizes: Array) -> Array:
        """Return the first boundary at or after each of `sizes[..., seed]`."""
        return np.asarray(self._keys.searchsorted(self._to_keys(self._seeds.columns, sizes)))

    def _score_bands(self, ends: Array) -> Candidates:
        low, high = ends
        inside = self._left_counts.take(high, -1) - self._left_counts.take(low, -1)
        return self._counts.score_candidates(
            self._columns[low], inside, self._sorted_indices[ends], np.zeros(len(low), bool)
        )

    def _climb_ends(self, ends: Array, active: Array) -> None:
        """Move the high and the low end of the seeds `active` in turn, until neither improves."""
        query, gains = self._counts.query, np.full(ends.shape[1], -np.inf)
        gains[active] = self._score_bands(ends[:, active]).total_gain
        moving, is_first_step = 1, True
        while len(active):
            starts = self._window_starts[moving, active]
            lengths = self._window_stops[moving, active] - starts
            owners = active.repeat(lengths)
            trials = ends.take(owners, axis=1)
            offsets = starts - (lengths.cumsum() - lengths)
            trials[moving] = np.arange(len(owners)) + offsets.repeat(lengths)
            is_allowed = query.satisfies_min_side(self._keys[trials[1]] - self._keys[trials[0]])
            owners, trials = owners[is_allowed], trials[:, is_allowed]
            trial_gains = self._score_bands(trials).total_gain
            best = argmax_by_group(owners, trial_gains, trials[moving], query.tie_tolerance)
            best = best[trial_gains[best] > gains[owners[best]] + query.tie_tolerance]
            ends[:, owners[best]], gains[owners[best]] = trials[:, best], trial_gains[best]
            active = active if is_first_step else owners[best]
            moving, is_first_step = 1 - moving, False

    def _enclose_class(self, indices: Array, class_index: int) -> tuple[Array, Array]:
        """Return the tightest ends around a class, and whether they enclose nothing else."""
        query, columns = self._counts.query, self._seeds.columns[indices]
        class_size = query.totals[:, class_index].sum()
        class_keys = self._to_keys(self._columns, self._left_counts[:, class_index].sum(axis=0))
        low = class_keys.searchsorted(self._to_keys(columns, np.array(1))) - 1
        high = class_keys.searchsorted(self._to_keys(columns, class_size))
        ends = np.array([low, high])
        low_size, high_size = self._keys[ends] - self._to_keys(columns, np.array(0))
        is_inner = (low_size > 0) & (high_size < self._present_sizes[indices])
        is_pure = high_size - low_size == class_size
        return ends, is_inner & is_pure & query.satisfies_min_side(class_size)
