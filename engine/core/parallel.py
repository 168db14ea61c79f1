"""A thread pool for functions that release the GIL, and helpers that split work into batches."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from gainscope.engine.core.cgroups import get_cpu_limit
from gainscope.engine.core.column import Array
from gainscope.engine.core.progress import Progress

_DETECTED_CORE_COUNT = (
    len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
)
_AVAILABLE_CORE_COUNT = min(filter(None, (_DETECTED_CORE_COUNT, get_cpu_limit())), default=1)
CORE_COUNT = max(1, int(os.environ.get("GAINSCOPE_CORES") or _AVAILABLE_CORE_COUNT))

_pool = ThreadPoolExecutor(CORE_COUNT, thread_name_prefix="gainscope")


def parallel_map[T, R](
    function: Callable[[T], R],
    items: Sequence[T],
    *,
    parallel: bool = True,
    progress: Progress | None = None,
) -> list[R]:
    """Apply `function` to each of `items`, and return the results in order.

    The calling thread takes items too, so a busy pool cannot block it. `progress` is called only on
    that thread.
    """
    thread_count = min(CORE_COUNT, len(items)) if parallel else 1
    if thread_count < 2 and not progress:
        return [function(item) for item in items]
    results: dict[int, R] = {}
    pending = iter(list(enumerate(items)))
    step = max(len(items) // 100, 1)

    def process_items(progress: Progress | None = None) -> None:
        reported_count = 0
        try:
            for index, item in pending:
                results[index] = function(item)
                if progress and len(results) >= reported_count + step:
                    progress((reported_count := len(results)) / len(items))
        finally:
            deque(pending, 0)  # After an exception, leave no item for the other threads.

    futures = [_pool.submit(process_items) for _ in range(thread_count - 1)]
    process_items(progress)
    for future in futures:
        if not future.cancel():
            future.result()
    if progress:
        progress(1)
    return [results[index] for index in range(len(items))]


def memoize_once[R](function: Callable[[], R]) -> Callable[[], R]:
    """Wrap `function` so that the first call computes its result and concurrent calls wait."""
    lock, cached = threading.Lock(), cache(function)

    def get_result() -> R:
        with lock:
            return cached()

    return get_result


def split_batches(items: Array, min_size: int, max_size: int) -> list[Array]:
    """Split `items` into nearly equal batches of at most `max_size`.

    There is at least one batch for each core, if each would then have `min_size` items.
    """
    if len(items) < 2 * min_size:
        return [items] if len(items) else []
    batch_count = max(min(CORE_COUNT, len(items) // min_size), -(-len(items) // max_size))
    batch_count += -batch_count % CORE_COUNT if batch_count > CORE_COUNT else 0
    return np.array_split(items, batch_count)


def iter_row_chunks(row_count: int, length: int = 1 << 16) -> Iterator[slice]:
    """Yield slices of `length` rows, so that temporary arrays fit in the CPU cache."""
    return (slice(start, start + length) for start in range(0, row_count, length))
