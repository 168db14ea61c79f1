"""The scoring formulas on tensors. They run in float64 for results and in float32 for bounds.

Counts are integers `[stratum, class, ...]`, and `totals` is `[stratum, class]`. A *counts list* is
such a tensor after `split_by_class`. Every gain here is a total gain: bits times rows in scope.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from gainscope.engine.kernels.arithmetic import log
from gainscope.engine.kernels.kernel import Kernel
from gainscope.engine.kernels.runtime import Tensor, optimization_barrier, tf

_EPSILON = 1e-30

CountsList = Sequence[Tensor]
Divergence = Callable[[Tensor, Tensor], Tensor]


def sum_axis(x: Tensor, axis: int = 0) -> Tensor:
    """Sum over strata or classes. Without the barrier, XLA would not vectorize the terms' loop."""
    if x.shape[axis] == 1:
        return tf.squeeze(x, axis)
    [x] = optimization_barrier(x)
    return tf.reduce_sum(x, axis) if x.shape[axis] > 16 else tf.add_n(tf.unstack(x, axis=axis))


def split_by_class(counts: Tensor) -> list[Tensor]:
    """Return slices along the class axis: one each for two classes, which fuse better; else one."""
    return [counts[:, :1], counts[:, 1:]] if counts.shape[1] == 2 else [counts]


def sum_classes(counts: CountsList) -> Tensor:
    """Sum over the classes, giving `[stratum, ...]`."""
    first, *rest = (sum_axis(class_counts, 1) for class_counts in counts)
    return sum(rest, first)


def count_rows(counts: CountsList) -> Tensor:
    """Sum over the classes and the strata, giving `[...]`."""
    return sum_axis(sum_classes(counts))


def expand_totals(totals: Tensor, like: Tensor) -> Tensor:
    """Append axes of length 1 to `totals`, so that it broadcasts against `like`."""
    return tf.reshape(totals, [*totals.shape, *[1] * (len(like.shape) - len(totals.shape))])


def get_complement(counts: CountsList, totals: Tensor) -> list[Tensor]:
    """Return the counts of the other side of a split."""
    return list(map(tf.subtract, split_by_class(expand_totals(totals, counts[0])), counts))


def compute_divergence(count: Tensor, expected: Tensor) -> Tensor:
    """Compute `count * ln(count / expected) - (count - expected)`, one cell's term in nats.

    In this form the rounding error scales with `count - expected` and not with `count`.
    """
    count, expected = tf.cast(count, expected.dtype), expected + _EPSILON
    # The two quotients are equal. XLA would write a quotient that is used twice to memory.
    ratio, same_ratio = count / expected, (count + count) / (expected + expected)
    return count * log(ratio + _EPSILON) - expected * (same_ratio - 1)


def bound_divergence(count: Tensor, expected: Tensor) -> Tensor:
    """Bound `compute_divergence` from above, by `ln u <= (u - 1)(u + 5) / (4u + 2)`."""
    count = tf.cast(count, expected.dtype)
    factor = (count + 2 * expected) / (expected * (4 * count + 2 * expected) + _EPSILON)
    return (count - expected) * (count - expected) * factor


def _compute_expected_counts(counts: CountsList, totals: Tensor, dtype: tf.DType) -> list[Tensor]:
    """Return the counts that a branch of this size would have if independent of the class."""
    rates = tf.cast(totals, dtype) / tf.cast(tf.maximum(sum_axis(totals, 1), 1), dtype)[:, None]
    sizes = tf.cast(sum_classes(counts), dtype)[:, None]
    return [sizes * rate for rate in split_by_class(expand_totals(rates, counts[0]))]


def compute_branch_gain(
    counts: CountsList, totals: Tensor, dtype: tf.DType, divergence: Divergence = compute_divergence
) -> Tensor:
    """Return `[stratum, ...]`, one branch's non-negative term of its split's total gain."""
    expected = _compute_expected_counts(counts, totals, dtype)
    return sum_classes(list(map(divergence, counts, expected))) / math.log(2)


def compute_split_gain(
    left: CountsList, totals: Tensor, dtype: tf.DType, divergence: Divergence = compute_divergence
) -> Tensor:
    """Return `[stratum, ...]`, each stratum's term of the total gain of a two-way split."""
    right = get_complement(left, totals)
    left_gain = compute_branch_gain(left, totals, dtype, divergence)
    return left_gain + compute_branch_gain(right, totals, dtype, divergence)


