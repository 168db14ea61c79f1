"""A token bucket, which limits a rate while allowing bursts."""

from __future__ import annotations

import time
from collections.abc import Callable


class RateLimit:
    """Allows `rate` events per second on average, and `burst` at once. Not thread-safe."""

    def __init__(
        self, rate: float, burst: int, get_time: Callable[[], float] = time.monotonic
    ) -> None:
        self._rate = rate
        self._burst = burst
        self._get_time = get_time
        self._token_count = float(burst)
        self._update_time = get_time()

    def try_acquire(self) -> bool:
        """Count one event and return True, or return False if it would exceed the limit."""
        now = self._get_time()
        refill = (now - self._update_time) * self._rate
        self._token_count, self._update_time = min(self._token_count + refill, self._burst), now
        if self._token_count < 1:
            return False
        self._token_count -= 1
        return True
