"""The scoring formulas in float32, against the same in float64."""

import numpy as np
import pytest

from gainscope.engine.kernels.kernel import Kernel
from gainscope.engine.kernels.runtime import tf
from gainscope.engine.ranking.information import (
    compute_exact_splits,
    compute_split_gain,
    get_error_bound,
    split_by_class,
    sum_axis,
)


@pytest.mark.parametrize("shape", [(1, 2), (4, 2), (1, 12)])
def test_float32_gain_error_is_under_half_of_its_bound(shape):
    approximate = Kernel(
        lambda left, totals: [
            sum_axis(compute_split_gain(split_by_class(left), totals, tf.float32))
        ]
    )
    rng = np.random.default_rng(0)
    for row_count in np.logspace(1, 9.3, 40):
        fractions = rng.dirichlet(np.full(np.prod(shape), rng.choice([0.2, 5]))).reshape(shape)
        totals = np.ceil(row_count * fractions).astype(np.int32)
        noise = rng.normal(size=(*shape, 2048)) * np.logspace(-6, 0, 2048)
        left_fractions = (rng.random(2048) ** rng.choice([1, 8]) + noise).clip(0, 1)
        left = np.round(left_fractions * totals[..., None]).astype(np.int32)
        exact = compute_exact_splits(left, totals)[0]
        error = abs(approximate(left, totals)[0] - exact)
        assert (error <= get_error_bound(exact, float(totals.sum())) / 2).all()
