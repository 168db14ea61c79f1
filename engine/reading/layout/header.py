"""Select the best-scoring layout for the first rows of a grid, and describe it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from gainscope.engine.core.errors import NoRowsError
from gainscope.engine.core.formatting import format_count, truncate_text
from gainscope.engine.core.notes import LayoutPreview, Note
from gainscope.engine.reading.layout import version_1
from gainscope.engine.reading.layout.cells import Row, classify_cell, count_comment_rows
from gainscope.engine.reading.layout.labels import is_index_name_row, join_header_rows
from gainscope.engine.reading.layout.result import Layout
from gainscope.engine.reading.layout.scoring import Candidate, LayoutScorer
from gainscope.engine.reading.layout.stacked_tables import find_first_table_end
from gainscope.engine.reading.messages import quote_row
from gainscope.engine.reading.options import FileOptions

_MIN_CERTAIN_MARGIN = 0.35
_PREVIEW_ROWS_BEFORE = 6
_PREVIEW_ROWS_AFTER = 5
_PREVIEW_COLUMN_COUNT = 8
_PREVIEW_CELL_LENGTH = 40


def detect_layout(
    rows: Sequence[Row], options: FileOptions, skip_counts: Sequence[int] | None = None
) -> Layout:
    """Detect the layout from `rows`, a sample that starts after `options.skip_rows`.

    `skip_counts` has the `skip_rows` value that makes each row the first, if the format has one.
    """
    if not any(map(any, rows)):
        raise NoRowsError("The file has no rows.")
    if options.is_version_1:
        return version_1.detect_layout(rows, options)
    comment_count = count_comment_rows([row[0] if row else "" for row in rows])
    rows = rows[: find_first_table_end(rows, comment_count)]
    scorer = LayoutScorer(rows, comment_count)
    best, *others = scorer.score_candidates(options.skip_rows is None, options.header_rows)
    _, start, data_start = best
    label_rows = list(range(start, min(data_start, len(rows))))
    if options.header_rows is None:
        label_rows = scorer.get_label_rows(start, data_start)
    texts = _describe_layout(rows, best, label_rows, options)
    labels = _build_labels([rows[index] for index in label_rows], rows[data_start:], texts)
    if start < comment_count and comment_count > 1:
        labels[0] = labels[0].lstrip("# ")

    is_uncertain = bool(others) and others[0].cost - best.cost < _MIN_CERTAIN_MARGIN
    if is_uncertain and not texts and options.skip_rows is None:
        texts = [f"The header was taken to be {quote_row(rows[start])} (--skip-rows)."]
    notes = list(map(Note, texts))
    if notes and skip_counts is not None:
        is_uncertain &= options.skip_rows is None and options.header_rows is None
        preview = _build_preview(rows, skip_counts, best, is_uncertain)
        notes[0] = replace(notes[0], layout_preview=preview)
    return Layout(data_start, labels, notes, next(iter((skip_counts or ())[data_start:]), None))


def _describe_layout(
    rows: Sequence[Row], layout: Candidate, label_rows: list[int], options: FileOptions
) -> list[str]:
    texts = []
    if titles := [row for row in rows[: layout.header_start] if any(row)]:
        texts.append(
            f"Skipped {format_count(len(titles), 'row')} above the table, "
            f"from {quote_row(titles[0])} (--skip-rows)."
        )
    if options.header_rows is not None:
        return texts
    if not label_rows:
        texts.append("The first row looks like data, so columns are numbered (--header-rows).")
    elif len(label_rows) > 1:
        count_text = "two" if len(label_rows) == 2 else len(label_rows)
        texts.append(f"Column names are joined from {count_text} header rows (--header-rows).")
    return texts + [
        f"Skipped {quote_row(rows[index])} below the header (--header-rows)."
        for index in range(layout.header_start, layout.data_start)
        if index not in label_rows
    ]


def _build_preview(
    rows: Sequence[Row], skip_counts: Sequence[int], layout: Candidate, is_uncertain: bool
) -> LayoutPreview:
    """Return the non-empty rows around the header of `layout`."""
    _, header_start, data_start = layout
    filled = [index for index, row in enumerate(rows) if any(row)]
    before = [index for index in filled if index < header_start]
    if len(before) > _PREVIEW_ROWS_BEFORE:
        before = [*before[:2], *before[2 - _PREVIEW_ROWS_BEFORE :]]
    header = [index for index in filled if header_start <= index < data_start]
    after = [index for index in filled if index >= data_start][:_PREVIEW_ROWS_AFTER]
    preview_rows = tuple(
        (
            skip_counts[index],
            tuple(
                truncate_text(cell, _PREVIEW_CELL_LENGTH)
                for cell in rows[index][:_PREVIEW_COLUMN_COUNT]
            ),
        )
        for index in (*before, *header, *after)
    )
    return LayoutPreview(preview_rows, len(before), len(before) + len(header), is_uncertain)


def _build_labels(header: list[Row], data_rows: Sequence[Row], texts: list[str]) -> list[str]:
    """Join the `header` rows into one label per column of `data_rows`. Append notes to `texts`."""
    data_rows = [row for row in data_rows if any(row)]
    length_counts = Counter(map(len, data_rows))
    data_length, row_count = length_counts.most_common(1)[0] if length_counts else (0, 0)
    if not header:
        return [""] * max(data_length, 1)
    if len(header) > 2 and is_index_name_row(header[-1], header[-2]):
        pairs = zip_longest(header.pop(), header[0], fillvalue="")
        header[0] = [index_name or label for index_name, label in pairs]
    labels = join_header_rows(header)
    if labels[0] == "#" and data_length == len(labels) - 1:
        # NumPy writes its header as a comment.
        return labels[1:]
    if data_length <= len(labels) or row_count <= 0.9 * len(data_rows):
        return labels
    if data_length == len(labels) + 1 and _has_row_names(data_rows):
        texts.append("The header has one name too few, so the first column is taken for row names.")
        return ["", *labels]
    return [*labels, *[""] * (data_length - len(labels))]


def _has_row_names(rows: Sequence[Row]) -> bool:
    """Return True if the unlabeled cell of `rows` is the first, as R writes, and not the last."""
    min_fraction = 1 if classify_cell(rows[0][0]) == "time" else 0.9
    return sum(bool(row[-1]) for row in rows) >= min_fraction * len(rows)
