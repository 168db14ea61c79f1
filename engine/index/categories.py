"""The index of categories and labels: each level of each column is a numbered bin."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.level_pooling import MIN_LEVEL_ROWS
from gainscope.engine.index.bit_planes import store_bins
from gainscope.engine.index.shape import GRID_BIN_COUNT, IndexShape

MISSING_CODE = -1
RARE_CODE = -2
"""In `level_codes`, the bin of all values of a label that have under `MIN_LEVEL_ROWS` rows."""


def list_bin_codes(column: Column) -> Array:
    """Return the level codes of the bins of a category or label, without that of missing rows."""
    assert column.levels is not None
    if column.kind == "category":
        return np.arange(len(column.levels))
    sizes = np.bincount(column.values + 1)[1:]
    return np.append(np.flatnonzero(sizes >= MIN_LEVEL_ROWS), RARE_CODE)


class CategoryGroup:
    """A shard's categories and labels. Those of few bins come first, as bit planes.

    A column's bins are its levels sorted by name, then one bin for missing rows. A label's rare
    values share one bin. Bins are numbered consecutively across the group.

    Attributes:
        shard_indices: `[column]`, the index of each column in the shard.
        is_label: `[column]`.
        bin_starts: `[column + 1]`, each column's first bin, then the total number of bins.
        level_codes: `[bin]`, the index in `Column.levels`, `MISSING_CODE` or `RARE_CODE`.
        bin_sizes: `[bin]`, row counts.
        planes: partitions `[column, plane, word]` of the columns with few levels.
        edge_indices: `[2, bin]`, for those columns: where a bin starts and stops in the flattened
            `[edge, column]` output of `count_bins`.
        row_bins: `[row, column]`, for the other columns: each row's bin, numbered from their first.
    """

    def __init__(self, columns: Mapping[int, Column], shape: IndexShape):
        """Allocate the arrays for `columns`, keyed by shard index. `build_batch` fills them."""
        bin_codes = [list_bin_codes(column) for column in columns.values()]
        level_counts = np.array([len(codes) for codes in bin_codes])
        order = np.argsort(level_counts > GRID_BIN_COUNT, kind="stable")
        self.shape, self.shard_indices = shape, np.array(list(columns), np.intp)[order]
        self.columns = [columns[i] for i in self.shard_indices.tolist()]
        self.is_label = np.array([column.kind == "label" for column in self.columns])
        self._packed_count = packed_count = int(np.count_nonzero(level_counts <= GRID_BIN_COUNT))
        self.bin_starts = np.append(0, np.cumsum(level_counts[order] + 1))
        self.level_codes = np.concatenate(
            [np.append(bin_codes[i], MISSING_CODE) for i in order.tolist()], dtype=np.int32
        )
        self.bin_sizes = np.zeros(self.bin_starts[-1], np.int32)
        self.planes = shape.allocate_partitions(packed_count) if packed_count else []
        self.edge_indices = np.zeros((2, self.bin_starts[packed_count]), np.intp)
        self.row_bins = np.zeros((shape.row_count, len(columns) - packed_count), np.int32)

    def get_batches(self) -> list[list[int]]:
        return [[group_index] for group_index in range(len(self.columns))]

    def build_batch(self, group_indices: list[int]) -> None:
        """Index one of `get_batches()`. Different batches may be built concurrently."""
        for group_index in group_indices:
            column = self.columns[group_index]
            assert column.levels is not None
            start, stop = self.bin_starts[group_index : group_index + 2]
            codes = self.level_codes[start : stop - 1]
            named = codes[: np.count_nonzero(codes >= 0)]
            levels = column.levels[named] if column.kind == "label" else column.levels
            named[:] = named[np.array([str(level) for level in levels.tolist()], "T").argsort()]
            bins_by_code = np.full(len(column.levels) + 1, len(named))
            bins_by_code[named], bins_by_code[MISSING_CODE] = np.arange(len(named)), len(codes)
            bins = bins_by_code[column.values]
            self.bin_sizes[start:stop] = np.bincount(bins, minlength=stop - start)
            if group_index < self._packed_count:
                grid_bins = np.append(np.arange(len(codes)), GRID_BIN_COUNT)
                width = len(self.planes) * len(self.planes[0])
                # The missing count is not cumulative, so its start is edge 0, which is always 0.
                edges = np.array([grid_bins % GRID_BIN_COUNT, grid_bins + 1])
                self.edge_indices[:, start:stop] = width * edges + group_index
                row_grid_bins = grid_bins.astype(np.uint8)[None, bins]
                store_bins(self.planes, [group_index], row_grid_bins, GRID_BIN_COUNT)
            else:
                offset = start - self.bin_starts[self._packed_count]
                self.row_bins[:, group_index - self._packed_count] = bins + offset
