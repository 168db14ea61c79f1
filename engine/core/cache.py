"""Least-recently-used caches with a size limit in bytes."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from gainscope.engine.core.column import Column

ENTRY_OVERHEAD_BYTES = 2_048


class Cache:
    """A thread-safe LRU cache. Concurrent requests for one key share one computation."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._bytes = 0
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the value for `key`, calling `compute` if it is absent.

        An entry's size is `ENTRY_OVERHEAD_BYTES` plus the value's `nbytes`, if it has that
        attribute. An exception from `compute` is not cached.
        """
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
        with entry.lock:
            if not entry.size:
                entry.value = compute()
                self._store_entry(key, entry)
        value: T = entry.value
        return value

    def discard_matching(self, predicate: Callable[[Any], bool]) -> None:
        """Remove every entry whose key satisfies `predicate`."""
        with self._lock:
            for key in [key for key in self._entries if predicate(key)]:
                self._bytes -= self._entries.pop(key).size

    def _store_entry(self, key: Hashable, entry: _Entry) -> None:
        with self._lock:
            entry.size = ENTRY_OVERHEAD_BYTES + getattr(entry.value, "nbytes", 0)
            if self._entries.get(key) is entry:
                self._bytes += entry.size
            while self._bytes > self._max_bytes:
                self._bytes -= self._entries.popitem(last=False)[1].size


class _Entry:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.size = 0
        self.value: Any = None


_COLUMN_CACHE = Cache(512 << 20)


def get_cached[T](column: Column, key: Hashable, compute: Callable[[], T]) -> T:
    """Return `compute()`, cached for the whole process under `key` and the identity of `column`.

    The cache holds only a weak reference to `column`.
    """

    def purge_and_compute() -> T:
        if _DEAD_REFERENCES:
            _DEAD_REFERENCES.clear()
            _COLUMN_CACHE.discard_matching(lambda entry_key: entry_key[0]() is None)
        return compute()

    return _COLUMN_CACHE.get_or_compute(
        (weakref.ref(column, _DEAD_REFERENCES.append), key), purge_and_compute
    )


# Garbage collection can run while the cache's lock is held, so the weak reference callback only
# appends here, and the next cache miss removes the entries.
_DEAD_REFERENCES: list[object] = []
