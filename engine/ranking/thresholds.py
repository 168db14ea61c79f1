"""Finding the exact best threshold of ordered columns by branch and bound.

The counts at a bin's edges bound every threshold inside it. Only bins that reach the column's
pruning bound are scanned, which bounds each word of 32 sorted rows. Only words that still reach it
are scored at every boundary.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.index.shape import ROWS_PER_WORD
from gainscope.engine.kernels.kernel import get_device_tensor, pad_last_axis
from gainscope.engine.kernels.runtime import Tensor, to_tensor
from gainscope.engine.ranking.bin_counts import BinCounts, Candidates
from gainscope.engine.ranking.bound_kernels import NO_CANDIDATE, bound_words
from gainscope.engine.ranking.counting import scan_all_words
from gainscope.engine.ranking.information import get_error_bound
from gainscope.engine.ranking.records import argmax_by_group
from gainscope.engine.ranking.score_bounds import get_required_gain

_MAX_WORDS_PER_CALL = 2**15
_MAX_BINS_PER_CALL = 2**10
_INCLUSIVE_BIT_MASKS = ((2 << np.arange(ROWS_PER_WORD)) - 1).astype(np.uint32)


class _Words(NamedTuple):
    """Words of sorted rows. The last two fields are `[stratum, class, word]`, others `[word]`."""

    columns: Array
    first_sorted_indices: Array
    boundaries: Array
    cell_words: Array
    counts_before: Array


class _Thresholds(NamedTuple):
    """Unscored thresholds. `left_counts[stratum, class, threshold]` excludes missing rows."""

    columns: Array
    sorted_indices: Array
    left_counts: Array


def find_best_thresholds(counts: BinCounts, is_unlikely: Mask, cutoff: float) -> Candidates:
    """Return each column's best threshold, unless missing against present is certain to beat it.

    If `is_unlikely[column]` and its best is under `cutoff`, another or none may be returned.
    """
    group, query, bounds = counts.group, counts.query, counts.bounds
    columns, bins = np.nonzero(bounds.pruning_bound[:, None] <= bounds.bin_upper_bounds.T)
    min_gains = bounds.pruning_bound[columns]
    if is_unlikely.any():
        chance_thresholds = query.get_chance_threshold(counts.threshold_costs)[columns]
        split_info = bounds.bin_split_info[bins, columns]
        required = get_required_gain(cutoff, split_info, chance_thresholds, query)
        required = required * is_unlikely[columns]
        required -= get_error_bound(required, query.row_count)
        min_gains = np.maximum(min_gains, required, dtype=np.float32)
        kept = np.flatnonzero(bounds.bin_upper_bounds[bins, columns] >= min_gains)
        columns, bins, min_gains = columns[kept], bins[kept], min_gains[kept]
    group_indices = counts.group_indices[columns]
    at_edge = np.flatnonzero(bounds.edge_gains[bins, columns] >= min_gains)
    edges, edge_columns = bins[at_edge] + 1, columns[at_edge]
    thresholds = _Thresholds(
        edge_columns,
        group.edges[edges, group_indices[at_edge]],
        counts.edge_counts[:, :, edges, edge_columns],
    )
    if len(inner := np.flatnonzero(group.has_inner_boundary[bins, group_indices])):
        words = _scan_bins(counts, columns[inner], bins[inner], min_gains[inner])
        thresholds = _Thresholds(*_concatenate_fields([thresholds, _list_thresholds(words)]))
    return _select_best(counts, thresholds)


def find_best_thresholds_exhaustively(counts: BinCounts) -> Candidates:
    """Return each column's best threshold by scoring every boundary."""
    return _select_best(counts, _list_thresholds(_scan_columns(counts)))


def list_boundaries(counts: BinCounts, columns: Array, bins: Array) -> tuple[Array, ...]:
    """Return the edges and the inner boundaries of `bins`, and possibly others, in no order.

    Returns:
        Each boundary's column, its sorted index, and `[stratum, class, boundary]`, the rows before.
    """
    group = counts.group
    edges, edge_columns = np.append(bins, bins + 1), np.tile(columns, 2)
    sorted_indices = group.edges[edges, counts.group_indices[edge_columns]]
    at_edges = edge_columns, sorted_indices, counts.edge_counts[:, :, edges, edge_columns]
    if group.is_searched_exhaustively:
        words = _scan_columns(counts)
    else:
        words = _scan_bins(counts, columns, bins, min_gains=None)
    return tuple(_concatenate_fields([at_edges, _list_thresholds(words)]))


def _scan_columns(counts: BinCounts) -> _Words:
    group, group_indices = counts.group, counts.group_indices
    scanned = scan_all_words(
        get_device_tensor(group.order), _get_cell_planes(counts), shape=counts.query.totals.shape
    )
    fields = group.boundaries[group_indices], *(x.take(group_indices, 2) for x in scanned)
    columns, word_indices = np.divmod(np.arange(fields[0].size), group.boundaries.shape[1])
    return _Words(columns, ROWS_PER_WORD * word_indices, *map(_merge_last_axes, fields))


def _get_cell_planes(counts: BinCounts) -> Tensor:
    """Return the query's planes as 32-bit words, padded to the length of the index."""
    word_count = counts.group.shape.padded_row_count // 64
    return to_tensor(pad_last_axis(counts.query.planes, word_count).view(np.int32))


