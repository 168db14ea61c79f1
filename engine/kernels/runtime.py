"""TensorFlow's set-up, and the adapter for its private and experimental API.

tests/engine/kernels/test_runtime.py is the contract: run it before allowing a new minor version.
"""

from __future__ import annotations

import os

# TensorFlow reads these variables while it loads, so they must precede the import.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# The engine has its own thread pool, and XLA's task assigner prevents some loops from vectorizing.
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_cpu_prefer_vector_width=512 --xla_disable_hlo_passes=cpu-parallel-task-assigner",
)

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla
from tensorflow.python.eager.context import context as get_eager_context
from tensorflow.python.eager.execute import quick_execute

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError

__all__ = [
    "CompiledFunction",
    "Signature",
    "Tensor",
    "get_signature",
    "optimization_barrier",
    "reduce_sums",
    "require_unforked_process",
    "tf",
    "to_device_tensor",
    "to_tensor",
]

Tensor = Any

Signature = tuple[tuple[tuple[int, ...], int], ...]
"""The shape and the dtype enum of each argument of a function."""

_EagerTensor = tf.__internal__.EagerTensor
_context = get_eager_context()
_context.ensure_initialized()
_LOADING_PROCESS_ID = os.getpid()


def require_unforked_process() -> None:
    """Raise in a child forked after TensorFlow loaded, where a kernel would block forever."""
    if os.getpid() != _LOADING_PROCESS_ID:
        raise InputError(
            "TensorFlow cannot run in a process that was forked after it loaded. "
            "Start workers with multiprocessing.get_context('spawn')."
        )


class CompiledFunction:
    """`function` traced for one `signature`. XLA compiles it on the first call."""

    def __init__(self, function: Callable[..., Sequence[Tensor]], signature: Signature) -> None:
        traced = tf.function(function, jit_compile=True, autograph=False)
        # The name is registered with the eager context only while the concrete function is alive.
        self._concrete = traced.get_concrete_function(*(tf.TensorSpec(*x) for x in signature))
        self._name, self._output_count = self._concrete.name.decode(), len(self._concrete.outputs)

    def __call__(self, tensors: list[Tensor]) -> list[Array]:
        # `tf.function`'s argument handling takes longer than a small kernel, so it is bypassed.
        outputs = quick_execute(self._name, self._output_count, tensors, None, _context)
        return list(map(np.asarray, outputs))


def get_signature(tensors: Sequence[Tensor]) -> Signature:
    """Return a hashable signature, without constructing `TensorShape` or `DType` objects."""
    return tuple([(tensor._shape_tuple(), tensor._datatype_enum()) for tensor in tensors])


def to_tensor(array: Array) -> Tensor:
    """Wrap `array` for immediate use. Unlike `tf.constant`, this may share its memory."""
    return _EagerTensor(array, "")


def to_device_tensor(array: Array) -> Tensor:
    """Put an integer `array`, aligned to 64 bytes, on the default device as an unsigned tensor.

    On a CPU the tensor shares the array's memory. It is unsigned because TensorFlow keeps `int32`
    tensors in host memory, and would copy them to a GPU on every call.
    """
    require_unforked_process()
    unsigned = array.view(f"u{array.itemsize}")
    return tf.identity(tf.experimental.dlpack.from_dlpack(unsigned.__dlpack__()))


def optimization_barrier(*tensors: Tensor) -> Sequence[Tensor]:
    """Return `tensors` unchanged, and prevent XLA from fusing their producers and consumers."""
    outputs: Sequence[Tensor] = xla.optimization_barrier(*tensors)
    return outputs


def reduce_sums(terms: Sequence[Tensor], axis: int) -> Sequence[Tensor]:
    """Sum each of `terms` (`int64`, equal shapes) over `axis`, in a single variadic reduction.

    One loop then reads the terms' shared inputs once and keeps all accumulators in registers.
    """
    term_count = len(terms)
    add_pairs = tf.function(lambda *x: list(map(tf.add, x, x[term_count:])), autograph=False)
    reducer = add_pairs.get_concrete_function(*[tf.TensorSpec([], tf.int64)] * 2 * term_count)
    zeros = [tf.zeros([], tf.int64)] * term_count
    sums: Sequence[Tensor] = xla.variadic_reduce(terms, zeros, [axis], reducer)
    return sums
