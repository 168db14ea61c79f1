import itertools

import numpy as np
import pandas as pd
import pytest

from benchmarks.shift import ROW_COUNT, make_trial, measure_accuracy
from gainscope.engine import Table, rank, with_time_parts
from gainscope.engine.ranking.shift_gains import compute_best_gains
from gainscope.engine.ranking.shift_test import OFFSETS, ShiftTest


def run_shift_test(frame, mask, **options):
    """Return the result for each column of `frame`."""
    table = Table(frame)
    query = rank(table, mask, group_by=None, **options).query
    return dict(zip(table.names, ShiftTest(table, query).test_columns(table.names), strict=True))


def compute_total_gain(side, mask):
    def compute_entropy(values):
        counts = np.bincount(values)[np.bincount(values) > 0]
        return counts @ np.log2(len(values) / counts)

    return compute_entropy(mask) - compute_entropy(mask[side]) - compute_entropy(mask[~side])


@pytest.mark.parametrize(
    ("kind", "min_planted_kept"), [("autoregressive", 0.8), ("incident", 0.8), ("random walk", 0.2)]
)
def test_unrelated_series_fail_and_planted_ones_pass(kind, min_planted_kept):
    accuracy = measure_accuracy(kind, trial_count=10)
    assert accuracy.unrelated_above_chance > 0.7
    assert accuracy.unrelated_kept <= 0.05
    assert accuracy.planted_kept >= min_planted_kept


def test_results_match_rotations_scored_by_the_ranking():
    frame, mask = make_trial("autoregressive", seed=1)
    order = frame["time"].argsort().to_numpy()
    frame, mask = frame.iloc[order].reset_index(drop=True), mask[order]
    table = Table(frame.drop(columns="time"))
    gains = pd.concat(
        [
            rank(table, np.roll(mask, int(x * ROW_COUNT))).to_frame().set_index("attribute")["gain"]
            for x in (0, *OFFSETS)
        ],
        axis=1,
    )
    ratios = gains.iloc[:, 0] / gains.iloc[:, 1:].max(axis=1)
    clear_ratios = ratios[~ratios.between(1.1, 2)]
    assert len(clear_ratios) > 15
    results = run_shift_test(frame, mask)
    assert {x: results[x] for x in clear_ratios.index} == (clear_ratios > 2).to_dict()


def test_best_gain_of_levels_matches_every_subset():
    rng = np.random.default_rng(0)
    for _ in range(10):
        bins, mask = rng.integers(5, size=60), rng.random(60) < 0.4
        subsets = itertools.chain(*(itertools.combinations(range(5), size) for size in (1, 2)))
        expected = max(compute_total_gain(np.isin(bins, subset), mask) for subset in subsets)
        counts, totals = np.bincount(bins, mask)[None, None], np.bincount(bins)[None]
        assert compute_best_gains(counts, totals, is_ordered=False) == pytest.approx([expected])


def test_best_gain_of_ordered_bins_finds_a_band():
    bins = np.arange(200) // 10
    mask = (bins >= 6) & (bins < 9)
    counts, totals = np.bincount(bins, mask)[None, None], np.bincount(bins)[None]
    expected = compute_total_gain(mask, mask)
    assert compute_best_gains(counts, totals, is_ordered=True) == pytest.approx([expected])


def test_no_test_without_a_time_column_or_clustering():
    frame, mask = make_trial("incident", seed=0)
    order = frame["time"].argsort().to_numpy()
    assert set(run_shift_test(frame.iloc[order].drop(columns="time"), mask[order]).values()) == {
        None
    }
    for seed, fraction in enumerate((0.005, 0.05, 0.5)):
        scattered = np.random.default_rng(seed).random(ROW_COUNT) < fraction
        assert set(run_shift_test(frame, scattered).values()) == {None}
    assert set(run_shift_test(frame, mask, textbook=True).values()) == {None}


def test_row_order_changes_nothing_with_tied_and_missing_times():
    for seed in range(3):
        frame, mask = make_trial("autoregressive", seed)
        frame["time"] = frame["time"].dt.floor("15min").mask(frame.index % 50 == 0)
        frame["level"] = pd.qcut(frame["unrelated 0"], 30, labels=False).astype(str)
        results = run_shift_test(frame, mask)
        assert set(results.values()) == {None, False, True}
        assert run_shift_test(frame.iloc[::-1], mask[::-1]) == results


def test_scope_and_given_splits_are_respected():
    frame, mask = make_trial("incident", seed=2)
    is_even = frame.index % 2 == 0
    frame["planted"] = frame["planted"].where(is_even, frame["unrelated 0"])
    assert run_shift_test(frame, mask, within=is_even)["planted"] is True
    assert run_shift_test(frame, mask, within=~is_even)["planted"] is False
    frame, mask = make_trial("incident", seed=2)
    assert run_shift_test(frame, mask, given=[is_even])["planted"] is True
    assert run_shift_test(frame, mask, given=[mask ^ (frame.index < 9)])["planted"] is False


def test_incident_on_one_of_many_interleaved_sensors_is_tested():
    frame, mask = make_trial("incident", seed=3)
    frame["sensor"] = (frame["time"].rank() % 10).astype(str)
    assert run_shift_test(frame, mask & (frame["sensor"] == "3.0").to_numpy())["sensor"] is not None


def test_columns_that_encode_the_time_are_exempt():
    times = pd.date_range("2023-01-01", periods=ROW_COUNT, freq="7h", tz="UTC")
    local = times.tz_convert("America/New_York")
    encodings = {
        "a": local.year,
        "b": local.month_name(),
        "c": local.day,
        "d": local.hour,
        "e": (times - times[0]).total_seconds(),
    }
    measurements = {
        "trend": np.arange(ROW_COUNT) ** 2,
        "season": np.cos(times.day_of_year / 58).round(),
    }
    table = with_time_parts(Table(pd.DataFrame({"t": times} | encodings | measurements)))
    query = rank(table, "t BETWEEN '2023-03-03' AND '2023-03-20'", group_by=None).query
    results = ShiftTest(table, query).test_columns(table.names)
    tested = [name for name, passes in zip(table.names, results, strict=True) if passes is not None]
    assert tested == list(measurements)
