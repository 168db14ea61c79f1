"""Compare the rows in scope that the splits of two columns take.

Side sizes and a row sample reject clearly different pairs. Every other pair is counted on all rows.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial, reduce

import numpy as np

from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column
from gainscope.engine.ranking import Attribute, Ranking
from gainscope.engine.selection import Selection
from gainscope.engine.table import SingleColumnTable
from gainscope.engine.target.near_duplicates import get_sample_rows

_SAMPLE_MARGIN = 6
"""In standard deviations, so that the sample, and with it row order, never changes a result."""


class SplitOverlap:
    """Tests pairs among `attributes`, by name. A bitmap is an `int` with a bit for each row."""

    def __init__(self, ranking: Ranking, attributes: Sequence[Attribute]) -> None:
        self._table, self._query = ranking.table, ranking.query
        self._sides = {x.name: x.side for x in attributes if x.side is not None}
        self._sizes = {x.name: x.side_row_count for x in attributes}
        rows = get_sample_rows(self._table.n_rows)
        self._sample_fraction = len(rows) / self._table.n_rows
        self._sample_scope = _to_bitmap(self._query.is_in_scope(rows))
        bitmaps = self._table.map_columns(_evaluate_sides, list(self._sides), self._sides, True)
        self._samples = {
            name: bitmap & self._sample_scope
            for name, bitmap in zip(self._sides, bitmaps, strict=True)
        }
        self._bitmaps: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._sides

    def has_overlap(self, first: str, second: str, min_overlap: float) -> bool:
        """Return True if the Jaccard index reaches `min_overlap` on both sides of the splits."""
        row_count = self._query.row_count
        sizes = self._sizes[first], self._sizes[second]
        smallest_side = min(*sizes, row_count - max(sizes))
        max_mismatches = smallest_side * (1 - min_overlap) / min_overlap
        if abs(sizes[0] - sizes[1]) > max_mismatches + 1 or self._exceeds_in_sample(
            self._samples[first] ^ self._samples[second], max_mismatches
        ):
            return False
        shared = (self._get_bitmap(first) & self._get_bitmap(second)).bit_count()
        mismatches = sum(sizes) - 2 * shared
        agreements = min(shared, row_count - shared - mismatches)
        return agreements >= min_overlap * (agreements + mismatches)

    def is_nested(self, inner: str, outer: str, min_fraction: float) -> bool:
        """Return True if `min_fraction` of `inner`'s smaller side is on that side of `outer`."""
        row_count, size = self._query.row_count, self._sizes[inner]
        shared = (self._get_bitmap(inner) & self._get_bitmap(outer)).bit_count()
        if 2 * size > row_count:
            size, shared = row_count - size, row_count - size - self._sizes[outer] + shared
        return shared >= min_fraction * size

    def _exceeds_in_sample(self, sample_bitmap: int, max_count: float) -> bool:
        expected = max_count * self._sample_fraction
        return sample_bitmap.bit_count() > expected + _SAMPLE_MARGIN * (math.sqrt(expected) + 1)

    def _get_bitmap(self, name: str) -> int:
        if self._sample_fraction == 1:
            return self._samples[name]
        if name not in self._bitmaps:
            sides = {name: self._sides[name]}
            [bitmap] = self._table.map_columns(_evaluate_sides, [name], sides, False)
            if not self._query.covers_all_rows:
                cells = map(self._query.get_cell_bitmap, range(self._query.totals.size))
                bitmap &= int.from_bytes(reduce(np.bitwise_or, cells).tobytes(), "little")
            self._bitmaps[name] = bitmap
        return self._bitmaps[name]


def _evaluate_sides(
    columns: list[Column], sides: Mapping[str, Selection], is_sample: bool
) -> list[int]:
    if is_sample:
        rows = get_sample_rows(len(columns[0].values))
        columns = [get_cached(x, "sample rows", partial(x.take_rows, rows)) for x in columns]
    return [_to_bitmap(sides[x.name].mask(SingleColumnTable(x))) for x in columns]


def _to_bitmap(mask: Array) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
