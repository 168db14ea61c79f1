"""The compilation cache and the batching of `Kernel`."""

import numpy as np
import pytest

from gainscope.engine.kernels.kernel import Kernel


def test_each_shape_dtype_and_constant_is_compiled_once():
    kernel, initial_count = Kernel(lambda x, *, factor: [x * factor]), Kernel.compilation_count
    for length, dtype, factor in [(2, "f4", 2), (3, "f4", 2), (2, "f8", 2), (2, "f4", 3)] * 2:
        assert kernel(np.ones(length, dtype), factor=factor)[0].tolist() == [factor] * length
    assert Kernel.compilation_count == initial_count + 4


@pytest.mark.parametrize("item_count", [0, 3, 4, 9])
def test_batched_outputs_exclude_the_padding(item_count):
    items = np.arange(2 * item_count).reshape(2, item_count)
    [actual] = Kernel(lambda x, y: [x + y]).call_in_batches(4, [items], np.array(1))
    np.testing.assert_array_equal(actual, items + 1, strict=True)
