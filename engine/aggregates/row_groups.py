"""The groups of rows that a scatterplot draws in different colors."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gainscope.engine.aggregates.row_sets import RowSets
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.column import Array

REST, SELECTED, BASELINE, LEFT_OUT = range(4)
"""The group indices. `REST` is every row in scope that is in no other group."""


class RowGroups(NamedTuple):
    """Disjoint subsets of the scope. Unlike in `RowSets`, a baseline needs no selection."""

    selected: Subset | None = None
    baseline: Subset | None = None
    left_out: Subset | None = None

    @classmethod
    def from_row_sets(cls, row_sets: RowSets) -> RowGroups:
        return cls(row_sets.selected, row_sets.baseline, row_sets.left_out)

    def get_group_indices(self, rows: Array) -> Array:
        indices = np.zeros(len(rows), np.uint8)
        for group, subset in enumerate(self, start=SELECTED):
            if subset:
                indices[subset.mask[rows]] = group
        return indices

    def count_groups(self, totals: Array, count_rows: Callable[[Subset], Array]) -> Array:
        """Return counts of shape `(4, *totals.shape)`. `REST` is obtained by subtraction."""
        counts = np.zeros((4, *totals.shape), totals.dtype)
        counts[REST] = totals
        for group, subset in enumerate(self, start=SELECTED):
            if subset:
                counts[group] = count_rows(subset)
                counts[REST] -= counts[group]
        return counts

    def count_compared(self, counts: Array) -> Array:
        """Return the denominator of the selected rate, from the result of `count_groups`."""
        compared: Array = counts[SELECTED] + counts[BASELINE if self.baseline else REST]
        return compared
