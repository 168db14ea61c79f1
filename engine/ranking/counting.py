"""Counting the rows of each cell in each bin of a column, and in each word of its sorted order."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import batched

import numpy as np

from gainscope.engine.core.cache import Cache
from gainscope.engine.core.column import Array
from gainscope.engine.index.execution_plan import ExecutionPlan
from gainscope.engine.index.shape import GRID_BIN_COUNT, ROWS_PER_WORD
from gainscope.engine.kernels.arithmetic import popcount, shift_left, shift_right
from gainscope.engine.kernels.kernel import Kernel, get_device_tensor, pad_last_axis
from gainscope.engine.kernels.runtime import (
    Tensor,
    optimization_barrier,
    reduce_sums,
    tf,
    to_tensor,
)
from gainscope.engine.ranking import sparse_counting
from gainscope.engine.ranking.query import RankingQuery

_GRID_DIGITS = GRID_BIN_COUNT.bit_length() - 1
_BINCOUNT_BATCH_VALUES = 2**20

_scope_counts = Cache(64 << 20)


def fill_cell_counts(
    counts: Array,
    query: RankingQuery,
    count_cell: Callable[[int], Array],
    total_counts: Array,
    cache_key: Hashable,
) -> None:
    """Fill the contiguous `counts[stratum, class, ...]` with `count_cell(cell)` for each cell.

    `total_counts[...]` counts all rows of the table. The largest cell is derived from it by
    subtraction, unless more rows than that are out of scope. The counts in scope are cached under
    `cache_key`, which identifies the columns: a drag over a column keeps the same unknown rows.
    """
    cell_sizes = query.totals.ravel().tolist()
    counts = counts.reshape(len(cell_sizes), *total_counts.shape)
    outside_cell, largest_size = len(cell_sizes), max(cell_sizes)
    outside_size = query.get_cell_size(outside_cell)
    derived_cell = cell_sizes.index(largest_size) if outside_size <= largest_size else None
    remainder = total_counts
    if outside_size and derived_cell is not None:
        remainder = _scope_counts.get_or_compute(
            (cache_key, query.scope_digest), lambda: total_counts - count_cell(outside_cell)
        )
    for cell, cell_size in enumerate(cell_sizes):
        if cell != derived_cell:
            counts[cell] = count_cell(cell) if cell_size else 0
            if derived_cell is not None:
                remainder = np.subtract(remainder, counts[cell], out=counts[derived_cell])


def count_bins(planes: Array, query: RankingQuery, cell: int, plan: ExecutionPlan) -> Array:
    """Count the rows of `cell` in the partition `planes[column, plane, word]`.

    Returns:
        `[edge + 1, column]`: the rows before each bin edge, starting with 0, then the missing rows.
    """
    if sparse_counting.is_sparse_faster(planes, query.get_cell_size(cell), plan):
        return sparse_counting.count_cell(planes, query, cell, plan)
    bitmap = pad_last_axis(query.get_cell_bitmap(cell), planes.shape[-1])
    return _count_bins_dense(get_device_tensor(planes), bitmap)[0]


def _match_equal(digits: list[Tensor]) -> list[Tensor]:
    """For each number below `2**len(digits)`, return the bitmap of rows whose digits equal it."""
    *lower, top = digits
    return [x & y for y in (~top, top) for x in _match_equal(lower)] if lower else [~top, top]


def _match_at_most(digits: list[Tensor], rows: Tensor) -> list[Tensor]:
    """For each number below `2**len(digits)`, return the bitmap of `rows` that are at most it."""
    *lower, top = digits
    matches = _match_at_most(lower, rows) if lower else [rows]
    return [x & ~top for x in matches] + [x | rows & ~top for x in matches[:-1]] + [rows]


@Kernel
def _count_bins_dense(planes: Tensor, cell_bitmap: Tensor) -> list[Tensor]:
    """Compute `count_bins` by population counts over every word of `cell_bitmap[word]`."""
    # Each pass counts `GRID_BIN_COUNT` bins, which compiles much faster than one pass for all.
    *digits, missing = tf.unstack(planes[:, :, None], axis=1)
    column_count = planes.shape[0]
    passes, rows = np.arange(2 ** (len(digits) - _GRID_DIGITS))[:, None], cell_bitmap & ~missing
    for shift, digit in enumerate(digits[_GRID_DIGITS:]):
        rows &= digit ^ tf.constant(((passes >> shift & 1) - 1).view(np.uint64))
    # With the two halves of the digits matched separately, each bin's bitmap takes one AND.
    low_matches = _match_at_most(digits[: _GRID_DIGITS // 2], rows)
    high_matches = _match_equal(digits[_GRID_DIGITS // 2 : _GRID_DIGITS])
    bitmaps = [low & high for high in high_matches for low in low_matches]
    bitmaps.append(tf.broadcast_to(cell_bitmap & missing, rows.shape))
    # Several counts are packed into each 64-bit accumulator, so that all fit in registers.
    count_bits = (64 * cell_bitmap.shape[0]).bit_length()
    shifts = range(0, 64 - count_bits, count_bits)
    terms = [
        sum(shift_left(popcount(x, tf.int64), s) for x, s in zip(batch, shifts, strict=False))
        for batch in batched(bitmaps, len(shifts))
    ]
    [sums] = optimization_barrier(tf.transpose(tf.stack(reduce_sums(terms, axis=2)), [2, 0, 1]))
    counts = shift_right(sums[:, :, None], tf.constant(list(shifts), tf.int64)[:, None])
    counts = tf.cast(counts & 2**count_bits - 1, tf.int32)
    counts = tf.reshape(counts, [len(passes), -1, column_count])
    # So far, counts are cumulative only among the bins that share their high digits.
    partial = tf.reshape(counts[:, :GRID_BIN_COUNT], [-1, len(low_matches), column_count])
    edges = tf.reshape(partial + tf.cumsum(partial[:, -1:], exclusive=True), [-1, column_count])
    missing_counts = counts[0, GRID_BIN_COUNT : GRID_BIN_COUNT + 1]
    return [tf.concat([tf.zeros_like(edges[:1]), edges, missing_counts], 0)]


def count_row_bins(row_bins: Array, bin_count: int, query: RankingQuery, cell: int) -> Array:
    """Return `[bin]`, the histogram of `row_bins[row, column]` over the rows of `cell`."""
    rows = query.get_cell_rows(cell)
    batch_size = max(1, _BINCOUNT_BATCH_VALUES // row_bins.shape[1])
    counts, no_weights = np.zeros(bin_count, np.int32), np.zeros(0, np.int32)
    for start in range(0, len(rows), batch_size):
        # A matrix of one row is counted on this thread. A vector would wait for TensorFlow's pool.
        bins = to_tensor(row_bins.take(rows[start : start + batch_size], axis=0).reshape(1, -1))
        histogram = tf.raw_ops.DenseBincount(input=bins, size=bin_count, weights=no_weights)
        counts += np.asarray(histogram)[0]
    return counts


def gather_cell_words(rows: Tensor, cell_planes: Tensor, shape: tuple[int, int]) -> Tensor:
    """Return `[stratum, class, ...]`: words whose bit `i` is set if `rows[..., i]` is in the cell.

    `cell_planes` is `RankingQuery.planes` as 32-bit words, and `shape` is that of its `totals`.
    """
    cells = tf.reshape(tf.range(shape[0] * shape[1]), [*shape, *[1] * (len(rows.shape) - 1)])
    words = tf.constant(-1)
    for shift, plane in enumerate(tf.unstack(cell_planes)):
        digits = shift_right(tf.gather(plane, shift_right(rows, 5)), rows & 31) & 1
        digits = tf.reduce_sum(shift_left(digits, tf.range(ROWS_PER_WORD)), axis=-1)
        words &= digits ^ ((shift_right(cells, shift) & 1) - 1)
    return words


@Kernel
def scan_all_words(order: Tensor, cell_planes: Tensor, *, shape: tuple[int, int]) -> list[Tensor]:
    """Return the cell words of `order` and the counts before each: `[*shape, column, word]`."""
    cell_words = gather_cell_words(tf.bitcast(order, tf.int32), cell_planes, shape)
    return [cell_words, tf.cumsum(popcount(cell_words), axis=-1, exclusive=True)]
