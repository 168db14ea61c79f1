"""Write rows as CSV or Parquet, and result frames as CSV."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.errors import InputError
from gainscope.engine.derived import TimePart
from gainscope.engine.table import Table, require_table
from gainscope.engine.target.rows import Where, resolve_mask

RowFormat = Literal["csv", "parquet"]

_BATCH_CELLS = 2**23
_MIN_BATCH_ROWS = 2_048
"""With fewer rows per batch, the per-column overhead would dominate."""
_FORMULA_PATTERN = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_SIGNED_NUMBER_PATTERN = r"^[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def write_rows(
    table: Table, where: Where | None, file: IO[bytes], format: RowFormat = "csv"
) -> int:
    """Write the rows of `where` (None for all) in the table's order, and return their count."""
    require_table(table)
    if format not in ("csv", "parquet"):
        raise InputError(f"format must be 'csv' or 'parquet', not {format!r}.")
    rows = np.flatnonzero(resolve_mask(table, where))
    names = [info.name for info in table.infos if not isinstance(info.derivation, TimePart)]
    batch_size = max(_BATCH_CELLS // max(len(names), 1), _MIN_BATCH_ROWS)
    batches: Iterator[pa.Table] = (
        pa.table(
            table.map_columns(_to_arrow_arrays, names, rows[start : start + batch_size], format),
            names=names,
        )
        for start in range(0, max(len(rows), 1), batch_size)
    )
    if format == "csv":
        batches = map(_escape_batch, batches)
    first_batch = next(batches)
    if format == "csv":
        writer = pyarrow.csv.CSVWriter(file, first_batch.schema)
    else:
        schema = _add_pandas_metadata(first_batch.schema, table)
        writer = pyarrow.parquet.ParquetWriter(file, schema)
    with writer:
        writer.write_table(first_batch)
        for batch in batches:
            writer.write_table(batch)
    return len(rows)


def write_csv(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """Write a result frame, such as a ranking, whose columns may mix text and numbers."""
    escaped = frame.astype(object).map(escape_formula, na_action="ignore")
    escaped.rename(columns=escape_formula).to_csv(file, index=False, lineterminator="\r\n")


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate. Return other cells as is."""
    is_formula = (
        isinstance(cell, str)
        and re.match(_FORMULA_PATTERN, cell)
        and not re.match(_SIGNED_NUMBER_PATTERN, cell)
    )
    return f"'{cell}" if is_formula else cell


def _escape_batch(batch: pa.Table) -> pa.Table:
    """Apply `escape_formula` to every cell and column name, using Arrow's kernels for cells."""
    columns = []
    for column in batch.columns:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            is_formula = pc.and_not(
                pc.match_substring_regex(column, _FORMULA_PATTERN),
                pc.match_substring_regex(column, _SIGNED_NUMBER_PATTERN),
            )
            column = pc.if_else(is_formula, pc.utf8_replace_slice(column, 0, 0, "'"), column)
        columns.append(column)
    return pa.table(columns, names=[escape_formula(name) for name in batch.column_names])


def _to_arrow_arrays(columns: list[Column], rows: Array, format: RowFormat) -> list[pa.Array]:
    arrays = []
    for column in columns:
        array = _to_arrow_array(column, rows)
        if format == "csv" and column.kind == "time":
            array = array.cast(get_cached(column, "CSV type", partial(_choose_time_type, column)))
        arrays.append(array)
    return arrays


def _choose_time_type(column: Column) -> pa.DataType:
    """Return the coarsest of dates, seconds and the column's own unit that loses nothing."""
    values = column.values[~column.missing_mask]
    if not column.zone and (values == values.astype("M8[D]")).all():
        return pa.date32()
    has_whole_seconds = (values == values.astype("M8[s]")).all()
    unit = "s" if has_whole_seconds else np.datetime_data(values.dtype)[0]
    return pa.timestamp(unit, column.zone)


def _to_arrow_array(column: Column, rows: Array) -> pa.Array:
    values, missing_mask = column.values[rows], column.missing_mask[rows]
    if column.levels is None:
        array = pa.array(values, mask=missing_mask)
        return array.cast(pa.timestamp(array.type.unit, column.zone)) if column.zone else array
    # Parquet stores the whole dictionary, so unused levels would leak the values of other rows.
    codes, used_codes = pd.factorize(values[~missing_mask], sort=True)
    values[~missing_mask] = codes
    levels = pa.array(column.levels.array.take(used_codes))
    if isinstance(levels, pa.ChunkedArray):
        levels = levels.combine_chunks()
    array = pa.DictionaryArray.from_arrays(values, levels, missing_mask)
    return array if column.kind == "category" else array.dictionary_decode()


def _add_pandas_metadata(schema: pa.Schema, table: Table) -> pa.Schema:
    """Mark integer columns with missing values as nullable, or pandas would read them as floats."""
    value_types = {field.name: getattr(field.type, "value_type", field.type) for field in schema}
    empty_frame = pd.DataFrame(
        {
            name: pd.array(np.zeros(0, value_type.to_pandas_dtype()))
            for name, value_type in value_types.items()
            if pa.types.is_integer(value_type) and table.info(name).missing
        }
    )
    return schema.with_metadata(pa.Schema.from_pandas(empty_frame, preserve_index=False).metadata)
