import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from gainscope.engine import InputError, read_table
from tests.engine.sources.values import get_all_values, get_values


@pytest.mark.parametrize("deletion_vectors", ["false", "true"])
def test_deleted_rows_are_excluded_and_the_order_is_stable(tmp_path, deletion_vectors):
    rows = pa.table({"id": range(2**60, 2**60 + 60), "zip": [f"{i % 12:05}" for i in range(60)]})
    configuration = {"delta.enableDeletionVectors": deletion_vectors}
    write_deltalake(tmp_path, rows, partition_by="zip", configuration=configuration)
    DeltaTable(tmp_path).delete(f"id >= {2**60 + 50}")
    values = get_all_values(read_table(tmp_path))
    expected = rows[:50].to_pydict()
    assert sorted(zip(*values.values(), strict=True)) == list(zip(*expected.values(), strict=True))
    for _ in range(5):
        assert get_values(read_table(tmp_path), "id") == values["id"]


def test_missing_file_is_an_error(tmp_path):
    write_deltalake(tmp_path, pa.table({"x": [1]}))
    next(tmp_path.glob("*.parquet")).unlink()
    with pytest.raises(InputError, match="Delta table cannot be read"):
        read_table(tmp_path)


def test_public_table(public_data_directory):
    assert read_table(public_data_directory / "failing" / "delta_table_after_delete").n_rows == 50
