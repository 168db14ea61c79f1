import json

import pandas as pd
import pytest

from gainscope.engine import InputError
from gainscope.engine.reading import list_sheet_names


def test_column_lists_may_contain_objects(read_file):
    table = read_file('{"id": [1, 2], "meta": [{"a": 3}, {"a": 4}]}')
    assert table.to_dict() == {"id": [1, 2], "meta.a": [3, 4]}


def test_nested_objects_are_flattened(read_file):
    records = [{"id": 2**63 - 1, "a": {"b": {"c": 1.5}}, "tags": ["x"]}, {"a": None, "a.b.c": "y"}]
    table = read_file(json.dumps({"count": 2, "result": {"items": records}}))
    assert table.to_dict() == {
        "id": [2**63 - 1, None],
        "a.b.c": [1.5, None],
        "tags": ['["x"]', None],
        "a.b.c (2)": [None, "y"],
    }
    assert "under 'result.items', and not 'count'" in table.notes


def test_non_range_keys_become_a_column(read_file):
    years = read_file(
        '{"2021": {"a": 1, "b": 2}, "2022": {"a": 3, "b": 4}, "2023": {"a": 5, "b": 6}}'
    )
    assert years["(key)"] == [2021, 2022, 2023]
    frame = pd.DataFrame({"a": [1, 2]}, index=["p", "q"])
    assert read_file(frame.to_json(orient="split")).to_dict() == {"index": ["p", "q"], "a": [1, 2]}


@pytest.mark.parametrize(
    "document",
    [
        {"latitude": 52.5, "hourly": {"a": [1, 3], "b": [2, 4]}},
        {"fields": [{"name": "a"}, {"name": "b"}], "data": [[1, 2], [3, 4]]},
        {"hourly": {"a": [1, 3], "b": [2, 4]}},
        {"range": "A1:B3", "values": [["a", "b"], ["1", "2"], ["3", "4"]]},
        {"schema": {"fields": [{"name": "a"}] * 3}, "data": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]},
    ],
)
def test_table_is_extracted_from_a_wrapper(read_file, document):
    assert read_file(json.dumps(document)).to_dict() == {"a": [1, 3], "b": [2, 4]}


def test_sheet_option_selects_a_wrapped_table(read_file, tmp_path):
    text = json.dumps({"data": [{"a": 1}], "included": [{"b": 1}, {"b": 2}]})
    assert "also has 'included' (--sheet)" in read_file(text).notes
    assert list_sheet_names(tmp_path / "table.csv") == ["data", "included"]
    assert read_file(text, sheet="included").to_dict() == {"b": [1, 2]}
    with pytest.raises(InputError, match="It has 'data', 'included'"):
        read_file(text, sheet="other")


def test_row_lists_duplicate_keys_and_nesting_limit(read_file):
    assert read_file('[["a", "b"], [1, 2], [3, 4]]').to_dict() == {"a": [1, 3], "b": [2, 4]}
    assert read_file('{"a": 1, "a": "\\ud800"}').to_dict() == {"a": [1], "a (2)": ["\\ud800"]}
    for depth in (200, 100_000):
        with pytest.raises(InputError, match="nested"):
            read_file('{"a":' * depth + "1" + "}" * depth)
