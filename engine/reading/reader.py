"""The reading pipeline: parse a source, infer column types and apply overrides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa

from gainscope.engine.core.column import Column
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note
from gainscope.engine.core.progress import Progress, ignore_progress, scale_progress
from gainscope.engine.reading.inference.schema import infer_columns
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.overrides import ColumnOverrides, make_all_ignored_error
from gainscope.engine.reading.sources import Parser, parse_source

_PARSE_PROGRESS_FRACTION = 0.6
_VERSION_1_TEXT = (
    "Read as Gainscope 0.1.0 read it, so that saved views keep their rows. "
    "Upload the file again for the current reader."
)


@dataclass(frozen=True)
class FileContents:
    """The typed columns of a file, without a ranking index."""

    row_count: int
    columns: list[Column]
    notes: list[Note]
    """File-level notes, then every column's warnings, then the other column notes."""
    is_from_text: bool
    """Whether column types were inferred from text and not declared by the format."""

    def frame(self) -> pd.DataFrame:
        """Return the columns as a data frame."""
        series = {column.name: column.to_series() for column in self.columns}
        return pd.DataFrame(series, copy=False)


def read_columns(
    source: str | Path | Parser,
    options: FileOptions | None = None,
    *,
    overrides: ColumnOverrides | None = None,
    column_names: Sequence[str] | None = None,
    max_bytes: int | None = None,
    progress: Progress | None = None,
) -> FileContents:
    """Read `source` without indexing it.

    `column_names` selects and orders the columns. The other parameters are as in `read_table`.
    """
    options, overrides = options or FileOptions(), overrides or ColumnOverrides()
    progress = progress or ignore_progress

    def select_columns(file_names: Sequence[str]) -> list[str]:
        overrides.require_columns(set(file_names), column_names or ())
        ignored = set(overrides.ignore)
        if file_names and ignored.issuperset(file_names):
            raise make_all_ignored_error()
        requested = file_names if column_names is None else column_names
        return [name for name in requested if name not in ignored]

    progress(0)
    as_written = (*options.as_written, *overrides.get_text_column_names())
    options = msgspec.structs.replace(options, as_written=as_written)
    parse_progress = scale_progress(progress, 0, _PARSE_PROGRESS_FRACTION)
    parse = source if callable(source) else partial(parse_source, source)
    raw = parse(options, select_columns, max_bytes, parse_progress)
    if not raw.row_count or (not raw.columns and column_names is None):
        raise InputError(f"The file has {'column names but ' if raw.columns else ''}no rows.")

    inference_progress = scale_progress(progress, _PARSE_PROGRESS_FRACTION, 1)
    results = infer_columns(raw, options, dict(overrides.kinds), inference_progress)
    if options.time_format and not any(result.matches_time_format for result in results):
        raw.notes.append(Note(f"No column matches {options.time_format!r} (--time-format)."))
    unmatched_notes = overrides.describe_unmatched_values(results, options)
    # A value declared for all columns may match in one that is not read here.
    raw.notes += [note for note in unmatched_notes if note.column_name or column_names is None]
    results = overrides.apply_to_columns(results, options)
    pa.default_memory_pool().release_unused()
    notes = [
        *raw.notes,
        *(Note(text, result.column.name) for result in results for text in result.warnings),
        *(Note(text, result.column.name) for result in results for text in result.notes),
    ]
    if options.is_version_1:
        notes.append(Note(_VERSION_1_TEXT, reader_version=1))
    columns = [result.column for result in results]
    return FileContents(raw.row_count, columns, notes, is_from_text=not raw.is_typed)