def bound_split_gain(start: CountsList, stop: CountsList, totals: Tensor) -> Tensor:
    """Return `[...]`, an upper bound on the total gain for all `start <= left <= stop`."""
    if totals.shape[1] == 2:
        # Gain is convex in the counts, and peaks where all of one class precedes the other.
        corners = [start[0], stop[1]], [stop[0], start[1]]
        return sum_axis(tf.maximum(*(compute_split_gain(x, totals, tf.float32) for x in corners)))

    # Fixed expected counts can only raise the gain, and let each class be maximized separately.
    def get_mean_expected(*ends: CountsList) -> Tensor:
        first, second = (_compute_expected_counts(x, totals, tf.float32)[0] for x in ends)
        return (first + second) / 2

    expected_left = get_mean_expected(start, stop)
    expected_right = get_mean_expected(get_complement(start, totals), get_complement(stop, totals))
    nats = (
        compute_divergence(left[0], expected_left)
        + compute_divergence(get_complement(left, totals)[0], expected_right)
        for left in (start, stop)
    )
    return sum_axis(sum_classes([tf.maximum(*nats)])) / math.log(2)


def get_error_bound(
    total_gain: Tensor, row_count: Tensor, sqrt: Callable[[Tensor], Tensor] = np.sqrt
) -> Tensor:
    """Bound the float32 error of `total_gain` plus the tie tolerance. For tensors, pass `sqrt`."""
    return 2e-6 * (abs(total_gain) + sqrt(row_count * abs(total_gain))) + 1e-11 * row_count + 1e-4


def _compute_entropy_terms(sizes: Sequence[Tensor], totals: Tensor, dtype: tf.DType) -> Tensor:
    """Sum the terms of the split info for branches of these `sizes`."""
    fractions = [tf.cast(size, dtype) / tf.cast(tf.reduce_sum(totals), dtype) for size in sizes]
    return sum(-p * log(p + _EPSILON) for p in fractions) / math.log(2)


def compute_split_info(left_size: Tensor, totals: Tensor, dtype: tf.DType) -> Tensor:
    """Return the entropy of the side sizes of a two-way split, in bits."""
    return _compute_entropy_terms([left_size, tf.reduce_sum(totals) - left_size], totals, dtype)


def compute_score(
    total_gain: Tensor, split_info: Tensor, totals: Tensor, denominator: Tensor
) -> Tensor:
    """Divide the gain by the denominator that `RankingQuery.denominator` describes."""
    weight, minimum = tf.unstack(tf.cast(denominator, total_gain.dtype))
    gain = total_gain / tf.cast(tf.reduce_sum(totals), total_gain.dtype)
    return gain / tf.maximum(weight * split_info, minimum)


def compute_branch_terms(counts: Tensor, totals: Tensor, dtype: tf.DType) -> list[Tensor]:
    """Return each branch's terms of the total gain and of the split info, both `[...]`."""
    by_class = split_by_class(counts)
    split_info = _compute_entropy_terms([count_rows(by_class)], totals, dtype)
    return [sum_axis(compute_branch_gain(by_class, totals, dtype)), split_info]


@Kernel
def compute_exact_branches(counts: Tensor, totals: Tensor) -> list[Tensor]:
    """Run `compute_branch_terms` in float64."""
    return compute_branch_terms(counts, totals, tf.float64)


@Kernel
def compute_exact_splits(left: Tensor, totals: Tensor) -> list[Tensor]:
    """Return the total gain and the split info, `[split]`, of `left[stratum, class, split]`."""
    by_class = split_by_class(left)
    split_info = compute_split_info(count_rows(by_class), totals, tf.float64)
    return [sum_axis(compute_split_gain(by_class, totals, tf.float64)), split_info]


@Kernel
def compute_exact_scores(splits: Tensor, totals: Tensor, denominator: Tensor) -> list[Tensor]:
    """Map `[(total gain, penalty, split info), split]` to `[(score, gain ratio, gain), split]`."""
    total_gain, penalty, split_info = tf.unstack(splits)
    scores = [
        compute_score(tf.maximum(total_gain - penalty, 0), split_info, totals, denominator),
        compute_score(total_gain, split_info, totals, [1, _EPSILON]),
        compute_score(total_gain, split_info, totals, [0, 1]),
    ]
    return [tf.stack(scores)]
