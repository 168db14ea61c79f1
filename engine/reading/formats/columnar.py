"""Read Parquet and Feather, which declare their types and support reading a subset of columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.parquet

from gainscope.engine.core.convert import to_text
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import check_column_count, require_memory
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.decompression import check_size
from gainscope.engine.reading.formats.columnar_scanners import (
    INT96_UNIT,
    PARTITION_KEY_METADATA,
    STRING_TYPES,
    list_parquet_files,
    open_directory,
    open_feather,
    open_parquet,
)
from gainscope.engine.reading.raw import ArrowArray, RawTable

_PANDAS_INDEX_PREFIX = "__index_level_"
_END_MAGIC = (b"PAR1", b"PARE", b"ARROW1", b"FEA1", b"\xff\xff\xff\xff\0\0\0\0")


class _Leaf(NamedTuple):
    """A non-struct value in a top-level field. It becomes one column."""

    field_index: int
    label: str
    child_indices: tuple[int, ...]
    """The path from the top-level field through nested structs."""
    arrow_type: pa.DataType

    @property
    def bytes_per_value(self) -> int:
        is_primitive = pa.types.is_primitive(self.arrow_type)
        return max(1, self.arrow_type.bit_width // 8) if is_primitive else 8


class ColumnarFile:
    """A Parquet file or directory, or a Feather file. The constructor reads only metadata.

    `column_names` has one entry for each leaf of a struct, named `outer.inner`.
    """

    def __init__(
        self, path: Path, file_format: Literal["parquet", "feather"], is_version_1: bool = False
    ) -> None:
        _register_pandas_types()
        self._path, self._format = path, file_format
        self._notes: list[Note] = []
        with self._translate_errors():
            if path.is_dir():
                scanner = open_directory(path, self._notes)
            elif file_format == "feather":
                scanner = open_feather(path)
            else:
                scanner = open_parquet(path, "ns" if is_version_1 else INT96_UNIT)
        self._schema, self.row_count, self._read_batches = scanner
        leaves = [
            leaf
            for index, field in enumerate(self._schema)
            if not _is_unnamed_index(field)
            for leaf in _iter_leaves(index, field)
        ]
        if any(map(_is_unnamed_index, self._schema)):
            self._notes.append(Note("Skipped the unnamed numbers that pandas saved as its index."))
        ranges = [] if path.is_dir() else _get_range_indexes(self._schema, self.row_count)
        labels = [leaf.label.replace(f"{_PANDAS_INDEX_PREFIX}0__", "index") for leaf in leaves]
        names = make_column_names(labels + [label for label, _ in ranges], self._notes)
        self.column_names = names
        self._leaves = dict(zip(names, leaves, strict=False))
        self._ranges = dict(zip(names[len(leaves) :], (pair[1] for pair in ranges), strict=True))

    @property
    def paths(self) -> list[Path]:
        return list_parquet_files(self._path) if self._path.is_dir() else [self._path]

    def estimate_column_bytes(self) -> dict[str, int]:
        """Estimate the in-memory size of each Parquet column from metadata.

        A text column needs one code per row, plus its uncompressed size for the distinct values.
        """
        text_bytes: Counter[str] = Counter()
        with self._translate_errors():
            for metadata in map(pyarrow.parquet.read_metadata, self.paths):
                text_indices = [
                    index
                    for index, column in enumerate(metadata.schema)
                    if column.physical_type == "BYTE_ARRAY"
                ]
                for group in map(metadata.row_group, range(metadata.num_row_groups)):
                    for chunk in map(group.column, text_indices):
                        text_bytes[chunk.path_in_schema] += chunk.total_uncompressed_size
        return {
            name: self.row_count * leaf.bytes_per_value + text_bytes[leaf.label]
            for name, leaf in self._leaves.items()
        } | dict.fromkeys(self._ranges, 8 * self.row_count)

    def read_columns(self, names: Sequence[str], max_bytes: int | None = None) -> RawTable:
        """Read only the columns `names`. Raise InputError once they exceed `max_bytes`."""
        leaves = {name: self._leaves[name] for name in names if name in self._leaves}
        estimated_bytes = self.row_count * sum(leaf.bytes_per_value for leaf in leaves.values())
        check_column_count(len(names))
        check_size(estimated_bytes, max_bytes)
        require_memory(self.row_count, len(names), estimated_bytes)
        field_indices = sorted({leaf.field_index for leaf in leaves.values()})
        batches, byte_count = [], 0
        with self._translate_errors(field_indices):
            for batch in self._read_batches(field_indices):
                _validate_columns(batch)
                batches.append(batch)
                byte_count += batch.nbytes
                check_size(byte_count, max_bytes)
            table = pa.concat_tables(batches)
        fields = {
            index: _sort_dictionary(column)
            if pa.types.is_dictionary(column.type) and self._schema[index].type in STRING_TYPES
            else column
            for index, column in zip(field_indices, table.columns, strict=True)
        }
        arrays = {
            name: pa.array(np.arange(values.start, values.stop, values.step))
            for name, values in self._ranges.items()
        }
        for name, leaf in leaves.items():
            arrays[name] = _extract_child(fields[leaf.field_index], leaf.child_indices)
        keys = [field.name for field in self._schema if field.metadata == PARTITION_KEY_METADATA]
        columns = {name: arrays[name] for name in names}
        return RawTable(self.row_count, columns, [*self._notes], is_typed=True, untyped_names=keys)

    @contextmanager
    def _translate_errors(self, field_indices: Sequence[int] = ()) -> Iterator[None]:
        """Report Arrow's errors as InputError, with the first of `field_indices` that fails."""
        try:
            yield
        except MemoryError:
            raise InputError("The table needs more memory than is free.") from None
        except (pa.ArrowException, OSError) as error:
            cause = str(error).replace(str(self._path), self._path.name).partition("\n")[0]
            name = self._format.title()
            if any(map(_is_truncated, self.paths)):
                raise InputError(f"The {name} data is cut off or damaged: {cause}") from None
            if (index := next(filter(self._is_unreadable, field_indices), None)) is not None:
                field = self._schema[index]
                raise InputError(
                    f"The {name} column {field.name!r}, of type {field.type}, cannot be decoded: "
                    f"{cause.rstrip('.')}. Leave it out with --ignore."
                ) from None
            raise InputError(f"The {name} data cannot be decoded: {cause}") from None
        except TypeError:
            raise InputError(
                "A column has a pandas type that cannot be read back, as the intervals of pd.cut "
                "do. Save that column as text."
            ) from None

    def _is_unreadable(self, field_index: int) -> bool:
        try:
            for batch in self._read_batches([field_index]):
                _validate_columns(batch)
        except (pa.ArrowException, OSError):
            return True
        return False


