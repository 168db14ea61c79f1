"""Choose the parser for any source that `read_table` takes."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from gainscope.engine.core.arrow_stream import ArrowStream
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import scale_progress
from gainscope.engine.reading import STDIN
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.reading.sources import Parser
from gainscope.engine.sources import adbc_database, postgresql
from gainscope.engine.sources.addresses import is_address, is_database_address, parse_address
from gainscope.engine.sources.arrow_tables import parse_stream
from gainscope.engine.sources.globs import is_glob, list_matches, parse_glob
from gainscope.engine.sources.local_copy import LocalCopy
from gainscope.engine.sources.local_files import list_path_sheets, parse_path
from gainscope.engine.sources.request import ReadRequest
from gainscope.engine.sources.spooling import FileObject, make_spool_path, spool_stream

type Source = str | os.PathLike[str] | FileObject | ArrowStream | LocalCopy

_DOWNLOAD_PROGRESS_FRACTION = 0.7


def make_parser(source: Source, query: str | None) -> Parser:
    """Return the function by which `read_columns` parses `source`."""
    return lambda *arguments: _parse_source(source, ReadRequest(query, *arguments))


def list_sheets(source: str | Path | LocalCopy, max_bytes: int | None = None) -> list[str]:
    """Return the valid values of the `sheet` option for `source`, without using the network."""
    location = source.location if isinstance(source, LocalCopy) else source
    if location is None or is_address(location):
        return []
    return list_path_sheets(list_matches(location)[0] if is_glob(location) else location, max_bytes)


def get_source_name(source: str) -> str:
    """Return the name to display for `source`. It has no password and no query string."""
    if is_address(source):
        return parse_address(source).name
    return "standard input" if source == STDIN else Path(source).absolute().name


def _parse_source(source: Source, request: ReadRequest) -> RawTable:
    if isinstance(source, LocalCopy):
        return _parse_local_copy(source, request)
    if isinstance(source, str | os.PathLike):
        return _parse_location(source if isinstance(source, str) else Path(source), request)
    if isinstance(source, ArrowStream):
        return parse_stream(source, request)
    if isinstance(source, FileObject):
        return _parse_file_object(source, request)
    raise InputError(
        "read_table takes a path, a URL, a file object or an object with the Arrow stream "
        f"interface, not a {type(source).__name__}."
    )


def _parse_location(location: str | Path, request: ReadRequest) -> RawTable:
    if is_database_address(location):
        address = parse_address(str(location))
        if address.scheme == "postgresql":
            return postgresql.parse_database(address, request)
        return adbc_database.parse_database(str(location), request)
    if is_address(location):
        with closing(LocalCopy(str(location))) as local_copy:
            return _parse_local_copy(local_copy, request)
    if is_glob(location):
        return parse_glob(location, request, parse_path)
    return parse_path(location, request)


def _parse_local_copy(local_copy: LocalCopy, request: ReadRequest) -> RawTable:
    download_progress = scale_progress(request.progress, 0, _DOWNLOAD_PROGRESS_FRACTION)
    parse_progress = scale_progress(request.progress, _DOWNLOAD_PROGRESS_FRACTION, 1)
    location = local_copy.download_once(replace(request, progress=download_progress))
    return _parse_location(location, replace(request, progress=parse_progress))


def _parse_file_object(stream: FileObject, request: ReadRequest) -> RawTable:
    with TemporaryDirectory(prefix="gainscope-") as directory:
        path = make_spool_path(Path(directory), str(getattr(stream, "name", "")))
        try:
            is_text = isinstance(stream.read(0), str)
            spool_stream(stream, path, request)
        except InputError:
            raise
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"The file object cannot be read: {error}") from None
        if is_text:
            options = msgspec.structs.replace(request.options, encoding="utf-8")
            request = replace(request, options=options)
        return parse_path(path, request)
