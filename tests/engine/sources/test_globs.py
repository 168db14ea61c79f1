import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gainscope.engine import InputError, read_table
from gainscope.engine.reading import read_columns
from gainscope.engine.sources import make_parser
from tests.engine.sources.values import get_all_values


def write_files(directory, **contents):
    for name, text in contents.items():
        (directory / f"{name}.csv").write_text(text)
    return directory / "*.csv"


def test_types_are_inferred_over_all_files(tmp_path):
    pattern = write_files(
        tmp_path,
        a="day,version,n\n01/02/2024,3.10,1\n03/02/2024,3.1,2\n",
        b="version,day,n\nbeta,25/02/2024,2.5\nrc,26/02/2024,\n",
        c="day,version,n\n",
        d="",
    )
    values = get_all_values(read_table(pattern))
    assert values["day"][0] == pd.Timestamp("2024-02-01")
    assert values["version"] == ["3.10", "3.1", "beta", "rc"]
    assert values["n"] == [1, 2, 2.5, None]


CELLS = st.sampled_from(["1", "25", "1.50", "007", "", "word", "9007199254740993", "true"])


@settings(max_examples=40)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=2, max_size=3))
def test_glob_equals_the_concatenated_file(tmp_path_factory, parts):
    directory = tmp_path_factory.mktemp("parts")
    bodies = ["".join(f"{row},{cell}\n" for row, cell in enumerate(part)) for part in parts]
    pattern = write_files(directory, **{f"p{i}": f"id,x\n{body}" for i, body in enumerate(bodies)})
    (directory / "whole.txt").write_text("id,x\n" + "".join(bodies))
    expected = read_columns(directory / "whole.txt").frame()
    pd.testing.assert_frame_equal(read_columns(make_parser(pattern, None)).frame(), expected)


def test_parquet_files_in_nested_directories(tmp_path):
    for name, words in ("a", ["z", "m"]), ("b/c", ["a", "z"]):
        (tmp_path / name).mkdir(parents=True)
        sizes = pd.Categorical(["S", "L"], ["S", "L"], ordered=True)
        pd.DataFrame({"word": words, "size": sizes}).to_parquet(tmp_path / name / "x.parquet")
    table = read_table(f"{tmp_path}/**/*.parquet")
    assert get_all_values(table)["word"] == ["z", "m", "a", "z"]
    assert list(table.get_column("word").levels) == ["a", "m", "z"]
    assert list(table.get_column("size").levels) == ["S", "L"]


def test_conflicting_declared_types_are_an_error(tmp_path):
    pd.DataFrame({"x": [1], "y": [1]}).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame({"x": ["one"], "y": [2]}).to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"'x' is int64 in 'a.parquet' but \w*string in 'b"):
        read_table(tmp_path / "*.parquet")
    assert get_all_values(read_table(tmp_path / "*.parquet", ignore="x")) == {"y": [1, 2]}


def test_errors(tmp_path):
    with pytest.raises(InputError, match="No file matches"):
        read_table(tmp_path / "*.csv")
    pattern = write_files(tmp_path, a="x,y\n1,2\n3,4\n", b="x,z\n1,2\n3,4\n")
    with pytest.raises(InputError, match="only one has 'y', 'z'"):
        read_table(pattern)
    with pytest.raises(InputError, match="limit"):
        read_table(pattern, max_bytes=20)
    with pytest.raises(InputError, match=r"In 'b.csv': The file is a web page"):
        read_table(write_files(tmp_path, b="<html></html>"))


def test_existing_name_is_not_a_pattern(tmp_path):
    write_files(tmp_path, **{"a[1]": "x\n1\n", "a1": "x\n2\n"})
    assert get_all_values(read_table(tmp_path / "a[1].csv")) == {"x": [1]}
