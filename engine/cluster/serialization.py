"""Pickling of requests and responses, with masks packed as bits and large arrays not copied."""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from gainscope.engine.cluster.dask_adapter import wrap_buffers
from gainscope.engine.core.column import Array, Mask

# Dask may receive smaller buffers at any offset of a shared one, which would misalign an array.
_MIN_OUT_OF_BAND_BYTES = 2**20


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype == bool and value.ndim == 1:
            return _unpack_mask, (np.packbits(value), len(value))
        return super().reducer_override(value)


def _unpack_mask(bits: Array, length: int) -> Mask:
    return np.unpackbits(bits, count=length).view(bool)


def serialize(value: object) -> object:
    """Pickle `value` as a field of a Dask message. Pass the received field to `deserialize`.

    Dask never unpickles `value` itself, so an unpickling error cannot break the connection.
    """
    stream = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []

    def is_in_band(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _MIN_OUT_OF_BAND_BYTES:
            return True
        buffers.append(buffer)
        return False

    _Pickler(stream, protocol=5, buffer_callback=is_in_band).dump(value)
    return wrap_buffers([pickle.PickleBuffer(stream.getvalue()), *buffers])


def deserialize(frames: Sequence[Any]) -> Any:
    return pickle.loads(frames[0], buffers=frames[1:])
