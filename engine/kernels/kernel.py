"""Calling XLA-compiled functions on NumPy arrays, with one compilation for each signature."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.kernels.runtime import (
    CompiledFunction,
    Signature,
    Tensor,
    get_signature,
    require_unforked_process,
    to_device_tensor,
    to_tensor,
)

__all__ = ["Kernel", "Tensor", "get_device_tensor", "pad_last_axis", "to_tensor"]

_MAX_CACHED_SIGNATURES = 256

_device_tensors: dict[int, Tensor] = {}


class Kernel:
    """Decorator for a function of tensors, which is then called with arrays and returns arrays.

    Keyword arguments are compile-time constants. Each new combination of shapes, dtypes and
    constants is compiled, so callers pad their arrays to a few fixed shapes. Calls are thread-safe
    and release the GIL.
    """

    compilation_count = 0
    """The number of signatures compiled in this process, over all kernels."""

    def __init__(self, function: Callable[..., Sequence[Tensor]]) -> None:
        self._function = function
        lock, compile_once = (
            threading.Lock(),
            lru_cache(_MAX_CACHED_SIGNATURES)(self._compile_signature),
        )

        # The outer cache serves known signatures without the lock. The inner cache prevents
        # threads that miss concurrently from compiling twice.
        @lru_cache(_MAX_CACHED_SIGNATURES)
        def get_compiled(signature: Signature, **constants: Hashable) -> CompiledFunction:
            with lock:
                return compile_once(signature, **constants)

        self._get_compiled = get_compiled

    def __call__(self, *arrays: Array | Tensor, **constants: Hashable) -> list[Array]:
        require_unforked_process()
        tensors = [to_tensor(x) if isinstance(x, np.ndarray) else x for x in arrays]
        return self._get_compiled(get_signature(tensors), **constants)(tensors)

    def call_in_batches(
        self, batch_size: int, batched: Sequence[Array], *shared: Array
    ) -> list[Array]:
        """Call the kernel on zero-padded batches, and concatenate its outputs without the padding.

        The arrays in `batched` and all outputs are `[..., item]`. `shared` goes to every call.
        """
        item_count = batched[0].shape[-1]
        if item_count <= batch_size:
            outputs = self(*(pad_last_axis(x, batch_size) for x in batched), *shared)
            return [output[..., :item_count] for output in outputs]
        batches = [
            self(*(pad_last_axis(x[..., i : i + batch_size], batch_size) for x in batched), *shared)
            for i in range(0, item_count, batch_size)
        ]
        return [np.concatenate(x, axis=-1)[..., :item_count] for x in zip(*batches, strict=True)]

    def _compile_signature(self, signature: Signature, **constants: Hashable) -> CompiledFunction:
        Kernel.compilation_count += 1
        return CompiledFunction(lambda *tensors: self._function(*tensors, **constants), signature)


def pad_last_axis(array: Array, length: int, fill_value: float = 0) -> Array:
    """Pad the last axis to `length`. An array that has that length is returned without a copy."""
    if array.shape[-1] == length:
        return array
    padded = np.zeros((*array.shape[:-1], length), array.dtype)
    if fill_value:
        padded.fill(fill_value)
    padded[..., : array.shape[-1]] = array
    return padded


def get_device_tensor(array: Array) -> Tensor:
    """Return `to_device_tensor(array)`, cached until `array` is garbage-collected."""
    key = id(array)
    if key not in _device_tensors:
        _device_tensors[key] = to_device_tensor(array)
        weakref.finalize(array, _device_tensors.pop, key, None)
    return _device_tensors[key]
