"""Hashes that detect whether a table's data has changed.

Saved views store them, so their values must be the same in every release.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from gainscope.engine.core.cache import Cache, get_cached
from gainscope.engine.core.column import Column
from gainscope.engine.table import Table

_fingerprint_caches: WeakKeyDictionary[Table, Cache] = WeakKeyDictionary()


def compute_fingerprint(table: Table) -> str:
    """Hash the names, values and order of the columns of `table`. The result is cached."""

    def compute_digest() -> str:
        parts = [
            table.n_rows,
            table.names,
            table.map_columns(_compute_column_checksums, table.names),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]

    return _fingerprint_caches.setdefault(table, Cache(1 << 20)).get_or_compute(
        "digest", compute_digest
    )


def compute_checksums(table: Table, names: Sequence[str]) -> tuple[int, ...]:
    """Return a checksum of the values of each column in `names`. It does not cover the name."""
    return tuple(table.map_columns(_get_cached_checksums, names))


def _get_cached_checksums(columns: list[Column]) -> list[int]:
    return [
        get_cached(column, "checksum", partial(_compute_checksum, column)) for column in columns
    ]


def _compute_column_checksums(columns: list[Column]) -> list[int]:
    return [_compute_checksum(column) for column in columns]


def _compute_checksum(column: Column) -> int:
    """Return a CRC-32 of `column` that does not depend on the width of a numeric dtype."""
    values = column.values
    wide_dtype = {"f": "<f8", "M": values.dtype.str}.get(values.dtype.kind, "<i8")
    checksum = zlib.crc32(np.ascontiguousarray(values, wide_dtype).view(np.uint8))
    checksum = zlib.crc32(np.packbits(column.missing_mask), checksum)
    levels = [] if column.levels is None else column.levels.tolist()
    return zlib.crc32(json.dumps([column.zone, levels], default=str).encode(), checksum)
