"""Remove footers, repeated headers, and empty rows and columns from the cells below a header."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.convert import to_numpy
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.inference.tokens import normalize_text
from gainscope.engine.reading.layout.cells import SAMPLE_COLUMN_COUNT, SAMPLE_ROW_COUNT, Row
from gainscope.engine.reading.layout.footer import count_footer_rows
from gainscope.engine.reading.layout.result import Layout
from gainscope.engine.reading.layout.stacked_tables import find_second_table
from gainscope.engine.reading.layout.subtotals import find_subtotal_rows
from gainscope.engine.reading.messages import quote_row
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import ArrowArray, RawTable


def trim_grid(
    columns: list[ArrowArray], layout: Layout, options: FileOptions, is_truncated: bool = False
) -> RawTable:
    """Name `columns` and drop every row and column that is not data, with a note for each case.

    Items of `columns` are replaced in place to release their memory. `is_truncated` means that
    the last row is incomplete, which raises InputError unless it is a footer.
    """
    notes = list(layout.notes)
    width = len(layout.labels)
    labels = [*layout.labels, *[""] * (len(columns) - width)]
    footer_count = options.footer_rows
    infers_blocks = footer_count is None and not options.is_version_1
    if infers_blocks and (note := _remove_second_table(columns, layout, labels)):
        notes.append(note)
        is_truncated = False
        while len(columns) > width and _is_blank(columns[-1]):
            del columns[-1], labels[-1]
    if footer_count is None:
        footer_count = _detect_footer(columns)
        if is_truncated and not footer_count:
            raise InputError(
                "The file is cut off in the middle of its last row, "
                f"{quote_row(_get_stripped_row(columns, -1))}. "
                "Save or copy it again, or leave that row out with --footer-rows 1."
            )
    data_mask = _find_data_rows(columns, labels, footer_count, notes)
    if infers_blocks and len(columns) > 1:
        _exclude_subtotals(columns, data_mask, options, notes)
    row_count = int(data_mask.sum())
    if not data_mask.all():
        is_prefix, arrow_mask = data_mask[:row_count].all(), pa.array(data_mask)
        for index, column in enumerate(columns):
            columns[index] = column[:row_count] if is_prefix else column.filter(arrow_mask)

    kept = [index for index, label in enumerate(labels) if label or not _is_blank(columns[index])]
    if extra_indices := [index for index in kept if index >= width]:
        _check_extra_column(columns, extra_indices[0], width)
    if row_count and (dropped_count := len(labels) - len(kept)):
        notes.append(Note(f"Skipped {format_count(dropped_count, 'empty column')} with no name."))
    names = make_column_names([labels[index] for index in kept], notes)
    named_columns = {name: columns[index] for name, index in zip(names, kept, strict=True)}
    return RawTable(row_count, named_columns, notes)


def get_row(columns: list[ArrowArray], row_index: int) -> list[str]:
    """Return one row as strings, with "" for null and NaN."""
    return _format_cells(column[row_index].as_py() for column in columns)


def _get_stripped_row(columns: list[ArrowArray], row_index: int) -> Row:
    return [cell.strip() for cell in get_row(columns, row_index)]


def _format_cells(cells: Iterable[object]) -> list[str]:
    return ["" if cell is None or cell != cell else str(cell) for cell in cells]


def _remove_second_table(columns: list[ArrowArray], layout: Layout, labels: Row) -> Note | None:
    """Truncate `columns` in place at the start of a second table, and return a note on it."""
    if any(column.type != pa.string() for column in columns):
        return None  # A second header would be text in every column.
    empty_rows = _find_equal_rows(columns, [""] * len(columns)).tolist()
    sampled = columns[:SAMPLE_COLUMN_COUNT]
    get_cells = partial(_get_stripped_row, sampled)
    found = find_second_table(sampled, labels[: len(sampled)], get_cells, empty_rows)
    if found is None:
        return None
    start, header_index = found
    excerpt = quote_row(_get_stripped_row(columns, header_index))
    count_text = format_count(len(columns[0]) - header_index - 1, "row")
    skip_text = "--skip-rows"
    if layout.data_skip_count is not None:
        skip_text += f" {layout.data_skip_count + header_index}"
    columns[:] = [column[:start] for column in columns]
    return Note(f"Skipped a second table, {excerpt}, of {count_text}. Read it with {skip_text}.")


def _exclude_subtotals(
    columns: list[ArrowArray], data_mask: Mask, options: FileOptions, notes: list[Note]
) -> None:
    get_cells = partial(_get_stripped_row, columns)
    if row_indices := find_subtotal_rows(columns, data_mask, get_cells, options.decimal):
        data_mask[row_indices] = False
        count_text = format_count(len(row_indices), "row")
        excerpt = quote_row(get_cells(row_indices[0]))
        notes.append(Note(f"Skipped {count_text} of totals, from {excerpt} (--footer-rows)."))


def _detect_footer(columns: list[ArrowArray]) -> int:
    tail = pa.array(_format_cells(columns[0][-SAMPLE_ROW_COUNT:].to_pylist()), pa.string())
    return count_footer_rows(
        lambda row_index: _get_stripped_row(columns, row_index),
        len(columns[0]),
        normalize_text(tail).to_pylist(),
    )


def _find_data_rows(
    columns: list[ArrowArray], labels: Row, footer_count: int, notes: list[Note]
) -> Mask:
    """Return the mask of rows that are not empty, footer or header. Append to `notes`.

    With one column, an empty row is a missing value and a repeat of the header is data.
    """
    row_count, is_multi_column = len(columns[0]), len(columns) > 1
    footer_start = max(0, row_count - footer_count)
    data_mask = np.arange(row_count) < footer_start
    empty_rows = _find_equal_rows(columns, [""] * len(columns))
    if is_multi_column and len(empty_rows):
        data_mask[empty_rows] = False
        notes.append(Note(f"Skipped {format_count(len(empty_rows), 'empty row')}."))
    if len(footer_rows := np.setdiff1d(np.arange(footer_start, row_count), empty_rows)):
        count_text = format_count(len(footer_rows), "row")
        excerpt = quote_row(_get_stripped_row(columns, int(footer_rows[0])))
        notes.append(Note(f"Skipped {count_text} below the table, from {excerpt} (--footer-rows)."))
    if is_multi_column and any(labels) and len(header_rows := _find_equal_rows(columns, labels)):
        data_mask[header_rows] = False
        notes.append(Note(f"Skipped {format_count(len(header_rows), 'repeat')} of the header."))
    return data_mask


def _check_extra_column(columns: list[ArrowArray], column_index: int, width: int) -> None:
    """Raise if a column beyond the header is mostly empty, since its rows are then misaligned."""
    blank_mask = to_numpy(_match_cell(columns[column_index], ""))
    if 2 * blank_mask.sum() >= len(blank_mask):
        row_index = int(np.argmin(blank_mask))
        raise InputError(
            f"Row {row_index + 1:,} has more cells than the {width:,} columns of the table: "
            f"{quote_row(get_row(columns, row_index))}. Put quotes around any cell that "
            "holds the separator, or set --separator or --skip-rows."
        )


def _find_equal_rows(columns: list[ArrowArray], cells: Row) -> Array:
    """Return the indices of the rows that equal `cells`."""
    row_indices = np.flatnonzero(to_numpy(_match_cell(columns[0], cells[0])))
    for column, cell in zip(columns[1:], cells[1:], strict=True):
        if not len(row_indices):
            break
        row_indices = row_indices[to_numpy(_match_cell(column.take(row_indices), cell))]
    return row_indices


def _match_cell(column: ArrowArray, cell: str) -> ArrowArray:
    """Return the mask of trimmed values equal to `cell`. Null and NaN equal ""."""
    if column.type != pa.string():
        return pc.and_(column.is_null(nan_is_null=True), not cell)
    return pc.equal(pc.utf8_trim(column, " \t\x1a\ufeff"), cell).fill_null(not cell)


def _is_blank(column: ArrowArray) -> bool:
    # A short prefix usually decides without scanning the column.
    return all(pc.all(_match_cell(part, ""), min_count=0).as_py() for part in (column[:8], column))
