"""Histogram counts and medians for subsets of rows."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gainscope.engine.aggregates.bins import (
    DEFAULT_BIN_OPTIONS,
    MAX_BARS,
    BinOptions,
    Bins,
    get_bins,
)
from gainscope.engine.aggregates.column_stats import get_present_values
from gainscope.engine.aggregates.subset import Subset, get_scope_key, pack_bits
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Column, Value, to_json_scalar
from gainscope.engine.core.parallel import iter_row_chunks, parallel_map
from gainscope.engine.table import Table

_CHUNK_WORDS = 8_192
_PARALLEL_MIN_ROWS = 200_000
_MAX_PRECOMPUTED_CELLS = 300_000_000


@dataclass(frozen=True, slots=True)
class Histogram:
    """`totals` counts the rows in scope in each bar, and `counts` those of each subset."""

    bins: Bins
    totals: list[int]
    counts: list[list[int] | None]


def compute_histograms(
    table: Table,
    names: Sequence[str],
    scope: Subset | None,
    subsets: Sequence[Subset | None] = (),
    options: BinOptions = DEFAULT_BIN_OPTIONS,
) -> list[Histogram]:
    """Return a histogram for each of `names`. Each of `subsets` must lie within `scope`.

    With `options.window`, only the rows in that range are counted, and `names` is its column.
    """
    if options.window:
        mask = options.window.mask(table)
        scope = Subset(mask & scope.mask if scope else mask)
        subsets = [subset and Subset(subset.mask & mask) for subset in subsets]
    return table.map_columns(_compute_histograms, names, scope, subsets, options)


def get_columns_to_precompute(table: Table) -> Sequence[str]:
    """Return the columns to bin in advance: none for a short table, else as many as fit."""
    return (
        table.names[: _MAX_PRECOMPUTED_CELLS // table.n_rows]
        if table.n_rows > _PARALLEL_MIN_ROWS
        else ()
    )


def compute_medians(table: Table, name: str, subsets: Sequence[Subset]) -> list[Value | None]:
    """Return the median of column `name` in each subset, or `None` if it has no values."""
    return table.map_columns(_compute_medians, [name], subsets)[0]


def _compute_histograms(
    columns: list[Column],
    scope: Subset | None,
    subsets: Sequence[Subset | None],
    options: BinOptions,
) -> list[Histogram]:
    def compute_histogram(column: Column) -> Histogram:
        bins, key = get_bins(column, scope, options), (get_scope_key(scope), options)
        counter_type = _BinCodes if len(bins.clauses) > MAX_BARS else _BinBitPlanes
        counter = get_cached(column, ("bars", key), lambda: counter_type(column, bins, scope))
        count_key = weakref.ref(column), key
        counts = [
            s and s.count_cache.get_or_compute(count_key, partial(counter.count_rows, s))
            for s in subsets
        ]
        return Histogram(bins, counter.totals, counts)  # type: ignore[arg-type]

    return parallel_map(
        compute_histogram, columns, parallel=len(columns[0].values) > _PARALLEL_MIN_ROWS
    )


class _BinCodes:
    """Each row's bin index. The cost of counting does not depend on the number of bins."""

    def __init__(self, column: Column, bins: Bins, scope: Subset | None) -> None:
        self._bin_count = len(bins.clauses)
        self._codes = bins.assign_bins(column)
        self.nbytes = self._codes.nbytes
        self.totals = self.count_rows(scope)

    def count_rows(self, subset: Subset | None) -> list[int]:
        codes = self._codes.take(subset.row_indices) if subset else self._codes
        return np.bincount(codes, minlength=self._bin_count).tolist()


class _BinBitPlanes:
    """Each row's bin index, stored as one bitmap for each bit of the index."""

    def __init__(self, column: Column, bins: Bins, scope: Subset | None) -> None:
        self._bin_count = len(bins.clauses)
        codes = bins.assign_bins(column) if bins.clauses else np.zeros(0, np.uint8)
        bit_count = max(self._bin_count - 1, 0).bit_length()
        self._planes = [pack_bits(codes & np.uint8(1 << bit)) for bit in range(bit_count)]
        self.nbytes = sum(plane.nbytes for plane in self._planes)
        self.totals = self.count_rows(scope or Subset(np.ones(len(codes), bool)))

    def count_rows(self, subset: Subset) -> list[int]:
        """Count the rows of `subset` in each bin, 64 rows per operation."""
        bin_count, planes, bitmap = self._bin_count, self._planes, subset.bitmap
        if not bin_count:
            return []
        counts = np.zeros(1 << len(planes), np.int64)
        buffer = np.empty((bin_count, min(_CHUNK_WORDS, len(bitmap))), np.uint64)
        for chunk in iter_row_chunks(len(bitmap), _CHUNK_WORDS):
            intersections = buffer[:, : len(bitmap[chunk])]
            intersections[0] = bitmap[chunk]
            for bit, plane in enumerate(planes):
                extended = intersections[1 << bit : 2 << bit]
                np.bitwise_and(intersections[: len(extended)], plane[chunk], out=extended)
            counts[:bin_count] += np.bitwise_count(intersections).sum(axis=1, dtype=np.uint32)
        # Entry b counts every bin whose bits include those of b: apply inclusion-exclusion.
        for bit in range(len(planes)):
            pairs = counts.reshape(-1, 2, 1 << bit)
            pairs[:, 0] -= pairs[:, 1]
        return counts[:bin_count].tolist()  # type: ignore[no-any-return]


def _compute_medians(columns: list[Column], subsets: Sequence[Subset]) -> list[list[Value | None]]:
    return [[_compute_median(column, subset) for subset in subsets] for column in columns]


def _compute_median(column: Column, subset: Subset) -> Value | None:
    values = get_present_values(column, subset)
    if not column.is_ordered or not len(values):
        return None
    middle = [(len(values) - 1) // 2, len(values) // 2]
    low, high = np.partition(values, middle)[middle]
    if column.kind == "time":
        return column.decode_value(low + (high - low) // 2)
    if low == high:
        return column.decode_value(low)
    return to_json_scalar(float(low) / 2 + float(high) / 2)
