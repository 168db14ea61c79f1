"""The general parser: Arrow reads every cell as a string, and pads rows of unequal length."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import pyarrow as pa
import pyarrow.csv

from gainscope.engine.core.progress import Progress
from gainscope.engine.reading.delimited.parsed_cells import (
    ParsedCells,
    check_row_length,
    make_unclosed_quote_error,
)
from gainscope.engine.reading.delimited.sample import FileSample
from gainscope.engine.reading.encoding import make_decode_error
from gainscope.engine.reading.raw import ArrowArray

_MIN_BLOCK_BYTES = 1 << 22
_MAX_BLOCK_BYTES = 1 << 27
_ROWS_PER_BLOCK = 400


def parse_text(sample: FileSample, progress: Progress) -> ParsedCells:
    """Parse the data rows. A second pass is needed only if some differ from the header's width."""
    length_counts: Counter[int] = Counter()

    def count_invalid_row(row: pyarrow.csv.InvalidRow) -> str:
        length_counts[row.actual_columns] += 1
        return "skip"

    columns = _read_columns(sample, sample.width, count_invalid_row, progress)
    if length_counts:
        max_length = max(sample.width, *length_counts)
        check_row_length(max_length, sample.width)
        columns.clear()
        columns = _read_columns(sample, max_length, None, progress)
    short_row_count = sum(count for length, count in length_counts.items() if length < sample.width)
    return ParsedCells(columns, short_row_count)


def _read_columns(
    sample: FileSample,
    width: int,
    on_invalid_row: Callable[[pyarrow.csv.InvalidRow], str] | None,
    progress: Progress,
) -> list[ArrowArray]:
    """Read `width` string columns. If `on_invalid_row` is None, short rows are padded."""
    names = list(map(str, range(width)))
    block_bytes = _ROWS_PER_BLOCK * max(map(len, sample.lines))
    block_bytes = min(max(block_bytes, _MIN_BLOCK_BYTES), _MAX_BLOCK_BYTES)
    batches = []
    try:
        with pa.OSFile(str(sample.path)) as file:
            reader = pyarrow.csv.open_csv(
                file.get_stream(sample.data_offset, sample.data_bytes),
                pyarrow.csv.ReadOptions(column_names=names, block_size=block_bytes),
                pyarrow.csv.ParseOptions(
                    delimiter=sample.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_invalid_row,
                    pad_short_rows=on_invalid_row is None,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            for batch in reader:
                batches.append(batch)
                progress(len(batches) * block_bytes / sample.data_bytes)
    except pa.ArrowInvalid as error:
        raise make_decode_error() if "UTF8" in str(error) else make_unclosed_quote_error() from None
    return list(pa.Table.from_batches(batches, reader.schema).columns)
