"""The fast path for a large, regular file: Arrow parses chunks in parallel, directly to numbers.

It is abandoned wherever its result could differ from that of `text_parser` and type inference.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import accumulate, chain
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gainscope.engine.core.column import Array
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.core.progress import Progress
from gainscope.engine.reading.delimited.chunks import (
    count_character,
    count_lines,
    has_inner_quote,
    has_zero_padded_cell,
    split_chunks,
)
from gainscope.engine.reading.delimited.parsed_cells import ParsedCells
from gainscope.engine.reading.delimited.sample import FileSample
from gainscope.engine.reading.inference.numbers import has_decimal_point
from gainscope.engine.reading.raw import ArrowArray

# A small block stays in the CPU cache, but Arrow has a fixed cost per block and column.
_BLOCK_BYTES_PER_COLUMN = 6_000
_MIN_BLOCK_BYTES = 1 << 20
_MIN_CHUNK_BYTES = 1 << 23
_MAX_CHUNK_BYTES = 1 << 27
_MIN_PARALLEL_ROWS = 1 << 18
_EXACT_INTEGER_LIMIT = 2**53

type _ColumnType = Literal["integer", "float", "text"]


class _IrregularDataError(Exception):
    """The data does not conform to the column types of the sample."""


class _ParsedChunk(NamedTuple):
    row_count: int
    text_columns: list[pa.Array]


def try_parse_typed(
    sample: FileSample, text_indices: Collection[int], progress: Progress, is_version_1: bool
) -> ParsedCells | None:
    """Parse numeric and string columns, or return None if any row differs from the sample's.

    The columns at `text_indices` stay strings.
    """
    if len(set(map(len, sample.rows))) > 1:
        return None
    types = list(map(_classify_column, zip(*sample.rows, strict=True)))
    for index in text_indices:
        types[index] = "text"
    sample_text = sample.separator.join(chain.from_iterable(sample.rows)).encode()
    if "integer" in types and has_zero_padded_cell(sample_text, sample.separator):
        types = ["text" if column_type == "integer" else column_type for column_type in types]
    try:
        return _parse_file(sample, types, progress, is_version_1)
    except _IrregularDataError:
        return None


def _classify_column(cells: Sequence[str]) -> _ColumnType:
    """Return "float" only if a cell has a point that cannot be a thousands separator."""
    try:
        max_magnitude = max(map(abs, map(float, filter(None, cells))))
    except ValueError:
        return "text"
    if any(map(has_decimal_point, cells)):
        return "float"
    is_integral = "".join(cells).replace("-", "").isdecimal()
    return "integer" if is_integral and max_magnitude < _EXACT_INTEGER_LIMIT else "text"


def _parse_file(
    sample: FileSample, types: list[_ColumnType], progress: Progress, is_version_1: bool
) -> ParsedCells:
    block_bytes = _BLOCK_BYTES_PER_COLUMN * len(types)
    chunks = split_chunks(sample, min(max(block_bytes, _MIN_CHUNK_BYTES), _MAX_CHUNK_BYTES))
    block_bytes = min(max(block_bytes, _MIN_BLOCK_BYTES), 2 * _MAX_CHUNK_BYTES)
    parser = _ChunkParser(types, sample.separator, block_bytes)
    # Line counts are upper bounds on row counts, so each chunk can write to its own slice.
    offsets = [0, *accumulate(parallel_map(count_lines, chunks))]
    numbers = np.empty((len(types) - types.count("text"), offsets[-1]))

    def parse_chunk(index: int) -> _ParsedChunk:
        return parser.parse_chunk(chunks[index], numbers[:, offsets[index] : offsets[index + 1]])

    # The last chunk goes first, so that a footer ends the attempt early.
    parsed = parallel_map(parse_chunk, range(len(chunks))[::-1], progress=progress)[::-1]
    row_count = sum(chunk.row_count for chunk in parsed)
    if has_multiline_cells := row_count < offsets[-1]:
        pairs = zip(offsets, parsed, strict=False)
        numbers = np.hstack([numbers[:, start : start + chunk.row_count] for start, chunk in pairs])
    numeric_columns = iter(numbers)
    text_columns = zip(*(chunk.text_columns for chunk in parsed), strict=True)
    columns: list[Any] = [
        next(text_columns if name == "text" else numeric_columns) for name in types
    ]
    has_floats = "float" in types

    def build_array(index: int) -> ArrowArray:
        if types[index] == "text":
            return pa.chunked_array(columns[index], pa.string())
        if types[index] == "integer":
            return _narrow_to_integers(columns[index], allow_floats=has_floats)
        return pa.array(columns[index])

    arrays = parallel_map(build_array, range(len(types)), parallel=row_count > _MIN_PARALLEL_ROWS)
    if not any('"' in line for line in sample.lines):
        is_suspect = any(parallel_map(lambda chunk: count_character(chunk, '"'), chunks))
    else:
        is_suspect = not is_version_1 and any(
            parallel_map(lambda chunk: has_inner_quote(chunk, sample.separator), chunks)
        )
    return ParsedCells(arrays, needs_quote_check=has_multiline_cells or is_suspect)


class _ChunkParser:
    """Arrow's single-threaded CSV reader, with every numeric column parsed as float64."""

    def __init__(self, types: list[_ColumnType], separator: str, block_bytes: int) -> None:
        self._separator = separator
        self._has_integers = "integer" in types
        self._numeric_indices = [index for index, name in enumerate(types) if name != "text"]
        self._text_indices = [index for index, name in enumerate(types) if name == "text"]
        arrow_types = {
            str(index): pa.string() if name == "text" else pa.float64()
            for index, name in enumerate(types)
        }
        self._options = (
            pyarrow.csv.ReadOptions(
                column_names=list(arrow_types), use_threads=False, block_size=block_bytes
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                column_types=arrow_types, null_values=[""], strings_can_be_null=True
            ),
        )

    def parse_chunk(self, chunk: pa.Buffer, numbers: Array) -> _ParsedChunk:
        """Fill `numbers`, of shape (numeric columns, lines in `chunk`). Empty cells are NaN."""
        if self._has_integers and has_zero_padded_cell(chunk, self._separator):
            raise _IrregularDataError
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(chunk), *self._options)
        except pa.ArrowInvalid:
            raise _IrregularDataError from None
        ends_inside_quotes = str(table.column(table.num_columns - 1)[-1].as_py()).endswith("\n")
        if ends_inside_quotes or len(table) > numbers.shape[1]:
            raise _IrregularDataError
        start = 0
        for batch in table.select(self._numeric_indices).to_batches() if len(numbers) else ():
            tensor = batch.to_tensor(null_to_nan=True, row_major=False)
            numbers[:, start : start + len(batch)] = tensor.to_numpy().T
            start += len(batch)
        text_columns = table.select(self._text_indices).columns
        return _ParsedChunk(len(table), [column.combine_chunks() for column in text_columns])


def _narrow_to_integers(floats: Array, allow_floats: bool) -> pa.Array:
    """Convert a column whose sample had only integers, overwriting `floats`.

    A later fraction such as 1.234 is accepted only with `allow_floats`, which means that another
    column establishes the decimal point.
    """
    missing_mask = np.isnan(floats)
    has_missing = missing_mask.any()
    values = np.where(missing_mask, 0, floats) if has_missing else floats
    if max(values.max(), -values.min()) >= _EXACT_INTEGER_LIMIT:
        raise _IrregularDataError
    if (np.trunc(values) != values).any():
        if not allow_floats:
            raise _IrregularDataError
        return pa.array(floats)
    integers = floats.view(np.int64)
    integers[:] = values
    return pa.array(integers, mask=missing_mask if has_missing else None)
