import gc
import weakref

import numpy as np
import pytest

from gainscope.engine.core.cache import Cache, get_cached
from gainscope.engine.core.column import Column


def test_least_recently_used_entry_is_evicted():
    cache, computed = Cache(250_000), []
    for key in "abacab":
        cache.get_or_compute(
            key, lambda key=key: computed.append(key) or np.zeros(100_000, np.uint8)
        )
    assert computed == [*"abcb"]


def test_exception_is_not_cached():
    cache = Cache(10_000)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("key", lambda: 1 / 0)
    assert cache.get_or_compute("key", lambda: 2) == 2


def test_entries_are_released_with_their_column():
    column, other = (Column(name, "number", np.zeros(1)) for name in "ab")
    result = weakref.ref(get_cached(column, "key", lambda: np.zeros(3)))
    assert get_cached(column, "key", lambda: None) is result()
    del column
    gc.collect()
    get_cached(other, "key", lambda: 0)
    assert result() is None
