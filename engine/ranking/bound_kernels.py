"""Float32 kernels that bound the total gain of the splits in a bin, a word or a column.

A value described as *raw* has rounding error: compare it only with a lower bound that allows for
`get_error_bound`. `missing` counts a column's missing rows, which may join either side of a
threshold. `parameters` is `RankingQuery.kernel_parameters`.
"""

from __future__ import annotations

import math
from functools import reduce

import numpy as np

from gainscope.engine.index.shape import GRID_BIN_COUNT, ROWS_PER_WORD
from gainscope.engine.kernels.arithmetic import cumulative_sum, popcount, shift_left, shift_right
from gainscope.engine.kernels.kernel import Kernel
from gainscope.engine.kernels.runtime import Tensor, optimization_barrier, tf
from gainscope.engine.ranking.counting import gather_cell_words
from gainscope.engine.ranking.information import (
    CountsList,
    bound_divergence,
    bound_split_gain,
    compute_branch_gain,
    compute_branch_terms,
    compute_score,
    compute_split_gain,
    compute_split_info,
    count_rows,
    expand_totals,
    get_complement,
    get_error_bound,
    split_by_class,
    sum_axis,
)
from gainscope.engine.ranking.score_bounds import BELOW_CHANCE_FACTOR, MAX_SCORE

NO_CANDIDATE = -1e20
"""The total gain of a split that is not a candidate."""

BAND_EDGES = np.array(np.triu_indices(GRID_BIN_COUNT - 1, 1), np.int32) + 1
"""`[2, band]`: every ascending pair of the grid's inner edges."""

_BINS_PER_SEGMENT = 4


def _add_missing(counts: CountsList, missing: Tensor) -> list[Tensor]:
    return list(map(tf.add, counts, split_by_class(missing)))


def _compute_gain(left: CountsList, totals: Tensor) -> Tensor:
    return sum_axis(compute_split_gain(left, totals, tf.float32))


def _get_error(total_gain: Tensor, totals: Tensor) -> Tensor:
    return get_error_bound(total_gain, tf.cast(tf.reduce_sum(totals), tf.float32), tf.sqrt)


def _add_error(total_gain: Tensor, totals: Tensor) -> Tensor:
    return total_gain + _get_error(total_gain, totals)


def _subtract_error(total_gain: Tensor, totals: Tensor) -> Tensor:
    return total_gain - _get_error(total_gain, totals)


def _bound_range_gain(
    start: CountsList, stop: CountsList, missing: Tensor, totals: Tensor
) -> Tensor:
    """Return a raw upper bound for the thresholds with left counts from `start` to `stop`."""
    with_missing = _add_missing(start, missing), _add_missing(stop, missing)
    missing_right = bound_split_gain(start, stop, totals)
    return tf.maximum(missing_right, bound_split_gain(*with_missing, totals))


def _bound_split_info(left_size: Tensor, totals: Tensor) -> Tensor:
    """Return a lower bound on the split info that allows for float32 error."""
    return compute_split_info(left_size, totals, tf.float32) * (1 - 1e-4) - 1e-6


def _bound_range_split_info(
    start: CountsList, stop: CountsList, missing: Tensor, totals: Tensor
) -> Tensor:
    """Return a lower bound for a range. Entropy is concave, so the smallest side attains it."""
    start_size, stop_size, missing_size = map(count_rows, (start, stop, split_by_class(missing)))
    smallest_side = tf.minimum(start_size, tf.reduce_sum(totals) - stop_size - missing_size)
    return _bound_split_info(smallest_side, totals)


def _compute_threshold_gain(
    left: CountsList, missing: Tensor, totals: Tensor, min_side: Tensor
) -> Tensor:
    """Return the raw gain with the present rows `left`, and missing rows on their better side."""
    left_size, missing_size = map(count_rows, (left, split_by_class(missing)))
    right_size = tf.reduce_sum(totals) - left_size - missing_size
    gains = (
        tf.where(tf.minimum(*sizes) >= min_side, _compute_gain(side, totals), NO_CANDIDATE)
        for side, *sizes in (
            (left, left_size, right_size + missing_size),
            (_add_missing(left, missing), left_size + missing_size, right_size),
        )
    )
    return tf.where(tf.minimum(left_size, right_size) > 0, tf.maximum(*gains), NO_CANDIDATE)


