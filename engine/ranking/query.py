"""The input of a split search: each row's class and stratum, in a form that is small to send."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.index.bit_planes import pack_planes

Measure = Literal["gain_ratio", "information_gain"]

CHANCE_LEVEL = 0.05
MIN_DENOMINATOR_FRACTION = 0.75
TIE_TOLERANCE = 1e-12
"""Gains or scores that differ by less than this are tied."""


@dataclass(frozen=True)
class ScoringOptions:
    """The keywords of `rank` that affect scoring."""

    measure: Measure = "gain_ratio"
    textbook: bool = False
    bands: bool = True
    chance: bool = True
    min_side: int = 1


@dataclass(frozen=True, eq=False)
class RankingQuery:
    """The contingency-table cell of every row, and the scoring options.

    A row's *cell* is `stratum * class_count + class`, or `totals.size` if it is out of scope.
    Strata are the groups that the given splits make; without any, there is one. A *total gain* is
    an information gain in bits, times `row_count`.

    Attributes:
        planes: `[plane, word]`, each row's cell as bit planes.
        totals: `[stratum, class]` of `int32`, the rows in each cell.
        table_row_count: all rows, in scope or not.
        column_count: the number of comparisons that the chance threshold corrects for.
    """

    planes: Array
    totals: Array
    table_row_count: int
    column_count: int
    options: ScoringOptions

    @classmethod
    def from_cells(
        cls, cells: Array, totals: Array, column_count: int, options: ScoringOptions
    ) -> RankingQuery:
        """Pack `cells[row]`, which must be one byte each if there are only two cells."""
        cell_count = totals.size + int(totals.sum() < len(cells))
        planes = np.zeros(((cell_count - 1).bit_length(), -(-len(cells) // 64)), np.uint64)
        pack_planes(planes, cells)
        return cls(planes, totals.astype(np.int32), len(cells), column_count, options)

    @cached_property
    def row_count(self) -> int:
        """The number of rows in scope."""
        return int(self.totals.sum())

    @property
    def covers_all_rows(self) -> bool:
        return self.row_count == self.table_row_count

    @property
    def has_bands(self) -> bool:
        return self.options.bands and not self.options.textbook

    @property
    def tie_tolerance(self) -> float:
        """`TIE_TOLERANCE` in units of total gain."""
        return TIE_TOLERANCE * self.row_count

    @cached_property
    def contrasted_classes(self) -> list[int]:
        """The classes by whose rate levels are sorted: those in scope, or the second of two."""
        classes: list[int] = np.flatnonzero(self.totals.sum(axis=0)).tolist()
        return classes[-1:] if len(classes) == 2 else classes

    @cached_property
    def entropy(self) -> float:
        """The entropy of the class given the stratum, in bits: the largest possible gain."""
        fractions = self.totals / np.maximum(self.totals.sum(axis=1, keepdims=True), 1)
        return float(-(self.totals * np.log2(fractions + (fractions == 0))).sum() / self.row_count)

    @property
    def max_total_gain(self) -> float:
        """The total gain of a perfect split."""
        return self.entropy * self.row_count

    @cached_property
    def denominator(self) -> Array:
        """`[weight, minimum]`, where a score is `gain / max(weight * split_info, minimum)`."""
        if self.options.measure == "information_gain":
            return np.array([0.0, 1.0])
        minimum = 0 if self.options.textbook else MIN_DENOMINATOR_FRACTION * min(self.entropy, 1)
        return np.array([1.0, max(minimum, 1e-30)])

    @cached_property
    def kernel_parameters(self) -> Array:
        """`[*denominator, chance threshold at cost 0, min_side]`, for the bound kernels."""
        return np.array([*self.denominator, self.get_chance_threshold(0), self.options.min_side])

    @cached_property
    def degrees_of_freedom(self) -> int:
        """Those of a two-way split, summed over the strata."""
        return max(1, int(np.maximum((self.totals > 0).sum(axis=1) - 1, 0).sum()))

    def get_chance_threshold(self, cost: Array | float, branch_count: Array | int = 2) -> Array:
        """Return the total gain that a split of this `cost` must exceed to be above chance.

        More classes, strata or branches raise the gain of a random split. The correction is the
        Laurent-Massart bound on a chi-squared tail, for all degrees of freedom but the first.
        """
        if not self.options.chance:
            return np.full(np.shape(cost), self.tie_tolerance)
        base = cost + math.log2(self.column_count / CHANCE_LEVEL)
        extra = np.maximum(self.degrees_of_freedom * (branch_count - 1) - 1, 0) / math.log(2)
        return np.asarray(base + np.sqrt(extra * base) + extra / 2)

    def satisfies_min_side(self, left_sizes: Array) -> Mask:
        """Test whether splits with `left_sizes` rows on the left have `min_side` on both sides."""
        min_side = self.options.min_side
        return (left_sizes >= min_side) & (left_sizes <= self.row_count - min_side)

    def get_gain_for_score(self, score: Array | float, split_info: Array | float = 0) -> Array:
        """Return the total gain at which a split with `split_info` has `score`."""
        weight, minimum = self.denominator
        return np.asarray(score * self.row_count * np.maximum(weight * split_info, minimum))

    def compute_score(self, total_gain: Array, split_info: Array | float = 0) -> Array:
        """Invert `get_gain_for_score`."""
        return np.asarray(total_gain / self.get_gain_for_score(1, split_info))

    @cached_property
    def scope_digest(self) -> bytes:
        """A hash of which rows are out of scope. Valid only if some are."""
        return hashlib.sha256(self.get_cell_bitmap(self.totals.size)).digest()

    def get_cell_size(self, cell: int) -> int:
        """Return the rows in `cell`, which may be the cell of the rows out of scope."""
        is_outside = cell == self.totals.size
        return self.table_row_count - self.row_count if is_outside else int(self.totals.flat[cell])

    def get_cell_bitmap(self, cell: int) -> Array:
        """Return `[word]`, the rows of `cell`. It may be a view of `planes`: do not modify it."""
        matches = (plane if cell >> i & 1 else ~plane for i, plane in enumerate(self.planes))
        words: Array = reduce(np.bitwise_and, matches)
        if not cell:  # The padding after the last row also encodes cell 0.
            words[-1] &= np.uint64(2**64 - 1 >> -self.table_row_count % 64)
        return words

    def get_cell_mask(self, cell: int) -> Mask:
        packed = self.get_cell_bitmap(cell).view(np.uint8)
        return np.unpackbits(packed, count=self.table_row_count, bitorder="little").view(bool)

    def get_cell_rows(self, cell: int) -> Array:
        return np.flatnonzero(self.get_cell_mask(cell))

    def is_in_scope(self, rows: Array) -> Mask:
        digits = self.planes.view(np.uint8)[:, rows >> 3] >> (rows & 7) & 1
        cells = (digits << np.arange(len(digits))[:, None]).sum(axis=0)
        return np.asarray(cells < self.totals.size)
