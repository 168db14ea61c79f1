"""Progress callbacks for long-running work."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Receives the completed fraction, from 0 to 1. It may raise an exception to cancel the work."""


def scale_progress(progress: Progress, start: float, stop: float) -> Progress:
    """Return a callback that maps 0 to 1 onto `start` to `stop` and passes it to `progress`."""
    return lambda fraction: progress(start + (stop - start) * min(fraction, 1))


def ignore_progress(fraction: float) -> None:
    """Do nothing. This is the default `Progress`."""
