"""Escape stray quotation marks, which files have if their writer never quotes cells.

Arrow would drop such marks, or merge all lines up to the next mark into one cell. This module
rewrites the affected lines so that Arrow can parse them.
"""

from __future__ import annotations

import mmap
import re
from functools import cached_property
from pathlib import Path

from gainscope.engine.reading.delimited.parsed_cells import make_unclosed_quote_error
from gainscope.engine.reading.delimited.sample import FileSample
from gainscope.engine.reading.layout.cells import SampleProfile
from gainscope.engine.reading.messages import quote_text

_LINE = re.compile(rb"[^\r\n]*+")
_ESCAPE = re.compile(rb'\\(["\\])')
_MAX_CHANCE_EVIDENCE = 5
"""The lines and typed cells that may fit the columns by chance, as in a two-line address."""


class QuoteRepairer:
    """Enforce RFC 4180's rule that a cell which starts with a quotation mark ends with one."""

    def __init__(self, sample: FileSample, is_version_1: bool) -> None:
        self._sample = sample
        self._is_version_1 = is_version_1
        self._separator = sample.separator.encode()
        separator = re.escape(self._separator)
        character = rb"[^%b\r\n]" % separator
        quoted_cell = rb'"(?:[^"]++|"")*+" *+(?!%b)' % character
        self._quoted_cell = re.compile(quoted_cell)
        self._cell = re.compile(rb"(?<!%b)(?:%b|%b*+)" % (character, quoted_cell, character))
        record = rb'(?:(?:[^"\r\n]++|(?<=%b)"|%%b)*+(?:[\r\n]|\Z))' % character.replace(b"%", b"%%")
        self._valid_record = re.compile(record % quoted_cell)
        if not is_version_1:
            # Stop at a multi-line cell whose second line could be a row, for `_merges_rows`.
            full_line = rb"(?:%b*+%b){%d}%b*+(?:[\r\n]|\Z)" % (
                character,
                separator,
                sample.width - 1,
                character,
            )
            first_line = rb'"(?:[^"\r\n]++|"")*+(?!(?:\r\n?+|\n)%b)' % full_line
            quoted_cell = first_line + quoted_cell[1:]
        self._valid_lines = re.compile(record % quoted_cell + b"*+")
        escaped_cell = rb'"(?:[^"\\]++|\\[\s\S])*+"(?!%b)' % character
        self._escaped_cell = re.compile(rb"(?<!%b)%b" % (character, escaped_cell))
        self._escaped_lines = re.compile(record % escaped_cell + b"*+")

    def is_sample_valid(self) -> bool:
        text = "".join(self._sample.lines)
        return '"' not in text or bool(self._valid_lines.fullmatch(text.encode()))

    def repair_file(self, output_path: Path) -> int:
        """Write a repaired copy to `output_path`, and return the number of repaired lines.

        The copy is incomplete if that is 0. A line is repaired if that gives it the header's
        width. Any other invalid line with an odd number of quotation marks raises InputError.
        """
        repaired_count = copied_offset = 0
        with (
            self._sample.path.open("rb") as source,
            mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ) as data,
            output_path.open("wb") as output,
        ):
            stop = self._sample.data_offset
            while (start := _get_match_end(self._valid_lines, data, stop)) < len(data):
                record = self._valid_record.match(data, start)
                if record and not self._merges_rows(record[0]):
                    stop = record.end()
                    continue
                stop = _get_match_end(_LINE, data, start)
                line = data[start:stop]
                cells, is_unclosed = self._split_cells(line), line.count(b'"') % 2
                if len(cells) == self._sample.width and not (is_unclosed and stop == len(data)):
                    line = self._separator.join(map(self._escape_cell, cells))
                    repaired_count += 1
                elif is_unclosed:
                    excerpt = quote_text(line.decode(errors="replace"))
                    raise make_unclosed_quote_error(f", in {excerpt}")
                output.write(data[copied_offset:start] + line)
                copied_offset = stop
            if repaired_count:
                output.write(data[copied_offset:])
        return repaired_count

    def convert_escapes(self, output_path: Path) -> bool:
        """If the file is valid only with backslash escapes, write an RFC 4180 copy of it."""
        with (
            self._sample.path.open("rb") as source,
            mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            start = self._sample.data_offset
            if (
                self._is_version_1
                or data.find(b'\\"', start) < 0
                or self._valid_lines.fullmatch(data, start)
                or not self._escaped_lines.fullmatch(data, start)
            ):
                return False
            output_path.write_bytes(self._escaped_cell.sub(_replace_escapes, data))
        return True

    def _merges_rows(self, record: bytes) -> bool:
        """Return True if each line of the valid `record` is a row, so that two marks are stray."""
        rows = [
            [cell.decode(errors="replace").strip('" ') for cell in line.split(self._separator)]
            for line in record.splitlines()
        ]
        if any(len(row) != self._sample.width for row in rows) or self._sample.width < 2:
            return False
        counts = list(map(self._profile.count_type_matches, rows))
        if any(mismatch_count for _, mismatch_count in counts):
            return False
        match_count = sum(match_count for match_count, _ in counts)
        return match_count + len(rows) > _MAX_CHANCE_EVIDENCE

    @cached_property
    def _profile(self) -> SampleProfile:
        return SampleProfile(self._sample.rows)

    def _split_cells(self, line: bytes) -> list[bytes]:
        cells, start = [], 0
        while start <= len(line):
            stop = _get_match_end(self._cell, line, start)
            cells.append(line[start:stop])
            start = stop + 1
        return cells

    def _escape_cell(self, cell: bytes) -> bytes:
        if not cell.startswith(b'"') or self._quoted_cell.fullmatch(cell):
            return cell
        content = cell[1:-1] if len(cell) > 1 and cell.endswith(b'"') else cell
        return b'"%b"' % content.replace(b'"', b'""')


def _replace_escapes(cell: re.Match[bytes]) -> bytes:
    return _ESCAPE.sub(lambda match: b'""' if match[1] == b'"' else match[1], cell[0])


def _get_match_end(pattern: re.Pattern[bytes], data: bytes | mmap.mmap, start: int) -> int:
    match = pattern.match(data, start)
    assert match
    return match.end()
