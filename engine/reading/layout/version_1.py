"""The layout detection of release 0.1.0, for the uploads that it stored.

Saved views identify rows and columns as this code reads them, so its decisions must not change.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from gainscope.engine.core.formatting import format_count
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.layout.cells import CENSORED_VALUE, Row, SampleProfile, count_filled
from gainscope.engine.reading.layout.labels import (
    QUALTRICS_KEY,
    has_duplicates,
    is_group_row,
    is_header_decoration,
    is_index_name_row,
    join_header_rows,
)
from gainscope.engine.reading.layout.result import Layout
from gainscope.engine.reading.messages import quote_row
from gainscope.engine.reading.options import FileOptions

_MAX_HEADER_OFFSET = 30


def detect_layout(rows: Sequence[Row], options: FileOptions) -> Layout:
    """Detect the layout from `rows`, a sample that starts after `options.skip_rows`."""
    profile = SampleProfile(rows)
    top = 0 if options.skip_rows is not None else _find_table_start(rows, profile)
    header_count = options.header_rows
    texts = []
    if header_count is None:
        top, header_count = _find_header(rows, top, profile)
        if header_count == 0:
            texts.append("The first row looks like data, so columns are numbered (--header-rows).")
        elif header_count == 2:
            texts.append("Column names are joined from two header rows (--header-rows).")
    if titles := [row for row in rows[:top] if any(row)]:
        texts.insert(
            0,
            f"Skipped {format_count(len(titles), 'row')} above the table, "
            f"from {quote_row(titles[0])} (--skip-rows).",
        )
    data_start = top + header_count
    header = list(rows[top:data_start])
    if header_count and options.header_rows is None and data_start + 1 < len(rows):
        next_row = rows[data_start]
        if is_header_decoration(next_row):
            texts.append(f"Skipped {quote_row(next_row)} below the header (--header-rows).")
            data_start += 1
        elif header_count == 2 and is_index_name_row(next_row, header[-1]):
            pairs = zip_longest(next_row, header[0], fillvalue="")
            header[0] = [index_name or label for index_name, label in pairs]
            data_start += 1
    return Layout(data_start, _build_labels(header, rows[data_start:]), list(map(Note, texts)))


def _find_header(rows: Sequence[Row], top: int, profile: SampleProfile) -> tuple[int, int]:
    """Return the first row and the row count of the header of the table that starts near `top`."""
    if not profile.is_header(rows[top]):
        return top, 0
    if _has_second_header_row(rows, top, profile):
        return top, 2
    if top and is_group_row(rows[top - 1], rows[top]):
        return top - 1, 2
    return top, 1


def _find_table_start(rows: Sequence[Row], profile: SampleProfile) -> int:
    """Return the index of the first row below any titles and comments."""
    widths = list(map(count_filled, rows))
    lower_widths = sorted(filter(None, widths[len(rows) // 2 :])) or [max(widths)]
    median_width = lower_widths[len(lower_widths) // 2]
    first = next(
        index
        for index, width in enumerate(widths)
        if 2 * width > median_width or _is_header_over_index(rows[index])
    )
    for index in range(first + 1, min(first + _MAX_HEADER_OFFSET, len(rows) // 2)):
        if widths[index] >= median_width and _is_header_after_preamble(rows, index, profile):
            return index
    # If a wider text row follows, `first` is a title or a row of group names.
    for index in range(first + 1, min(first + _MAX_HEADER_OFFSET, len(rows) - 1)):
        match_count, mismatch_count = profile.count_type_matches(rows[index])
        is_wider = widths[index] > max(widths[first:index])
        if is_wider and mismatch_count > match_count and not profile.has_repeated_text(rows[index]):
            return first if index == first + 1 and _is_header_over_index(rows[first]) else index
        if match_count > mismatch_count and widths[index] >= median_width:
            break
    if not profile.is_header(rows[first]):
        # Sparse rows above `first` are data too, up to a header with some empty labels.
        while first and widths[first - 1] and len(previous := rows[first - 1]) == len(rows[first]):
            match_count, mismatch_count = profile.count_type_matches(previous)
            if widths[first - 1] == 1 and not (match_count or profile.has_repeated_text(previous)):
                break
            first -= 1
            if mismatch_count:
                break
    return first


def _is_header_after_preamble(rows: Sequence[Row], index: int, profile: SampleProfile) -> bool:
    """Return True if row `index` is a header below comments, or below metadata and a blank row."""
    row, preamble = rows[index], list(filter(any, rows[:index]))
    if len(preamble) < 2 or row[0].startswith("#") or not profile.is_complete_header(row):
        return False
    if all(line[0].startswith("#") for line in preamble):
        return True
    return not any(rows[index - 1]) and not any(
        count_filled(line) == count_filled(row) and not profile.count_type_matches(line)[1]
        for line in preamble[1:]
    )


def _is_header_over_index(row: Row) -> bool:
    """Return True if only the first cell is empty, as in a header above an unnamed index."""
    return len(row) > 1 and not row[0] and all(row[1:])


def _has_second_header_row(rows: Sequence[Row], top: int, profile: SampleProfile) -> bool:
    """Return True if the row below the header row `top` has units or the rest of the labels."""
    if top + 2 >= len(rows):
        return False
    upper, lower, third = rows[top : top + 3]
    match_count, mismatch_count = profile.count_type_matches(lower)
    if is_header_decoration(lower):
        return False
    if top + 3 < len(rows) and not match_count and third and QUALTRICS_KEY in third[0]:
        return True
    is_censored_data = any(map(CENSORED_VALUE.match, lower))
    if not mismatch_count or profile.has_repeated_text(lower) or is_censored_data:
        return False
    if has_duplicates(upper) and not has_duplicates(_build_labels([upper, lower], [])):
        return True
    fills_text_column = any(
        cell and column_type == "text"
        for cell, column_type in zip(lower, profile.types, strict=False)
    )
    return not match_count and (mismatch_count > 1 or (len(lower) > 1 and not fills_text_column))


def _build_labels(header: Sequence[Row], data_rows: Sequence[Row]) -> list[str]:
    """Join the `header` rows into one label per column of `data_rows`."""
    width_counts = Counter(len(row) for row in data_rows if any(row))
    data_width = width_counts.most_common(1)[0][0] if width_counts else 0
    if not header:
        return [""] * max(data_width, 1)
    labels = join_header_rows(header)
    width = len(labels)
    if set(width_counts) == {width + 1} and any(row[-1] for row in data_rows if row):
        # R writes no label for its column of row names.
        return ["", *labels]
    if labels[0] == "#" and data_width == width - 1:
        # NumPy writes its header as a comment.
        return labels[1:]
    return labels
