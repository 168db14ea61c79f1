"""Parse files whose cells are padded with spaces, which Arrow cannot skip."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.reading.delimited.parsed_cells import (
    ParsedCells,
    check_row_length,
    make_unclosed_quote_error,
)
from gainscope.engine.reading.delimited.row_tokenizer import WHITESPACE_SEPARATOR, RowTokenizer
from gainscope.engine.reading.delimited.sample import FileSample
from gainscope.engine.reading.encoding import make_decode_error
from gainscope.engine.reading.raw import ArrowArray

_CELLS_PER_BATCH = 1 << 16


def parse_padded(sample: FileSample) -> ParsedCells:
    """Parse the data rows as strings, skipping blank lines."""
    rows = _read_rows(sample)
    lengths = pc.list_value_length(rows).to_numpy()
    width = int(lengths.max(initial=sample.width))
    if width > max(map(len, sample.rows)):
        check_row_length(width, sample.width)
    short_row_count = int((lengths < sample.width).sum())
    if short_row_count and sample.separator == WHITESPACE_SEPARATOR:
        # If the columns are aligned, a short row's blank cell may be in any column.
        aligned = _read_fixed_width(sample, len(rows))
        cells = pc.list_flatten(rows).to_pylist()
        aligned_cells = aligned.to_numpy(na_value="").ravel()
        if aligned.shape[1] == sample.width and _join_cells(aligned_cells) == _join_cells(cells):
            return ParsedCells(
                [pa.array(series).cast(pa.string()) for _, series in aligned.items()]
            )
    padded = pc.list_slice(rows, 0, width, return_fixed_size_list=True)
    columns = [pc.list_element(padded, index) for index in range(width)]
    columns = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
    return ParsedCells(columns, short_row_count)


def _read_rows(sample: FileSample) -> ArrowArray:
    """Return the non-blank rows as an array of lists of strings."""
    row_type = pa.list_(pa.string())
    batches, last_row = [], []
    with _open_data(sample) as file:
        # The appended blank line is an empty row, unless an unclosed quote consumes it.
        tokenizer = RowTokenizer(chain(file, ["\n"]), sample.separator)
        while numbered_rows := tokenizer.read_rows(_CELLS_PER_BATCH // sample.width + 1):
            last_row = numbered_rows[-1][0]
            batches.append(pa.array([row for row, _ in numbered_rows if _has_cells(row)], row_type))
    if last_row:
        raise make_unclosed_quote_error()
    return pa.chunked_array(batches, row_type)


def _has_cells(row: list[str]) -> bool:
    return len(row) > 1 or any(map(str.strip, row))


def _read_fixed_width(sample: FileSample, row_count: int) -> pd.DataFrame:
    """Slice the lines at the character columns that are blank in every row."""
    with _open_data(sample) as file:
        return pd.read_fwf(
            file,
            header=None,
            infer_nrows=row_count,
            dtype="str",
            keep_default_na=False,
            na_values=[""],
        )


def _join_cells(cells: Iterable[str]) -> str:
    return "".join(cells).replace(" ", "")


@contextmanager
def _open_data(sample: FileSample) -> Iterator[TextIO]:
    with sample.path.open("rb") as file:
        file.seek(sample.data_offset)
        try:
            with io.TextIOWrapper(file, "utf-8", newline="") as text:
                yield text
        except UnicodeError:
            raise make_decode_error() from None
