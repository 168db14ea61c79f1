"""Storing one small integer for each row as bitmaps, one *plane* for each binary digit.

Plane 0 holds the least significant digit. Row `r` is bit `r % 64` of word `r // 64`. With
`2**d` bins, a missing row has the number `2**d`, so the last plane is the missing mask.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import DTypeLike

from gainscope.engine.core.column import Array
from gainscope.engine.core.parallel import iter_row_chunks

_CHUNK_ROWS = 2**18
_ALIGNMENT_BYTES = 64


def allocate_aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Allocate zeros with the alignment that TensorFlow needs to use them without a copy."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + _ALIGNMENT_BYTES, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % _ALIGNMENT_BYTES)


def pack_bits(words: Array, mask: Array) -> None:
    """Write `mask[..., row]` to the start of the bitmaps `words[..., word]`."""
    packed = np.packbits(mask, axis=-1, bitorder="little")
    words.view(np.uint8)[..., : packed.shape[-1]] = packed


def pack_planes(planes: Array, numbers: Array) -> None:
    """Write `numbers[..., row]` to `planes[..., plane, word]`. One plane takes one-byte numbers."""
    if planes.shape[-2] == 1:
        pack_bits(planes[..., 0, :], numbers.view(bool))
        return
    for rows in iter_row_chunks(numbers.shape[-1], _CHUNK_ROWS):
        for plane in range(planes.shape[-2]):
            digits = (numbers[..., rows] & (1 << plane)).astype(bool)
            pack_bits(planes[..., plane, rows.start // 64 :], digits)


def store_bins(
    partitions: list[Array], group_indices: list[int], bins: Array, bin_count: int
) -> None:
    """Write `bins[column, row]` to the planes of the columns `group_indices`.

    A partition with too few planes for `bin_count` keeps the most significant digits.
    """
    width, _, word_count = partitions[0].shape
    planes = np.zeros((len(group_indices), bin_count.bit_length(), word_count), np.uint64)
    pack_planes(planes, bins)
    for group_index, column_planes in zip(group_indices, planes, strict=True):
        partition = partitions[group_index // width]
        partition[group_index % width] = column_planes[-partition.shape[1] :]
