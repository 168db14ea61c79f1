import io
import json

import pandas as pd

from tests.commands import get_command_output


def test_cars_description_agrees_in_every_format():
    result = json.loads(get_command_output("describe", "cars", "--format", "json"))
    assert result["rows"] == 392
    assert result["columns"][0] == {
        "name": "mpg", "kind": "number", "missing": 0, "distinct": 127, "min": 9, "max": 46.6
    }  # fmt: skip
    frame = pd.read_csv(io.StringIO(get_command_output("describe", "cars", "--format", "csv")))
    assert frame.kind.tolist() == ["number"] * 7 + ["category", "label"]
    lines = get_command_output("describe", "cars").splitlines()
    assert lines[0] == "392 rows, 9 columns"
    assert lines[4].split() == ["mpg", "number", "0", "127", "9", "46.6"]
