"""Resolve a condition, a selection or a Boolean array to a row mask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gainscope.engine.conditions import parse_condition
from gainscope.engine.core.column import Mask
from gainscope.engine.core.errors import InputError
from gainscope.engine.derived import include_time_parts
from gainscope.engine.selection import Rows, Selection
from gainscope.engine.table import Table


@dataclass(frozen=True, eq=False)
class ResolvedRows:
    """A row mask and its origin. Passing it as a `Where` skips evaluation.

    Attributes:
        mask: one Boolean per table row. It may be shared, so it must not be written to.
        columns: the columns that `source` selects on, with their time parts.
        source: the selection that produced `mask`, or None if the caller gave a mask.
    """

    mask: Mask
    columns: tuple[str, ...] = ()
    source: Selection | None = None

    def to_selection(self) -> Selection:
        """Return `source`, or the row indices of `mask` if there is none."""
        if self.source is not None:
            return self.source
        return Rows(tuple(np.flatnonzero(self.mask).tolist()))


Where = str | Selection | Mask | Sequence[bool] | ResolvedRows
"""A SQL condition, a selection, or one Boolean per row."""


def resolve_rows(table: Table, where: Where) -> ResolvedRows:
    """Evaluate `where` on `table`. A NumPy mask is validated but not copied."""
    if isinstance(where, ResolvedRows):
        return where
    if isinstance(where, str):
        where = parse_condition(where, table)
    if isinstance(where, Selection):
        return ResolvedRows(where.mask(table), include_time_parts(where.columns(), table), where)
    return ResolvedRows(_validate_mask(table, where))


def resolve_mask(table: Table, where: Where | None) -> Mask:
    """Return the mask of `where`, or of all rows if it is None."""
    return np.ones(table.n_rows, bool) if where is None else resolve_rows(table, where).mask


def to_selection(table: Table, where: Where) -> Selection:
    """Convert `where` to a selection without evaluating it. A mask becomes its row indices."""
    if isinstance(where, Selection):
        return where
    if isinstance(where, str):
        return parse_condition(where, table)
    return resolve_rows(table, where).to_selection()


def _validate_mask(table: Table, values: Any) -> Mask:
    if str(getattr(values, "dtype", "")) in ("boolean", "bool[pyarrow]"):
        values = values.fillna(False).astype(bool)
    mask = np.asarray(values)
    if mask.dtype != bool or mask.shape != (table.n_rows,):
        raise InputError(
            f"A mask needs one Boolean for each of the {table.n_rows:,} rows, "
            f"not {mask.size:,} values of type {mask.dtype}."
        )
    if isinstance(values, pd.Series) and _is_permutation(values.index, table.row_labels):
        raise InputError(
            "The mask's index has the table's rows in another order. Reindex it to the table's "
            "order, or pass mask.to_numpy() to ignore the index."
        )
    return mask


def _is_permutation(index: pd.Index, row_labels: pd.Index) -> bool:
    """Return True if `index` has the labels of `row_labels` in a different order."""
    if index.nlevels != row_labels.nlevels or index.equals(row_labels):
        return False
    return bool(index.isin(row_labels).all() and row_labels.isin(index).all())
