"""The dimensions of a shard's index arrays, which are also the shapes that kernels compile for."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.parallel import CORE_COUNT
from gainscope.engine.index.bit_planes import allocate_aligned

GRID_BIN_COUNT = 64
"""The minimum number of bins in a column. The search for bands starts on this grid."""

ROWS_PER_WORD = 32
"""The rows in one word of a column's sorted order."""

COLUMN_BATCH_SIZE = 256
"""The maximum number of columns in one call of a bound kernel."""

_MAX_SMALL_VALUES = 2**19
_MIN_PARTITIONED_WORK = 2**30
"""In rows times bins, summed over columns. Less work than this stays in one partition."""


@dataclass(frozen=True)
class IndexShape:
    """The size of a shard, and the padded sizes that derive from it."""

    row_count: int
    column_count: int

    @property
    def is_small(self) -> bool:
        """Whether sizes are padded to powers of two, so that tables share compiled kernels."""
        return self.row_count * self.column_count <= _MAX_SMALL_VALUES

    @property
    def padded_row_count(self) -> int:
        if self.is_small:
            return _round_up_to_power_of_two(self.row_count, minimum=1024)
        return math.ceil(self.row_count / 512) * 512

    @property
    def candidate_batch_size(self) -> int:
        """The number of candidate splits that one kernel call scores."""
        return 2**10 if self.is_small else 2**12 if self.column_count < 2**12 else 2**14

    @property
    def bin_count(self) -> int:
        """The bins in an ordered column. More bins take longer to count, and prune more rows."""
        # In a wide table, few columns come close enough to the cutoff for their rows to be scanned.
        if self.row_count < max(2**15, 200 * self.column_count):
            return GRID_BIN_COUNT
        return GRID_BIN_COUNT * (2 if self.row_count < 2**19 else 4)

    def allocate_partitions(self, column_count: int, fine_column_count: int = 0) -> list[Array]:
        """Allocate zeroed `[column, plane, word]` bit planes, in partitions of equal width.

        The first `fine_column_count` columns get planes for `bin_count` bins. A partition with
        none of them gets planes for `GRID_BIN_COUNT` bins. The last partition may have padding.
        """
        width = self._get_partition_width(column_count, fine_column_count)
        bin_counts = (
            self.bin_count if start < fine_column_count else GRID_BIN_COUNT
            for start in range(0, column_count, width)
        )
        word_count = self.padded_row_count // 64
        return [
            allocate_aligned((width, bin_count.bit_length(), word_count), np.uint64)
            for bin_count in bin_counts
        ]

    def _get_partition_width(self, column_count: int, fine_column_count: int) -> int:
        grid_column_count = column_count - fine_column_count
        total_bins = fine_column_count * self.bin_count + grid_column_count * GRID_BIN_COUNT
        work = total_bins * self.padded_row_count
        # Several partitions for each core balance the load.
        is_long = work > 16 * _MIN_PARTITIONED_WORK and column_count <= COLUMN_BATCH_SIZE
        partition_count = 1
        if work >= _MIN_PARTITIONED_WORK:
            partition_count = min((4 if is_long else 2) * CORE_COUNT, column_count)
        width = math.ceil(column_count / partition_count)
        if self.is_small:
            width = _round_up_to_power_of_two(column_count, minimum=8)
        if width > COLUMN_BATCH_SIZE:
            return width + -width % 32  # A multiple of 32 lets XLA vectorize over columns.
        if partition_count > 1:  # Padding columns are counted too, so minimize them.
            return min(range(width, 2 * width // 3, -1), key=lambda w: -column_count % w)
        return width


def _round_up_to_power_of_two(size: int, minimum: int) -> int:
    return max(minimum, 1 << (size - 1).bit_length())
