import msgspec
import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, read_table
from gainscope.engine.core.notes import group_notes
from gainscope.engine.reading import ColumnOverrides

TEXT = """n,x,zip,word,day
-200,-200.0,007,a,2024-01-31
2,0.1,010,b,1900-01-01
2,3.5,007,a,2024-02-01
"""


def test_missing_value_applies_to_all_columns_or_to_one(read_file):
    table = read_file(TEXT, missing=[-200, "b", "1900-01-01"])
    assert [table[name].count(None) for name in table.names] == [1, 1, 0, 1, 1]
    assert list(table.columns["word"].levels) == ["a"]
    assert "'n': 1 cell declared missing." in table.notes
    table = read_file(TEXT, missing={"x": -200})
    assert (table["n"][0], table["x"][0]) == (-200, None)


def test_marking_a_level_missing_reinfers_numbers(read_as_column):
    table = read_as_column(["1.5", "refused", "2", "refused"], missing="refused")
    assert table["x"] == [1.5, None, 2, None] and "kept as text" not in table.notes


@pytest.mark.parametrize(
    ("name", "kind", "values"),
    [
        ("n", "category", [-200, 2, 2]),
        ("word", "label", ["a", "b", "a"]),
        ("zip", "number", [7, 10, 7]),
        ("day", "number", [1706659200, -2208988800, 1706745600]),
    ],
)
def test_cast_is_the_same_during_and_after_reading(read_file, tmp_path, name, kind, values):
    table = read_file(TEXT, kinds={name: kind})
    assert (table.columns[name].kind, table[name]) == (kind, values)
    cast_table = ColumnOverrides(kinds=((name, kind),)).apply_to_table(
        read_table(tmp_path / "table.csv")
    )
    assert cast_table.info(name).kind == kind
    assert cast_table.get_column(name).to_series().tolist() == values


@pytest.mark.parametrize("cell", ["20240101", "45292", "1704067200", "1704067200000", "2024"])
def test_cast_to_time_infers_the_unit_from_the_magnitude(read_as_column, cell):
    assert read_as_column([cell, ""], kinds={"x": "time"})["x"] == ["2024-01-01 00:00:00", None]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["3.10", "3.1", "10.0", "3.9"], ["3.1", "3.10", "3.9", "10.0"]),
        (["038.9", "008.45"], ["008.45", "038.9"]),
        (["20-10-15", "30-11-75"], ["20-10-15", "30-11-75"]),
        (["10", "2.5", "2"], [2, 2.5, 10]),
    ],
)
def test_cast_to_category_preserves_source_text(read_as_column, cells, levels):
    table = read_as_column(cells, kinds={"x": "category"})
    assert list(table.columns["x"].levels) == levels
    assert [str(value).removesuffix(".0") for value in table["x"]] == [
        cell.removesuffix(".0") for cell in cells
    ]


def test_cast_to_number_reports_lost_cells_and_cast_to_category_is_lossless(read_as_column):
    table = read_as_column(["1", "few", "many"], kinds={"x": "number"})
    assert table["x"] == [1, None, None] and "'few', 'many'" in table.notes
    cells = [*map(str, range(30)), "many"]
    assert read_as_column(cells, kinds={"x": "category"})["x"] == cells


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": {"word": "number"}}, "No value of 'word' reads as a number"),
        ({"kinds": {"word": "time"}}, "No value of 'word' reads as a time"),
        ({"kinds": {"word": "colour"}}, "The kinds are"),
        ({"ignore": "nothing"}, "no column 'nothing'"),
        ({"ignore": ["n", "x", "zip", "word", "day"]}, "Every column"),
        ({"dates": "sideways"}, "day-first"),
    ],
)
def test_invalid_override_raises(read_file, options, message):
    with pytest.raises(InputError, match=message):
        read_file(TEXT, **options)


def test_apply_to_table_copies_only_changed_columns():
    shared = Table(pd.DataFrame({"a": np.float32([-99.9, 1]), "b": [1, 2], "c": ["x", "y"]}))
    overrides = ColumnOverrides(missing=("-99.9",), ignore=("c",))
    overridden = msgspec.json.decode(
        msgspec.json.encode(overrides), type=ColumnOverrides
    ).apply_to_table(shared)
    assert (overridden.names, overridden.info("a").missing) == (("a", "b"), 1)
    assert (shared.names, shared.info("a").missing) == (("a", "b", "c"), 0)
    assert overridden.get_column("b") is shared.get_column("b")


def test_notes_record_their_column(tmp_path):
    (path := tmp_path / "t.csv").write_text("Title\nit's: a,b\nNA,1\n2,3\n")
    file_texts, by_column = group_notes(read_table(path).typed_notes)
    assert len(file_texts) == 1 and by_column == {"it's: a": "1 cell ('NA') read as missing."}


@pytest.mark.parametrize(
    ("missing_value", "remaining"), [("3.20", "3.2"), ("3.2", "3.20"), ("3.200", None)]
)
def test_missing_value_matches_category_text_exactly(read_as_column, missing_value, remaining):
    table = read_as_column(
        ["3.1", "3.10", "3.2", "3.20"], kinds={"x": "category"}, missing=missing_value
    )
    assert list(filter(None, table["x"])) == list(filter(None, ["3.1", "3.10", remaining]))
