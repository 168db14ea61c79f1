import csv
import io
import json

import pandas as pd

from tests.commands import get_command_output


def test_values_agree_in_every_format(tmp_path):
    frame = pd.DataFrame({"kind": ["=1+1"] * 3 + ["b"] * 4 + [None], "x": range(8)})
    frame["day"] = pd.to_datetime(["2020-01-02"] * 7 + [None])
    frame.to_parquet(path := tmp_path / "table.parquet")
    arguments = ("values", path, "kind", "--where", "x < 4")

    result = json.loads(get_command_output(*arguments, "--format", "json"))
    assert (result["rows"], result["selected"], result["n_values"]) == (8, 4, 3)
    assert [list(record.values()) for record in result["values"]] == [
        ["=1+1", 3, 3, 1, 2, 1.5],
        [None, 1, 0, 0, 0, -0.5],
        ["b", 4, 1, 0.25, 0.5, -1],
    ]
    rows = list(csv.DictReader(io.StringIO(get_command_output(*arguments, "--format", "csv"))))
    assert [(row["value"], row["rows"]) for row in rows] == [("'=1+1", "3"), ("", "1"), ("b", "4")]
    lines = get_command_output(*arguments, "--top", "2").splitlines()
    assert lines[-3].split() == ["(missing)", "1", "0", "0%", "0.00", "-0.5"]
    assert lines[-1] == "--top 3 lists all 3 values."

    days = get_command_output("values", path, "day", "--where", "x < 4", "--format", "json")
    assert [record["value"] for record in json.loads(days)["values"]] == ["2020-01-02", None]
