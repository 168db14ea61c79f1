"""Determine the separator and the layout of a delimited file from its first lines."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from gainscope.engine.core.errors import InputError, NoRowsError
from gainscope.engine.core.memory import check_column_count, require_memory
from gainscope.engine.reading.delimited.row_tokenizer import (
    MAX_LINE_LENGTH,
    WHITESPACE_SEPARATOR,
    RowTokenizer,
)
from gainscope.engine.reading.delimited.separator import detect_separator, parse_separator
from gainscope.engine.reading.encoding import make_decode_error
from gainscope.engine.reading.layout.cells import SAMPLE_ROW_COUNT, count_comment_rows
from gainscope.engine.reading.layout.header import detect_layout
from gainscope.engine.reading.layout.result import Layout
from gainscope.engine.reading.options import FileOptions

_SAMPLE_LENGTH = 1 << 20
_MIN_SAMPLE_LINES = 16
_SEPARATOR_DECLARATION = re.compile(r'"?sep=(.)"?\s*')


@dataclass(frozen=True)
class FileSample:
    """A delimited UTF-8 file and its first data rows, which exclude the header."""

    path: Path
    data_offset: int
    """The byte offset of the first data row."""
    lines: list[str]
    rows: list[list[str]]
    """`lines` as stripped cells. A row spans several lines if a quoted cell has line breaks."""
    separator: str
    layout: Layout

    @property
    def width(self) -> int:
        return len(self.layout.labels)

    @property
    def data_bytes(self) -> int:
        return self.path.stat().st_size - self.data_offset

    @property
    def is_padded(self) -> bool:
        """Whether spaces separate the cells or precede a quoted cell, which Arrow cannot parse."""
        is_whitespace = self.separator == WHITESPACE_SEPARATOR
        return is_whitespace or any(f'{self.separator} "' in line for line in self.lines)


def read_sample(path: Path, options: FileOptions) -> FileSample:
    """Sample `path`. Raise InputError if it has no data rows or would not fit in memory."""
    offset, lines = _read_first_lines(path, options)
    skip_count = options.skip_rows or 0
    separator_name = options.separator
    if lines and (declaration := _SEPARATOR_DECLARATION.fullmatch(lines[0])):
        separator_name = separator_name or declaration[1]
        offset += len(lines.pop(0).encode())
        skip_count += 1
    if not any(map(str.strip, lines)):
        suffix = " below those skipped" if options.skip_rows else ""
        raise NoRowsError(f"The file has no rows{suffix}.")
    if separator_name:
        separator = parse_separator(separator_name)
    elif options.is_version_1:
        separator = detect_separator(lines, allow_ragged=False)
    else:
        separator = detect_separator(lines[count_comment_rows(lines) :], allow_ragged=True)
    numbered_rows = RowTokenizer(lines, separator).read_rows()
    rows = [list(map(str.strip, row)) for row, _ in numbered_rows]
    if not options.is_version_1:
        check_column_count(max(map(len, rows)))
    skip_counts = [skip_count, *(skip_count + line_count for _, line_count in numbered_rows)]
    layout = detect_layout(rows, options, skip_counts)
    if len(rows) < len(lines) or separator == WHITESPACE_SEPARATOR:
        layout = replace(layout, data_skip_count=None)  # Rows and lines do not correspond.
    if layout.data_start >= len(rows):
        raise NoRowsError("The file has column names but no rows (see --header-rows).")

    header_line_count = numbered_rows[layout.data_start - 1][1] if layout.data_start else 0
    offset += sum(len(line.encode()) for line in lines[:header_line_count])
    lines, rows = lines[header_line_count:], rows[layout.data_start :]
    sample = FileSample(path, offset, lines, rows, separator, layout)
    estimated_rows = sample.data_bytes * len(rows) // sum(map(len, lines))
    value_bytes = max(sample.data_bytes, 8 * estimated_rows * sample.width)
    require_memory(estimated_rows, sample.width, value_bytes)
    return sample


def _read_first_lines(path: Path, options: FileOptions) -> tuple[int, list[str]]:
    """Return the byte offset after any BOM and skipped lines, and the lines from there.

    Leading comments do not count toward `SAMPLE_ROW_COUNT`.
    """
    with path.open("rb") as file:
        offset = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
    lines: list[str] = []
    length = comment_count = 0
    with path.open(encoding="utf-8-sig", newline="") as file:
        line_iterator = iter(lambda: file.readline(MAX_LINE_LENGTH), "")
        try:
            offset += sum(
                len(line.encode()) for line in islice(line_iterator, options.skip_rows or 0)
            )
            for line in line_iterator:
                if len(line) == MAX_LINE_LENGTH:
                    raise InputError(f"A line is longer than {MAX_LINE_LENGTH:,} characters.")
                lines.append(line)
                length += len(line)
                is_comment = line[0] == "#" and comment_count == len(lines) - 1
                comment_count += is_comment and not options.is_version_1
                is_long = length > _SAMPLE_LENGTH and len(lines) >= _MIN_SAMPLE_LINES
                if is_long or len(lines) - comment_count == SAMPLE_ROW_COUNT:
                    break
        except UnicodeError:
            raise make_decode_error() from None
    return offset, lines
