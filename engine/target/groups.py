"""Groups of dependent rows: their intraclass correlation, and a split's design effect.

docs/scoring.md defines both. A row's *residual* is its class indicator, or its value for a numeric
target, less the mean of its stratum.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.formatting import format_count
from gainscope.engine.target.group_keys import GroupCodes, GroupKey

GroupBy = str | GroupKey | None
"""The `group_by` argument: "auto", None for independent rows, a column's name, or a key."""


class Correlations(NamedTuple):
    """The correlation of two rows' residuals: in one group, and in groups of consecutive values."""

    intraclass: float
    adjacent: float


@dataclass(frozen=True, eq=False)
class GroupedRows:
    """The rows in scope, by group.

    Attributes:
        groups: the groups of the whole table.
        rows: the indices of the rows in scope, or a slice of all rows.
        strata: the stratum of each of `rows`, or None if there is only one.
    """

    groups: GroupCodes
    rows: Array | slice
    strata: Array | None = None

    @cached_property
    def codes(self) -> Array:
        """The group of each of `rows`."""
        return self.groups.codes[self.rows]

    @cached_property
    def sizes(self) -> Array:
        """The number of `rows` in each group, which may be 0."""
        if isinstance(self.rows, slice):
            return self.groups.sizes
        return np.bincount(self.codes, minlength=len(self.groups.sizes))

    @cached_property
    def group_count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    def drop_missing(self) -> GroupedRows:
        """Return only the rows that have a value of the key."""
        if self.groups.value_count == len(self.groups.sizes):
            return self
        indices = np.flatnonzero(self.codes < self.groups.value_count)
        rows = indices if isinstance(self.rows, slice) else self.rows[indices]
        return GroupedRows(self.groups, rows, None if self.strata is None else self.strata[indices])

    def compute_correlations(self, values: Array) -> Correlations:
        """Return the correlations of `values[table row]`: floats, or class indices.

        Call `drop_missing` first, or a class that is frequent where the key is missing inflates
        them.
        """
        row_count, occupied = len(self.codes), np.flatnonzero(self.sizes)
        if row_count == len(occupied):
            return Correlations(0, 0)
        sizes = self.sizes[occupied]
        total_squares = between_squares = adjacent_products = 0.0
        for variable in _iter_variables(values[self.rows]):
            sums, squares = self._sum_residuals(variable)
            means = sums[occupied] / sizes
            total_squares += squares
            between_squares += float((means * means * sizes).sum())
            adjacent_products += float((means[1:] * means[:-1]).sum())
        if not total_squares > 0:
            return Correlations(0, 0)
        variance = total_squares / row_count
        within_variance = (total_squares - between_squares) / (row_count - len(occupied))
        return Correlations(
            # Rounding removes the dependence on the order of summation.
            round(min(max(1 - within_variance / variance, 0), 1), 10),
            round(adjacent_products / max(len(occupied) - 1, 1) / variance, 10),
        )

    def compute_design_effect(self, side: Array, correlation: float) -> float:
        """Return the design effect of `side[table row]`, which is at least 1.

        `side` is a split's mask, or a model's float predictions.
        """
        group_squares = row_squares = 0.0
        for variable in _iter_variables(side[self.rows]):
            sums, squares = self._sum_residuals(variable)
            group_squares += float((sums * sums).sum())
            row_squares += squares
        return max(1 + correlation * (group_squares / row_squares - 1), 1) if row_squares else 1

    def _sum_residuals(self, variable: Array) -> tuple[Array, float]:
        """Return each group's sum of the residuals of `variable`, and their sum of squares."""
        group_count = len(self.sizes)
        if self.strata is None and variable.dtype == bool:
            true_count = int(np.count_nonzero(variable))
            rate = true_count / len(variable)
            counts = np.bincount(self.codes.compress(variable), minlength=group_count)
            return counts - rate * self.sizes, true_count * (1 - rate)
        if self.strata is None:
            residuals = variable - variable.mean()
        else:
            means = np.bincount(self.strata, variable) / np.maximum(np.bincount(self.strata), 1)
            residuals = variable - means[self.strata]
        return np.bincount(self.codes, residuals, group_count), float((residuals**2).sum())


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups that an analysis allows for.

    Attributes:
        correlation: the target's intraclass correlation, from 0 to 1.
        is_automatic: whether `key` was detected, and not named by the caller.
    """

    key: GroupKey
    correlation: float
    is_automatic: bool
    grouped_rows: GroupedRows = field(repr=False)

    @property
    def count(self) -> int:
        """The number of groups in scope."""
        return self.grouped_rows.group_count

    @property
    def text(self) -> str:
        """The groups as a counted noun, such as "5,111 orders"."""
        rows = self.grouped_rows
        missing_count = int(rows.sizes[rows.groups.value_count :].sum())
        text = self.key.format_count(self.count - missing_count)
        return f"{text} and {format_count(missing_count, 'single row')}" if missing_count else text

    @property
    def max_design_effect(self) -> float:
        """An upper bound on the design effect of any split."""
        return 1 + self.correlation * (int(self.grouped_rows.sizes.max()) - 1)

    def compute_design_effect(self, side: Array) -> float:
        """Return the factor by which the groups inflate the chance gain of `side[table row]`."""
        return self.grouped_rows.compute_design_effect(side, self.correlation)


def _iter_variables(values: Array) -> Iterator[Array]:
    """Yield float `values` scaled to at most 1, or the indicator of each class that occurs.

    Of two classes only one is yielded, because the other has the same sums of squares.
    """
    if values.dtype.kind == "f":
        yield values / (np.abs(values).max(initial=0) or 1)
    elif values.max(initial=0) <= 1:
        yield values.astype(bool, copy=False)
    else:
        for class_index in np.flatnonzero(np.bincount(values)):
            yield values == class_index
