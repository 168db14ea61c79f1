"""Collect batches of rows within the size limits, and convert them to a `RawTable`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import pyarrow as pa

from gainscope.engine.core.arrow_stream import (
    ArrowStream,
    flatten_structs,
    normalize_array,
    open_stream,
)
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.raw import ArrowArray, RawTable
from gainscope.engine.reading.sheets import require_sheet
from gainscope.engine.sources.request import ReadRequest

_HALF_PROGRESS_ROW_COUNT = 500_000
_CHECK_INTERVAL_BYTES = 1 << 22


def parse_stream(stream: ArrowStream, request: ReadRequest) -> RawTable:
    request.reject_query()
    require_sheet(request.options.sheet, ())
    with open_stream(stream) as reader:
        return make_raw_table(collect_table(reader, request), request)


def collect_table(
    reader: pa.RecordBatchReader, request: ReadRequest, total_row_count: int | None = None
) -> pa.Table:
    return pa.Table.from_batches(collect_batches(reader, request, total_row_count), reader.schema)


def collect_batches(
    batches: Iterable[pa.RecordBatch], request: ReadRequest, total_row_count: int | None
) -> list[pa.RecordBatch]:
    """Read `batches`, and raise InputError as soon as they exceed a size limit.

    If `total_row_count` is unknown, the reported progress approaches 1 as rows arrive.
    """
    collected, row_count, byte_count, checked_bytes = [], 0, 0, 0
    for batch in batches:
        collected.append(batch)
        row_count += batch.num_rows
        # A null array has no buffers, but its column will.
        byte_count += max(batch.nbytes, batch.num_rows * batch.num_columns)
        if request.max_bytes is not None or byte_count > checked_bytes + _CHECK_INTERVAL_BYTES:
            request.check_table_size(row_count, batch.num_columns, byte_count)
            checked_bytes = byte_count
        request.progress(row_count / (total_row_count or row_count + _HALF_PROGRESS_ROW_COUNT))
    return collected


def make_raw_table(table: pa.Table, request: ReadRequest) -> RawTable:
    """Return the requested columns of `table`, whose declared types are kept."""
    notes: list[Note] = []
    table = flatten_structs(table)
    arrays = dict(zip(make_column_names(table.column_names, notes), table.columns, strict=True))
    names = request.select_columns(list(arrays))
    columns = {name: normalize_array(name, arrays[name], notes) for name in names}
    return RawTable(table.num_rows, columns, notes, is_typed=True)


def concatenate_arrays(arrays: Sequence[ArrowArray]) -> pa.ChunkedArray | None:
    """Concatenate `arrays` in a type that holds all their values. Return None if there is none."""
    try:
        tables = [pa.table({"values": array}) for array in arrays]
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        return None


def concatenate_as_text(arrays: Sequence[ArrowArray]) -> pa.ChunkedArray:
    tables = [pa.table({"values": array.cast(pa.string())}) for array in arrays]
    return pa.concat_tables(tables).column(0)
