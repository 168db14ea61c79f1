"""The fast paths that tables of typical sizes get."""

import pytest

from gainscope.engine.index.execution_plan import make_execution_plan
from gainscope.engine.index.shape import IndexShape


@pytest.mark.parametrize(
    ("row_count", "column_count", "expected"),
    [
        (392, 9, {"exhaustive_search", "single_threaded"}),
        (5_000, 60, {"single_threaded"}),
        (1_000_000, 100, {"grid_only_counting", "max_sparse_rows"}),
        (2_000, 20_000, {"coarse_bounds"}),
    ],
)
def test_paths_depend_on_the_dimensions(row_count, column_count, expected):
    plan = make_execution_plan(IndexShape(row_count, column_count), column_count)
    unconditional = {"prune_unlikely", "skip_weak_refinement", "cache_pooling"}
    assert {field for field, value in vars(plan).items() if value} == expected | unconditional
