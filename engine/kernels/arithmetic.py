"""Tensor operations for kernels, including replacements for those that XLA runs slowly on a CPU."""

from __future__ import annotations

import math
from functools import cache, reduce

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from gainscope.engine.kernels.runtime import Tensor, optimization_barrier, tf

shift_left, shift_right = tf.bitwise.left_shift, tf.bitwise.right_shift

_SQRT_2 = math.sqrt(2)
_DEGREE_BY_ITEMSIZE = {4: 9, 8: 20}
"""The polynomial degree that reaches the precision of float32 and of float64."""


def popcount(words: Tensor, dtype: tf.DType = tf.int32) -> Tensor:
    """Count the set bits of each word."""
    return tf.cast(tf.raw_ops.PopulationCount(x=words), dtype)


@cache
def _get_log_coefficients(itemsize: int) -> list[float]:
    """Approximate `ln(1 + f) / f` for `1 / sqrt(2) <= 1 + f <= sqrt(2)`, highest degree first."""
    series = Chebyshev.interpolate(
        lambda f: np.log1p(f) / f, _DEGREE_BY_ITEMSIZE[itemsize], [1 / _SQRT_2 - 1, _SQRT_2 - 1]
    )
    return series.convert(kind=Polynomial).coef[::-1].tolist()  # type: ignore[no-any-return]


@tf.function(autograph=False)  # type: ignore[untyped-decorator]
def log(x: Tensor) -> Tensor:
    """Compute `ln(x)` for positive, normal floats. Unlike XLA's, it is vectorized in float64."""
    itemsize, float_type = x.dtype.size, x.dtype.as_numpy_dtype
    mantissa_bits, offset = np.finfo(float_type).nmant, float_type(1 / _SQRT_2).view(f"i{itemsize}")
    bits = tf.bitcast(x, offset.dtype) - offset
    f = tf.bitcast((bits & 2**mantissa_bits - 1) + offset, x.dtype) - 1
    exponent = tf.cast(shift_right(bits, mantissa_bits), x.dtype)
    log_mantissa = reduce(lambda p, c: (p + c) * f, _get_log_coefficients(itemsize), 0)
    return log_mantissa + exponent * math.log(2)


def cumulative_sum(x: Tensor) -> Tensor:
    """Compute `cumsum` along the last axis, in passes that each add four shifted copies."""
    step, length = 1, x.shape[-1]
    no_padding = [[0, 0]] * (len(x.shape) - 1)
    while step < length:
        shifts = range(step, min(4 * step, length), step)
        x = sum((tf.pad(x[..., :-shift], [*no_padding, [shift, 0]]) for shift in shifts), x)
        [x] = optimization_barrier(x)
        step *= 4
    return x
