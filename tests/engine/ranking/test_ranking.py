"""Known results and edge cases of `rank`."""

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, rank, read_table
from gainscope.engine.ranking import NoRankingError
from gainscope.engine.target import resolve_rows
from tests.engine.ranking.expected_values import CARS_RANKINGS


def rank_single_column(values, selected, **options):
    table = Table(pd.DataFrame({"x": values}))
    return table, rank(table, np.array(selected, bool), **options).to_frame().iloc[0]


@pytest.mark.parametrize(("where", "selected", "expected", "below_chance"), CARS_RANKINGS)
def test_cars_rankings_match_the_published_values(cars, where, selected, expected, below_chance):
    ranking = rank(cars, where)
    frame = ranking.to_frame()
    assert (ranking.n_rows, ranking.n_selected) == (392, selected)
    assert [(r.attribute, round(r.score, 6), r.split_point) for r in frame.itertuples()] == expected
    assert set(frame["attribute"][~frame["above_chance"]]) == below_chance
    assert list(frame["attribute"][frame["selected_on"]]) == [expected[0][0]]
    assert list(ranking.top(2)["attribute"]) == [expected[1][0], expected[2][0]]


@pytest.mark.parametrize(
    ("name", "where", "best_name", "score"),
    [
        ("cars", "cylinders = 6", "displacement", 0.841719),
        ("iris", "species = 'versicolor'", "petal width", 0.747446),
    ],
)
def test_a_band_isolates_a_middle_group(name, where, best_name, score):
    [best] = rank(read_table(name), where).best(1)
    assert (best.name, best.split.kind, round(best.score, 6)) == (best_name, "band", score)
    assert best.split_point is None


def test_textbook_scores_are_the_published_ones(public_data_directory):
    weather = read_table(public_data_directory / "weka/weather.nominal.arff")
    scored = rank(weather, "play = 'yes'", textbook=True).attributes()
    assert [(a.name, round(a.gain, 3), round(a.score, 3)) for a in scored] == [
        ("outlook", 0.247, 0.156),
        ("humidity", 0.152, 0.152),
        ("windy", 0.048, 0.049),
        ("temperature", 0.029, 0.019),
    ]
    lenses = read_table(public_data_directory / "weka/contact-lenses.arff")
    scored = rank(lenses, target="contact-lenses", textbook=True, measure="information_gain")
    assert {a.name: round(a.score, 6) for a in scored.attributes()} == {
        "tear-prod-rate": 0.548795,
        "astigmatism": 0.377005,
        "spectacle-prescrip": 0.039511,
        "age": 0.039397,
    }


@pytest.mark.parametrize("name", ["cars", "iris", "breast_cancer"])
@pytest.mark.parametrize("kind", ["selection", "given", "classes"])
@pytest.mark.slow
def test_shuffled_rows_are_above_chance_in_at_most_5_percent_of_trials(name, kind):
    table, rng = read_table(name), np.random.default_rng(0)
    trials, false_positives = 150, 0
    for _ in range(trials):
        mask = rng.permutation(table.n_rows) < rng.choice([0.05, 0.2, 0.5]) * table.n_rows
        if kind == "classes":
            shuffled = Table(pd.DataFrame({"shuffled": rng.integers(5, size=table.n_rows)}))
            ranking = rank(table.with_columns([shuffled.get_column("shuffled")]), target="shuffled")
        else:
            ranking = rank(
                table, mask, given=list(rng.random((2 * (kind == "given"), len(mask))) < 0.5)
            )
        false_positives += ranking.above_chance_count > 0
    assert false_positives <= 0.05 * trials


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_condition_between_close_values_selects_exactly_them(dtype):
    values = np.array([float(f"2.00000{i}") for i in range(1, 9)], dtype)
    table, row = rank_single_column(values, [0] * 4 + [1] * 4)
    assert row["score"] == 1
    assert list(resolve_rows(table, row["condition"]).mask) == [False] * 4 + [True] * 4


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.1, 0.2], 0.15),
        ([1.234, 9.77], 5.5),
        ([1000, 3010], 2000),
        (np.array([1.1, 1.2], "float32"), 1.15),
        ([1.0, 1 + 2**-52], 1),
        ([-1.7e308, 1.7e308], 0),
        ([5.0, np.inf], 5),
        ([-np.inf, 5], "-inf"),
        ([2**60, 2**60 + 1], 2**60),
        (pd.to_datetime(["2024-01-01", "2024-01-03"]), "2024-01-02 00:00:00"),
    ],
)
def test_a_split_point_is_the_shortest_value_near_the_midpoint(values, expected):
    assert rank_single_column(values, [0, 1])[1]["split_point"] == expected


