"""Detect the field separator from a file's first lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.delimited.row_tokenizer import WHITESPACE_SEPARATOR, split_lines
from gainscope.engine.reading.layout.cells import classify_cell

_NO_SEPARATOR = "\x1f"
"""For a single-column file: a control character that does not occur in text."""

_SEPARATORS_BY_NAME = {
    "tab": "\t",
    "\\t": "\t",
    "space": WHITESPACE_SEPARATOR,
    "spaces": WHITESPACE_SEPARATOR,
    "comma": ",",
    "none": _NO_SEPARATOR,
}
_CANDIDATES_BY_PRIORITY = ("\t", ";", ",", "|", WHITESPACE_SEPARATOR)


def parse_separator(name: str) -> str:
    """Return the character for a value of the `separator` option."""
    separator = _SEPARATORS_BY_NAME.get(name, name)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"A separator is one character, 'tab', 'spaces' or 'none', not {name!r}.")
    return separator


def detect_separator(lines: Sequence[str], allow_ragged: bool) -> str:
    """Return the candidate with the most uniform row length and the most numbers and times.

    With `allow_ragged`, a candidate that is in nearly every line needs no uniform row length.
    """
    lines = [line for line in lines if line.strip()]
    scores = {
        separator: _score_separator(lines, separator, allow_ragged)
        for separator in _CANDIDATES_BY_PRIORITY
        if any(separator in line for line in lines)
    }
    best = max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)
    # In a single column of values such as "1,5", the header does not contain the candidate.
    if (
        best not in lines[0]
        and _get_typed_fraction([line[:80].strip() for line in lines[1:]]) > 0.9
    ):
        return _NO_SEPARATOR
    return best if scores.get(best) else _NO_SEPARATOR


def _score_separator(lines: Sequence[str], separator: str, allow_ragged: bool) -> float:
    """Return a score up to 1.25, or 0 if `separator` does not split `lines` into a table."""
    rows = split_lines(lines, separator)
    width_counts = Counter(len(row) for row in rows if len(row) > 1)
    if not width_counts:
        return 0
    width, row_count = width_counts.most_common(1)[0]
    uniform_fraction = row_count / len(rows)
    last_cells = [cell for row in rows[-10:] if len(row) == width for cell in row[:50]]
    typed_fraction = _get_typed_fraction(last_cells)
    score = uniform_fraction + typed_fraction / 4
    if separator == WHITESPACE_SEPARATOR:
        # Spaces are common inside cells, so they need stronger evidence.
        is_aligned = len(rows[0]) == width and (
            typed_fraction > 0 or width > 2 or "  " in lines[-1]
        )
        is_table = uniform_fraction > 0.5 and (is_aligned or typed_fraction >= 0.5)
        return score - 0.1 if is_table else 0
    ends_with_table = row_count > 2 and len(rows[-1]) == width and typed_fraction > 0
    is_table = uniform_fraction > 0.5 or len(rows[0]) >= width or ends_with_table
    if allow_ragged and not is_table and width_counts.total() > 0.8 * len(rows):
        is_table = _get_typed_fraction([cell for row in rows[-10:] for cell in row[:50]]) > 0.2
    return score if is_table else 0


def _get_typed_fraction(cells: Sequence[str]) -> float:
    """Return the fraction of non-missing `cells` that are numbers or times."""
    type_counts = Counter(map(classify_cell, cells))
    typed_count = type_counts["number"] + type_counts["time"]
    return typed_count / max(1, typed_count + type_counts["text"])
