import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gainscope.engine import Table
from gainscope.engine.aggregates.axes import get_default_axis
from gainscope.engine.aggregates.bins import MAX_BARS
from gainscope.engine.aggregates.examples import suggest_selections
from gainscope.engine.aggregates.histograms import compute_histograms, compute_medians
from gainscope.engine.aggregates.scatter import ScatterView
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.selection import Levels, Range


def compute_histogram(values, scope=None):
    return compute_histograms(Table(pd.DataFrame({"x": values})), ["x"], scope)[0]


def assert_counts_match_clauses(series, seed=0):
    """Each bin counts the rows that its clause selects, and the bins partition the scope."""
    table = Table(pd.DataFrame({"x": series}))
    random = np.random.default_rng(seed)
    for scope in (None, Subset(random.random(table.n_rows) < 0.7)):
        in_scope = scope.mask if scope else np.ones(table.n_rows, bool)
        selected = Subset(in_scope & (random.random(table.n_rows) < 0.4))
        histogram = compute_histograms(table, ["x"], scope, [selected, None])[0]
        masks = [clause.mask(table) & in_scope for clause in histogram.bins.clauses]
        assert len(masks) == len(histogram.bins.labels) <= MAX_BARS
        assert histogram.totals == [mask.sum() for mask in masks]
        assert histogram.counts == [[(mask & selected.mask).sum() for mask in masks], None]
        assert sum(histogram.totals) == in_scope.sum()
        if masks:
            first, last = sorted(random.integers(len(masks), size=2))
            range_mask = histogram.bins.select_range(first, last).mask(table) & in_scope
            assert np.array_equal(range_mask, np.any(masks[first : last + 1], axis=0))

        axis = get_default_axis(table, "x")
        view = ScatterView.from_table(table, axis, axis, scope)
        low, high = view.window[:2]
        assert 0 < high - low < np.inf
        assert all(np.isfinite(coordinate) for coordinate, _ in view.x.get_ticks(low, high, 8))


def series_strategy(elements, dtype):
    return st.lists(elements, min_size=1, max_size=60).map(lambda xs: pd.Series(xs, dtype=dtype))


TIMES = st.integers(-(2**62), 2**62) | st.integers(0, 50) | st.integers(0, 10**15) | st.none()


@settings(max_examples=300)
@given(
    series_strategy(st.floats(), "float64")
    | series_strategy(st.floats(width=32), "float32")
    | series_strategy(st.floats(1, 1 + 1e-15), "float64")
    | series_strategy(st.floats(0, 1e-320), "float64")
    | series_strategy(st.integers(-(2**63), 2**63 - 1) | st.none(), "Int64")
    | series_strategy(st.integers(2**64 - 40, 2**64 - 1), "uint64")
    | series_strategy(st.integers(-128, 127), "int8")
    | series_strategy(st.integers(0, 9) | st.sampled_from([np.inf, -np.inf, np.nan]), "float64")
    | series_strategy(st.sampled_from("abcdefg") | st.none(), "str")
    | series_strategy(st.booleans(), "bool")
    | series_strategy(TIMES, "datetime64[ns]")
    | series_strategy(st.datetimes(), "datetime64[us]")
)
@example(pd.Series([0.0, 0.0, 0.0, 5.613e-321, 5e-324]))
def test_bars_count_what_their_clauses_select(series):
    assert_counts_match_clauses(series)


@pytest.mark.parametrize(
    "make_values",
    [
        lambda random: random.lognormal(0, 3, 300_001).astype(np.float32),
        lambda random: random.zipf(1.5, 5_000) - 1,
        lambda random: np.append(random.normal(size=5_000), [1e9, -1e9, np.nan]),
        lambda random: random.choice([f"level {i}" for i in range(90)] + [None], 5_000),
        lambda random: pd.date_range("2021-10-30", periods=400, freq="7min", tz="Europe/Paris"),
        lambda random: pd.date_range("2021-03-28", periods=400, freq="1min", tz="Europe/Paris"),
    ],
)
def test_bars_match_clauses_for_long_skewed_and_zoned_columns(make_values):
    assert_counts_match_clauses(make_values(np.random.default_rng(0)))


def test_integers_get_integer_bins():
    years = compute_histogram(np.arange(70.0, 83))
    assert years.bins.labels == tuple(map(str, range(70, 83)))
    assert years.bins.select_range(10, 12) == Range("x", 80, 82)
    assert compute_histogram(np.arange(100)).bins.labels[1] == "5 to 9"


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).lognormal(0, 2, 5_000),
        np.append(np.random.default_rng(0).normal(size=5_000), 1e6),
        np.append(np.random.default_rng(0).normal(size=5_000), [-200.0] * 900),
    ],
)
def test_no_bin_dominates_a_skewed_column(values):
    assert max(compute_histogram(values).totals) < 0.25 * len(values)


def test_missing_values_and_rare_levels_have_bars_of_their_own():
    histogram = compute_histogram([f"{i:02}" for i in range(40)] * 3 + ["39", None])
    assert histogram.bins.labels[0] == "39"
    assert histogram.bins.labels[-2:] == ("10 others", "missing")
    assert histogram.totals[-2:] == [30, 1]


def test_bins_depend_on_scope():
    values = np.arange(1_000)
    assert compute_histogram(values, Subset(values < 3)).bins.labels == ("0", "1", "2")


def test_medians_exclude_missing_values():
    table = Table(pd.DataFrame({"x": [1, 2, np.nan, 10, 40, np.nan]}))
    subsets = [Subset(np.isin(range(6), rows)) for rows in ([0, 1, 2], [1, 3, 4], [5])]
    assert compute_medians(table, "x", subsets) == [1.5, 10, None]


def test_subset_is_pickled_as_bitmap():
    subset = Subset(np.arange(80_003) % 3 == 0)
    pickled = pickle.dumps(subset)
    assert len(pickled) < 11_000
    assert np.array_equal(pickle.loads(pickled).mask, subset.mask)


def test_examples_are_a_common_level_and_the_top_of_a_measurement():
    frame = pd.DataFrame({"id": range(20), "size": np.arange(20) // 2, "kind": [*"aaab"] * 5})
    assert suggest_selections(Table(frame), None) == [Levels("kind", ("a",)), Range("size", 8, 9)]