@pytest.mark.slow
def test_constant_and_empty_columns_have_no_split_and_come_last():
    row_count = 1_000_000
    frame = pd.DataFrame(
        {"constant": np.ones(row_count), "empty": np.nan, "even": np.arange(row_count) % 2}
    )
    actual = rank(Table(frame), np.arange(row_count) < 100).to_frame()
    assert list(actual["attribute"]) == ["even", "constant", "empty"]
    assert (actual[["gain", "gain_ratio", "score"]] == 0).all(axis=None)
    assert list(actual["condition"].isna()) == [False, True, True]


def test_a_condition_states_whether_it_includes_missing_rows():
    values = [1, 2, 3, np.nan] * 30
    assert rank_single_column(values, [0, 0, 1, 1] * 30)[1]["condition"] == "x > 2.5 OR x IS NULL"
    assert rank_single_column(values, [0, 0, 1, 0] * 30)[1]["condition"] == "x > 2.5"
    assert rank_single_column(values, [0, 0, 0, 1] * 30)[1]["condition"] == "x IS NULL"


def test_both_sides_have_at_least_min_side_rows():
    frame = pd.DataFrame({"x": range(300), "level": ["a"] * 3 + ["b"] * 200 + ["c"] * 97})
    actual = rank(Table(frame), np.arange(300) < 3, min_side=10).attributes()
    assert {a.name: a.side_row_count for a in actual} == {"x": 10, "level": 203}


def test_too_few_rows_is_distinguished_from_no_signal(cars):
    assert rank(Table(cars.frame(slice(6))), np.arange(6) < 2).has_too_few_rows
    assert not rank(cars, np.arange(392) % 2 == 0).has_too_few_rows


@pytest.mark.parametrize("mask", [[True], [False], []])
def test_an_empty_or_full_selection_has_no_ranking(mask):
    with pytest.raises(NoRankingError, match="selected"):
        rank_single_column([1.0] * len(mask), mask)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either"),
        ({"where": np.ones(5, bool)}, "each of the 392 rows"),
        ({"where": np.arange(392)}, "Boolean"),
        ({"target": "orign"}, "Did you mean 'origin'"),
        ({"target": "name"}, "301 different values"),
        ({"where": "year > 75", "measure": "gini"}, "gini"),
    ],
)
def test_invalid_arguments_raise_a_specific_error(cars, arguments, message):
    with pytest.raises(InputError, match=message):
        rank(cars, **arguments)


def test_ranking_is_unaffected_by_later_mutation_of_its_inputs():
    frame, mask = pd.DataFrame({"x": np.arange(100.0)}), np.arange(100) < 30
    ranking = rank(Table(frame), mask)
    frame.loc[:, "x"], mask[:] = 0.0, False
    assert ranking.best(1)[0].split_point == 29.5


def test_results_use_the_names_of_renamed_columns(cars):
    new_names = {"weight": "mpg", "mpg": "weight", "origin": "region", "year": "model year"}
    renamed, copied = cars.rename_columns(new_names), Table(cars.frame().rename(columns=new_names))
    for options in ({}, {"within": "region <> 'Japan'"}):
        actual, expected = (rank(x, '"model year" >= 80', **options) for x in (renamed, copied))
        assert actual.best(3) == expected.best(3)
        assert [attribute.name for attribute in actual.selected_on] == ["model year"]
        assert actual.score_columns(["region"])[0].side.columns() == ("region",)
        pd.testing.assert_frame_equal(actual.to_frame(), expected.to_frame())


@pytest.mark.parametrize("k", [0, 1])
def test_frame_dtypes_do_not_depend_on_the_values(k):
    table = Table(pd.DataFrame({"time": pd.date_range("2024-01-01", periods=100)}))
    dtypes = rank(table, np.arange(100) < 30).top(k).dtypes
    expected = ["str", *["float64"] * 3, "object", "str", "float64", "float64"]
    expected += ["bool", "bool", "bool", "boolean", "bool"]
    assert list(dtypes.astype(str)) == expected
