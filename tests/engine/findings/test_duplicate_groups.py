import itertools

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table, rank, read_table
from gainscope.engine.findings import same_story
from gainscope.engine.findings.split_overlap import SplitOverlap


def test_worst_radius_is_grouped_under_worst_area():
    table = read_table("breast_cancer")
    target = next(info.name for info in table.infos if info.kind == "category")
    groups = same_story(rank(table, target=target))
    assert groups.folded["worst radius"] == "worst area"
    first, second = table.frame(names=groups.top_two).rank().T.to_numpy()
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.98


def test_duplicate_is_grouped_under_selected_on_column():
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    frame = pd.DataFrame({"x": x, "duplicate": -np.exp(x), "correlated": x + rng.normal(size=500)})
    groups = same_story(rank(Table(frame), "x > 0"))
    assert groups.folded == {"duplicate": "x"}
    assert groups.top_two == ["correlated"]


def test_search_deepens_until_second_group():
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    frame = pd.DataFrame({f"x{index}": x * (index + 1) for index in range(30)})
    frame["other"] = x + rng.normal(size=500)
    assert same_story(rank(Table(frame), x > 0), k=5).top_two == ["x0", "other"]


def test_displacement_and_cylinders_stay_separate():
    ranking = rank(read_table("cars"), "origin = 'USA'")
    assert same_story(ranking).top_two == ["displacement", "cylinders"]


@pytest.mark.parametrize("row_count", [1_000, 20_000])
def test_columns_present_on_the_same_rows_are_one_finding(row_count):
    rng = np.random.default_rng(0)
    is_asked, is_other = rng.random((2, row_count)) < 0.3
    answers = rng.integers(2, size=(4, row_count))
    frame = pd.DataFrame({f"q{i}": np.where(is_asked, x, np.nan) for i, x in enumerate(answers)})
    frame["other"] = np.where(is_other, 1, np.nan)
    mask = rng.random(row_count) < 0.1 + 0.5 * is_asked + 0.3 * is_other
    groups = same_story(rank(Table(frame), mask))
    assert [group.names for group in groups.ranked] == [("q0", "q1", "q2", "q3"), ("other",)]


def test_two_rare_conditions_on_different_rows_stay_separate():
    rows = np.arange(20_000)
    frame = pd.DataFrame({"first": rows < 30, "second": (rows >= 30) & (rows < 60)})
    assert same_story(rank(Table(frame), rows < 70)).folded == {}


def test_rows_are_compared_within_the_scope():
    rng = np.random.default_rng(0)
    first, second, is_in_scope = rng.random((3, 10_000)) < 0.5
    table = Table(pd.DataFrame({"first": first, "second": np.where(is_in_scope, first, second)}))
    mask = rng.random(10_000) < 0.2 + 0.5 * first
    assert same_story(rank(table, mask, within=is_in_scope)).folded == {"second": "first"}
    assert same_story(rank(table, mask)).folded == {}


@pytest.mark.parametrize("row_count", [3_000, 20_000])
def test_refinements_and_renamings_are_grouped(row_count):
    rng = np.random.default_rng(0)
    city, product = rng.integers(60, size=row_count), rng.integers(30, size=row_count)
    frame = pd.DataFrame(
        {
            "state": city // 6,
            "city": city,
            "product code": product,
            "product name": np.minimum(product, 28),
        }
    ).map("v{}".format)
    mask = rng.random(row_count) < 0.05 + 0.6 * (city < 18) + 0.3 * (product < 5)
    groups = same_story(rank(Table(frame), mask, group_by=None))
    assert groups.ranked[0].names == ("state", "city")
    assert set(groups.ranked[1].names) == {"product code", "product name"}


def test_refinement_with_another_finding_stays_separate():
    rng = np.random.default_rng(0)
    city = rng.integers(15, size=5_000)
    frame = pd.DataFrame({"state": city // 5, "city": city}).map("v{}".format)
    mask = rng.random(5_000) < 0.05 + 0.2 * (city < 5) + 0.9 * (city == 14)
    groups = same_story(rank(Table(frame), mask, group_by=None))
    assert groups.top_two == ["city", "state"]


def test_overlap_matches_the_jaccard_index_of_masks():
    rng = np.random.default_rng(0)
    x = rng.normal(size=30_000)
    noise_scales = np.geomspace(0.02, 1, 8)
    table = Table(pd.DataFrame({f"x{s:.2f}": x + rng.normal(0, s, len(x)) for s in noise_scales}))
    for threshold in (-2.5, 0, 1.5):
        ranking = rank(table, x > threshold)
        overlap = SplitOverlap(ranking, ranking.best())
        for first, second in itertools.combinations(ranking.best(), 2):
            a, b = first.side.mask(table), second.side.mask(table)
            expected = min((a & b).sum() / (a | b).sum(), (~a & ~b).sum() / (~a | ~b).sum())
            assert overlap.has_overlap(first.name, second.name, expected - 1e-9)
            assert not overlap.has_overlap(first.name, second.name, expected + 1e-9)


def test_weak_splits_on_similar_rows_are_grouped():
    rng = np.random.default_rng(0)
    is_regional = rng.random(20_000) < 0.4
    frame = pd.DataFrame(
        {
            "carrier": np.where(is_regional, "regional", "major"),
            "route": np.where(is_regional ^ (rng.random(20_000) < 0.08), "short", "long"),
        }
    )
    weak_mask = rng.random(20_000) < 0.1 + 0.1 * is_regional
    assert same_story(rank(Table(frame), weak_mask)).folded == {"route": "carrier"}
    assert same_story(rank(Table(frame), is_regional)).folded == {}


def test_message_refines_its_event_but_one_frequent_host_does_not():
    rows = np.arange(2_000)
    frame = pd.DataFrame(
        {
            "event": rows // 200,
            "message": np.where(rows % 200 < 60, rows // 30 * 30 + rows // 200 * 10**4, -rows),
            "host": np.where((rows >= 100) & (rows < 160), -1, rows),
        }
    ).map("text {}".format)
    groups = same_story(rank(Table(frame), rows < 200, group_by=None))
    assert [group.names for group in groups.ranked] == [("event", "message"), ("host",)]


def test_presence_of_a_finer_column_is_its_own_finding():
    rng = np.random.default_rng(0)
    cabin, has_cabin = rng.integers(90, size=2_000), rng.random(2_000) < 0.2
    frame = pd.DataFrame({"port": cabin // 30, "cabin": cabin}).map("v{}".format)
    frame["cabin"] = frame["cabin"].where(has_cabin & (cabin >= 5))
    frame.loc[cabin < 5, "port"] = "rare"
    mask = rng.random(2_000) < 0.25 + 0.75 * (cabin < 5) - 0.2 * frame["cabin"].notna()
    assert same_story(rank(Table(frame), mask, group_by=None)).top_two == ["port", "cabin"]
