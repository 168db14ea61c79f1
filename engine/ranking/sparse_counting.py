"""Counting a cell of few rows by looking up the bin of each, without a pass over all rows."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.index.execution_plan import ExecutionPlan
from gainscope.engine.index.shape import GRID_BIN_COUNT
from gainscope.engine.kernels.arithmetic import shift_right
from gainscope.engine.kernels.kernel import Kernel, get_device_tensor, pad_last_axis
from gainscope.engine.kernels.runtime import Tensor, optimization_barrier, tf
from gainscope.engine.ranking.query import RankingQuery

_CHUNK_ROWS = 1024

_cell_rows_cache: WeakKeyDictionary[RankingQuery, dict[int, Array]] = WeakKeyDictionary()
"""Not an attribute of the query, which must stay small to serialize."""


def is_sparse_faster(planes: Array, row_count: int, plan: ExecutionPlan) -> bool:
    """Test whether looking up `row_count` rows beats a dense pass. Never so for grid bins alone."""
    return planes.shape[1] > GRID_BIN_COUNT.bit_length() and row_count <= plan.max_sparse_rows


def count_cell(planes: Array, query: RankingQuery, cell: int, plan: ExecutionPlan) -> Array:
    """Compute `counting.count_bins` for a cell of at most `plan.max_sparse_rows` rows."""
    rows_by_cell = _cell_rows_cache.setdefault(query, {})
    if cell not in rows_by_cell:
        rows_by_cell[cell] = query.get_cell_rows(cell).astype(np.int32)
    return count_rows(planes, rows_by_cell[cell], plan)


def count_rows(planes: Array, rows: Array, plan: ExecutionPlan) -> Array:
    """Count the `int32` indices `rows`. They are padded, so one compilation serves all lengths."""
    capacity = plan.max_sparse_rows + -plan.max_sparse_rows % _CHUNK_ROWS
    chunks = pad_last_axis(rows, capacity).reshape(-1, _CHUNK_ROWS)
    return _count_chunks(get_device_tensor(planes), chunks, np.array(len(rows), np.int32))[0]


@Kernel
def _count_chunks(planes: Tensor, chunks: Tensor, row_count: Tensor) -> list[Tensor]:
    """Count the first `row_count` rows of `chunks[chunk, _CHUNK_ROWS]`."""
    width, plane_count, _ = planes.shape
    bin_count = 2 ** (plane_count - 1)

    def add_chunk(chunk: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        word_indices = shift_right(chunks[chunk], 6)
        bit_indices = tf.cast(chunks[chunk] & 63, planes.dtype)
        words = (tf.gather(plane, word_indices, axis=1) for plane in tf.unstack(planes, axis=1))
        digits = (tf.cast(shift_right(word, bit_indices), tf.int32) & 1 for word in words)
        bins = sum(2**shift * digit for shift, digit in enumerate(digits))
        # Bin `bin_count` holds the missing rows, and the next one the padding.
        is_row = chunk * _CHUNK_ROWS + tf.range(_CHUNK_ROWS) < row_count
        bins = tf.where(is_row, bins, bin_count + 1)
        [indices] = optimization_barrier(width * bins + tf.range(width)[:, None])
        indices = tf.reshape(indices, [-1])
        return chunk + 1, tf.tensor_scatter_nd_add(counts, indices[:, None], tf.ones_like(indices))

    initial = 0, tf.zeros((bin_count + 2) * width, tf.int32)
    _, counts = tf.while_loop(lambda chunk, _: chunk * _CHUNK_ROWS < row_count, add_chunk, initial)
    counts = tf.reshape(counts, [-1, width])
    return [tf.concat([tf.cumsum(counts[:-1], exclusive=True), counts[-2:-1]], 0)]
