import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gainscope.engine import InputError
from tests.engine.reading.writers import write_to_bytes


def test_unsupported_pandas_type_raises(read_file):
    with pytest.raises(InputError, match="as text"):
        read_file(write_to_bytes(pd.DataFrame({"k": pd.cut([1, 5, 9], 3)}).to_feather))


def test_only_named_pandas_index_becomes_a_column(read_file):
    frame = pd.DataFrame({"v": [5, 1, 9]}, pd.RangeIndex(2021, 2024, name="year"))
    assert read_file(write_to_bytes(frame.to_parquet)).to_dict() == {
        "v": [5, 1, 9],
        "year": [2021, 2022, 2023],
    }
    assert read_file(write_to_bytes(frame.to_parquet), column_names=["year"]).to_dict() == {
        "year": [2021, 2022, 2023]
    }
    unnamed = read_file(write_to_bytes(frame.set_axis([1, 7, 50]).to_parquet))
    assert unnamed.names == ["v"] and "index" in unnamed.notes


@pytest.mark.slow
def test_periods_are_times_in_a_fresh_process(tmp_path):
    months = pd.DataFrame({"month": pd.period_range("2024-01", periods=3, freq="M")})
    months.to_parquet(path := tmp_path / "months.parquet")
    program = "import sys, gainscope.engine as e; print(e.read_table(sys.argv[1]).infos[0].max)"
    output = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    assert output == "2024-03-01 00:00:00\n"


def test_partition_keys_use_type_inference(read_file, tmp_path):
    columns = {"v": [1, 2], "zip": ["00501", "501"], "day": ["2024-01-01", None]}
    pd.DataFrame(columns).to_parquet(tmp_path / "set", partition_cols=["zip", "day"])
    assert read_file(tmp_path / "set").to_dict() == columns | {"day": ["2024-01-01 00:00:00", None]}


def test_parquet_types_are_preserved(read_file, tmp_path):
    arrays = {
        "text": ["1", "NA"],
        "id": pa.array([2**64 - 1, None], pa.uint64()),
        "price": [Decimal("1.50"), None],
        "point": [{"x": 1, "y": {"z": True}}, None],
        "when": pa.array([0, None], pa.timestamp("ns", "America/Denver")),
    }
    pq.write_table(pa.table(arrays), path := tmp_path / "t.parquet")
    assert read_file(path).to_dict() == {
        "text": ["1", "NA"],
        "id": [2**64 - 1, None],
        "price": [1.5, None],
        "point.x": [1, None],
        "point.y.z": [True, None],
        "when": ["1969-12-31 17:00:00-07:00", None],
    }
    assert read_file(path, column_names=["point.y.z", "id"]).names == ["point.y.z", "id"]


def test_repeated_parquet_strings_stay_dictionary_encoded(read_file):
    texts = ["b" * 10_000] * 500 + [None, "a"] * 250
    table = pa.table({"word": texts, "none": pa.nulls(1000, pa.string())})
    content = write_to_bytes(lambda file: pq.write_table(table, file, row_group_size=500))
    table = read_file(content, max_bytes=100_000)
    assert table["word"] == texts and table.columns["word"].levels[0] == "a"
    assert table["none"] == [None] * 1000


def test_feather_size_limit_applies_before_full_decompression(read_file):
    frame = pd.DataFrame({"text": ["x" * 10_000] * 5000})
    content = write_to_bytes(lambda file: frame.to_feather(file, compression="zstd", chunksize=50))
    initial_bytes = pa.default_memory_pool().total_bytes_allocated()
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_file(content, max_bytes=1_000_000)
    assert pa.default_memory_pool().total_bytes_allocated() - initial_bytes < 5_000_000


def test_multi_batch_feather_preserves_rows_and_level_order(read_file):
    frame = pd.DataFrame({"n": range(7), "level": pd.Categorical(list("bacabcb"), list("cba"))})
    table = read_file(write_to_bytes(lambda file: frame.to_feather(file, chunksize=3)))
    assert table.to_dict() == frame.to_dict("list")
    assert list(table.columns["level"].levels) == list("cba")


def test_duplicate_parquet_names_are_numbered(read_file):
    table = pa.table([[1], [2]], names=["a", "a"])
    assert read_file(write_to_bytes(lambda file: pq.write_table(table, file))).to_dict() == {
        "a": [1],
        "a (2)": [2],
    }


def test_parquet_directory_unifies_schemas_and_adds_partition_keys(read_file, tmp_path):
    for year, columns in ((2023, {"a": [1]}), (2024, {"a": [2.5], "b": ["x"]})):
        (directory := tmp_path / "set" / f"year={year}").mkdir(parents=True)
        pq.write_table(pa.table(columns), directory / "part-0.parquet")
    (tmp_path / "set" / "README.md").write_text("About")
    assert read_file(tmp_path / "set").to_dict() == {
        "a": [1, 2.5],
        "year": [2023, 2024],
        "b": [None, "x"],
    }
    (tmp_path / "none").mkdir()
    with pytest.raises(InputError, match="no Parquet files"):
        read_file(tmp_path / "none")


@pytest.mark.parametrize(
    "names", [["a"], ["a (2)"], ["s.x"], ["s.x (2)"], ["s.x (2)", "s.y", "a (2)", "s.x"]]
)
def test_parquet_subset_distinguishes_duplicate_and_dotted_names(read_file, names):
    table = pa.table([["p"], ["q"], [{"x": 3, "y": 4}], [5], [6]], ["a", "s.x", "s", "a", "b"])
    expected = {"a": ["p"], "s.x": ["q"], "s.x (2)": [3], "s.y": [4], "a (2)": [5]}
    content = write_to_bytes(lambda file: pq.write_table(table, file))
    actual = read_file(content, column_names=names).to_dict()
    assert actual == {name: expected[name] for name in names}
