"""The contract with TensorFlow's private API, and the isolation of its set-up."""

import gc
import subprocess
import sys

import numpy as np
import pytest

from gainscope.engine.index.bit_planes import allocate_aligned
from gainscope.engine.kernels.runtime import (
    CompiledFunction,
    get_signature,
    optimization_barrier,
    reduce_sums,
    tf,
    to_device_tensor,
    to_tensor,
)


def run_compiled(function, *arrays):
    tensors = list(map(to_tensor, arrays))
    return CompiledFunction(function, get_signature(tensors))(tensors)


@pytest.mark.parametrize("dtype", ["?", "i4", "u8", "f4", "f8"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_tensors_and_signatures_match_the_public_api(shape, dtype):
    array = np.ones(shape, dtype)
    tensor, expected = to_tensor(array), tf.constant(array)
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)
    assert get_signature([tensor]) == ((shape, expected.dtype.as_datatype_enum),)


def test_to_tensor_accepts_a_strided_array():
    array = np.arange(12).reshape(3, 4).T[::2]
    np.testing.assert_array_equal(to_tensor(array).numpy(), array)


def test_compiled_function_returns_each_output_after_garbage_collection():
    tensors = [to_tensor(np.array([1.0, 2.0])), to_tensor(np.array(3.0))]
    function = CompiledFunction(lambda x, y: [x * y, tf.reduce_sum(x)], get_signature(tensors))
    gc.collect()
    assert [output.tolist() for output in function(tensors)] == [[3, 6], 3]


def test_compiled_function_runs_under_xla():
    # XLA has no kernel for this operation, which TensorFlow's own executor would run.
    with pytest.raises(tf.errors.InvalidArgumentError, match="XLA"):
        run_compiled(lambda x: [tf.strings.length(tf.strings.as_string(x))], np.arange(3))


def test_optimization_barrier_is_the_identity():
    arrays = np.arange(3), np.ones((2, 2), np.float32)
    for actual, expected in zip(run_compiled(optimization_barrier, *arrays), arrays, strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_reduce_sums_sums_each_term(axis):
    terms = np.random.default_rng(0).integers(2**40, size=(3, 4, 5))
    sums = run_compiled(lambda *x: reduce_sums(x, axis), *terms)
    np.testing.assert_array_equal(sums, terms.sum(axis + 1))


def test_device_tensor_is_unsigned_and_shares_memory_on_a_cpu():
    array = allocate_aligned((4, 8), np.int32)
    tensor = to_device_tensor(array)
    assert tensor.dtype == tf.uint32
    if "CPU" in tensor.device:
        array[0, 0] = 7
        assert tensor.numpy()[0, 0] == 7


@pytest.mark.slow
def test_only_loading_tensorflow_sets_environment_variables():
    script = """
import os, sys

for name in [name for name in os.environ if name.startswith(("TF_", "XLA_"))]:
    del os.environ[name]
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"
before = dict(os.environ)

from gainscope.engine import read_table
read_table("cars")
assert "tensorflow" not in sys.modules
assert dict(os.environ) == before, dict(os.environ).items() ^ before.items()

import gainscope.engine.kernels.runtime
assert "XLA_FLAGS" in os.environ and os.environ["TF_CPP_MIN_LOG_LEVEL"] == "2"
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
