"""Time `read_columns` against `pandas.read_csv` on a clean CSV file. Neither builds an index."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.tables import make_realistic_frame
from benchmarks.timing import time_call
from gainscope.engine.reading import FileContents, read_columns

REPEAT_COUNT = 3
SHAPES = ((1_000_000, 100), (2_000, 20_000))


def write_csv(path: Path, row_count: int, column_count: int) -> None:
    table = pa.Table.from_pandas(make_realistic_frame(row_count, column_count))
    options = pyarrow.csv.WriteOptions(quoting_style="none", batch_size=2_000)
    pyarrow.csv.write_csv(table, path, options)


def assert_same_values(actual: FileContents, expected: pd.DataFrame) -> None:
    """Compare numbers to 12 digits, because pandas' default float parser is not exact."""
    assert [column.name for column in actual.columns] == list(expected.columns)
    for column, (_, series) in zip(actual.columns, expected.items(), strict=True):
        if column.kind == "number":
            values = np.where(column.missing_mask, np.nan, column.values)
            assert np.allclose(values, series.to_numpy(float), 1e-12, equal_nan=True), column.name
        else:
            assert column.to_series().astype("str").equals(series), column.name


def compare_readers(row_count: int, column_count: int) -> None:
    with TemporaryDirectory() as directory:
        write_csv(path := Path(directory) / "table.csv", row_count, column_count)
        timings = []
        for _ in range(REPEAT_COUNT):
            contents = frame = None  # Release the previous results before timing.
            contents, seconds = time_call(read_columns, path)
            frame, pandas_seconds = time_call(pd.read_csv, path)
            timings.append((seconds, pandas_seconds))
        seconds, pandas_seconds = np.median(timings, axis=0)
        byte_count = path.stat().st_size
    assert_same_values(contents, frame)
    print(
        f"{row_count:,} × {column_count:,} ({byte_count / 1e6:,.0f} MB): "
        f"Gainscope {seconds:.2f} s, pandas.read_csv {pandas_seconds:.2f} s, "
        f"{pandas_seconds / seconds:.2f}× as fast (target 1×)"
    )


def main() -> None:
    for shape in SHAPES:
        compare_readers(*shape)


if __name__ == "__main__":
    main()
