"""Detect a second table below the first, with a header of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.convert import to_numpy
from gainscope.engine.core.missing_tokens import TEXT_MISSING_TOKENS
from gainscope.engine.reading.layout.cells import (
    SAMPLE_COLUMN_COUNT,
    Row,
    SampleProfile,
    classify_cell,
    count_filled,
)
from gainscope.engine.reading.layout.labels import has_duplicates
from gainscope.engine.reading.raw import ArrowArray

_CONTEXT_ROW_COUNT = 10
"""The rows on each side of a header that are compared. A shorter first table is a preamble."""

_MAX_CANDIDATE_COUNT = 100
_MAX_TITLE_ROWS = 3
_MISSING_TOKEN_ARRAY = pa.array(TEXT_MISSING_TOKENS)


def find_first_table_end(rows: Sequence[Row], start: int) -> int:
    """Return the index in the sample `rows` at which a second table starts, or their count."""
    for index in range(start + _CONTEXT_ROW_COUNT + 1, len(rows) - 1):
        if not _resembles_names(rows[index]) or rows[index] in rows[:index]:
            continue
        table_start = _find_title_start(rows.__getitem__, index)
        above = rows[max(start, table_start - _CONTEXT_ROW_COUNT) : table_start]
        if not any(cell[:1].isdigit() for cell in above[-1][:SAMPLE_COLUMN_COUNT]):
            continue  # Saves classifying the cells of a table that has only text.
        signatures = Counter(tuple(map(classify_cell, row[:SAMPLE_COLUMN_COUNT])) for row in above)
        signature, row_count = signatures.most_common(1)[0]
        # Key-value metadata has at most two cells in a row, or values of varying types.
        is_table = row_count == _CONTEXT_ROW_COUNT and len(signature) > 1
        if is_table and ("number" in signature or "time" in signature):
            has_header = any(_resembles_names(row) for row in rows[start:table_start])
            is_key_value = signature[0] == "text" and count_filled(above[-1]) == 2
            if (
                has_header
                and not is_key_value
                and _starts_table(rows.__getitem__, index, len(rows))
            ):
                return table_start
    return len(rows)


def find_second_table(
    columns: list[ArrowArray], labels: Row, get_row: Callable[[int], Row], empty_rows: Sequence[int]
) -> tuple[int, int] | None:
    """Return the indices of the first row and of the header of a second table in `columns`."""
    row_count = len(columns[0])
    if len(columns) < 2:
        return None
    # A header follows an empty row, or has text in a column whose other cells are not text.
    candidates = {
        int(index) + offset
        for index in empty_rows[:_MAX_CANDIDATE_COUNT]
        for offset in range(1, _MAX_TITLE_ROWS)
    }
    types = SampleProfile(list(map(get_row, range(min(row_count, _CONTEXT_ROW_COUNT))))).types
    typed_indices = [index for index, name in enumerate(types) if name in ("number", "time")]
    for column_index in {*typed_indices[:1], *typed_indices[-1:]}:
        column = columns[column_index]
        row_indices = np.flatnonzero(to_numpy(pc.greater_equal(column, "A").fill_null(False)))
        is_missing = to_numpy(pc.is_in(column.take(row_indices), _MISSING_TOKEN_ARRAY))
        candidates.update(row_indices[~is_missing][:_MAX_CANDIDATE_COUNT].tolist())
    for index in sorted(candidates):
        if not 1 < index < row_count - 1 or not _resembles_names(row := get_row(index)):
            continue
        if list(filter(None, row)) == list(filter(None, labels)):
            continue
        if _starts_table(get_row, index, row_count, labels):
            return _find_title_start(get_row, index), index
    return None


def _resembles_names(row: Row) -> bool:
    cells = [cell for cell in row[:SAMPLE_COLUMN_COUNT] if cell]
    is_text = all(classify_cell(cell) == "text" for cell in cells)
    return is_text and len(cells) > 1 and not has_duplicates(cells)


def _find_title_start(get_row: Callable[[int], Row], header_index: int) -> int:
    """Return the index of the first of the blank and title rows directly above a header."""
    above = range(header_index - 1, max(0, header_index - 2 * _MAX_TITLE_ROWS), -1)
    return min([header_index, *takewhile(lambda index: count_filled(get_row(index)) < 2, above)])


def _starts_table(
    get_row: Callable[[int], Row], index: int, row_count: int, labels: Row = ()
) -> bool:
    """Return True if the text row `index` is the header of the rows below, and not a faulty row."""
    header, table_start = get_row(index), _find_title_start(get_row, index)
    above = list(map(get_row, range(max(0, table_start - _CONTEXT_ROW_COUNT), table_start)))
    below = list(map(get_row, range(index + 1, min(row_count, index + 1 + _CONTEXT_ROW_COUNT))))
    profile = SampleProfile(below)
    if not profile.is_complete_header(header) or SampleProfile([*above, header]).has_repeated_text(
        header
    ):
        return False
    above_types, below_types = (
        [name for name in types if name != "missing"]
        for types in (SampleProfile(above).types, profile.types)
    )
    # One text cell in a table's only typed column is more likely an invalid value.
    is_contrasting = above_types != below_types or profile.count_type_matches(header)[1] > 1
    is_separated = table_start < index and all(map(any, above)) and is_contrasting
    shares_label = any(cell and cell in labels for cell in header)
    is_retyped = above_types != below_types and count_filled(header) == len(below_types)
    is_all_typed = count_filled(header) == profile.count_type_matches(header)[1] > 2
    return (
        is_separated
        or shares_label
        or is_all_typed
        or (is_retyped and _has_other_extent(above, header))
    )


def _has_other_extent(rows: Sequence[Row], header: Row) -> bool:
    """Return True if `header` ends in another column than the widest of `rows`."""
    extents = {max((i for i, cell in enumerate(row) if cell), default=0) for row in rows}
    return max(i for i, cell in enumerate(header) if cell) != max(extents)