def _scan_bins(counts: BinCounts, columns: Array, bins: Array, min_gains: Array | None) -> _Words:
    """Return the words of `bins` that may reach `min_gains` and hold their column's best threshold.

    The three arrays have one element for each bin to scan. Without `min_gains`, return every word.
    """
    group, query, shape = counts.group, counts.query, counts.group.shape
    # Inner boundaries lie within one quantile step of the bin's start, which need not be aligned.
    word_count = -(-shape.padded_row_count // (shape.bin_count * ROWS_PER_WORD)) + 1
    batch_size = min(
        _MAX_WORDS_PER_CALL // word_count, shape.candidate_batch_size // 4, _MAX_BINS_PER_CALL
    )
    batch_size = max(2 * batch_size // query.totals.size, 1)
    index_tensors = get_device_tensor(group.order), get_device_tensor(group.boundaries)
    kernel = partial(bound_words, *index_tensors, _get_cell_planes(counts), word_count=word_count)
    group_indices = counts.group_indices[columns]
    starts, stops = group.edges[bins, group_indices], group.edges[bins + 1, group_indices]
    cell_counts = np.array(
        [counts.edge_counts[:, :, bins, columns], counts.missing_counts.take(columns, -1)]
    )
    bin_fields = np.vstack(
        [group_indices, starts, stops, cell_counts.reshape(-1, len(bins))], dtype=np.int32
    )
    pruning_bounds = np.full(len(counts.group_indices), NO_CANDIDATE, np.float32)

    def scan_batch(start: int) -> tuple[Array, ...]:
        batch = slice(start, start + batch_size)
        batch_columns = columns[batch]
        size = len(batch_columns)
        new_bounds, word_bounds, *word_fields = kernel(
            pad_last_axis(bin_fields[:, batch], batch_size), query.totals, query.kernel_parameters
        )
        kept = np.arange(size * word_count)
        if min_gains is not None:
            # This race is benign: whichever thread's value remains is a valid pruning bound.
            np.maximum.at(pruning_bounds, batch_columns, new_bounds[:size])
            required = np.maximum(min_gains[batch], pruning_bounds[batch_columns])
            kept = np.flatnonzero(word_bounds[:size] >= required[:, None])
        bin_indices, word_offsets = np.divmod(kept, word_count)
        word_indices = starts[batch][bin_indices] // ROWS_PER_WORD + word_offsets
        kept_fields = (_merge_last_axes(x).take(kept, -1) for x in (*word_fields, word_bounds))
        return batch_columns[bin_indices], word_indices * ROWS_PER_WORD, *kept_fields

    batches = parallel_map(scan_batch, range(0, len(bins), batch_size))
    *fields, upper_bounds = _concatenate_fields(batches)
    words = _Words(*fields)
    if len(batches) == 1 or min_gains is None:
        return words
    # Later batches may have raised the pruning bounds.
    kept = np.flatnonzero(upper_bounds >= pruning_bounds[words.columns])
    return _Words(*(field.take(kept, -1) for field in words))


def _merge_last_axes(array: Array) -> Array:
    return array.reshape(*array.shape[:-2], -1)


def _concatenate_fields(batches: Sequence[tuple[Array, ...]]) -> Sequence[Array]:
    if len(batches) == 1:
        return batches[0]
    return [np.concatenate(field, axis=-1) for field in zip(*batches, strict=True)]


def _list_thresholds(words: _Words) -> _Thresholds:
    """Return a threshold for each boundary in `words`."""
    is_boundary = np.unpackbits(words.boundaries.view(np.uint8), bitorder="little").view(bool)
    flat_bits = np.flatnonzero(is_boundary)
    word, bit = flat_bits >> 5, flat_bits & ROWS_PER_WORD - 1
    cell_words = words.cell_words.take(word, axis=-1).view(np.uint32)
    counts_in_word = np.bitwise_count(cell_words & _INCLUSIVE_BIT_MASKS[bit])
    return _Thresholds(
        words.columns[word],
        words.first_sorted_indices[word] + bit + 1,
        words.counts_before.take(word, axis=-1) + counts_in_word,
    )


def _select_best(counts: BinCounts, thresholds: _Thresholds) -> Candidates:
    """Score `thresholds` with missing rows on either side, and keep the best of each column.

    Ties go to the lowest threshold, then to missing rows on the right.
    """
    query, (columns, sorted_indices, left_counts) = counts.query, thresholds
    sizes = left_counts.sum(axis=(0, 1), dtype=np.int32)
    missing_sizes = counts.missing_sizes[columns]
    is_split = (sizes > 0) & (sizes < query.row_count - missing_sizes)
    without_missing = np.flatnonzero(is_split & query.satisfies_min_side(sizes))
    with_missing = np.flatnonzero(
        is_split & (missing_sizes > 0) & query.satisfies_min_side(sizes + missing_sizes)
    )
    indices, offset = np.concatenate([without_missing, with_missing]), len(without_missing)
    missing_left = np.arange(len(indices)) >= offset
    columns, sorted_indices = columns[indices], sorted_indices[indices].astype(np.int64)
    left_counts = left_counts.take(indices, axis=-1)
    left_counts[..., offset:] += counts.missing_counts.take(columns[offset:], axis=-1)
    scored = counts.score_candidates(
        columns, left_counts, np.broadcast_to(sorted_indices, (2, len(indices))), missing_left
    )
    tie_breakers = 2 * sorted_indices + missing_left
    return scored.take(
        argmax_by_group(columns, scored.total_gain, tie_breakers, query.tie_tolerance)
    )
