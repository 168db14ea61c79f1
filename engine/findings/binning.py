"""Discretize columns into `uint8` bins, for the pair and rule searches.

A binning is fitted on a row sample and can then be applied to any rows of the column. With a limit
of `max_bins`, present values get bins `0` to `bin_count - 1`, and missing values get `max_bins`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.level_pooling import MAX_UNPOOLED_LEVELS, MIN_LEVEL_ROWS


@dataclass(frozen=True, eq=False)
class OrderedBinning:
    """Bins of a number or a time: bin `i` holds `edges[i - 1] < value <= edges[i]`."""

    edges: Array
    max_bins: int

    @classmethod
    def from_sample(cls, sorted_values: Array, max_bins: int, ranks: Array) -> OrderedBinning:
        """Give each distinct value a bin if `max_bins` allows; otherwise cut at `ranks`.

        Args:
            sorted_values: the sample's present values, ascending.
            ranks: fewer than `max_bins` indices into `sorted_values`, whose values become edges.
        """
        edges = sorted_values[:-1][sorted_values[1:] != sorted_values[:-1]]
        return cls(edges if len(edges) < max_bins else np.unique(sorted_values[ranks]), max_bins)

    @property
    def bin_count(self) -> int:
        return len(self.edges) + 1

    def assign_bins(self, column: Column) -> Array:
        # With so few edges, one vectorized pass per edge is faster than a binary search per row.
        bins = np.zeros(len(column.values), np.uint8)
        for edge in self.edges:
            bins += (column.values > edge).view(np.uint8)
        bins[column.missing_mask] = self.max_bins
        return bins


@dataclass(frozen=True, eq=False)
class LevelBinning:
    """Bins of a category: bin `i` holds level `level_codes[i]`, and one more pools the others."""

    level_codes: Array
    level_count: int
    max_bins: int

    @classmethod
    def from_sample(cls, sample: Column, max_bins: int, *, pool_rare: bool) -> LevelBinning:
        """Keep the `max_bins - 1` most frequent levels, most frequent first.

        Args:
            pool_rare: whether to pool the levels that a ranking would pool, too.
        """
        sizes = count_levels(sample)
        level_codes = np.argsort(-sizes, kind="stable")[: max_bins - 1]
        if pool_rare and len(sizes) > MAX_UNPOOLED_LEVELS:
            level_codes = level_codes[sizes[level_codes] >= MIN_LEVEL_ROWS]
        return cls(level_codes, len(sizes), max_bins)

    @property
    def has_pool(self) -> bool:
        return len(self.level_codes) < self.level_count

    @property
    def bin_count(self) -> int:
        return len(self.level_codes) + self.has_pool

    def assign_bins(self, column: Column) -> Array:
        bin_by_code = np.full(self.level_count + 1, len(self.level_codes), np.uint8)
        bin_by_code[self.level_codes] = np.arange(len(self.level_codes))
        bin_by_code[-1] = self.max_bins
        return np.asarray(bin_by_code[column.values])


def sort_present_values(column: Column) -> Array:
    values = column.values[~column.missing_mask]
    values.sort()
    return values


def get_quantile_ranks(value_count: int, bin_count: int) -> Array:
    """Return the last sorted index of each equal-frequency bin except the highest."""
    return np.arange(1, bin_count) * value_count // bin_count - 1


def count_levels(column: Column) -> Array:
    """Return the row count of each level of a category."""
    assert column.levels is not None
    return np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