def _validate_columns(table: pa.Table) -> None:
    """Check offsets and indices. Fixed-width values need no check, and may exceed their range."""
    for column in table.columns:
        is_fixed_width = pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type)
        column.validate(full=not is_fixed_width)


def _is_truncated(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 8))
        return not file.read().endswith(_END_MAGIC)


@cache
def _register_pandas_types() -> None:
    """Register pandas' period and interval extension types, which it does on first conversion."""
    pa.array(pd.array([], "period[D]"))


def _is_unnamed_index(field: pa.Field) -> bool:
    return bool(field.name.startswith(_PANDAS_INDEX_PREFIX) and pa.types.is_integer(field.type))


def _get_range_indexes(schema: pa.Schema, row_count: int) -> list[tuple[str, range]]:
    """Return each named RangeIndex, which pandas stores as metadata and not as a column."""
    ranges = [
        (str(index["name"]), range(index["start"], index["stop"], index["step"]))
        for index in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(index, dict) and index["name"] is not None
    ]
    return [(name, values) for name, values in ranges if len(values) == row_count]


def _sort_dictionary(encoded: pa.ChunkedArray) -> pa.DictionaryArray:
    """Sort the dictionary of `encoded`, which Parquet stores in order of first occurrence."""
    array = encoded.combine_chunks()
    levels = array.dictionary
    if levels.type in (pa.binary(), pa.large_binary()):
        levels = pa.array(list(map(to_text, levels.to_pylist())), pa.large_string())
    order = pc.array_sort_indices(levels)
    ranks = pc.array_sort_indices(order).cast(pa.int32())
    return pa.DictionaryArray.from_arrays(ranks.take(array.indices), levels.take(order))


def _iter_leaves(field_index: int, field: pa.Field) -> Iterator[_Leaf]:
    if not pa.types.is_struct(field.type):
        yield _Leaf(field_index, field.name, (), field.type)
        return
    for child_index, child in enumerate(field.type):
        for _, label, child_indices, arrow_type in _iter_leaves(field_index, child):
            path = (child_index, *child_indices)
            yield _Leaf(field_index, f"{field.name}.{label}", path, arrow_type)


def _extract_child(array: ArrowArray, child_indices: tuple[int, ...]) -> ArrowArray:
    for index in child_indices:
        array = array.flatten()[index]
    return array
