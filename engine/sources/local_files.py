"""Dispatch a local path to its parser, by magic number after decompression."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from gainscope import datasets
from gainscope.engine.reading.decompression import LocalFile
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.reading.sheets import require_sheet
from gainscope.engine.reading.sources import list_file_sheets, open_file, parse_file, parse_source
from gainscope.engine.sources import anndata_file, delta, duckdb_file, sqlite_file
from gainscope.engine.sources.arrow_tables import make_raw_table
from gainscope.engine.sources.request import ReadRequest
from gainscope.engine.sources.statistical_files import parse_statistical_file


class _Format(NamedTuple):
    magic: bytes
    """A pattern for the start of the file."""
    parse: Callable[[Path, ReadRequest], RawTable]
    list_sheets: Callable[[Path], list[str]] = lambda path: []
    is_database: bool = False


_FORMATS = (
    _Format(rb"SQLite format 3\0", sqlite_file.parse_database, sqlite_file.list_tables, True),
    _Format(rb".{8}DUCK..\0{6}", duckdb_file.parse_database, duckdb_file.list_tables, True),
    _Format(rb"\x89HDF\r\n\x1a\n", anndata_file.parse_anndata, anndata_file.list_matrices),
    _Format(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", partial(parse_statistical_file, "dta")),
    _Format(rb"\$FL[23]@\(#\)", partial(parse_statistical_file, "sav")),
    _Format(rb".{40}ASCII SPSS PORT FILE", partial(parse_statistical_file, "por")),
    _Format(rb"\0{12}\xc2\xea\x81\x60", partial(parse_statistical_file, "sas7bdat")),
    _Format(rb"HEADER RECORD\*{7}LIB", partial(parse_statistical_file, "xport")),
)
_MAGIC_BYTES = 64


def parse_path(source: str | Path, request: ReadRequest) -> RawTable:
    """Parse a file, a directory, a dataset's name or standard input."""
    options = request.options
    arguments = options, request.select_columns, request.max_bytes, request.progress
    if source in datasets.NAMES:
        request.reject_query()
        return parse_source(source, *arguments)
    with open_file(source, options.sheet, request.max_bytes) as file:
        file_format = _detect_format(file)
        if not (file_format and file_format.is_database):
            request.reject_query()
        if (file.path / delta.LOG_DIRECTORY_NAME).is_dir():
            require_sheet(options.sheet, ())
            return make_raw_table(delta.read_delta_table(str(file.path), request), request)
        if file_format is None:
            return parse_file(file, *arguments)
        if options.sheet in file.member_names:
            request = replace(request, options=msgspec.structs.replace(options, sheet=None))
        raw = file_format.parse(file.path, request)
    raw.notes[:0] = file.notes
    return raw


def list_path_sheets(source: str | Path, max_bytes: int | None) -> list[str]:
    if source in datasets.NAMES:
        return []
    with open_file(source, None, max_bytes) as file:
        if not file.member_names and (file_format := _detect_format(file)):
            return file_format.list_sheets(file.path)
        return list_file_sheets(file)


def _detect_format(file: LocalFile) -> _Format | None:
    """Return None for the formats that `reading` parses."""
    if file.format != "text":
        return None
    with file.path.open("rb") as stream:
        prefix = stream.read(_MAGIC_BYTES)
    return next((entry for entry in _FORMATS if re.match(entry.magic, prefix, re.DOTALL)), None)