@Kernel
def bound_bands(counts: Tensor, totals: Tensor) -> list[Tensor]:
    """Bound all grid bands of each column in linear time, from `BinCounts.counts`.

    Returns:
        Six tensors `[column]`: upper bounds on the total gain of any band and of a band of one
        grid bin; a lower bound on the split info of the other bands; the number of non-empty grid
        bins, and of those with several classes; and the size of the largest.
    """
    step = (counts.shape[2] - 2) // GRID_BIN_COUNT
    bins, segments = (
        split_by_class(counts[:, :, n:-1:n] - counts[:, :, :-2:n])
        for n in (step, _BINS_PER_SEGMENT * step)
    )
    bin_gains, complement_gains, segment_gains, missing_gain = (
        sum_axis(compute_branch_gain(branch, totals, tf.float32))
        for branch in (
            bins,
            get_complement(bins, totals),
            segments,
            split_by_class(counts[:, :, -1]),
        )
    )
    bin_gains, complement_gains, segment_gains, bin_sizes = optimization_barrier(
        bin_gains, complement_gains, segment_gains, count_rows(bins)
    )
    # Refining a split cannot lower its gain. So no band beats the split with a branch for the
    # missing rows, for each bin of the two segments that hold its ends, and for each other segment.
    refined_gains = sum(bin_gains[i::_BINS_PER_SEGMENT] for i in range(_BINS_PER_SEGMENT))
    [increases] = optimization_barrier(refined_gains - segment_gains)
    largest = tf.reduce_max(increases, 0)
    is_largest = tf.cast(increases == largest, tf.float32)
    second_largest = tf.reduce_max(increases * (1 - is_largest), 0)
    second_largest = tf.where(tf.reduce_sum(is_largest, 0) > 1, largest, second_largest)
    error = _get_error(tf.reduce_sum(bin_gains, 0) + missing_gain, totals)
    # A band of more than one bin has at least two bins inside it and two outside.
    half = tf.reduce_sum(totals) // 2
    majority_sizes = reduce(tf.maximum, (tf.reduce_max(sum_axis(x), 0) for x in bins))
    smallest_side = tf.minimum(tf.reduce_min(tf.where(bin_sizes > 0, 2 * bin_sizes, half), 0), half)
    return [
        tf.reduce_sum(segment_gains, 0) + missing_gain + largest + second_largest + 3 * error,
        _add_error(tf.reduce_max(bin_gains + complement_gains, 0), totals),
        _bound_split_info(smallest_side, totals),
        tf.reduce_sum(tf.sign(bin_sizes), 0),
        tf.reduce_sum(tf.sign(bin_sizes - majority_sizes), 0),
        tf.reduce_max(bin_sizes, 0),
    ]


@Kernel
def estimate_branches(counts: Tensor, totals: Tensor) -> list[Tensor]:
    """Return the raw `compute_branch_terms` of `counts[stratum, class, level]`."""
    return compute_branch_terms(counts, totals, tf.float32)


