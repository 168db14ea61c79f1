"""Detect a sentinel, such as -999, that a file appears to use for missing values."""

from __future__ import annotations

from collections import Counter

from gainscope.engine.table import Table

_MAX_SENTINEL = -99
_MIN_COLUMN_COUNT = 3


def detect_missing_sentinel(table: Table) -> tuple[int, int] | None:
    """Return a large negative integer that is the minimum of several columns, and their count.

    Columns with a symmetric range, such as -100 to 100, are not counted. The result is only a
    suggestion: the reader never applies it.
    """
    minimum_counts = Counter(
        int(minimum)
        for info in table.infos
        if isinstance(minimum := info.min, int | float)
        and minimum <= _MAX_SENTINEL
        and minimum == int(minimum)
        and info.max != -minimum
    )
    for sentinel, column_count in minimum_counts.most_common(1):
        if column_count >= _MIN_COLUMN_COUNT:
            return sentinel, column_count
    return None
