"""Detect total rows between blocks of data, by checking their sums."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.convert import to_numpy
from gainscope.engine.reading.inference.numbers import parse_numbers
from gainscope.engine.reading.inference.tokens import normalize_text
from gainscope.engine.reading.layout.cells import SAMPLE_ROW_COUNT, Row, classify_cell
from gainscope.engine.reading.layout.footer import TOTAL_WORDS
from gainscope.engine.reading.options import DecimalMark
from gainscope.engine.reading.raw import ArrowArray

_SUBTOTAL_LABEL = (
    rf"(?i)(^|\s)({TOTAL_WORDS}|sub-?totals?|zwischensumme|sous-total|ergebnis):?(\s|$)"
)
_MAX_SUBTOTAL_COUNT = 10_000
_MAX_CHECKED_COLUMNS = 12
_RELATIVE_TOLERANCE = 1e-3


def find_subtotal_rows(
    columns: list[ArrowArray],
    data_mask: Mask,
    get_row: Callable[[int], Row],
    decimal_mark: DecimalMark | None,
) -> list[int]:
    """Return the indices of rows with only a label such as "Total", and sums of the rows above."""
    label_mask = np.zeros(len(data_mask), bool)
    for column in columns[:2]:
        if column.type != pa.string():
            continue
        # A report with subtotals has one near its start, or a total at its end.
        ends = (column[:SAMPLE_ROW_COUNT], column[-SAMPLE_ROW_COUNT:])
        if any(_match_label(part).any() for part in ends):
            label_mask |= _match_label(column)
    candidates = np.flatnonzero(label_mask & data_mask)
    if not 0 < len(candidates) <= _MAX_SUBTOTAL_COUNT:
        return []
    numbers = np.array([_to_floats(c, decimal_mark) for c in columns[:_MAX_CHECKED_COLUMNS]])
    sums = np.nancumsum(np.where(data_mask & ~label_mask, numbers, 0), axis=1)
    subtotal_rows: list[int] = []
    for index in candidates.tolist():
        row = get_row(index)
        # "North, Subtotal" is one label, but "North, Total" may be a row of long-format data.
        label, *cells = filter(None, row[1:] if row[1].lower().startswith("sub") else row)
        if classify_cell(label) != "text" or "text" in map(classify_cell, cells):
            continue
        # A total covers the rows since some earlier total, or since the start.
        block_starts = np.column_stack([np.zeros(len(sums)), sums[:, subtotal_rows[-100:]]])
        values = numbers[:, [index]]
        is_sum = np.isclose(values, sums[:, [index]] - block_starts, _RELATIVE_TOLERANCE)
        if 2 * (is_sum & (values != 0)).sum(axis=0).max() > (np.abs(values) > 0).sum():
            subtotal_rows.append(index)
    return subtotal_rows


def _match_label(column: ArrowArray) -> Mask:
    return to_numpy(pc.match_substring_regex(column, _SUBTOTAL_LABEL).fill_null(False))


def _to_floats(column: ArrowArray, decimal_mark: DecimalMark | None) -> Array:
    if column.type == pa.string():
        column = parse_numbers(normalize_text(column), decimal_mark).values
    return to_numpy(column.cast(pa.float64(), safe=False))
