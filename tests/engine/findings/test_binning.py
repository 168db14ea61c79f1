import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.findings.binning import (
    LevelBinning,
    OrderedBinning,
    get_quantile_ranks,
    sort_present_values,
)


def make_column(values):
    return Table(pd.DataFrame({"x": values})).get_column("x")


@pytest.mark.parametrize("distinct_count", [1, 8, 9, 500])
def test_ordered_bins_match_binary_search(distinct_count):
    values = np.append(np.arange(1_000) % distinct_count, np.nan)
    column = make_column(values)
    binning = OrderedBinning.from_sample(
        sort_present_values(column), 8, get_quantile_ranks(1_000, 8)
    )
    assert binning.bin_count == min(distinct_count, 8)
    assert binning.assign_bins(column).tolist() == [*binning.edges.searchsorted(values[:-1]), 8]


@pytest.mark.parametrize(
    ("level_count", "max_bins", "pool_rare", "expected_bin_count"),
    [(20, 127, True, 20), (21, 127, True, 18), (21, 127, False, 21), (21, 8, False, 8)],
)
def test_least_frequent_levels_are_pooled(level_count, max_bins, pool_rare, expected_bin_count):
    sizes = np.arange(1, level_count + 1)
    column = make_column(pd.Categorical([*sizes.repeat(sizes), None]))
    binning = LevelBinning.from_sample(column, max_bins, pool_rare=pool_rare)
    bins = binning.assign_bins(column)
    assert binning.bin_count == expected_bin_count
    assert (bins[0], bins[-2], bins[-1]) == (expected_bin_count - 1, 0, max_bins)
