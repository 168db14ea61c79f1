"""Dense and sparse counting, against `np.bincount`."""

from dataclasses import replace

import numpy as np
import pytest

from gainscope.engine.index.bit_planes import allocate_aligned, pack_planes
from gainscope.engine.index.execution_plan import make_execution_plan
from gainscope.engine.index.shape import IndexShape
from gainscope.engine.ranking.counting import count_bins
from gainscope.engine.ranking.query import RankingQuery, ScoringOptions
from gainscope.engine.ranking.sparse_counting import is_sparse_faster


@pytest.mark.parametrize("bin_count", [64, 128, 256])
def test_cell_counts_equal_bincount(bin_count):
    rng, sizes = np.random.default_rng(bin_count), [2, 1, 1023, 1024, 1025, 2100, 5000, 89_000]
    cells = rng.permutation(np.arange(len(sizes), dtype=np.uint8).repeat(sizes))
    bins = rng.integers(bin_count + 1, size=(3, len(cells)), dtype=np.uint16)
    planes = allocate_aligned((3, bin_count.bit_length(), 1552), np.uint64)
    pack_planes(planes, bins)
    query = RankingQuery.from_cells(cells, np.array([sizes]), 3, ScoringOptions())
    plan = replace(make_execution_plan(IndexShape(len(cells), 3), 3), max_sparse_rows=2100)
    assert {is_sparse_faster(planes, size, plan) for size in sizes} == {False, bin_count > 64}
    for cell in range(len(sizes)):
        histograms = [np.bincount(x[cells == cell], minlength=bin_count + 1) for x in bins]
        expected = [[0, *x[:-1].cumsum(), x[-1]] for x in histograms]
        assert count_bins(planes, query, cell, plan).T.tolist() == expected
