"""Open Parquet files, Parquet directories and Arrow IPC files, reading only their metadata."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note

PARTITION_KEY_METADATA = {b"source": b"partition"}
STRING_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
INT96_UNIT = "us"
"""Spark's INT96 timestamps reach year 9999, and nanoseconds silently wrap around after 2262."""

_DELTA_ENCODINGS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


class Scanner(NamedTuple):
    """A source of which only the metadata has been read."""

    schema: pa.Schema
    row_count: int
    read_batches: Callable[[list[int]], Iterator[pa.Table]]
    """Yields the fields at ascending indices in batches of rows, so size limits apply early."""


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".parquet" or file.read(4) == b"PAR1"


def open_parquet(path: Path, int96_unit: str) -> Scanner:
    open_file = partial(pyarrow.parquet.ParquetFile, path, coerce_int96_timestamp_unit=int96_unit)
    with open_file() as file:
        metadata, schema = file.metadata, file.schema_arrow
    # Parquet stores one physical column for each leaf of a nested field, in field order.
    offsets = [0, *accumulate(_count_physical_columns(field.type) for field in schema)]

    def read_batches(field_indices: list[int]) -> Iterator[pa.Table]:
        fields = {index: schema.field(index) for index in field_indices}
        names = [field.name for field in fields.values()]
        # Without dictionary encoding, repeated strings can take far more memory than the file.
        encoded = [
            offsets[index]
            for index, field in fields.items()
            if field.type in STRING_TYPES and not _is_delta_encoded(metadata, offsets[index])
        ]
        with open_file(metadata=metadata, read_dictionary=encoded) as file:
            table = file.read(list(dict.fromkeys(names)))
        columns = []
        for index, field in fields.items():
            # A repeated name selects every field that has it.
            occurrence = schema.get_all_field_indices(field.name).index(index)
            columns.append(table.column(table.schema.get_all_field_indices(field.name)[occurrence]))
        yield pa.table(columns, names=names)

    return Scanner(schema, metadata.num_rows, read_batches)


def _is_delta_encoded(metadata: pyarrow.parquet.FileMetaData, column_index: int) -> bool:
    """Return True if Arrow cannot read the physical column `column_index` as a dictionary."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return any(_DELTA_ENCODINGS.intersection(g.column(column_index).encodings) for g in groups)


def open_feather(path: Path) -> Scanner:
    """Open Arrow's IPC file format, or its stream format, which has no row count in metadata."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"FEA1":
        raise InputError("Feather version 1 is not supported. Save it as Feather 2 or Parquet.")
    is_stream = magic != b"ARRO"

    def read_batches(field_indices: list[int]) -> Iterator[pa.Table]:
        options = pa.ipc.IpcReadOptions(included_fields=field_indices)
        with pa.OSFile(str(path)) as file:
            if is_stream:
                batches = reader = pa.ipc.open_stream(file, options=options)
            else:
                reader = pa.ipc.open_file(file, options=options)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            yield from _iter_tables(reader.schema, batches)

    if is_stream:
        with pa.OSFile(str(path)) as stream:
            schema = pa.ipc.open_stream(stream).schema
        return Scanner(schema, sum(map(len, read_batches([0][: len(schema)]))), read_batches)
    dataset = pyarrow.dataset.dataset(path, format="feather")
    return Scanner(dataset.schema, dataset.count_rows(), read_batches)


