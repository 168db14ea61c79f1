"""Join header rows into one label per column."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise, zip_longest

from gainscope.engine.reading.layout.cells import Row, count_filled

QUALTRICS_KEY = '{"ImportId"'


def join_header_rows(header: Sequence[Row]) -> list[str]:
    """Return the labels of the non-empty `header`, with "" for a column that has none."""
    width = max(1, *map(len, header))
    *group_rows, last_row = ([*row, *[""] * (width - len(row))] for row in header)
    if has_duplicates(last_row):
        # A merged cell has its text only in its first column, so fill it to the right.
        for row in group_rows:
            filled: Iterable[str] = accumulate(row, lambda left, cell: cell or left)
            row[:] = [
                group if label else cell
                for group, label, cell in zip(filled, last_row, row, strict=True)
            ]
    if group_rows:
        last_row = ["" if cell in ("-", "–") else cell for cell in last_row]
    return [" ".join(filter(None, parts)) for parts in zip(*group_rows, last_row, strict=True)]


def has_duplicates(labels: Row) -> bool:
    return len(set(labels) - {""}) < count_filled(labels)


def is_header_decoration(row: Row) -> bool:
    """Return True if `row` is a horizontal rule or the import keys of a Qualtrics export."""
    is_key_row = any(row) and all(QUALTRICS_KEY in cell for cell in row)
    is_rule = not "".join(row).strip("-=+|: ") and any(len(cell) > 2 for cell in row)
    return is_key_row or is_rule


def is_index_name_row(row: Row, labels: Row) -> bool:
    """Return True if `row` fills exactly the empty `labels`, as pandas writes index names."""
    is_complement = all(bool(label) != bool(cell) for label, cell in zip_longest(labels, row))
    return bool(row and row[0]) and is_complement


def is_group_row(row: Row, labels: Row) -> bool:
    """Return True if the sparse `row` above `labels` is needed to distinguish the columns."""
    has_span = any(not left and right for left, right in pairwise(row))
    fills_label = any(cell and not label for cell, label in zip(row, labels, strict=False))
    return has_span and (has_duplicates(labels) or fills_label)