@Kernel
def bound_bins(
    counts: Tensor, has_inner_boundary: Tensor, costs: Tensor, totals: Tensor, parameters: Tensor
) -> list[Tensor]:
    """Compute the fields of `GainBounds`, with those of shape `[column]` stacked in the last.

    Args:
        counts: `[stratum, class, edge + 1, column]`, as in `BinCounts`.
        has_inner_boundary: `[bin, column]`.
        costs: `[2, column]`, the cost of a threshold and its chance threshold.
    """
    cost, chance_threshold = tf.unstack(costs)
    denominator, min_side = parameters[:2], tf.cast(parameters[3], tf.int32)
    missing_chance_threshold = tf.cast(parameters[2], tf.float32)
    start, stop = split_by_class(counts[:, :, :-2]), split_by_class(counts[:, :, 1:-1])
    missing = counts[:, :, -1:]
    # The only threshold of a bin with one value is at its end.
    first = [tf.where(has_inner_boundary, a, b) for a, b in zip(start, stop, strict=True)]
    start_size, stop_size, missing_size = map(count_rows, (start, stop, split_by_class(missing)))
    has_threshold = (stop_size > start_size) & (has_inner_boundary | (stop_size < stop_size[-1:]))
    bin_bounds, edge_gains, missing_gain = optimization_barrier(
        tf.where(has_threshold, _bound_range_gain(first, stop, missing, totals), NO_CANDIDATE),
        _compute_threshold_gain(stop, missing, totals, min_side),
        _compute_gain(split_by_class(missing), totals)[0],
    )
    is_allowed = tf.minimum(missing_size, tf.reduce_sum(totals) - missing_size)[0] >= min_side
    missing_gain = tf.where(is_allowed, missing_gain, NO_CANDIDATE)
    missing_low, missing_high = (f(missing_gain, totals) for f in (_subtract_error, _add_error))
    best_edge_gain = tf.reduce_max(edge_gains, 0)
    edge_low = _subtract_error(best_edge_gain, totals)
    # Missing against present has no cost, so a threshold must beat it by `cost`.
    missing_may_win = missing_high + cost >= edge_low
    pruning_bound = _subtract_error(tf.maximum(edge_low, missing_low + cost), totals)
    gain_low = tf.where(missing_may_win, tf.minimum(edge_low, missing_low), edge_low)
    pruning_bound, gain_low = optimization_barrier(
        tf.maximum(pruning_bound, NO_CANDIDATE / 2), tf.maximum(gain_low, 0)
    )

    def to_sort_key(total_gain: Tensor, split_info: Tensor, threshold: Tensor) -> Tensor:
        score = compute_score(tf.maximum(total_gain, 0), split_info, totals, denominator)
        score = tf.minimum(score, MAX_SCORE)
        return tf.where(total_gain >= threshold, score, score * BELOW_CHANCE_FACTOR)

    bin_split_info = _bound_range_split_info(first, stop, missing, totals)
    bin_keys = to_sort_key(_add_error(bin_bounds, totals), bin_split_info, chance_threshold)
    threshold_key = tf.reduce_max(tf.where(bin_bounds >= pruning_bound, bin_keys, 0), 0)
    missing_split_info = _bound_split_info(missing_size[0], totals)
    missing_key = to_sort_key(missing_high, missing_split_info, missing_chance_threshold)
    missing_key = tf.where(missing_may_win, missing_key, 0)
    best_size = tf.reduce_max(tf.where(edge_gains >= best_edge_gain, stop_size, 0), 0)
    split_infos = (_bound_split_info(n, totals) for n in (best_size, best_size + missing_size[0]))
    edge_key = to_sort_key(edge_low, tf.maximum(*split_infos), chance_threshold)
    upper_bound = tf.maximum(threshold_key, missing_key)
    estimate = tf.where(missing_may_win, missing_key, edge_key)
    by_column = tf.stack([pruning_bound, gain_low, missing_high, upper_bound, estimate])
    return [bin_bounds, bin_split_info, edge_gains, by_column]