def open_directory(path: Path, notes: list[Note]) -> Scanner:
    """Open a directory of Parquet files, with Hive partition keys as columns."""
    if (path / "_delta_log").is_dir():
        raise InputError(
            "The directory is a Delta table, whose Parquet files include deleted rows. "
            "Read it with read_table, without a cluster."
        )
    paths = list_parquet_files(path)
    if not paths:
        raise InputError("The folder has no Parquet files. Name one file in it.")
    segments = [part for file in paths for part in file.relative_to(path).parts[:-1] if "=" in part]
    keys = dict.fromkeys(unquote(segment.partition("=")[0]) for segment in segments)
    file_schema = pyarrow.parquet.read_schema(paths[0])
    # Keys are declared as strings, because Arrow would infer an integer from zip=00501.
    key_fields = [
        file_schema.field(key)
        if key in file_schema.names
        else pa.field(key, "string", metadata=PARTITION_KEY_METADATA)
        for key in keys
    ]
    partitioning = pyarrow.dataset.partitioning(pa.schema(key_fields), flavor="hive")

    def open_dataset(schema: pa.Schema | None, encoded: Sequence[str]) -> pyarrow.dataset.Dataset:
        file_format = pyarrow.dataset.ParquetFileFormat(
            coerce_int96_timestamp_unit=INT96_UNIT, dictionary_columns=encoded
        )
        return pyarrow.dataset.dataset(
            paths,
            schema,
            file_format,
            partitioning=partitioning,
            partition_base_dir=path.as_posix(),
        )

    dataset = open_dataset(None, ())
    fragments = list(dataset.get_fragments())
    # Arrow takes the schema from the first file, which would drop columns that other files add.
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in fragments)]
    schema = _unify_schemas(schemas, notes)
    for field in key_fields:
        if field.metadata == PARTITION_KEY_METADATA:
            schema = schema.set(schema.get_field_index(field.name), field)
    encoded = {field.name for field in schema if field.type in STRING_TYPES} - keys.keys()
    for fragment in fragments:
        encoded -= {
            column.path
            for index, column in enumerate(fragment.metadata.schema)
            if column.path in encoded
            and (
                column.physical_type != "BYTE_ARRAY" or _is_delta_encoded(fragment.metadata, index)
            )
        }
    encoded_schema = pa.schema(
        field.with_type(pa.dictionary(pa.int32(), field.type)) if field.name in encoded else field
        for field in schema
    )
    dataset, names = open_dataset(encoded_schema, list(encoded)), schema.names

    def read_batches(field_indices: list[int]) -> Iterator[pa.Table]:
        scanner = dataset.scanner([names[index] for index in field_indices])
        return _iter_tables(scanner.projected_schema, scanner.to_batches())

    return Scanner(schema, dataset.count_rows(), read_batches)


def _unify_schemas(schemas: list[pa.Schema], notes: list[Note]) -> pa.Schema:
    """Merge `schemas`. A column whose types have no common type becomes text, with a note."""
    types: dict[str, dict[pa.DataType, None]] = defaultdict(dict)
    for schema in schemas:
        for field in schema:
            types[field.name][field.type] = None
    fields = []
    for name, arrow_types in types.items():
        try:
            variants = [pa.schema({name: arrow_type}) for arrow_type in arrow_types]
            fields.append(pa.unify_schemas(variants, promote_options="permissive")[0])
        except (pa.ArrowTypeError, pa.ArrowInvalid):
            description = f"{' and '.join(map(str, arrow_types))} in different files"
            if any(map(pa.types.is_nested, arrow_types)):
                raise InputError(f"The column {name!r} is {description}.") from None
            fields.append(pa.field(name, pa.string()))
            notes.append(Note(f"{description}, read as text.", name))
    return pa.schema(fields, schemas[0].metadata)


def _iter_tables(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Yield an empty table, so that there is at least one, and then one table per batch."""
    yield pa.Table.from_batches([], schema)
    yield from (pa.Table.from_batches([batch]) for batch in batches)


def list_parquet_files(directory: Path) -> list[Path]:
    file_names = pyarrow.dataset.dataset(directory, format="parquet", schema=pa.schema([])).files
    return sorted(filter(is_parquet, map(Path, file_names)))


def _count_physical_columns(arrow_type: pa.DataType) -> int:
    arrow_type = getattr(arrow_type, "storage_type", arrow_type)
    children = map(arrow_type.field, range(arrow_type.num_fields))
    return sum(_count_physical_columns(child.type) for child in children) or 1
