"""Tokenize lines with the standard library's `csv`.

Arrow needs a fixed column count and cannot skip spaces before a quoted cell. The sample of a file
has rows of any length (titles, comments, wrong candidate separators), and `auto-mpg.data` pads its
cells with runs of spaces, so those two use this tokenizer.
"""

from __future__ import annotations

import csv
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

WHITESPACE_SEPARATOR = " "
"""Denotes any run of spaces and tabs."""

MAX_LINE_LENGTH = 32_000_000

_QUOTED_OR_WHITESPACE = re.compile(r'((?<![^ \t])"(?:[^"]++|"")*+"?)|[ \t\r\n]+')
_field_limit_lock = threading.Lock()


class RowTokenizer:
    """Split lines into rows of cells, skipping the spaces that follow a separator."""

    def __init__(self, lines: Iterable[str], separator: str) -> None:
        if separator == WHITESPACE_SEPARATOR:
            lines = map(self._normalize_whitespace, lines)
        self._reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        self._completed_line_count = 0

    def read_rows(self, max_count: int | None = None) -> list[tuple[list[str], int]]:
        """Return the next rows, each with the number of lines consumed through its end."""
        rows = []
        with _lift_field_limit():
            for row in islice(self._reader, max_count):
                self._completed_line_count = self._reader.line_num
                rows.append((row, self._completed_line_count))
        return rows

    def _normalize_whitespace(self, line: str) -> str:
        """Strip `line` and replace its tabs by spaces, except inside quoted cells."""
        # The reader requests a line in the middle of a row only if a quoted cell is still open.
        prefix = '"' if self._reader.line_num > self._completed_line_count else ""
        if not prefix and '"' not in line:
            return line.replace("\t", " ").strip()
        line = _QUOTED_OR_WHITESPACE.sub(lambda match: match[1] or " ", prefix + line)
        return line.strip(" ").removeprefix(prefix)


def split_lines(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Return all rows of `lines`, with each cell stripped."""
    return [list(map(str.strip, row)) for row, _ in RowTokenizer(lines, separator).read_rows()]


@contextmanager
def _lift_field_limit() -> Iterator[None]:
    """Lift `csv`'s process-wide limit of 131,072 characters per cell, and restore it on exit."""
    with _field_limit_lock:
        previous_limit = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(previous_limit)