@Kernel
def bound_words(
    order: Tensor,
    boundaries: Tensor,
    cell_planes: Tensor,
    bins: Tensor,
    totals: Tensor,
    parameters: Tensor,
    *,
    word_count: int,
) -> list[Tensor]:
    """Scan `word_count` words of sorted rows from the start of each bin, and bound each word.

    Args:
        order, boundaries: those of the `OrderedGroup`.
        bins: `[field, bin]`. The fields are the group index, the sorted indices of the two edges,
            each cell's rows before the bin, and each cell's missing rows.

    Returns:
        `[bin]`, a pruning bound from the bin's most promising word. Then, as `[..., bin, word]`:
        the raw upper bound, the boundaries inside the bin, the cell words, and the counts before.
    """
    columns, starts, stops = tf.unstack(bins[:3])
    before_bin, missing = tf.unstack(tf.reshape(bins[3:], [2, *totals.shape, -1]))
    words_per_column = boundaries.shape[1]
    words = (starts // ROWS_PER_WORD)[:, None] + tf.range(word_count)
    flat_words = columns[:, None] * words_per_column + tf.minimum(words, words_per_column - 1)
    boundaries = tf.bitcast(tf.gather(tf.reshape(boundaries, [-1]), flat_words), tf.int32)
    boundaries &= ~_mask_bits_before(starts, words) & _mask_bits_before(stops - 1, words)
    rows = tf.bitcast(tf.gather(tf.reshape(order, [-1, ROWS_PER_WORD]), flat_words), tf.int32)
    cell_words = gather_cell_words(rows, cell_planes, totals.shape)
    before_words = before_bin - popcount(
        cell_words[..., 0] & _mask_bits_before(starts, words)[:, 0]
    )
    word_counts = popcount(cell_words)
    stop, missing = before_words[..., None] + cumulative_sum(word_counts), missing[..., None]
    start, stop, cell_words = optimization_barrier(stop - word_counts, stop, cell_words)
    # The last word of present rows may extend into the missing rows.
    stop = tf.minimum(stop, expand_totals(totals, missing) - missing)
    word_bounds = _bound_range_gain(split_by_class(start), split_by_class(stop), missing, totals)
    word_bounds, boundaries = optimization_barrier(
        tf.where(boundaries != 0, word_bounds, NO_CANDIDATE), boundaries
    )

    # Score every boundary of each bin's most promising word, or of both words if there are two.
    word_indices = tf.reshape(tf.range(tf.size(word_bounds)), word_bounds.shape)
    is_best = word_bounds >= tf.reduce_max(word_bounds, 1, keepdims=True)
    best_words = tf.reduce_max(tf.where(is_best, word_indices, 0), 1)[None]
    scored_words = tf.transpose(word_indices) if word_count == 2 else best_words
    scored_boundaries, scored_cell_words, scored_start = optimization_barrier(
        *(
            tf.gather(tf.reshape(x, [*x.shape[:-2], -1]), scored_words[None], axis=-1)
            for x in (boundaries, cell_words, start)
        )
    )
    bit, min_side = tf.range(ROWS_PER_WORD)[:, None, None], tf.cast(parameters[3], tf.int32)
    left = split_by_class(scored_start + popcount(scored_cell_words & shift_left(2, bit) - 1))
    gains = _compute_threshold_gain(left, missing[:, :, None, None, :, 0], totals, min_side)
    is_boundary = shift_right(scored_boundaries, bit) & 1 != 0
    gains = tf.reduce_max(tf.where(is_boundary, gains, NO_CANDIDATE), 0)
    if word_count == 2:
        word_bounds = tf.transpose(gains)
    # Once for this gain's error, and once for that of the raw bounds that it is compared with.
    pruning_bound = _subtract_error(_subtract_error(tf.reduce_max(gains, 0), totals), totals)
    return [pruning_bound, word_bounds, boundaries, cell_words, start]


def _mask_bits_before(sorted_indices: Tensor, words: Tensor) -> Tensor:
    """Return `[bin, word]`, the bits of each of `words` that precede `sorted_indices[bin]`."""
    bit_count = sorted_indices[:, None] - ROWS_PER_WORD * words
    low_bits = shift_left(1, tf.clip_by_value(bit_count, 0, ROWS_PER_WORD - 1)) - 1
    return tf.where(bit_count >= ROWS_PER_WORD, -1, low_bits)


@Kernel
def screen_bands(grid_counts: Tensor, limits: Tensor, totals: Tensor) -> list[Tensor]:
    """Return `[band, column]` and `[bin, column]`: which `BAND_EDGES` and bins may reach `limits`.

    Args:
        grid_counts: `[stratum, class, grid edge, column]`.
        limits: `[3, column]`, the total gain that a band needs, that a bin needs, and that a band
            needs for each bit of split info. With a fraction `q` of the rows, that is at least
            `4q(1 - q)` bits.
    """
    min_gains, min_bin_gains, min_gain_per_bit = tf.unstack(limits)

    def count_inside(counts: Tensor) -> Tensor:
        # Gathering whole rows of a matrix avoids a transpose.
        *cell_shape, edge_count, column_count = counts.shape
        matrix = tf.reshape(counts, [-1, column_count])
        offsets = edge_count * tf.reshape(tf.range(math.prod(cell_shape)), [*cell_shape, 1])
        low, high = (tf.gather(matrix, offsets + edges) for edges in BAND_EDGES)
        return high - low

    inside = list(map(count_inside, split_by_class(grid_counts)))
    row_weight = 1 / tf.cast(tf.reduce_sum(totals), tf.float32)
    fraction = tf.cast(count_rows(inside), tf.float32) * row_weight
    min_gains = tf.maximum(min_gains, min_gain_per_bit * (3.99 * fraction * (1 - fraction) - 1e-6))
    bins = split_by_class(grid_counts[:, :, 1:] - grid_counts[:, :, :-1])
    band_gains, bin_gains = (
        sum_axis(compute_split_gain(x, totals, tf.float32, bound_divergence))
        for x in (inside, bins)
    )
    return [band_gains >= min_gains, bin_gains >= min_bin_gains]
