"""Read a delimited file: sample it, select a parser, and repair stray quotes if necessary."""

from __future__ import annotations

import re
from pathlib import Path

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count
from gainscope.engine.core.notes import Note
from gainscope.engine.core.progress import Progress
from gainscope.engine.reading.delimited.parsed_cells import ParsedCells, make_unclosed_quote_error
from gainscope.engine.reading.delimited.quote_repair import QuoteRepairer
from gainscope.engine.reading.delimited.row_tokenizer import split_lines
from gainscope.engine.reading.delimited.sample import FileSample, read_sample
from gainscope.engine.reading.delimited.text_parser import parse_text
from gainscope.engine.reading.delimited.typed_parser import try_parse_typed
from gainscope.engine.reading.delimited.whitespace import parse_padded
from gainscope.engine.reading.layout.trimming import get_row, trim_grid
from gainscope.engine.reading.messages import quote_text
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import ArrowArray, RawTable

_MIN_TYPED_PARSE_BYTES = 1 << 20
_TAIL_MARGIN_BYTES = 1 << 20
_ZERO_PADDED_FRACTION = re.compile(r"\n0\d+\.\d")


def read_delimited(
    path: Path, options: FileOptions, temp_directory: Path, progress: Progress
) -> RawTable:
    """Read the UTF-8 file at `path`. A repaired copy, if any, is written to `temp_directory`."""
    sample = read_sample(path, options)
    if sample.is_padded:
        return _build_table(sample, parse_padded(sample), options)
    repairer = QuoteRepairer(sample, options.is_version_1)
    repaired_path = temp_directory / "repaired"

    def repair_quotes() -> str | None:
        """Write `repaired_path` and return a note, or return None if the quotes are valid."""
        if repairer.convert_escapes(repaired_path):
            return "A backslash before a quotation mark was read as an escape."
        if repaired_count := repairer.repair_file(repaired_path):
            count_text = format_count(repaired_count, "row")
            return f"Stray quotation marks in {count_text} are kept as text."
        return None

    try:
        cells = _parse_cells(sample, options, progress)
        raw = _build_table(sample, cells, options)
    except InputError:
        if not (text := repair_quotes()):
            raise
    else:
        is_valid = not cells.needs_quote_check and repairer.is_sample_valid()
        if is_valid or not (text := repair_quotes()):
            return raw
    sample = read_sample(repaired_path, options)
    raw = _build_table(sample, _parse_cells(sample, options, progress), options)
    raw.notes.append(Note(text))
    return raw


def _parse_cells(sample: FileSample, options: FileOptions, progress: Progress) -> ParsedCells:
    is_large = sample.data_bytes > _MIN_TYPED_PARSE_BYTES
    needs_text = options.decimal == "comma" or options.time_format
    if is_large and len(sample.rows[0]) >= sample.width and not needs_text:
        text_indices = sample.layout.find_columns(options.as_written)
        if not options.is_version_1:
            text_indices += [
                index
                for index, cells in enumerate(zip(*sample.rows, strict=False))
                if _ZERO_PADDED_FRACTION.search("\n".join(("", *cells)))
            ]
        if cells := try_parse_typed(sample, text_indices, progress, options.is_version_1):
            return cells
    return parse_text(sample, progress)


def _build_table(sample: FileSample, cells: ParsedCells, options: FileOptions) -> RawTable:
    rows, parsed_count = sample.rows, len(cells.columns[0])
    is_uniform = len(rows) > 1 and all(len(row) >= sample.width for row in rows[:-1] if any(row))
    is_truncated = _is_last_row_incomplete(sample, cells.columns) and is_uniform
    raw = trim_grid(cells.columns, sample.layout, options, is_truncated)
    if cells.short_row_count > parsed_count - raw.row_count:
        text = "Some rows have fewer cells than the header; their last are missing."
        raw.notes.append(Note(text))
    raw.separator = sample.separator
    return raw


def _is_last_row_incomplete(sample: FileSample, columns: list[ArrowArray]) -> bool:
    """Return True if the file ends in a short row with no line break. Raise if inside quotes."""
    if not len(columns[0]):
        return False
    row = get_row(columns, -1)
    tail_bytes = 2 * len("".join(row).encode()) + 4 * len(row) + _TAIL_MARGIN_BYTES
    with sample.path.open("rb") as file:
        file.seek(max(0, sample.path.stat().st_size - tail_bytes))
        tail = file.read().decode(errors="replace")
    if last_cell := next(filter(None, reversed(row)), ""):
        unclosed = '"' + last_cell.replace('"', '""')
        openings = (sample.separator + unclosed, "\n" + unclosed)
        # The closed cell "\n" ends with the same characters as an unclosed one.
        is_closed = tail.rstrip("\r\n").endswith(tuple(text + '"' for text in openings))
        if tail.endswith(openings) and not is_closed:
            raise make_unclosed_quote_error(f", at {quote_text(last_cell)}")
    last_line = re.split("[\r\n]", tail)[-1]
    if not last_line.strip() or row[sample.width - 1]:
        return False
    return len(split_lines([last_line], sample.separator)[0]) < sample.width
