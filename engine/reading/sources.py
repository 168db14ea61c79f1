"""Dispatch a source to the parser for its format."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from gainscope import datasets
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import Progress
from gainscope.engine.reading.decompression import LocalFile, open_decompressed
from gainscope.engine.reading.delimited.reader import read_delimited
from gainscope.engine.reading.encoding import transcode_to_utf8
from gainscope.engine.reading.formats.arff import read_arff
from gainscope.engine.reading.formats.columnar import ColumnarFile
from gainscope.engine.reading.formats.json_reader import list_json_sheets, read_json
from gainscope.engine.reading.formats.remote_datasets import read_california_housing
from gainscope.engine.reading.formats.workbook import list_workbook_sheets, read_workbook
from gainscope.engine.reading.messages import quote_list
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.reading.sheets import require_sheet

type ColumnSelector = Callable[[Sequence[str]], list[str]]
"""Maps all column names of a source to the names to read, in output order."""

type Parser = Callable[[FileOptions, ColumnSelector, int | None, Progress], RawTable]
"""`parse_source` with its first argument bound, for a source that is not a path."""

_JSON_PREFIX = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]])')
_ARFF_PREFIX = re.compile(r"(?i)(\s*+%[^\n]*+)*+\s*@(relation|attribute)\s")
_MARKUP_PREFIX = re.compile(r"(?i)\s*<(!doctype|html|\?xml|table)\b")
_PREFIX_LENGTH = 1 << 18


def parse_source(
    source: str | Path,
    options: FileOptions,
    select_columns: ColumnSelector,
    max_bytes: int | None,
    progress: Progress,
) -> RawTable:
    """Parse the columns of `source` that `select_columns` returns."""
    if source == "california_housing":
        return project_columns(read_california_housing(), select_columns)
    with open_file(source, options.sheet, max_bytes) as file:
        return parse_file(file, options, select_columns, max_bytes, progress)


def parse_file(
    file: LocalFile,
    options: FileOptions,
    select_columns: ColumnSelector,
    max_bytes: int | None,
    progress: Progress,
) -> RawTable:
    """Parse the columns of the open `file` that `select_columns` returns."""
    if options.sheet in file.member_names:
        options = msgspec.structs.replace(options, sheet=None)
    match file.format:
        case "parquet" | "feather":
            require_sheet(options.sheet, file.member_names)
            columnar = ColumnarFile(file.path, file.format, options.is_version_1)
            raw = columnar.read_columns(select_columns(columnar.column_names), max_bytes)
        case "workbook":
            raw = project_columns(read_workbook(file.path, options), select_columns)
        case "text":
            raw = project_columns(_read_text(file, options, progress), select_columns)
    raw.notes[:0] = file.notes
    return raw


def list_sheet_names(source: str | Path, max_bytes: int | None = None) -> list[str]:
    """Return the valid values of the `sheet` option for `source`. Most formats have none."""
    if source in datasets.NAMES:
        return []
    with open_file(source, None, max_bytes) as file:
        return list_file_sheets(file)


def list_file_sheets(file: LocalFile) -> list[str]:
    """Return the valid values of the `sheet` option for the open `file`."""
    if file.member_names:
        return file.member_names
    if file.format == "workbook":
        return list_workbook_sheets(file.path)
    if file.format == "text":
        path = transcode_to_utf8(file.path, None, file.temp_directory, [])
        if _detect_text_format(path, file.name) == "json":
            return list_json_sheets(path)
    return []


@contextmanager
def open_file(
    source: str | Path, member_name: str | None, max_bytes: int | None
) -> Iterator[LocalFile]:
    """Open a path or a bundled dataset. Report any OSError inside the context as InputError."""
    if source in datasets.BUNDLED_NAMES:
        source = datasets.get_path(str(source))
    try:
        with open_decompressed(source, member_name, max_bytes) as file:
            yield file
    except FileNotFoundError:
        if matches := difflib.get_close_matches(str(source), datasets.NAMES, n=1):
            hint = f"Did you mean {matches[0]!r}?"
        else:
            hint = f"The names are {quote_list(datasets.NAMES, 9)}."
        raise InputError(f"There is no file or named table {str(source)!r}. {hint}") from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror or error}.") from None


def project_columns(raw: RawTable, select_columns: ColumnSelector) -> RawTable:
    raw.columns = {name: raw.columns[name] for name in select_columns(list(raw.columns))}
    return raw


def _read_text(file: LocalFile, options: FileOptions, progress: Progress) -> RawTable:
    if file.member_names:
        require_sheet(options.sheet, file.member_names)
    path = transcode_to_utf8(file.path, options.encoding, file.temp_directory, file.notes)
    text_format = "delimited" if options.separator else _detect_text_format(path, file.name)
    if text_format != "json":
        require_sheet(options.sheet, ())
    match text_format:
        case "json":
            return read_json(path, options, progress)
        case "arff":
            return read_arff(path, options.is_version_1)
        case "delimited":
            return read_delimited(path, options, file.temp_directory, progress)
        case "markup":
            raise InputError("The file is a web page or XML, not a table. Save the table as CSV.")


def _detect_text_format(
    path: Path, file_name: str
) -> Literal["json", "arff", "markup", "delimited"]:
    """Detect the format from the UTF-8 content at `path` or from the suffix of `file_name`."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        prefix = stream.read(_PREFIX_LENGTH)
    suffix = Path(file_name).suffix.lower()
    if _JSON_PREFIX.match(prefix) or suffix in (".json", ".jsonl", ".ndjson"):
        return "json"
    if _ARFF_PREFIX.match(prefix) or suffix == ".arff":
        return "arff"
    return "markup" if _MARKUP_PREFIX.match(prefix) else "delimited"
