"""Classify cells by type, and compare a row with the columns of a sample."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest
from typing import Literal

from gainscope.engine.core.missing_tokens import MISSING_TOKENS
from gainscope.engine.reading.inference.numbers import NUMBER_PATTERN
from gainscope.engine.reading.inference.times import TIME_PATTERN

type Row = Sequence[str]
"""Cells without surrounding whitespace. An empty cell is ""."""

type CellType = Literal["missing", "number", "time", "text"]

SAMPLE_ROW_COUNT = 400
"""The number of leading rows that determine the layout."""

SAMPLE_COLUMN_COUNT = 100
CENSORED_VALUE = re.compile(r"[<>≤≥]=? ?(\d|\.\d|LO[DQ])|(ND|BDL)$")

_COMMENT_PREFIXES = ("#", "//", "%", "!")


def classify_cell(cell: str) -> CellType:
    if cell.lower() in MISSING_TOKENS:
        return "missing"
    if TIME_PATTERN.match(cell):
        return "time"
    is_number = NUMBER_PATTERN.match(cell.lstrip("−–")) or cell.lower().lstrip("-") == "inf"
    return "number" if is_number else "text"


def count_filled(row: Row) -> int:
    return len(row) - row.count("")


def count_comment_rows(row_starts: Sequence[str]) -> int:
    """Count the leading rows that are comments, given the start of each row's text.

    A lone "#name" is a label, and "#ff0000" in every row is data.
    """
    texts = [(index, text.strip()) for index, text in enumerate(row_starts) if text.strip()]
    comments = list(takewhile(lambda pair: pair[1].startswith(_COMMENT_PREFIXES), texts))
    if not comments or len(comments) == len(texts):
        return 0
    if len(comments) == 1 and not (comments[0][1] + " ").startswith(("# ", "##", "// ")):
        return 0
    return comments[-1][0] + 1


class SampleProfile:
    """Statistics of the first `SAMPLE_COLUMN_COUNT` columns of a sample of rows.

    Attributes:
        value_counts: The frequency of each cell, per column.
        types: Each column's most common type in the second half of the sample, where headers
            are unlikely. A column of type number or time is called typed.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        rows = [row[:SAMPLE_COLUMN_COUNT] for row in rows]
        self.value_counts = [Counter(cells) for cells in zip_longest(*rows, fillvalue="")]
        filled_rows = [row for row in rows if any(row)]
        self.types: list[CellType] = []
        for cells in zip_longest(*filled_rows[len(filled_rows) // 2 :][-50:], fillvalue=""):
            type_counts = Counter(map(classify_cell, cells))
            del type_counts["missing"]
            self.types.append(type_counts.most_common(1)[0][0] if type_counts else "missing")

    def count_type_matches(self, row: Row) -> tuple[int, int]:
        """Count the non-missing cells in typed columns that match their type, and that do not."""
        matches = [
            cell_type == column_type
            for cell, column_type in zip(row, self.types, strict=False)
            if column_type in ("number", "time") and (cell_type := classify_cell(cell)) != "missing"
        ]
        return matches.count(True), matches.count(False)

    def has_repeated_text(self, row: Row) -> bool:
        """Return True if a text cell of `row` occurs again in its column, as a level does."""
        return any(
            counts[cell] > 1 and classify_cell(cell) == "text"
            for cell, counts in zip(row, self.value_counts, strict=False)
        )

    def is_complete_header(self, row: Row) -> bool:
        """Return True if `row` mismatches every typed column and has no repeated text."""
        typed_count = self.types.count("number") + self.types.count("time")
        _, mismatch_count = self.count_type_matches(row)
        return 0 < typed_count == mismatch_count and not self.has_repeated_text(row)

    def is_header(self, row: Row) -> bool:
        """Return True if `row` is more likely column names than data."""
        if list(row) == ["", "0"] and self.value_counts[0][""] == 1:  # An unnamed pandas Series.
            return True
        match_count, mismatch_count = self.count_type_matches(row)
        if mismatch_count and mismatch_count >= match_count:
            return True
        if self.has_repeated_text(row):
            return False
        return (
            not match_count
            or mismatch_count > 0
            or self._is_numeric_header(row, match_count)
            or self._has_unique_level(row)
        )

    def _is_numeric_header(self, row: Row, match_count: int) -> bool:
        """Return True if `row` has ordered years or column numbers, and the data below does not."""
        numbered = [
            (int(cell), counts)
            for cell, counts in zip(row, self.value_counts, strict=False)
            if cell.isdecimal() and len(cell) < 5
        ]
        if len(numbered) < max(2, match_count):
            return False
        steps = {right - left for (left, _), (right, _) in pairwise(numbered)}
        if all(1800 <= number <= 2200 for number, _ in numbered):
            year_count = sum(_is_year(cell) for _, counts in numbered for cell in counts)
            is_monotonic = min(steps) > 0 or max(steps) < 0
            return is_monotonic and 2 * year_count <= sum(len(counts) + 1 for _, counts in numbered)
        first, first_counts = numbered[0]
        is_row_number = first_counts[str(first + 1)] > 0
        is_range = steps == {1} and first <= 1
        return is_range and (len(numbered) > 3 or (first == 0 and not is_row_number))

    def _has_unique_level(self, row: Row) -> bool:
        """Return True if a cell is unique in a text column whose other values all occur 5 times."""
        return any(
            column_type == "text" and counts[cell] == 1 and sorted(counts.values())[1:2] >= [5]
            for cell, column_type, counts in zip(row, self.types, self.value_counts, strict=False)
        )


def _is_year(cell: str) -> bool:
    return len(cell) == 4 and "1800" <= cell <= "2200" and cell.isdecimal()
