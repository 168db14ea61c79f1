"""Paginate rows. Sorting runs on the shard that holds the sort column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.errors import InputError
from gainscope.engine.shard import LocalShard
from gainscope.engine.table import Table, require_table
from gainscope.engine.target.rows import Where, resolve_mask


@dataclass(frozen=True)
class RowPage:
    """One page of rows.

    Attributes:
        row_indices: each row's index in the table, which is also the index of `frame`.
        start: the offset of the page's first row among all matching rows.
        row_count: the number of matching rows on all pages.
    """

    frame: pd.DataFrame
    row_indices: Array
    start: int
    row_count: int

    def format_cells(self) -> list[list[str | None]]:
        """Return each row's cells as unrounded text, with None for missing values."""
        columns = [_format_series(series) for _, series in self.frame.items()]
        return [[column[row] for column in columns] for row in range(len(self.row_indices))]


def row_page(
    table: Table,
    where: Where | None = None,
    *,
    sort: str | None = None,
    descending: bool = False,
    start: int = 0,
    size: int = 50,
    columns: Sequence[str] | None = None,
) -> RowPage:
    """Return up to `size` rows of `where` (None for all rows), from offset `start`.

    If `start` is past the end, return the last page. In both sort directions, missing values come
    last and ties keep the table's order.
    """
    require_table(table)
    if start < 0 or size < 1:
        raise InputError(f"start must be at least 0 and size at least 1, not {start} and {size}.")
    mask = resolve_mask(table, where)
    row_count = int(np.count_nonzero(mask))
    if start >= row_count:
        start = max(row_count - 1, 0) // size * size
    page = slice(start, start + size)
    if sort is None:
        rows = np.flatnonzero(mask)[:: -1 if descending else 1][page]
    else:
        (shard,) = table.group_by_shard([sort])
        rows = shard.submit(_get_sorted_page, sort, np.packbits(mask), descending, page).result()
    return RowPage(table.frame(rows, columns), rows, start, row_count)


def _format_series(series: pd.Series) -> list[str | None]:
    texts = series.astype(str).tolist()
    suffix = ".0" if series.dtype.kind == "f" else ""
    return [text.removesuffix(suffix) if isinstance(text, str) else None for text in texts]


def _get_sorted_page(
    shard: LocalShard, name: str, packed_mask: Array, descending: bool, page: slice
) -> Array:
    column = shard.columns[name]
    mask: Mask = np.unpackbits(packed_mask, count=len(column.values)).view(bool)
    if column.is_ordered:
        group, index_in_group = shard.index.ordered_columns[list(shard.columns).index(name)]
        rows = group.get_sorted_rows(index_in_group)
        rows = rows[mask[rows]]
    else:
        rows = np.flatnonzero(mask & ~column.missing_mask)
        codes = column.values[rows]
        rows = rows[codes.astype(np.min_scalar_type(codes.max(initial=0))).argsort(kind="stable")]
    present_rows = _slice_descending(rows, column.values[rows], page) if descending else rows[page]
    missing_page = slice(max(page.start - len(rows), 0), max(page.stop - len(rows), 0))
    return np.concatenate([present_rows, np.flatnonzero(mask & column.missing_mask)[missing_page]])


def _slice_descending(rows: Array, values: Array, page: slice) -> Array:
    """Return a page of the stable descending order, given ascending `rows` and `values`."""
    run_stops = np.append(np.flatnonzero(values[1:] != values[:-1]) + 1, len(rows))
    mirrored = len(rows) - 1 - np.arange(page.start, min(page.stop, len(rows)))
    runs = run_stops.searchsorted(mirrored, side="right")
    run_starts = np.where(runs > 0, run_stops[runs - 1], 0)
    return np.asarray(rows[run_starts + run_stops[runs] - 1 - mirrored])
