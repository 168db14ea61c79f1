"""`read_table`: read any source locally, or Parquet data on a cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from gainscope.engine.core.column import Kind
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import Progress, ignore_progress, scale_progress
from gainscope.engine.reading import ColumnOverrides, FileOptions, read_columns
from gainscope.engine.shard import LocalShard
from gainscope.engine.sources import Source, is_address, make_parser, require_extra
from gainscope.engine.table import Table

_READ_PROGRESS_FRACTION = 0.7


def read_table(
    source: Source,
    options: FileOptions | None = None,
    *,
    query: str | None = None,
    kinds: Mapping[str, Kind] | None = None,
    ignore: str | Iterable[str] = (),
    missing: object | Iterable[object] | Mapping[str, object] = (),
    overrides: ColumnOverrides | None = None,
    max_bytes: int | None = None,
    progress: Progress | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Table:
    """Read a source and index it for ranking.

    The table's `notes` list everything that was skipped, inferred or read as missing.

    Args:
        source: A path, a glob, a URL, the name of a dataset such as "cars", "-" for standard
            input, a file object, or an object with the Arrow stream interface.
        options: The file's layout and notation. Fields that are None are inferred.
        query: A SELECT statement to run, if `source` is a database.
        kinds: The kind to convert each named column to.
        ignore: Names of columns to omit.
        missing: Values to read as missing, or a mapping from column names to such values.
        overrides: Stored overrides, to which `kinds`, `ignore` and `missing` are added.
        max_bytes: Size limit after decompression.
        progress: Callback that receives the completed fraction, from 0 to 1.
        cluster: Address of a Dask scheduler whose workers read and keep the Parquet columns.
        **settings: Fields of `options`, such as `sheet="2024"` or `dates="day-first"`.
    """
    progress = progress or ignore_progress
    options = msgspec.structs.replace(options or FileOptions(), **settings)
    overrides = (overrides or ColumnOverrides()).add_arguments(kinds, ignore, missing)
    if cluster is not None:
        if not isinstance(source, str | Path) or is_address(source) or query is not None:
            raise InputError("A cluster reads only the path of Parquet data, with no query.")
        require_extra("cluster", "distributed", "A cluster")
        # Dask is an optional dependency, and slow to import.
        from gainscope.engine.cluster.loader import read_on_cluster

        return read_on_cluster(cluster, source, options, overrides, progress)
    contents = read_columns(
        make_parser(source, query),
        options,
        overrides=overrides,
        max_bytes=max_bytes,
        progress=scale_progress(progress, 0, _READ_PROGRESS_FRACTION),
    )
    shard = LocalShard(contents.columns, scale_progress(progress, _READ_PROGRESS_FRACTION, 1))
    progress(1)
    table = Table.from_shards(contents.row_count, [shard], contents.notes)
    table.is_from_text = contents.is_from_text
    return table
