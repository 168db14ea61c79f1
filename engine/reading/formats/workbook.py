"""Read Excel and ODS workbooks with calamine."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import python_calamine as calamine

from gainscope.engine.core.errors import InputError, NoRowsError
from gainscope.engine.core.memory import format_bytes, require_memory
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.formats.python_cells import MergedRange, read_rows
from gainscope.engine.reading.formats.workbook_scan import SheetSize, XlsxScanner, scan_ods
from gainscope.engine.reading.messages import quote_list, quote_text
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.reading.sheets import make_sheet_note

_BYTES_PER_CELL = 120
_MAX_COVER_ROWS = 20
_COVER_SIZE_RATIO = 20
_TEXT_COPY_COUNT = 3
"""calamine, Python and Arrow each hold the text of every cell."""

_MAX_EXPANSION_RATIO = 100
_MIN_REJECTED_BYTES = 10**9
_SCAN_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ExpatError, ParseError, ValueError)

type _SheetCheck = Callable[[str], SheetSize]
"""Returns the size of the named sheet, or raises InputError if loading it is too expensive."""


def list_workbook_sheets(path: Path) -> list[str]:
    """Return the worksheet names, visible sheets first."""
    with _open_scanner(path, limits_expansion=False), _open_workbook(path) as workbook:
        return _list_sheets(workbook)


def read_workbook(path: Path, options: FileOptions) -> RawTable:
    """Read `options.sheet`, or by default the first sheet that contains a table."""
    is_current = not options.is_version_1
    with _open_scanner(path, is_current) as check_sheet, _open_workbook(path) as workbook:
        sheet_names = _list_sheets(workbook)
        if options.sheet is not None and options.sheet not in sheet_names:
            raise InputError(
                f"There is no sheet {quote_text(options.sheet)}. "
                f"The sheets are {quote_list(sheet_names, 20)}."
            )
        candidates = sheet_names if options.sheet is None else [options.sheet]
        sheet = _select_sheet(workbook, candidates, check_sheet)
        require_memory(sheet.height, sheet.width, _BYTES_PER_CELL * sheet.height * sheet.width)
        # calamine omits the empty rows and columns before `sheet.start`.
        start_row, start_column = sheet.start or (0, 0)
        row_offset = max(start_row, options.skip_rows or 0)
        rows = _convert_cells(sheet)[row_offset - start_row :]
        ranges = check_sheet(sheet.name).merged_ranges if is_current else []
        with suppress(calamine.MergedCellsNotLoaded, calamine.MergedCellsNotSupported):
            ranges = [
                MergedRange(top, bottom, left)
                for (top, left), (bottom, _) in sheet.merged_cell_ranges
            ]
        merged_ranges = [
            MergedRange(top - row_offset, bottom - row_offset, left - start_column)
            for top, bottom, left in ranges
        ]
    if not rows:
        raise NoRowsError(f"The sheet {quote_text(sheet.name)} is empty.")
    raw = read_rows(rows, options, merged_ranges, row_offset)
    for name, column in raw.columns.items():
        if raw.row_count and column.null_count == raw.row_count:
            text = "empty. If it holds formulas, open and save the workbook to work them out."
            raw.notes.append(Note(text, name))
    if len(sheet_names) > 1:
        raw.notes.insert(0, make_sheet_note(sheet.name, sheet_names))
    return raw


def _convert_cells(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    try:
        return sheet.to_python(preserve_errors=True)
    except BaseException as error:
        # A Rust panic derives from BaseException, and its class cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"The sheet {quote_text(sheet.name)} has a duration or date that is out of range "
            f"({error}). Give that cell a number format."
        ) from None


@contextmanager
def _open_scanner(path: Path, limits_expansion: bool) -> Iterator[_SheetCheck]:
    """Yield the check for the sheets of `path`. Binary formats are not scanned."""
    if not zipfile.is_zipfile(path):
        yield lambda name: SheetSize()
        return
    with zipfile.ZipFile(path) as archive:
        scanner = XlsxScanner(archive)
        sizes: dict[str, SheetSize] = {}

        def check_sheet(name: str) -> SheetSize:
            if name not in sizes:
                sizes[name] = SheetSize()
                with suppress(*_SCAN_ERRORS):  # calamine reports a damaged workbook.
                    sizes[name] = scanner.scan_sheet(name)
            _check_size(name, sizes[name], limits_expansion)
            return sizes[name]

        if "content.xml" in archive.namelist():
            with suppress(*_SCAN_ERRORS):
                sizes = scan_ods(archive)
            # calamine loads every sheet of an ODS file when it opens it.
            for name in sizes:
                check_sheet(name)
        yield check_sheet


def _check_size(sheet_name: str, size: SheetSize, limits_expansion: bool) -> None:
    """Raise InputError if a sheet does not fit in memory, or is far larger than its own XML."""
    cell_bytes = _BYTES_PER_CELL * size.row_count * size.column_count
    text_bytes = _TEXT_COPY_COUNT * size.text_bytes
    limit = max(_MIN_REJECTED_BYTES, _MAX_EXPANSION_RATIO * size.xml_bytes)
    if limits_expansion and cell_bytes + text_bytes > limit:
        remedy = (
            f"It spans too many cells: {size.row_count:,} rows and {size.column_count:,} columns. "
            "Delete any stray cell far from the table."
            if cell_bytes > text_bytes
            else "Most of that is repeated text. Save it as Parquet."
        )
        raise InputError(
            f"The sheet {quote_text(sheet_name)} would expand to "
            f"{format_bytes(cell_bytes + text_bytes)} in memory. {remedy}"
        )
    require_memory(size.row_count, size.column_count, cell_bytes + text_bytes)


def _select_sheet(
    workbook: calamine.CalamineWorkbook, sheet_names: list[str], check_sheet: _SheetCheck
) -> calamine.CalamineSheet:
    """Return the first sheet with at least 2 columns and 6 rows, or else the largest.

    A table of up to `_MAX_COVER_ROWS` rows may be a cover page, so a later sheet with more than
    `_COVER_SIZE_RATIO` times as many cells replaces it. Hidden sheets are a last resort.
    """
    hidden_names = {sheet.name for sheet in workbook.sheets_metadata if _is_hidden(sheet)}
    selected, size_threshold = None, -1
    for name in sheet_names:
        if name in hidden_names and size_threshold > 0:
            break
        check_sheet(name)
        try:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if (cell_count := sheet.width * sheet.height) > size_threshold:
            is_table = sheet.width > 1 and sheet.height > 5
            selected, size_threshold = sheet, cell_count * (_COVER_SIZE_RATIO if is_table else 1)
            if is_table and sheet.height > _MAX_COVER_ROWS:
                break
    if selected is None:
        raise InputError("The workbook has no sheet of cells.")
    return selected


def _list_sheets(workbook: calamine.CalamineWorkbook) -> list[str]:
    sheets = sorted(workbook.sheets_metadata, key=_is_hidden)
    return [sheet.name for sheet in sheets if sheet.typ == calamine.SheetTypeEnum.WorkSheet]


def _is_hidden(sheet: calamine.SheetMetadata) -> bool:
    return sheet.visible != calamine.SheetVisibleEnum.Visible


@contextmanager
def _open_workbook(path: Path) -> Iterator[calamine.CalamineWorkbook]:
    try:
        # Given a path, calamine detects the format from the suffix, which may be wrong or absent.
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as workbook:
            yield workbook
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise InputError(
                f"A sheet spans too many cells: {error}. Delete any stray cell far from the table."
            ) from None
        raise InputError(
            f"The workbook is damaged, cut off or protected by a password ({error})."
        ) from None
