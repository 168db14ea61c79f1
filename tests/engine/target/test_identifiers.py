import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table, read_table
from gainscope.engine.target.identifiers import find_identifiers

ROW_COUNT = 300
ROW_NUMBERS = np.arange(1, ROW_COUNT + 1)
SPARSE_INTEGERS = np.random.default_rng(0).choice(10**7, ROW_COUNT, replace=False)


def is_identifier(name, values):
    frame = pd.DataFrame({name: values})
    results = {
        bool(find_identifiers(Table(x))) for x in (frame, frame.sample(frac=1, random_state=0))
    }
    assert len(results) == 1, "The result depends on row order."
    return results.pop()


@pytest.mark.parametrize(
    "name",
    ["id", "RespondentID", "PassengerId", "Row ID", "user_id", "userid", "PID", "Invoice No", "#"],
)
def test_distinct_integers_with_a_key_name_are_identifiers(name):
    assert is_identifier(name, SPARSE_INTEGERS)
    assert is_identifier(name, SPARSE_INTEGERS.astype(float))


@pytest.mark.parametrize(
    "name",
    [
        "price",
        "population",
        "amount paid",
        "bid",
        "lipid",
        "number of views",
        "price index",
        "人口",
    ],
)
def test_distinct_measurements_are_not_identifiers(name):
    assert not is_identifier(name, SPARSE_INTEGERS)


@pytest.mark.parametrize("name", ["Order", "row", "Unnamed: 0", "index", "laufend"])
def test_row_numbers_are_identifiers(name):
    assert is_identifier(name, ROW_NUMBERS)


@pytest.mark.parametrize("name", ["day", "x", "t", "time_step", "rank", "Year", "x1"])
def test_consecutive_measurements_are_not_identifiers(name):
    assert not is_identifier(name, ROW_NUMBERS)


@pytest.mark.parametrize(
    "values",
    [
        ROW_NUMBERS / 7,
        ROW_NUMBERS // 3,
        pd.date_range("2024-01-01", periods=ROW_COUNT),
        np.where(ROW_NUMBERS % 2, ROW_NUMBERS, np.nan),
        [f"k{max(number, 20)}" for number in ROW_NUMBERS],
    ],
    ids=["fractions", "repeated", "times", "often missing", "one frequent value"],
)
def test_key_name_alone_is_not_enough(values):
    assert not is_identifier("id", values)


def test_nearly_distinct_key_is_an_identifier():
    assert is_identifier("id", np.append(ROW_NUMBERS, [1, 2, 3]))


def test_distinct_tokens_are_identifiers_but_sentences_are_not():
    assert is_identifier("request", [f"a{number:x}" for number in SPARSE_INTEGERS])
    assert not is_identifier("comment", [f"arrived after {number} s" for number in ROW_NUMBERS])


def test_views_and_overrides():
    table = Table(pd.DataFrame({"price": SPARSE_INTEGERS, "id": ROW_NUMBERS}))
    assert find_identifiers(table) == ("id",)
    assert find_identifiers(table.without(["id"])) == ()
    assert find_identifiers(table.rename_columns({"id": "key"})) == ("key",)
    assert find_identifiers(table, {"price": True, "absent": True}) == ("price", "id")
    assert find_identifiers(table, {"id": False}) == ()


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("wild/titanic.csv", ("PassengerId",)),
        ("wild/AmesHousing.txt", ("Order", "PID")),
        ("classic/wdbc.data", ("column 1",)),
        ("analysis/thanksgiving.csv", ("RespondentID",)),
        ("analysis/bgl.csv", ("LineId",)),
        ("analysis/superstore.csv", ("Row ID",)),
        ("analysis/weather.csv", ()),
    ],
)
def test_public_tables(public_data_directory, file_name, expected):
    assert find_identifiers(read_table(public_data_directory / file_name)) == expected


@pytest.mark.parametrize(
    ("name", "mean", "expected"),
    [
        ("weight", 1, True),
        ("final_wt", 1, True),
        ("SamplingWeight", 1_500, True),
        ("weight", 70, False),
        ("ratio", 1, False),
    ],
)
def test_survey_weight_is_set_apart_but_a_measured_weight_is_not(name, mean, expected):
    values = np.random.default_rng(0).lognormal(size=ROW_COUNT)
    assert is_identifier(name, values * mean / values.mean()) == expected
