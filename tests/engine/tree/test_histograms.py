import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table, fit_tree
from gainscope.engine.tree.histograms import BAR_COUNT, compute_histograms


def assert_histograms_match_nodes(tree):
    histograms = compute_histograms(tree)
    assert histograms
    for key, histogram in histograms.items():
        yes_bars, no_bars = np.split(histogram.counts, [histogram.yes_bar_count])
        assert tuple(yes_bars.sum(axis=0)) == tree.nodes[key + "y"].class_counts
        assert tuple(no_bars.sum(axis=0)) == tree.nodes[key + "n"].class_counts
        assert len(histogram.counts) <= BAR_COUNT + 4
        has_missing_bar = histogram.missing_bar_index is not None
        assert has_missing_bar == tree.nodes[key].split_rule.trained_with_missing


def test_bars_on_each_side_sum_to_branch_counts(mixed_tree):
    assert_histograms_match_nodes(mixed_tree)


@pytest.mark.parametrize(
    "values",
    [
        [-1.7e308, 0, 1, 1.7e308],
        [-np.inf, -np.inf, np.inf, np.inf],
        [0, 5e-324, 1e-323, 2e-323],
        [2**63 - 4, 2**63 - 3, 2**63 - 2, 2**63 - 1],
        [np.nan, np.nan, 3, 3],
    ],
)
@pytest.mark.filterwarnings("error")
def test_extreme_magnitudes_do_not_overflow(values):
    assert_histograms_match_nodes(
        fit_tree(Table(pd.DataFrame({"x": values})), [True, True, False, False], chance=False)
    )


def test_uniform_integers_give_equal_bars():
    x = np.arange(30).repeat(3)
    tree = fit_tree(Table(pd.DataFrame({"x": x})), x < 10)
    assert compute_histograms(tree)[""].counts.sum(axis=1).tolist() == [6] * 15
