import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.aggregates.bins import DEFAULT_BIN_OPTIONS, MAX_BARS, BinOptions
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.subset import Subset

FINE = BinOptions(is_fine=True, axis_length=90)


def compute_time_histogram(times, options=DEFAULT_BIN_OPTIONS):
    return compute_histograms(Table(pd.DataFrame({"x": times})), ["x"], None, (), options)[0]


@pytest.mark.parametrize(
    ("start", "frequency", "count", "expected"),
    [
        ("2004-06", "MS", 8, ("June 2004", "January 2005")),
        ("2004-06", "ME", 3, ("June 2004", "August 2004")),
        ("2004-04", "QS", 7, ("Apr–Jun 2004", "Oct–Dec 2005")),
        ("2004", "YS", 2, ("2004", "2005")),
        ("2013-01-28", "7D", 2, ("28 Jan – 3 Feb 2013", "4–10 Feb 2013")),
        ("2012-12-31", "7D", 2, ("31 Dec 2012 – 6 Jan 2013", "7–13 Jan 2013")),
        ("2013-02-08", "D", 3, ("8 February 2013", "10 February 2013")),
        ("2013-02-08", "3D", 3, ("8 February 2013", "14 February 2013")),
        ("2013-02-08", "D", 1, ("8 February 2013", "8 February 2013")),
        ("2013-02-08 22:00", "h", 3, ("8 Feb 2013, 22:00–23:00", "9 Feb 2013, 00:00–01:00")),
    ],
)
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_time_bins_are_named_by_period_and_no_finer_than_the_data(
    start, frequency, count, expected, zone
):
    times = pd.date_range(start, periods=count, freq=frequency, tz=zone).repeat(400)
    for options in (DEFAULT_BIN_OPTIONS, FINE):
        histogram = compute_time_histogram(times, options)
        assert histogram.totals == [400] * count
        assert (histogram.bins.labels[0], histogram.bins.labels[-1]) == expected


def test_outliers_are_not_named_as_part_of_a_period():
    times = pd.date_range("2020-01-01", "2021-12-31").append(pd.to_datetime(["1900", "2100"]))
    labels = compute_time_histogram(times).bins.labels
    assert labels[:2] == ("before January 2020", "January 2020")
    assert labels[-2:] == ("December 2021", "from January 2022")


def test_fine_bins_of_a_year_are_days():
    times = pd.date_range("2013", "2014", freq="30min", inclusive="left")
    histogram = compute_time_histogram(times, FINE)
    assert histogram.totals == [48] * 365
    assert histogram.bins.labels[31] == "1 February 2013"
    assert histogram.bins.ticks[0] == (31, "2013-02")


@pytest.mark.parametrize(
    "make_values",
    [
        lambda random: np.append(random.normal(size=3_000).round(1), np.nan).astype(np.float32),
        lambda random: np.append(random.lognormal(0, 2, 3_000), [0, np.inf]),
        lambda random: random.integers(2**64 - 900, 2**64 - 1, 3_000, np.uint64),
        lambda random: pd.array([*random.integers(-128, 128, 3_000), None], "Int8"),
        lambda random: pd.date_range("2021-10-30", periods=3_000, freq="1min", tz="Europe/Paris"),
        lambda random: pd.to_datetime([*random.integers(0, 10**9, 3_000), None], unit="s"),
    ],
)
def test_fine_and_zoomed_bins_count_what_their_clauses_select(make_values):
    random = np.random.default_rng(0)
    table = Table(pd.DataFrame({"x": make_values(random)}))
    scope = Subset(random.random(table.n_rows) < 0.9)
    selected = Subset(scope.mask & (random.random(table.n_rows) < 0.4))
    options, expected_mask = FINE, scope.mask
    for depth in range(3):
        histogram = compute_histograms(table, ["x"], scope, [selected], options)[0]
        bins = histogram.bins
        assert depth or len(bins.clauses) > MAX_BARS
        masks = [clause.mask(table) & scope.mask for clause in bins.clauses]
        assert histogram.totals == [mask.sum() for mask in masks]
        assert histogram.counts == [[(mask & selected.mask).sum() for mask in masks]]
        assert np.array_equal(np.sum(masks, axis=0), expected_mask)
        assert all(0 <= coordinate <= len(masks) for coordinate, _ in bins.ticks)
        window = bins.select_range(len(masks) // 4, len(masks) // 2)
        options, expected_mask = FINE._replace(window=window), window.mask(table) & scope.mask
