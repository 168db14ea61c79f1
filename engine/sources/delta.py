"""Delta tables, whose log says which files and rows are current."""

from __future__ import annotations

import pyarrow as pa

from gainscope.engine.core.errors import InputError
from gainscope.engine.sources.arrow_tables import collect_table
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.request import ReadRequest

LOG_DIRECTORY_NAME = "_delta_log"

# With several partitions the row order varies, and saved selections refer to row indices.
_SESSION_CONFIG = {"datafusion.execution.target_partitions": "1"}


def read_delta_table(
    uri: str, request: ReadRequest, storage_options: dict[str, str] | None = None
) -> pa.Table:
    """Read the latest version of the table at `uri`."""
    require_extra("delta", "deltalake", "A Delta table")
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        stream = DeltaTable(uri, storage_options=storage_options).scan(
            session_config=_SESSION_CONFIG
        )
        with pa.RecordBatchReader.from_stream(stream) as reader:
            return collect_table(reader, request)
    except (DeltaError, pa.ArrowException, OSError) as error:
        raise InputError(f"The Delta table cannot be read: {error}") from None
