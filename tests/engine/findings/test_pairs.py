from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from benchmarks.tables import make_noise_frame
from gainscope.engine import Table, rank, read_table
from gainscope.engine.findings import best_pair, pairs


@pytest.fixture(scope="module")
def wide_table():
    frame = make_noise_frame(20_000, 202)
    return frame, Table(frame)


def test_xor_is_found_among_200_noise_columns(wide_table):
    frame, table = wide_table
    ranking = rank(table, ((frame.c57 > 0) ^ (frame.c163 > 0)).to_numpy())
    assert ranking.best(2) == []
    pair = best_pair(ranking)
    assert {pair.x, pair.y} == {"c57", "c163"}
    assert pair.above_chance and not pair.cut_short and pair.caveat == ""
    assert pair.explained > 0.9 and max(pair.explained_alone) < 0.01


def test_noisy_xor_and_narrow_diagonal_are_found(wide_table):
    frame, table = wide_table
    flipped = np.random.default_rng(0).random(len(frame)) < 0.44
    noisy_xor = (frame.c3 > 0.1) ^ (frame.c200 > -0.1) ^ flipped
    for mask in (noisy_xor, abs(frame.c3 - frame.c200) < 0.1):
        pair = best_pair(rank(table, mask.to_numpy()))
        assert ({pair.x, pair.y}, pair.above_chance) == ({"c3", "c200"}, True)


def test_gain_equals_max_mutual_information_on_discrete_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (3_000, 6))).add_prefix("c")
    frame["c4"] = np.array(["a", "b", None])[frame.c4]
    codes = frame.apply(lambda column: pd.factorize(column)[0])
    mask = (((codes.c1 + codes.c4) % 3 == 0) ^ (rng.random(3_000) < 0.1)).to_numpy()
    gains = {
        (a, b): mutual_info_score(mask, 4 * codes[a] + codes[b]) / np.log(2)
        for a, b in combinations(frame, 2)
    }
    pair = best_pair(rank(Table(frame), mask))
    assert pair.gain == pytest.approx(max(gains.values()))
    assert {pair.x, pair.y} == {"c1", "c4"}


def test_pair_uses_ranking_scope_and_exclusions():
    frame = make_noise_frame(4_000, 8)
    frame["duplicate"] = 2 * frame.c0
    focus = (frame.c7 > 0).to_numpy()
    mask = np.where(focus, (frame.c1 > 0) ^ (frame.c2 > 0), frame.c0 > 0)
    table = Table(frame)
    pair = best_pair(rank(table, mask, within=focus))
    assert ({pair.x, pair.y}, pair.n_rows) == ({"c1", "c2"}, focus.sum())
    pair = best_pair(rank(table, "c0 > 0"))
    assert (pair.n_columns, pair.above_chance) == (7, False)


def test_multiclass_target_is_supported():
    pair = best_pair(rank(read_table("iris"), target="species"))
    assert pair.above_chance and pair.x.startswith("petal")


@pytest.mark.parametrize("name", ["cars", "breast_cancer"])
def test_random_selections_rarely_exceed_chance_threshold(name):
    table, rng = read_table(name), np.random.default_rng(0)
    masks = (rng.random(table.n_rows) < fraction for fraction in [0.03, 0.1, 0.3, 0.5] * 10)
    assert sum(best_pair(rank(table, mask)).above_chance for mask in masks) <= 1


def test_caveat_reports_column_and_row_limits(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_SCREENED_COLUMNS", 4)
    monkeypatch.setattr(pairs, "MAX_SCREENED_ROWS", 1_000)
    frame = make_noise_frame(4_000, 9)
    pair = best_pair(rank(Table(frame), (frame.c6 + frame.c8 > 0).to_numpy()))
    assert {pair.x, pair.y} == {"c6", "c8"}
    assert pair.cut_short and "best 4 of 9 columns" in pair.caveat and "1,000 rows" in pair.caveat


def test_single_eligible_column_returns_none():
    assert best_pair(rank(Table(make_noise_frame(100, 2)), "c0 > 0")) is None
