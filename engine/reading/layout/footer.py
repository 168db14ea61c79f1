"""Detect totals, footnotes and blank rows at the end of a grid."""

from __future__ import annotations

import re
from collections.abc import Callable

from gainscope.engine.reading.layout.cells import SAMPLE_COLUMN_COUNT, Row, classify_cell

_MAX_FOOTER_ROWS = 50
TOTAL_WORDS = (
    r"(grand )?totals?|sum|summe|gesamt(ergebnis)?|total (général|general|geral)"
    r"|totale( complessivo)?|(eind)?totaal|итого|общий итог|総計|合計|总计"
)
_TOTAL_LABEL = re.compile(rf"(?i)({TOTAL_WORDS}):?")
_AVERAGE_LABEL = re.compile(r"(?i)(average|mean):?")
_FOOTNOTE = re.compile(r"(?i)[#*(\[©†`]|-{3}|(source|note)s?\b|.*\w: |\d+ rows?\b")


def count_footer_rows(get_row: Callable[[int], Row], row_count: int, first_column_tail: Row) -> int:
    """Count the trailing rows that are not data.

    `first_column_tail` has the last cells of the first column. Those above any possible footer
    are the reference for what a data row starts with.
    """
    stop = -min(_MAX_FOOTER_ROWS, len(first_column_tail) // 2) or None
    reference = list(filter(None, first_column_tail[:stop]))
    typed_count = sum(classify_cell(cell) in ("number", "time") for cell in reference)
    is_typed = 2 * typed_count > len(reference)
    max_data_length = 2 * max(map(len, reference), default=0) + 10
    data_resembles_footnotes = any(map(_FOOTNOTE.match, reference))
    footer_count = 0
    for count in range(1, min(_MAX_FOOTER_ROWS, row_count - 1) + 1):
        row = get_row(row_count - count)
        cells = list(filter(None, row))
        if not cells:
            footer_count = count
            continue
        label = cells[0]
        if classify_cell(label) != "text" or label in reference:
            break
        is_sparse = len(row) > 1 and (len(cells) == 1 or (len(cells) == 2 and len(row) > 4))
        is_summary = _TOTAL_LABEL.fullmatch(label) or (is_typed and _AVERAGE_LABEL.fullmatch(label))
        is_footnote = _FOOTNOTE.match(label) and not data_resembles_footnotes
        if is_summary and label in row[:2] and _are_numeric(cells[1:]):
            footer_count = count
        elif not (is_sparse and row[0]):
            break
        elif is_typed or is_footnote or len(label) > max_data_length:
            footer_count = count
    return footer_count


def _are_numeric(cells: Row) -> bool:
    types = set(map(classify_cell, cells[:SAMPLE_COLUMN_COUNT]))
    return "number" in types and "text" not in types
