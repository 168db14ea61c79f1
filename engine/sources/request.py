"""The arguments that every source's parser takes."""

from __future__ import annotations

from dataclasses import dataclass

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import require_memory
from gainscope.engine.core.progress import Progress
from gainscope.engine.reading import FileOptions
from gainscope.engine.reading.decompression import check_size
from gainscope.engine.reading.sources import ColumnSelector


@dataclass(frozen=True)
class ReadRequest:
    """What to read from a source, and within which limits."""

    query: str | None
    """SQL from the caller of `read_table`. It is not in `options`, which a browser can set."""
    options: FileOptions
    select_columns: ColumnSelector
    max_bytes: int | None
    progress: Progress

    def reject_query(self) -> None:
        """Raise InputError if `query` is set. Sources that are not databases call this."""
        if self.query is not None:
            raise InputError("--query needs a database: a SQLite or DuckDB file, or a URL.")

    def check_table_size(self, row_count: int, column_count: int, byte_count: int) -> None:
        """Raise InputError if such a table would exceed `max_bytes` or the available memory."""
        check_size(byte_count, self.max_bytes)
        require_memory(row_count, column_count, byte_count)
