"""Convert the Python cell values of workbooks and JSON to text columns."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pyarrow as pa
import python_calamine as calamine

from gainscope.engine.reading.inference.column_types import MAX_INVALID_FRACTION
from gainscope.engine.reading.layout.cells import SAMPLE_ROW_COUNT, classify_cell
from gainscope.engine.reading.layout.header import detect_layout
from gainscope.engine.reading.layout.trimming import trim_grid
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import RawTable

_AMBIGUOUS_DECIMAL = re.compile(r"-?\d{1,3}\.\d{3}")


class MergedRange(NamedTuple):
    """A cell that is merged over the rows from `first_row` to `last_row` inclusive."""

    first_row: int
    last_row: int
    column_index: int


def read_rows(
    rows: list[list[Any]],
    options: FileOptions,
    merged_ranges: Iterable[MergedRange] = (),
    row_offset: int | None = None,
) -> RawTable:
    """Read equal-length `rows` that may include titles, a header and a footer.

    The value of each merged range below the header is copied to all of its rows, in place.
    `row_offset` is the number of rows in the sheet above `rows`, if they come from one.
    """
    sample = [[_format_cell(cell).strip() for cell in row] for row in rows[:SAMPLE_ROW_COUNT]]
    skip_counts = None if row_offset is None else range(row_offset, row_offset + len(sample))
    layout = detect_layout(sample, options, skip_counts)
    width = len(rows[0])
    for first_row, last_row, column_index in merged_ranges:
        if layout.data_start <= first_row and 0 <= column_index < width:
            for row in rows[first_row + 1 : last_row + 1]:
                row[column_index] = rows[first_row][column_index]
    data_rows, text_indices = rows[layout.data_start :], layout.find_columns(options.as_written)
    columns = [
        build_text_array([row[index] for row in data_rows], keep_text=index in text_indices)
        for index in range(width)
    ]
    return trim_grid(columns, layout, options)


def build_text_array(cells: list[Any], keep_text: bool) -> pa.Array:
    """Format `cells` as strings for type inference, with null for an empty cell.

    In a numeric column, the float 1.234 becomes "1.2340", so that its point cannot be taken for a
    thousands separator. `keep_text` disables this.
    """
    texts = [_format_cell(cell) or None for cell in cells]
    ambiguous_indices = [
        index
        for index, cell in enumerate(cells)
        if isinstance(cell, float) and _AMBIGUOUS_DECIMAL.fullmatch(texts[index] or "")
    ]
    if ambiguous_indices and not keep_text:
        sample = cells[:SAMPLE_ROW_COUNT]
        text_count = sum(isinstance(cell, str) and classify_cell(cell) == "text" for cell in sample)
        if text_count <= MAX_INVALID_FRACTION * len(sample):
            for index in ambiguous_indices:
                texts[index] = f"{texts[index]}0"
    return pa.array(texts, pa.string())


def _format_cell(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        cell = int(cell)
    if isinstance(cell, calamine.CellError):
        return cell.value
    return "" if cell is None else str(cell)
