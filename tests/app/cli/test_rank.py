import csv
import io
import json

import pandas as pd
import pytest

from gainscope.engine import read_table
from tests.commands import get_command_output
from tests.engine.ranking.expected_values import CARS_RANKINGS


def get_rank_output(*arguments):
    return get_command_output("rank", *arguments)


def get_rank_json(*arguments):
    return json.loads(get_rank_output(*arguments, "--format", "json"))


@pytest.mark.parametrize(("where", "selected_count", "expected", "below_chance"), CARS_RANKINGS)
def test_cars_ranking_agrees_in_every_format(where, selected_count, expected, below_chance):
    result = get_rank_json("cars", "--where", where)
    assert (result["rows"], result["selected"]) == (392, selected_count)
    records = result["attributes"]
    assert [
        (record["attribute"], round(record["score"], 6), record["split_point"])
        for record in records
    ] == expected
    assert {record["attribute"] for record in records if not record["above_chance"]} == below_chance

    csv_text = get_rank_output("cars", "--where", where, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(csv_text)))
    assert [list(row) for row in rows] == [list(record) for record in records]
    assert [float(row["score"]) for row in rows] == [record["score"] for record in records]

    name, score, _ = expected[1]
    table_text = " ".join(get_rank_output("cars", "--where", where).split())
    assert f"1 {name} {score:.6f}" in table_text


def test_against_within_and_given_combine():
    options = ["--where", "origin = 'Japan'", "--against", "origin = 'Europe'"]
    options += ["--within", "year > 75", "--given", "weight > 2300"]
    result = get_rank_json("cars", *options)
    counts = read_table("cars").frame().query("year > 75")["origin"].value_counts()
    assert result["rows"] == counts["Japan"] + counts["Europe"]
    assert result["selected"] == counts["Japan"]


def test_target_adds_the_enriched_class():
    [record] = get_rank_json("iris", "--target", "species", "--top", 1)["attributes"]
    assert (record["attribute"], record["class"]) == ("petal length", "setosa")


def test_special_characters_and_exact_values_are_preserved(tmp_path):
    names = ["a.b", "in|out", "mass [kg]", "<b>x</b>", "$$y$$", "[red]z"]
    frame = pd.DataFrame({name: ["<=50K", ">50K"] * 20 for name in names})
    frame["id"] = [2**60, 2**60 + 1] * 20
    frame["time"] = pd.to_datetime([0, 2] * 20)
    frame.to_parquet(path := tmp_path / "special.parquet")
    where = ["--where", "\"a.b\" = '<=50K'"]
    text = get_rank_output(path, *where, "--same-story")
    assert all(name in text for name in [*names, "<=50K"])
    records = get_rank_json(path, *where)["attributes"]
    assert [record["attribute"] for record in records] == list(frame)
    split_points = [record["split_point"] for record in records[-2:]]
    assert split_points == [str(2**60), "1970-01-01 00:00:00.000000001"]
