"""A subset of rows as a mask, a bitmap and row indices."""

from __future__ import annotations

import hashlib
from functools import cached_property
from typing import Any

import numpy as np

from gainscope.engine.core.cache import Cache
from gainscope.engine.core.column import Array, Mask


class Subset:
    """A row mask with cached derived forms and counts. It is pickled as a bitmap."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.count = int(np.count_nonzero(mask))
        self.count_cache = Cache(8 << 20)

    @cached_property
    def bitmap(self) -> Array:
        return pack_bits(self.mask)

    @cached_property
    def row_indices(self) -> Array:
        return np.flatnonzero(self.mask)

    @cached_property
    def complement_indices(self) -> Array:
        return np.flatnonzero(~self.mask)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.bitmap).digest()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack_subset, (self.bitmap, len(self.mask))


def get_scope_key(scope: Subset | None) -> bytes | None:
    """Return a cache key for `scope`, where `None` means all rows."""
    return None if scope is None else scope.digest


def pack_bits(flags: Array) -> Array:
    """Pack `flags` into uint64 words, with a bit set for each non-zero element."""
    bitmap = np.zeros(-(-len(flags) // 64), np.uint64)
    bits = np.packbits(flags)
    bitmap.view(np.uint8)[: len(bits)] = bits
    return bitmap


def _unpack_subset(bitmap: Array, row_count: int) -> Subset:
    return Subset(np.unpackbits(bitmap.view(np.uint8), count=row_count).view(bool))
