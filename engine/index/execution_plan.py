"""The choice between the ranking's fast paths. No choice changes a result.

`python -m benchmarks.execution_plan` measures each path. One that gains under 10% is not kept.
"""

from __future__ import annotations

from dataclasses import dataclass

from gainscope.engine.index.shape import COLUMN_BATCH_SIZE, GRID_BIN_COUNT, IndexShape

_MAX_EXHAUSTIVE_VALUES = 2**15
_SPARSE_LOOKUP_COST = 600
"""The time to look up one row in one bit plane, over that to count one row against one bin."""


@dataclass(frozen=True)
class ExecutionPlan:
    """The fast paths for one shard. Any field may be set to False or 0.

    Attributes:
        exhaustive_search: score every threshold of every column, so that no bound kernel is needed.
        single_threaded: run all tasks on the calling thread.
        grid_only_counting: count columns of few distinct values in `GRID_BIN_COUNT` bins.
        max_sparse_rows: count a cell of up to this many rows by looking up the bin of each row.
        coarse_bounds: bound the ordered columns from their coarse bins, and refine only those that
            reach the cutoff. If False, bound all of them from every bin, once, and keep the result.
        prune_unlikely: where a column's estimate is well under the cutoff, only prove that its
            sort key is too, and do not find its best split.
        skip_weak_refinement: when the cutoff is below chance, do not refine the threshold bounds of
            unlikely columns.
        cache_pooling: pool a category's levels once for all queries that cover every row.
    """

    exhaustive_search: bool
    single_threaded: bool
    grid_only_counting: bool
    max_sparse_rows: int
    coarse_bounds: bool
    prune_unlikely: bool
    skip_weak_refinement: bool
    cache_pooling: bool


def make_execution_plan(shape: IndexShape, ordered_column_count: int) -> ExecutionPlan:
    """Choose the fast paths from a shard's dimensions."""
    # A dense pass over only `GRID_BIN_COUNT` bins is too fast to be worth another kernel.
    has_fine_bins = shape.bin_count > GRID_BIN_COUNT
    dense_cost = shape.padded_row_count * shape.bin_count
    sparse_cost_per_row = _SPARSE_LOOKUP_COST * shape.bin_count.bit_length()
    return ExecutionPlan(
        exhaustive_search=shape.padded_row_count * shape.column_count <= _MAX_EXHAUSTIVE_VALUES,
        single_threaded=shape.is_small,
        grid_only_counting=has_fine_bins,
        max_sparse_rows=dense_cost // sparse_cost_per_row if has_fine_bins else 0,
        coarse_bounds=ordered_column_count > COLUMN_BATCH_SIZE,
        prune_unlikely=True,
        skip_weak_refinement=True,
        cache_pooling=True,
    )
