"""Tables that arrive by the Arrow stream interface, as from Polars, DuckDB and database drivers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Protocol, runtime_checkable
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Column
from gainscope.engine.core.convert import (
    TEXT_DTYPE,
    convert_arrow_array,
    deduplicate_names,
    make_coded_column,
    remap_codes,
    to_numpy,
)
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note
from gainscope.engine.core.parallel import parallel_map

# Databases export an infinite date or time as a value close to the limit of its integer type.
_MIN_INFINITE_DAYS = 2_147_000_000
_MIN_INFINITE_TICKS = 9_220_000_000_000_000_000
_DAYS_PER_MONTH = 30
_MICROSECONDS_PER_DAY = 86_400_000_000
_INTERVAL_DTYPE = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


@runtime_checkable
class ArrowStream(Protocol):
    """Any object that exports its rows by the Arrow PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


@contextmanager
def open_stream(stream: ArrowStream) -> Iterator[pa.RecordBatchReader]:
    """Yield the batches of `stream`. Report the producer's errors as `InputError`."""
    try:
        with pa.RecordBatchReader.from_stream(stream) as reader:
            yield reader
    except (pa.ArrowException, OSError) as error:
        type_name = type(stream).__name__
        raise InputError(f"The {type_name} cannot be read as a table: {error}") from None


def convert_arrow_table(table: pa.Table, notes: list[Note]) -> list[Column]:
    """Convert every column, without copying numbers that are contiguous and have no nulls."""
    table = flatten_structs(table)
    names = deduplicate_names(table.column_names)
    column_notes: list[list[Note]] = [[] for _ in names]

    def convert_column(index: int) -> Column:
        name, array = names[index], table.column(index)
        if pa.types.is_string_view(array.type) and array.null_count < len(array):
            return _convert_string_views(name, array)
        return convert_arrow_array(name, normalize_array(name, array, column_notes[index]))

    columns = parallel_map(convert_column, range(len(names)))
    notes.extend(chain.from_iterable(column_notes))
    return columns


def flatten_structs(table: pa.Table) -> pa.Table:
    """Replace each struct column by its leaves, named `outer.inner`."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def normalize_array(name: str, array: pa.ChunkedArray, notes: list[Note]) -> pa.ChunkedArray:
    """Cast the types that only streams produce to those that `convert_arrow_array` takes."""
    arrow_type = array.type
    if pa.types.is_string_view(arrow_type):
        return array.cast(pa.large_string())
    if pa.types.is_binary_view(arrow_type):
        return array.cast(pa.large_binary())
    if pa.types.is_dictionary(arrow_type) and pa.types.is_string_view(arrow_type.value_type):
        return array.cast(pa.dictionary(pa.int32(), pa.large_string(), arrow_type.ordered))
    if isinstance(arrow_type, pa.UuidType):
        values = array.cast(arrow_type.storage_type).to_pylist()
        return pa.chunked_array([[value and str(UUID(bytes=value)) for value in values]], "string")
    if pa.types.is_interval(arrow_type):
        return pa.chunked_array(map(_convert_intervals, array.chunks), pa.duration("us"))
    if pa.types.is_date32(arrow_type):
        return _drop_infinite(name, array, array.cast(pa.int32()), _MIN_INFINITE_DAYS, notes)
    if pa.types.is_timestamp(arrow_type) and arrow_type.unit != "ns":
        return _drop_infinite(name, array, array.cast(pa.int64()), _MIN_INFINITE_TICKS, notes)
    return array


def _convert_string_views(name: str, array: pa.ChunkedArray) -> Column:
    """Encode Polars' text in place, so that only the distinct values are copied."""
    chunks = array.dictionary_encode().chunks
    distinct = chunks[-1].dictionary.cast(pa.large_string())  # The chunks share one dictionary.
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]).fill_null(-1))
    order = pc.array_sort_indices(distinct)
    levels = pd.Index(pd.array(distinct.take(order), TEXT_DTYPE))
    return make_coded_column(name, remap_codes(codes, np.argsort(to_numpy(order))), levels)


def _convert_intervals(array: pa.Array) -> pa.Array:
    """Convert calendar intervals to durations. A month is 30 days, as in SQL's comparisons."""
    if not len(array):
        return pa.array([], pa.duration("us"))
    offset = array.offset * _INTERVAL_DTYPE.itemsize
    parts = np.frombuffer(array.buffers()[1], _INTERVAL_DTYPE, len(array), offset)
    days = parts["months"].astype(np.float64) * _DAYS_PER_MONTH + parts["days"]
    microseconds = days * _MICROSECONDS_PER_DAY + parts["nanoseconds"] // 1000
    # The bytes of a null are arbitrary.
    microseconds = microseconds.clip(-_MIN_INFINITE_TICKS, _MIN_INFINITE_TICKS).astype(np.int64)
    return pa.array(microseconds, pa.duration("us"), mask=to_numpy(array.is_null()))


def _drop_infinite(
    name: str, array: pa.ChunkedArray, ticks: pa.ChunkedArray, limit: int, notes: list[Note]
) -> pa.ChunkedArray:
    if all(abs(bound or 0) < limit for bound in pc.min_max(ticks).as_py().values()):
        return array
    is_infinite = pc.or_(pc.greater_equal(ticks, limit), pc.less_equal(ticks, -limit))
    notes.append(Note("infinite times, read as missing.", name))
    return pc.if_else(is_infinite, None, array)
