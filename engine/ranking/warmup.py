"""Compiling, before the first selection, every kernel that a ranking may call."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.index.ordered import OrderedGroup
from gainscope.engine.ranking.query import RankingQuery, ScoringOptions
from gainscope.engine.shard import LocalShard


def compile_kernels(shard: LocalShard, has_scope: bool, given_count: int) -> None:
    """Rank two random classes, in a partial scope if `has_scope`, with `given_count` splits.

    Does nothing if the shard has fewer rows than such a query has cells.
    """
    # The lazy imports load TensorFlow only in the process that holds the columns.
    from gainscope.engine.ranking import sparse_counting
    from gainscope.engine.ranking.information import compute_exact_branches
    from gainscope.engine.ranking.search import score_shard

    index, shape = shard.index, shard.index.shape
    cell_count = (2 << given_count) + has_scope
    if shape.row_count < cell_count:
        return
    cells = np.random.default_rng(0).integers(cell_count, size=shape.row_count, dtype=np.uint8)
    cells[:cell_count] = range(cell_count)
    totals = np.bincount(cells)[: 2 << given_count].reshape(-1, 2)
    query = RankingQuery.from_cells(cells, totals, shape.column_count, ScoringOptions())
    all_columns = np.ones(shape.column_count, bool)
    sample_columns = np.zeros(shape.column_count, bool)
    for group in index.groups:
        group_index = group.distinct_counts.argmax() if isinstance(group, OrderedGroup) else 0
        sample_columns[group.shard_indices[group_index]] = True

    def compile_remaining_kernels() -> None:
        for group in index.groups:
            if group.planes and sparse_counting.is_sparse_faster(group.planes[0], 1, index.plan):
                sparse_counting.count_rows(group.planes[0], np.zeros(1, np.int32), index.plan)
        counts = np.zeros((*totals.shape, 1), np.int32)
        compute_exact_branches.call_in_batches(shape.candidate_batch_size, [counts], query.totals)

    # XLA compiles without the GIL, so one thread can trace while another compiles.
    tasks: tuple[Callable[[], object], ...] = (
        partial(score_shard, index, query, sample_columns, None, ~all_columns),
        compile_remaining_kernels,
        partial(score_shard, index, query, all_columns, 1, ~all_columns),
    )
    # The other variants are compiled while users are already ranking, so they take one core only.
    parallel_map(operator.call, tasks, parallel=cell_count == 2)
