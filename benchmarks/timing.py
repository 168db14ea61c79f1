"""Timing calls."""

import time
from collections.abc import Callable
from statistics import median


def time_call[T](function: Callable[..., T], *args: object, **kwargs: object) -> tuple[T, float]:
    """Return the result of `function(*args, **kwargs)`, and the elapsed seconds."""
    start = time.perf_counter()
    return function(*args, **kwargs), time.perf_counter() - start


def time_after_pause[T](function: Callable[..., T], *args: object) -> tuple[T, float]:
    """Run `time_call` after another library's idle threads have stopped spinning."""
    time.sleep(0.03)
    return time_call(function, *args)


def time_median[T](function: Callable[[], T], repeats: int) -> tuple[T, float]:
    """Return the last result of `repeats` calls, and the median of their elapsed seconds."""
    durations = []
    for _ in range(repeats):
        result, seconds = time_call(function)
        durations.append(seconds)
    return result, median(durations)
