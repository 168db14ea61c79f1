"""Memory checks that reject a table before the operating system kills the process for it."""

from __future__ import annotations

import sys

import psutil

from gainscope.engine.core.cgroups import get_memory_limit
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.parallel import CORE_COUNT

INDEX_BYTES_PER_CELL = 5
"""The size of the index for each cell, in addition to the cell's value."""

MAX_COLUMN_COUNT = 200_000

_SORT_BYTES_PER_ROW = 25
"""The temporary arrays of each column that is being indexed, which dominate in a narrow table."""

_process_limits: list[int] = []


def set_memory_limit(n_bytes: int) -> None:
    """Make `get_available_bytes` assume that the whole process is limited to `n_bytes`."""
    _process_limits[:] = [n_bytes]


def get_available_bytes() -> int:
    """Return the bytes that this process can still allocate.

    This is the least that the system, the cgroup, `ulimit -v` and `set_memory_limit` allow.
    """
    limits = list(_process_limits)
    if (cgroup_limit := get_memory_limit()) is not None:
        limits.append(cgroup_limit)
    used_bytes = int(psutil.Process().memory_info().rss)
    if sys.platform == "linux":
        address_limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if address_limit != psutil.RLIM_INFINITY:
            limits.append(address_limit - psutil.Process().memory_info().vms + used_bytes)
    return max(0, min([int(psutil.virtual_memory().available), *(n - used_bytes for n in limits)]))


def require_memory(n_rows: int, n_columns: int, value_bytes: int) -> None:
    """Raise `InputError` unless the index of such a table, plus `value_bytes`, fits in memory."""
    required_bytes = value_bytes + INDEX_BYTES_PER_CELL * n_rows * n_columns
    required_bytes += _SORT_BYTES_PER_ROW * n_rows * min(n_columns, CORE_COUNT)
    if required_bytes > (available_bytes := get_available_bytes()):
        raise InputError(
            f"A table of about {n_rows:,} rows and {n_columns:,} columns needs about "
            f"{format_bytes(required_bytes)} of memory, and {format_bytes(available_bytes)} "
            "is free. Use fewer rows or columns, or a machine with more memory."
        )


def check_column_count(column_count: int) -> None:
    """Raise `InputError` if a file's `column_count` exceeds `MAX_COLUMN_COUNT`."""
    if column_count > MAX_COLUMN_COUNT:
        raise InputError(
            f"The table has {column_count:,} columns, and the limit is {MAX_COLUMN_COUNT:,}. "
            "Check --separator, or save fewer columns."
        )


def format_bytes(n_bytes: int) -> str:
    """Format `n_bytes` in decimal units, as in "1.5 GB"."""
    for unit, size in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if n_bytes >= size:
            return f"{round(n_bytes / size, 1):,g} {unit}"
    return f"{n_bytes} bytes"
