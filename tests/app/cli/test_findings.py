import csv
import io
import json

import pandas as pd

from gainscope.engine import read_table
from tests.commands import get_command_output
from tests.engine.conditions.edge_cases import ReferenceEngines

USA_CARS = ("cars", "--where", "origin = 'USA'")


def test_rule_agrees_in_every_format():
    result = json.loads(get_command_output("rule", *USA_CARS, "--format", "json"))
    engines = ReferenceEngines(read_table("cars").frame())
    assert len(engines.select_with_duckdb(result["sql"])) == result["covered"]
    assert len(engines.select_with_pandas(result["pandas"])) == result["covered"]
    for key in ("missed", "wrongly_included"):
        assert len(engines.select_with_duckdb(result[f"{key}_sql"])) == result[key]
    (row,) = csv.DictReader(io.StringIO(get_command_output("rule", *USA_CARS, "--format", "csv")))
    assert (row["sql"], float(row["recall"])) == (result["sql"], result["recall"])
    assert f"precision {result['precision']:.1%}" in get_command_output("rule", *USA_CARS)


def test_rule_uses_time_parts(tmp_path):
    frame = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=2_000, freq="h")})
    frame["busy"] = frame["at"].dt.hour.between(9, 17) & (frame["at"].dt.day_of_week < 5)
    frame.to_parquet(path := tmp_path / "table.parquet")
    options = ("--where", "busy", "--time-parts", "--format", "json")
    result = json.loads(get_command_output("rule", path, *options))
    expected = frame.index[frame.busy].tolist()
    assert ReferenceEngines(frame).select_with_duckdb(result["sql"]) == expected


def test_pair_agrees_in_json_and_text():
    result = json.loads(get_command_output("pair", *USA_CARS, "--format", "json"))
    assert result["x"] == "displacement"
    assert (result["above_chance"], result["cut_short"]) == (True, False)
    text = get_command_output("pair", *USA_CARS)
    assert text.startswith(f"displacement × {result['y']}\nTogether")
