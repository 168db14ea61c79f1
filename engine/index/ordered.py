"""The index of numbers and times: each column is sorted once and divided into bins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from gainscope.engine.core.column import Array, Column, ColumnInfo
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.index.bit_planes import allocate_aligned, pack_bits, store_bins
from gainscope.engine.index.execution_plan import ExecutionPlan
from gainscope.engine.index.shape import (
    COLUMN_BATCH_SIZE,
    GRID_BIN_COUNT,
    ROWS_PER_WORD,
    IndexShape,
)
from gainscope.engine.index.sorting import sort_rows, to_flat_indices

_BATCH_VALUES = 2**17
_COARSE_GRID_EDGES = np.array([0, 1, 2, 4, 8, 14, 22, 32, 42, 50, 56, 60, 62, 63, 64])
"""Coarse bins are narrower at the extremes, where a few rows can have a large gain."""


class OrderedGroup:
    """A shard's numbers and times.

    A *sorted index* is an offset in a column's sorted order, in which missing rows come last. A
    *boundary* lies between two different neighboring values. Every bin edge is a boundary or an end
    of the present rows, so equal values share a bin. Bins may be empty. The column axis of every
    array but `shard_indices` is padded to the total width of `planes`.

    Attributes:
        shard_indices: `[column]`, the index of each column in the shard.
        order: `[column, word, ROWS_PER_WORD]`, the row at each sorted index.
        boundaries: `[column, word]`, a bit for each sorted index that a boundary follows.
        planes: partitions `[column, plane, word]` of each row's bin. With `grid_only_counting`,
            columns of up to `GRID_BIN_COUNT` values come last, and a partition that has only such
            columns stores each row's grid bin.
        edges: `[edge, column]`, sorted indices: the first boundary at or after each quantile of the
            present rows or, for up to `GRID_BIN_COUNT` distinct values, every boundary.
        total_counts: `[edge + 1, column]`, `edges` and then the number of missing rows.
        has_inner_boundary: `[bin, column]`, whether a bin has several values. Its inner boundaries
            lie within one quantile step of its start.
        coarse_edges: the edges that delimit the coarse bins, as indices into `edges`.
        coarse_has_inner_boundary: `[coarse bin, column]`.
        distinct_counts: `[column]`, the number of distinct present values.
        batch_size: the number of columns in one call of a bound kernel.
        is_searched_exhaustively: the plan's `exhaustive_search`.
    """

    def __init__(self, columns: Mapping[int, Column], shape: IndexShape, plan: ExecutionPlan):
        """Allocate the arrays for `columns`, keyed by shard index. `build_batch` fills them."""
        is_grid_only = [False] * len(columns)
        if plan.grid_only_counting:
            is_grid_only = parallel_map(_has_few_values, list(columns.values()))
        fine_first = np.argsort(is_grid_only, kind="stable")
        self.shape, self.shard_indices = shape, np.array(list(columns), np.intp)[fine_first]
        self.columns = [columns[i] for i in self.shard_indices.tolist()]
        self.planes = shape.allocate_partitions(len(columns), is_grid_only.count(False))
        width, word_count = sum(map(len, self.planes)), shape.padded_row_count // ROWS_PER_WORD
        self.order = allocate_aligned((width, word_count, ROWS_PER_WORD), np.int32)
        self.boundaries = allocate_aligned((width, word_count), np.uint32)
        self.total_counts = np.zeros((shape.bin_count + 2, width), np.int32)
        self.edges = self.total_counts[:-1]
        self.has_inner_boundary = np.zeros((shape.bin_count, width), bool)
        self.coarse_edges = _COARSE_GRID_EDGES * (shape.bin_count // GRID_BIN_COUNT)
        self.coarse_has_inner_boundary = np.zeros((len(self.coarse_edges) - 1, width), bool)
        self.distinct_counts = np.zeros(width, np.int64)
        self.batch_size = min(width, COLUMN_BATCH_SIZE)
        self.is_searched_exhaustively = plan.exhaustive_search

    def get_batches(self) -> list[list[int]]:
        """Divide the group indices into batches of one dtype that fit the processor's cache."""
        indices_by_dtype = defaultdict(list)
        for group_index, column in enumerate(self.columns):
            indices_by_dtype[column.values.dtype].append(group_index)
        size = max(1, _BATCH_VALUES // max(self.shape.row_count, 1))
        return [
            indices[start : start + size]
            for indices in indices_by_dtype.values()
            for start in range(0, len(indices), size)
        ]

    def build_batch(self, group_indices: list[int]) -> None:
        """Index one of `get_batches()`. Different batches may be built concurrently."""
        row_count = self.shape.row_count
        if not row_count:
            return
        columns = [self.columns[i] for i in group_indices]
        values = (
            np.stack([c.values for c in columns]) if len(columns) > 1 else columns[0].values[None]
        )
        missing_masks = np.isnan(values)
        for missing_mask, column in zip(missing_masks, columns, strict=True):
            if column.explicit_missing_mask is not None:
                missing_mask[:] = column.explicit_missing_mask
        present_counts = row_count - np.array([np.count_nonzero(mask) for mask in missing_masks])
        order, differs_from_next = sort_rows(values, missing_masks)
        is_boundary = np.zeros(values.shape, bool)
        for i, pair_count in enumerate(np.maximum(present_counts - 1, 0)):
            is_boundary[i, :pair_count] = differs_from_next[i, :pair_count]
        packed = np.zeros((len(columns), self.boundaries.shape[1]), np.uint32)
        pack_bits(packed, is_boundary)
        self.boundaries[group_indices] = packed
        self.order.reshape(len(self.order), -1)[group_indices, :row_count] = order
        self.total_counts[-1, group_indices] = row_count - present_counts
        self._choose_edges(group_indices, is_boundary, present_counts)

        bin_sizes = np.diff(self.edges[:, group_indices].T, append=row_count)
        bin_numbers = np.arange(len(self.edges), dtype=np.min_scalar_type(len(self.edges)))
        bins = np.empty(values.size, bin_numbers.dtype)
        sorted_bins = np.tile(bin_numbers, len(columns)).repeat(bin_sizes.ravel())
        bins[to_flat_indices(order).ravel()] = sorted_bins
        store_bins(self.planes, group_indices, bins.reshape(values.shape), self.shape.bin_count)

    def _choose_edges(
        self, group_indices: list[int], is_boundary: Array, present_counts: Array
    ) -> None:
        """Set the bin edges from `is_boundary[column, sorted index]`, which this overwrites.

        A *run* is a maximal range of equal values. Runs are numbered across the batch's columns.
        """
        column_count, row_count = is_boundary.shape
        is_boundary[np.arange(column_count), np.maximum(present_counts - 1, 0)] = True
        run_ends = np.flatnonzero(is_boundary)
        offsets = row_count * np.arange(column_count + 1)[:, None]
        first_runs = run_ends.searchsorted(offsets)
        run_counts = np.diff(first_runs, axis=0)
        bin_count = self.shape.bin_count
        quantiles = -(-np.arange(1, bin_count + 1) * present_counts[:, None] // bin_count)
        last_runs = run_ends.searchsorted(offsets[:-1] + np.maximum(quantiles, 1) - 1)
        if len(few := np.flatnonzero(run_counts <= GRID_BIN_COUNT)):
            # Each value gets a grid bin of its own, as close as possible to its quantile.
            step, grid_bins = bin_count // GRID_BIN_COUNT, np.arange(GRID_BIN_COUNT)
            shifts = np.minimum.accumulate(last_runs[few, step - 1 :: step] - grid_bins, axis=1)
            shifts = np.minimum(shifts, first_runs[few])
            shifts = np.maximum(shifts, first_runs[few + 1] - GRID_BIN_COUNT)
            last_runs[few] = (shifts + grid_bins).repeat(step, axis=1)
        edges = (run_ends[last_runs] + 1 - offsets[:-1]).T
        self.edges[1:, group_indices] = np.minimum(edges, present_counts)
        edge_runs = np.hstack([first_runs[:-1] - 1, last_runs]).T
        self.has_inner_boundary[:, group_indices] = np.diff(edge_runs, axis=0) > 1
        coarse_run_counts = np.diff(edge_runs[self.coarse_edges], axis=0)
        self.coarse_has_inner_boundary[:, group_indices] = coarse_run_counts > 1
        self.distinct_counts[group_indices] = np.minimum(run_counts[:, 0], present_counts)

    def get_sorted_rows(self, group_index: int) -> Array:
        """Return a view of a column's present rows, in ascending order of value."""
        rows: Array = self.order[group_index].reshape(-1)
        return rows[: self.edges[-1, group_index]]

    def get_missing_rows(self, group_index: int) -> Array:
        rows: Array = self.order[group_index].reshape(-1)
        return rows[self.edges[-1, group_index] : self.shape.row_count]

    def make_info(self, group_index: int) -> ColumnInfo:
        column, rows = self.columns[group_index], self.get_sorted_rows(group_index)
        minimum = maximum = None
        if len(rows):
            minimum, maximum = (column.decode_value(column.values[rows[i]]) for i in (0, -1))
        counts = self.shape.row_count - len(rows), int(self.distinct_counts[group_index])
        return ColumnInfo(
            column.name, column.kind, column.values.dtype, *counts, minimum, maximum, column.zone
        )


def _has_few_values(column: Column) -> bool:
    """Test for at most `GRID_BIN_COUNT` distinct values. A sample rejects most columns early."""
    sample = column.values[:: len(column.values) // 1024 + 1]
    return all(len(np.unique(values)) <= GRID_BIN_COUNT for values in (sample, column.values))
