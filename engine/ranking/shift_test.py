"""The shift test: is a column particular to the selected period, or would any period show it?

The selection is rotated along the time axis, which keeps its pattern in time and breaks its
relation to every column. docs/scoring.md has the definition.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.shift_gains import BIN_COUNT, compute_best_gains, get_bins
from gainscope.engine.shard import LocalShard
from gainscope.engine.table import Table
from gainscope.engine.target.time_axis import (
    find_time_encodings,
    get_time_blocks,
    get_time_codes,
    measure_time_clustering,
)

OFFSETS = np.linspace(0.1, 0.9, 19)
"""The rotations, as fractions of the rows in time order."""

MIN_GAIN_FACTOR = 1.5
"""A column passes if its gain is over this multiple of its largest gain under any rotation."""

_MAX_ROTATED_ROWS = 16_384
"""A class with more rows is represented by this many, evenly spaced in time order."""

_MAX_TIME_COLUMNS = 4


class _Rotations(NamedTuple):
    """The smaller class and its rotations, in a form that applies to any column.

    Attributes:
        keys, digest, stratum_ends: those of the `_TimeOrder`.
        class_rows: for each stratum, the table rows of the smaller class.
        rotated_indices: for each stratum, `[offset, sample]` indices into the sorted rows.
    """

    keys: Array
    digest: bytes
    stratum_ends: Array
    class_rows: list[Array]
    rotated_indices: list[Array]


class _TimeOrder:
    """The rows in scope that have a time, sorted by stratum and time. No class affects it.

    Attributes:
        keys: `[row]`, a sort key that is a multiple of `BIN_COUNT`. The other rows sort last.
        digest: identifies `keys` in caches.
        sorted_keys: `keys`, sorted.
        stratum_ends: `[stratum]`, the end of each stratum in `sorted_keys`.
        shuffled_indices: `[sorted index]`, a seeded permutation within each run of equal keys.
    """

    def __init__(self, times: Column, query: RankingQuery) -> None:
        codes, sizes = get_time_codes(times)
        stratum_count, stride = len(query.totals), len(sizes) * BIN_COUNT
        end_key = stratum_count * stride
        self.keys = np.full(len(codes), end_key, np.min_scalar_type(end_key + BIN_COUNT))
        for stratum in range(stratum_count):
            mask = _get_stratum_mask(query, stratum) & ~times.missing_mask
            self.keys[mask] = stratum * stride + codes[mask] * BIN_COUNT
        self.digest = hashlib.sha256(self.keys).digest()
        self.sorted_keys = np.sort(self.keys)
        self.stratum_ends = self.sorted_keys.searchsorted(stride * np.arange(1, stratum_count + 1))
        fractions = np.random.default_rng(0).random(len(codes))
        self.shuffled_indices = np.argsort(self.sorted_keys + fractions)
        self.nbytes = 2 * self.keys.nbytes + self.shuffled_indices.nbytes

    def rotate_rows(self, rows: Array, stratum: int) -> Array:
        """Return `[offset, sample]`, the sorted indices to which each rotation moves `rows`.

        Rows of one time have no order, so those among `rows` are spread evenly over that time's
        indices, and each rotated index is replaced by a random one of the same time.
        """
        row_keys, sample_count = np.sort(self.keys[rows]), min(len(rows), _MAX_ROTATED_ROWS)
        samples = np.arange(sample_count) * len(rows) // max(sample_count, 1)
        first, last, start, stop = (
            keys.searchsorted(row_keys[samples], side)
            for keys in (row_keys, self.sorted_keys)
            for side in ("left", "right")
        )
        indices = start + (samples - first) * (stop - start) // (last - first)
        low, high = np.append(0, self.stratum_ends)[stratum : stratum + 2]
        rotated = indices + (OFFSETS[:, None] * (high - low)).astype(int)
        rotated[rotated >= high] -= high - low
        return np.asarray(self.shuffled_indices.take(rotated))


class ShiftTest:
    """The shift test of one query. Nothing is computed before the first request."""

    def __init__(self, table: Table, query: RankingQuery) -> None:
        self._table, self._query = table, query
        self._results: dict[str, bool | None] = {}

    @cached_property
    def time_column(self) -> str | None:
        """The time column in which the selection is most clustered, or None if there is no test."""
        if self._query.options.textbook or self._query.totals.shape[1] != 2:
            return None
        infos = self._table.infos
        names = [x.name for x in infos if x.kind == "time" and 2 * x.missing < self._table.n_rows]
        strengths = {name: self._measure_clustering(name) for name in names[:_MAX_TIME_COLUMNS]}
        return max((x for x in strengths if strengths[x]), key=strengths.__getitem__, default=None)

    def test_columns(self, names: Sequence[str]) -> list[bool | None]:
        """Return whether each column passes: None if there is no test or it encodes the time."""
        if not names or self.time_column is None:
            return [None] * len(names)
        if new_names := [name for name in names if name not in self._results]:
            exempt = find_time_encodings(self._table, self.time_column, new_names)
            tested = [name for name in new_names if name not in exempt]
            futures = [
                shard.submit(_test_columns, shard_names, self._rotations)
                for shard, shard_names in self._table.group_by_shard(tested).items()
            ]
            for future in futures:
                self._results.update(future.result())
            self._results.update(dict.fromkeys(exempt))
        return [self._results[name] for name in names]

    @cached_property
    def _class_rows(self) -> list[Array]:
        """For each stratum, the rows of the smaller class. Gain is symmetric in the classes."""
        totals = self._query.totals
        class_index = int(totals[:, 1].sum() <= totals[:, 0].sum())
        return [self._query.get_cell_rows(2 * i + class_index) for i in range(len(totals))]

    def _measure_clustering(self, name: str) -> float:
        times, query = self._table.get_column(name), self._query
        blocks, sizes = get_time_blocks(times)
        if not query.covers_all_rows:
            masks = [_get_stratum_mask(query, stratum) for stratum in range(len(query.totals))]
            sizes = np.bincount(blocks[np.logical_or.reduce(masks)], minlength=len(sizes))
        counts = np.bincount(blocks.take(np.concatenate(self._class_rows)), minlength=len(sizes))
        return measure_time_clustering(counts[:-1], sizes[:-1])

    @cached_property
    def _rotations(self) -> _Rotations:
        assert self.time_column is not None
        times, query = self._table.get_column(self.time_column), self._query
        # With two classes, the first plane is the class, and the others are the stratum and scope.
        key = "time order", len(query.totals), hashlib.sha256(query.planes[1:].tobytes()).digest()
        order = get_cached(times, key, partial(_TimeOrder, times, query))
        class_rows = [rows[~times.missing_mask[rows]] for rows in self._class_rows]
        indices = [order.rotate_rows(rows, stratum) for stratum, rows in enumerate(class_rows)]
        return _Rotations(order.keys, order.digest, order.stratum_ends, class_rows, indices)


def _get_stratum_mask(query: RankingQuery, stratum: int) -> Array:
    return query.get_cell_mask(2 * stratum) | query.get_cell_mask(2 * stratum + 1)


def _test_columns(shard: LocalShard, names: list[str], rotations: _Rotations) -> dict[str, bool]:
    shard_indices = {name: index for index, name in enumerate(shard.columns)}
    results = {}
    for name in names:
        sorted_rows = None
        if shard_indices[name] in shard.index.ordered_columns:
            group, group_index = shard.index.ordered_columns[shard_indices[name]]
            sorted_rows = group.get_sorted_rows(group_index)
        column = shard.columns[name]
        results[name] = _test_column(column, get_bins(column, sorted_rows), rotations)
    return results


def _test_column(column: Column, bins: Array, rotations: _Rotations) -> bool:
    key = "bins in time order", rotations.digest
    sorted_bins = get_cached(column, key, partial(_SortedBins, bins, rotations))
    counts = np.zeros((1 + len(OFFSETS), *sorted_bins.totals.shape))
    for stratum, rows in enumerate(rotations.class_rows):
        if len(rows):
            rotated_bins = sorted_bins.bins.take(rotations.rotated_indices[stratum])
            counts[:, stratum] = [_count_bins(x) for x in (bins.take(rows), *rotated_bins)]
            counts[1:, stratum] *= len(rows) / rotated_bins.shape[1]
    gains = compute_best_gains(counts, sorted_bins.totals, column.is_ordered)
    return bool(gains[0] > MIN_GAIN_FACTOR * gains[1:].max())


class _SortedBins:
    """A column's `bins` sorted by stratum, time and bin, and `totals[stratum, bin]`."""

    def __init__(self, bins: Array, rotations: _Rotations) -> None:
        self.bins = np.sort(rotations.keys + bins).astype(np.uint8)  # The low byte is the bin.
        strata = np.split(self.bins, rotations.stratum_ends)[:-1]
        self.totals = np.array([_count_bins(stratum_bins) for stratum_bins in strata])
        self.nbytes = self.bins.nbytes + self.totals.nbytes


def _count_bins(bins: Array) -> Array:
    return np.bincount(bins, minlength=BIN_COUNT)
