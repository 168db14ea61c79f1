"""The kernels' arithmetic against NumPy's."""

import numpy as np
import pytest

from gainscope.engine.kernels.arithmetic import cumulative_sum, log
from gainscope.engine.kernels.kernel import Kernel


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 3e-7), (np.float64, 1e-14)])
def test_log_has_uniform_relative_error(dtype, error):
    rng = np.random.default_rng(0)
    exponents = rng.normal(size=(4, 5000)) * [[1e-6], [1e-2], [1], [15]]
    x = np.append(np.exp(exponents), [1, 1e-30]).astype(dtype)
    [actual] = Kernel(lambda x: [log(x)])(x)
    np.testing.assert_allclose(actual, np.log(x.astype(float)), rtol=error)


@pytest.mark.parametrize("length", [1, 2, 4, 5, 246])
def test_cumulative_sum_equals_cumsum(length):
    x = np.random.default_rng(length).integers(33, size=(2, 3, length), dtype=np.int32)
    assert (Kernel(lambda x: [cumulative_sum(x)])(x)[0] == x.cumsum(axis=-1)).all()
